//! Reading and writing files so that a crash, a full disk or a second writer never leaves half of one.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Doing, Result, Time};

/// What a write in progress is called. One that a killed process left behind is swept up later.
const TEMPORARY: &str = ".handoff-tmp";

/// How a file is written. Every write is atomic.
#[derive(Clone, Default)]
pub struct Writing {
    /// Private to the user, if not given.
    permissions: Option<Permissions>,
    modified: Option<Time>,
    fleeting: bool,
    exclusive: bool,
}

impl Writing {
    pub fn private() -> Self {
        Self::default()
    }

    /// Like the file that is being replaced, or readable by all.
    pub fn like(path: &Path) -> Self {
        let permissions =
            fs::metadata(path).map(|metadata| metadata.permissions()).ok().or_else(|| mode(0o644));
        Self { permissions, ..Self::default() }
    }

    pub fn dated(self, time: Time) -> Self {
        Self { modified: Some(time), ..self }
    }

    /// Not flushed to the disk: for what a power cut makes worthless anyway.
    pub fn fleeting(self) -> Self {
        Self { fleeting: true, ..self }
    }

    /// Fails if the file exists.
    pub fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }

    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.try_write(path, bytes.as_ref()).doing("write", path)
    }

    pub fn json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write(path, serde_json::to_vec(value).map_err(io::Error::other).doing("write", path)?)
    }

    fn try_write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let dir = path.parent().unwrap_or(Path::new("."));
        // tempfile's errors name the temporary file, which means nothing to the user.
        let mut file =
            temporary().tempfile_in(dir).map_err(|error| io::Error::from(error.kind()))?;
        file.as_file_mut().write_all(bytes)?;
        self.permissions
            .iter()
            .try_for_each(|permissions| file.as_file().set_permissions(permissions.clone()))?;
        self.modified.iter().try_for_each(|&time| file.as_file().set_modified(time.into()))?;
        if !self.fleeting {
            file.as_file().sync_all()?;
        }
        if self.exclusive { file.persist_noclobber(path) } else { file.persist(path) }?;
        if !self.fleeting {
            sync_dir(dir);
        }
        Ok(())
    }
}

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY);
    builder
}

/// Windows and some network file systems cannot flush a directory, and the file itself is already safe.
fn sync_dir(dir: &Path) {
    let _ = File::open(dir).and_then(|dir| dir.sync_all());
}

#[cfg(unix)]
pub fn mode(bits: u32) -> Option<Permissions> {
    Some(std::os::unix::fs::PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
pub fn mode(_bits: u32) -> Option<Permissions> {
    None
}

pub fn private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).doing("create", path)
}

/// Makes `link` point to `target`, replacing what is there in one step.
pub fn symlink(target: &Path, link: &Path) -> Result<()> {
    let dir = link.parent().unwrap_or(Path::new("."));
    #[cfg(unix)]
    let make = |path: &Path| std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    let make = |path: &Path| match dir.join(target).is_dir() {
        true => std::os::windows::fs::symlink_dir(target, path),
        false => std::os::windows::fs::symlink_file(target, path),
    };
    temporary().make_in(dir, make).and_then(|made| Ok(made.persist(link)?)).doing("link", link)?;
    sync_dir(dir);
    Ok(())
}

/// Opens a regular file. Opening a FIFO would wait for ever.
pub fn open(path: &Path) -> Result<File> {
    let is_file = fs::metadata(path).doing("read", path)?.is_file();
    if is_file { File::open(path) } else { Err(io::Error::other("it is not a regular file")) }
        .doing("read", path)
}

/// The bytes of `source`, which may be no more than `limit`.
pub fn read_from(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {} MB", limit >> 20),
        ));
    }
    Ok(bytes)
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    read_from(open(path)?, limit).doing("read", path)
}

/// `None` for a file that is missing or is not the expected JSON.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = read(path, 16 << 20).ok()?;
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).ok()
}

/// Removes a file, which need not exist.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path).doing("remove", path) {
        Err(error) if error.is_missing() => Ok(()),
        result => result,
    }
}

/// Windows removes a link to a directory as a directory.
pub fn remove_link(link: &Path) -> Result<()> {
    remove(link).or_else(|_| fs::remove_dir(link).doing("remove", link))
}

pub fn modified(metadata: &fs::Metadata) -> Time {
    let since_epoch =
        metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    since_epoch
        .and_then(|span| Time::from_timestamp(span.as_secs() as i64, span.subsec_nanos()))
        .unwrap_or_default()
}

/// What is in `dir`, which need not exist.
pub fn entries(dir: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten()
}

/// The regular files in `dir` whose names pass `wanted`, the newest first.
pub fn files(dir: &Path, wanted: impl Fn(&str) -> bool) -> Vec<(PathBuf, Time)> {
    let dated = |entry: fs::DirEntry| {
        Some((entry.path(), modified(&entry.metadata().ok().filter(fs::Metadata::is_file)?)))
    };
    let mut files: Vec<_> = entries(dir)
        .filter(|entry| entry.file_name().to_str().is_some_and(&wanted))
        .filter_map(dated)
        .collect();
    sort_newest_first(&mut files);
    files
}

pub(crate) fn sort_newest_first(files: &mut [(PathBuf, Time)]) {
    // Without its extension, `…-1430-2` follows `…-1430`.
    files.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| b.0.file_stem().cmp(&a.0.file_stem())));
}

/// Removes what killed writers left in `dir`. Anything recent may be a write in progress.
pub(crate) fn sweep(dir: &Path) {
    let is_old = |metadata: fs::Metadata| {
        metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() >= 60))
    };
    let temporaries =
        entries(dir).filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY));
    for entry in temporaries.filter(|entry| entry.metadata().is_ok_and(is_old)) {
        let _ = fs::remove_file(entry.path());
    }
}

/// Opens a private file, creating it empty if need be.
pub fn touch(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).open(path).doing("write", path)
}

/// Opens `path` and locks it until the file is dropped. The system releases the lock of a killed process.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let file = touch(path)?;
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            // A crowd that kept trying at once would take the processor from the holder.
            Err(TryLockError::WouldBlock) if began.elapsed() < patience => thread::sleep(
                (began.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(50)),
            ),
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process holds it")).doing("lock", path);
            }
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", path),
        }
    }
}

/// `path` without links, or as it is if it does not exist.
pub fn canonical(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.components().collect())
}

/// `path` relative to `base`, with forward slashes.
pub fn relative(path: &Path, base: &Path) -> Option<String> {
    let parts: Vec<_> =
        path.strip_prefix(base).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}
