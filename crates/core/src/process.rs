//! Tells whether a client is still running. A pid alone cannot: it is reused, and a zombie keeps it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pid: u32,
    /// When it started, in the system's own terms.
    birth: Option<String>,
    /// The pid namespace. From a container or a sandbox, no other's processes can be seen.
    space: Option<PathBuf>,
}

fn space() -> Option<PathBuf> {
    std::fs::read_link("/proc/self/ns/pid").ok()
}

impl Process {
    pub fn new(pid: u32) -> Self {
        Self { pid, birth: system::birth(pid), space: space() }
    }

    /// The one interactive `program` working in `dir`, for a client that does not give its pid.
    pub fn find(program: &str, dir: &Path) -> Option<Self> {
        match system::interactive(program, dir)[..] {
            [pid] => Some(Self::new(pid)),
            _ => None,
        }
    }

    /// `None` where the system cannot say.
    pub fn is_alive(&self) -> Option<bool> {
        (cfg!(any(target_os = "linux", target_os = "macos")) && self.space == space())
            .then(|| self.birth.is_some() && system::birth(self.pid) == self.birth)
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::path::Path;

    /// The fields of `/proc/PID/stat` after the name, which may itself hold spaces and brackets.
    fn status(pid: u32) -> Option<Vec<String>> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        Some(
            String::from_utf8_lossy(&stat)
                .rsplit_once(") ")?
                .1
                .split(' ')
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn birth(pid: u32) -> Option<String> {
        let fields = status(pid).filter(|fields| !matches!(fields[0].as_str(), "Z" | "X"))?;
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        Some(format!("{}@{}", fields.get(19)?, boot.trim()))
    }

    pub fn interactive(program: &str, dir: &Path) -> Vec<u32> {
        let link =
            |pid: u32, name: &str| fs::read_link(format!("/proc/{pid}/{name}")).unwrap_or_default();
        let has_terminal = |pid: u32| link(pid, "fd/0").starts_with("/dev/pts");
        let pids = crate::disk::entries(Path::new("/proc"))
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|&pid| {
            link(pid, "cwd") == dir && link(pid, "exe").ends_with(program) && has_terminal(pid)
        })
        .collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    #[cfg(target_os = "macos")]
    #[expect(unsafe_code, reason = "macOS has no other way to ask")]
    pub fn birth(pid: u32) -> Option<String> {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        // SAFETY: the struct is plain integers, so zeroes are valid, and the call writes at most `size` bytes to it.
        let (written, info) = unsafe {
            let mut info: libc::proc_bsdinfo = std::mem::zeroed();
            (
                libc::proc_pidinfo(
                    pid.try_into().ok()?,
                    libc::PROC_PIDTBSDINFO,
                    0,
                    (&raw mut info).cast(),
                    size,
                ),
                info,
            )
        };
        (written == size && info.pbi_status != libc::SZOMB)
            .then(|| format!("{}.{}", info.pbi_start_tvsec, info.pbi_start_tvusec))
    }

    #[cfg(not(target_os = "macos"))]
    pub fn birth(_pid: u32) -> Option<String> {
        None
    }

    pub fn interactive(_program: &str, _dir: &std::path::Path) -> Vec<u32> {
        Vec::new()
    }
}
