//! Tells whether a client is still running. A pid alone cannot: it is reused, and a zombie has one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// How many shells and launchers may stand between a client and a command that it runs.
const MAX_ANCESTORS: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pid: u32,
    /// When it started, in the system's own terms.
    birth: Option<String>,
    /// The pid namespace. From a container or a sandbox, no other's processes can be seen.
    space: Option<PathBuf>,
}

impl Process {
    pub fn new(pid: u32) -> Self {
        Self { pid, birth: system::ask(pid).into_birth(), space: space() }
    }

    /// The one interactive `program` that is working in `dir`.
    pub fn working_in(program: &str, dir: &Path) -> Option<Self> {
        match system::interactive(program, dir)[..] {
            [pid] => Some(Self::new(pid)),
            _ => None,
        }
    }

    /// The nearest process above this one that runs one of `programs`.
    pub fn above(programs: &[&str]) -> Option<Self> {
        let ancestors = std::iter::successors(Some(std::process::id()), |&pid| system::parent(pid));
        let is_client =
            |pid: &u32| system::program(*pid).is_some_and(|name| programs.contains(&&*name));
        ancestors.skip(1).take(MAX_ANCESTORS).find(is_client).map(Self::new)
    }

    /// `None` where the system cannot say, or will not, as in a sandbox.
    pub fn is_alive(&self) -> Option<bool> {
        if self.space != space() {
            return None;
        }
        match system::ask(self.pid) {
            Sighting::Born(birth) => self.birth.as_ref().map(|own| *own == birth),
            Sighting::Gone => Some(false),
            Sighting::Refused => None,
        }
    }
}

/// What the system says of a pid.
enum Sighting {
    Born(String),
    Gone,
    Refused,
}

impl Sighting {
    fn into_birth(self) -> Option<String> {
        if let Self::Born(birth) = self { Some(birth) } else { None }
    }

    /// Sends signal 0 to a process whose details cannot be read. Even a sandbox says whether a pid
    /// is in use.
    #[cfg(unix)]
    fn by_signal(pid: u32) -> Self {
        let pid = pid.try_into().ok().and_then(rustix::process::Pid::from_raw);
        match pid.map(rustix::process::test_kill_process) {
            None | Some(Err(rustix::io::Errno::SRCH)) => Self::Gone,
            Some(_) => Self::Refused,
        }
    }
}

fn space() -> Option<PathBuf> {
    std::fs::read_link("/proc/self/ns/pid").ok()
}

#[cfg(all(unix, not(target_os = "macos")))]
mod system {
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::Sighting;

    /// The fields of `/proc/PID/stat` after the name, which may itself hold spaces and brackets.
    fn status(pid: u32) -> Option<Vec<String>> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        Some(stat.rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect())
    }

    fn link(pid: u32, name: &str) -> PathBuf {
        fs::read_link(format!("/proc/{pid}/{name}")).unwrap_or_default()
    }

    pub fn ask(pid: u32) -> Sighting {
        match status(pid).filter(|fields| fields.len() > 19) {
            None => Sighting::by_signal(pid),
            Some(fields) if matches!(&*fields[0], "Z" | "X") => Sighting::Gone,
            Some(fields) => {
                let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id");
                boot.map_or(Sighting::Refused, |boot| {
                    Sighting::Born(format!("{}@{}", fields[19], boot.trim()))
                })
            }
        }
    }

    pub fn parent(pid: u32) -> Option<u32> {
        status(pid)?.get(1)?.parse().ok()
    }

    pub fn program(pid: u32) -> Option<String> {
        Some(link(pid, "exe").file_stem()?.to_str()?.to_owned())
    }

    pub fn interactive(program: &str, dir: &Path) -> Vec<u32> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|&pid| link(pid, "cwd") == dir && link(pid, "exe").ends_with(program))
            .filter(|&pid| link(pid, "fd/0").starts_with("/dev/pts"))
            .collect()
    }
}

#[cfg(target_os = "macos")]
mod system {
    use super::Sighting;

    #[expect(unsafe_code, reason = "macOS has no other way to ask")]
    fn info(pid: u32) -> Option<libc::proc_bsdinfo> {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        let pid = pid.try_into().ok()?;
        // SAFETY: the struct is plain integers, so zeroes are valid, and the call writes at most
        // `size` bytes to it.
        unsafe {
            let mut info: libc::proc_bsdinfo = std::mem::zeroed();
            let written =
                libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
            (written == size).then_some(info)
        }
    }

    pub fn ask(pid: u32) -> Sighting {
        match info(pid) {
            Some(info) if info.pbi_status == libc::SZOMB => Sighting::Gone,
            Some(info) => {
                Sighting::Born(format!("{}.{}", info.pbi_start_tvsec, info.pbi_start_tvusec))
            }
            None if std::io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH) => {
                Sighting::Gone
            }
            None => Sighting::by_signal(pid),
        }
    }

    pub fn parent(pid: u32) -> Option<u32> {
        info(pid).map(|info| info.pbi_ppid)
    }

    pub fn program(pid: u32) -> Option<String> {
        let name = info(pid)?.pbi_comm.into_iter().take_while(|&byte| byte != 0);
        Some(name.map(|byte| char::from(byte as u8)).collect())
    }

    pub fn interactive(_program: &str, _dir: &std::path::Path) -> Vec<u32> {
        Vec::new()
    }
}

#[cfg(windows)]
mod system {
    use windows_sys::Win32::Foundation::{
        CloseHandle, ERROR_INVALID_PARAMETER, FILETIME, GetLastError, STILL_ACTIVE,
    };
    use windows_sys::Win32::System::Threading::{
        GetExitCodeProcess, GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
    };

    use super::Sighting;

    #[expect(unsafe_code, reason = "Windows has no other way to ask")]
    pub fn ask(pid: u32) -> Sighting {
        let [mut made, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
        let mut status = 0;
        // SAFETY: each pointer is to a live local of the right type, and the handle is closed once.
        let has_answered = unsafe {
            let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
            if process.is_null() {
                let is_unused = GetLastError() == ERROR_INVALID_PARAMETER;
                return if is_unused { Sighting::Gone } else { Sighting::Refused };
            }
            let has_answered = GetExitCodeProcess(process, &mut status) != 0
                && GetProcessTimes(process, &mut made, &mut ended, &mut kernel, &mut user) != 0;
            CloseHandle(process);
            has_answered
        };
        match (has_answered, status == STILL_ACTIVE as u32) {
            (false, _) => Sighting::Refused,
            (true, false) => Sighting::Gone,
            (true, true) => {
                Sighting::Born(format!("{}.{}", made.dwHighDateTime, made.dwLowDateTime))
            }
        }
    }

    pub fn parent(_pid: u32) -> Option<u32> {
        None
    }

    pub fn program(_pid: u32) -> Option<String> {
        None
    }

    pub fn interactive(_program: &str, _dir: &std::path::Path) -> Vec<u32> {
        Vec::new()
    }
}
