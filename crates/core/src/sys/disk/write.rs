//! Writes, renames and removes files. A file is written under a temporary name and then renamed,
//! so a reader sees all of it or none.

use std::fs::{self, File, Permissions};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::read::if_present;
use crate::Time;
use crate::sys::{Environment, Error, IoContext, Result};

/// What a write in progress is called. One that a killed process left behind is swept up later.
const TEMPORARY: &str = ".handoff-tmp";
/// How long a rename is tried again on Windows, where a virus scanner holds new files open.
const SCANNER_PATIENCE: Duration = Duration::from_secs(1);

/// How a file is written. Every write is atomic, and makes the file's directory if need be.
#[derive(Clone, Default)]
pub struct Writing {
    /// Private to the user, if not given.
    permissions: Option<Permissions>,
    modified: Option<Time>,
    is_unflushed: bool,
    is_exclusive: bool,
}

impl Writing {
    pub fn private() -> Self {
        Self::default()
    }

    /// Like the file that is being replaced, or readable by all.
    pub fn like(path: &Path) -> Self {
        let permissions = fs::metadata(path).map_or(mode(0o644), |file| Some(file.permissions()));
        Self { permissions, ..Self::default() }
    }

    pub fn dated(self, time: Time) -> Self {
        Self { modified: Some(time), ..self }
    }

    /// For what can be made again after a power cut.
    pub fn unflushed(self) -> Self {
        Self { is_unflushed: true, ..self }
    }

    /// Fails if the file exists.
    pub fn exclusive(self) -> Self {
        Self { is_exclusive: true, ..self }
    }

    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        in_its_dir(path, || self.try_write(path, bytes.as_ref()).context("write", path))
    }

    pub fn json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write(
            path,
            serde_json::to_vec(value).map_err(io::Error::other).context("write", path)?,
        )
    }

    fn try_write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        // tempfile's errors name the temporary file, which means nothing to the user.
        let mut file = temporary().tempfile_in(parent(path)).map_err(|error| error.kind())?;
        file.as_file_mut().write_all(bytes)?;
        if let Some(permissions) = &self.permissions {
            file.as_file().set_permissions(permissions.clone())?;
        }
        if let Some(time) = self.modified {
            file.as_file().set_modified(time.into())?;
        }
        if !self.is_unflushed {
            flush(file.as_file())?;
        }
        let mut written = file.into_temp_path();
        let began = Instant::now();
        loop {
            let moved = if self.is_exclusive {
                written.persist_noclobber(path)
            } else {
                written.persist(path)
            };
            match moved {
                Ok(()) => return Ok(()),
                Err(refusal) if waited_for_scanner(&refusal.error, began) => written = refusal.path,
                Err(refusal) => return Err(refusal.error),
            }
        }
    }
}

/// On macOS `sync_all` is `F_FULLFSYNC`, which SMB and FUSE volumes refuse. The data is written all
/// the same, and `doctor` says that a power cut could take it.
fn flush(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if is_unsupported(&error) => {
            #[cfg(unix)]
            return rustix::fs::fsync(file)
                .map_err(io::Error::from)
                .or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) });
            #[cfg(not(unix))]
            Ok(())
        }
        result => result,
    }
}

pub fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [rustix::io::Errno::NOTSUP, rustix::io::Errno::NOTTY].map(|own| own.raw_os_error());
    // `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`
    #[cfg(not(unix))]
    let codes = [1, 50];
    matches!(error.kind(), io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput)
        || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Replaces what a file has from `offset` on. This is not atomic, so the reader of the file must
/// notice an unfinished end.
pub fn write_from(path: &Path, offset: u64, bytes: &[u8]) -> Result<()> {
    let written = File::options().write(true).open(path).and_then(|mut file| {
        file.seek(io::SeekFrom::Start(offset))?;
        file.write_all(bytes)?;
        file.set_len(offset + bytes.len() as u64)?;
        flush(&file)
    });
    written.context("write", path)
}

/// Waits a moment, and says so, if `error` may pass once another program closes the file.
fn waited_for_scanner(error: &io::Error, began: Instant) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let may_pass = cfg!(windows)
        && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
        && began.elapsed() < SCANNER_PATIENCE;
    if may_pass {
        thread::sleep(Duration::from_millis(10));
    }
    may_pass
}

fn despite_scanner(action: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match action() {
            Err(error) if waited_for_scanner(&error, began) => {}
            result => return result,
        }
    }
}

/// Does `action`, and once more after making the directory if that was missing.
fn in_its_dir<T>(path: &Path, action: impl Fn() -> Result<T>) -> Result<T> {
    match action() {
        Err(error) if error.is_missing() => private_dir(parent(path)).and_then(|()| action()),
        result => result,
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY);
    builder
}

/// Makes the name of a new file survive a power cut.
pub fn flush_name(path: &Path) {
    // Windows and some network file systems cannot flush a directory, and need not.
    let _ = File::open(parent(path)).and_then(|dir| dir.sync_all());
}

#[cfg(unix)]
fn mode(bits: u32) -> Option<Permissions> {
    Some(std::os::unix::fs::PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
fn mode(_bits: u32) -> Option<Permissions> {
    None
}

/// Does nothing on a system without modes.
pub fn set_mode(path: &Path, bits: u32) -> Result<()> {
    match mode(bits) {
        Some(mode) => fs::set_permissions(path, mode).context("protect", path),
        None => Ok(()),
    }
}

pub fn private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).context("create", path)
}

/// Makes `link` point to `target`, replacing what is there in one step.
pub fn symlink(target: &Path, link: &Path) -> Result<()> {
    #[cfg(unix)]
    let make = |path: &Path| std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    let make = |path: &Path| {
        if parent(link).join(target).is_dir() {
            std::os::windows::fs::symlink_dir(target, path)
        } else {
            std::os::windows::fs::symlink_file(target, path)
        }
    };
    let made = temporary().make_in(parent(link), make).context("link", link)?;
    made.persist(link).map_err(io::Error::from).context("link", link)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    private_dir(parent(to))?;
    despite_scanner(|| fs::rename(from, to)).context("move", from)
}

/// Passes on what was `read` from `path`. A damaged file is reported, and is renamed to `.damaged`
/// so that the next write does not destroy it.
pub fn set_aside_if_damaged<T>(
    env: &Environment,
    path: &Path,
    read: Result<Option<T>>,
) -> Result<Option<T>> {
    match read {
        Err(damage @ Error::Damaged { .. }) => {
            env.report(damage);
            rename(path, &path.with_extension("damaged")).map(|()| None)
        }
        read => read,
    }
}

/// Removes a file or a link, which need not exist.
pub fn remove(path: &Path) -> Result<()> {
    // Windows removes a link to a directory as a directory.
    let remove = if cfg!(windows) && path.is_dir() { fs::remove_dir } else { fs::remove_file };
    if_present(despite_scanner(|| remove(path)).context("remove", path)).map(|_| ())
}

/// Whether a file of this name is a write in progress, or what a killed writer left.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY)
}

/// Opens a private file, creating it empty if need be.
pub fn touch(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true);
    in_its_dir(path, || options.open(path).context("write", path))
}

pub fn append(path: &Path) -> Result<File> {
    File::options().append(true).create(true).open(path).context("write", path)
}
