//! Reading and writing files so that a crash, a full disk or a second writer never leaves half of
//! one. A file that is missing is `None`; one that cannot be read is an error.

use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::environment::Environment;
use super::error::{Error, IoContext, Result};
use crate::Time;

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

/// Writes what only saves time, with a checksum at its end.
pub fn write_cache(path: &Path, mut bytes: Vec<u8>) -> Result<()> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    // Renaming over the old file would make ext4 flush the new one.
    remove(path)?;
    Writing::private().unflushed().write(path, bytes)
}

/// `None` if the cache is missing or damaged. Either way, it is made again.
pub fn read_cache(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = read(path, 256 << 20).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(4)?);
    (crc32fast::hash(&bytes).to_le_bytes() == *checksum).then_some(bytes)
}

/// Whether the file has these bytes just before `offset`.
pub fn has_bytes_before(path: &Path, offset: u64, bytes: &[u8]) -> bool {
    let mut found = vec![0; bytes.len()];
    let start = io::SeekFrom::Start(offset.saturating_sub(bytes.len() as u64));
    File::open(path).and_then(|mut file| file.seek(start).and(file.read_exact(&mut found))).is_ok()
        && found == bytes
}

/// Replaces what a file has from `offset` on. This is the one write that is not atomic, so its
/// reader must know an unfinished end.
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

/// Turns "there is no such file" into `None`.
pub fn if_present<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_missing() => Ok(None),
        result => result.map(Some),
    }
}

/// Opens a regular file. Opening a FIFO would wait for ever.
pub fn open(path: &Path) -> Result<File> {
    open_sized(path).map(|(file, _)| file)
}

fn open_sized(path: &Path) -> Result<(File, u64)> {
    let metadata = fs::metadata(path).context("read", path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file")).context("read", path);
    }
    Ok((File::open(path).context("read", path)?, metadata.len()))
}

/// The bytes of `source`, which may be no more than `limit`.
pub fn read_from(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    read_about(source, 16 << 10, limit)
}

fn read_about(source: impl Read, size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(limit) as usize + 1);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let problem = format!("it is over the limit of {} MB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok(bytes)
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (file, size) = open_sized(path)?;
    read_about(file, size, limit).context("read", path)
}

/// At most `length` bytes from the start of a file, as text.
pub fn read_start(path: &Path, length: u64) -> Result<String> {
    let mut start = Vec::new();
    open(path)?.take(length).read_to_end(&mut start).context("read", path)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}

/// UTF-8, or UTF-16 with a byte order mark. `name` is for the error.
pub fn decode(bytes: &[u8], name: &Path) -> Result<String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors || text.contains('\0') {
        let problem = format!("{} is not text in UTF-8 or UTF-16", name.display());
        return Err(Error::refused(problem, "save it as UTF-8"));
    }
    Ok(text.into_owned())
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    decode(&read(path, limit)?, path)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = if_present(read(path, 16 << 20))? else { return Ok(None) };
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(json).map(Some).map_err(|error| Error::bad_json(path, &error))
}

fn to_time(time: io::Result<SystemTime>) -> Option<Time> {
    let span = time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Time::from_timestamp(span.as_secs().try_into().ok()?, span.subsec_nanos())
}

pub fn modified(metadata: &Metadata) -> Time {
    to_time(metadata.modified()).unwrap_or_default()
}

/// When the file was last written or renamed, by a clock that no program can set.
pub fn touched(metadata: &Metadata) -> Time {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Time::from_timestamp(metadata.ctime(), metadata.ctime_nsec() as u32).unwrap_or_default()
    }
    #[cfg(not(unix))]
    modified(metadata)
}

/// When the file or folder was made, if its file system keeps that.
pub fn birth(path: &Path) -> Option<Time> {
    born(&path.metadata().ok()?)
}

pub fn born(metadata: &Metadata) -> Option<Time> {
    to_time(metadata.created())
}

/// Names a folder for as long as it lives, wherever on its disk it is moved.
pub fn identity(dir: &Path) -> Option<String> {
    let metadata = dir.metadata().ok()?;
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let number = 0;
    // A number alone is given again to the next folder that is made.
    let birth = to_time(metadata.created())?.timestamp_nanos_opt().filter(|&nanos| nanos > 0)?;
    Some(format!("{number}@{birth}"))
}

/// What is in `dir`, which need not exist.
pub fn entries(dir: &Path) -> Result<Vec<fs::DirEntry>> {
    let listed = fs::read_dir(dir).and_then(Iterator::collect).context("list", dir);
    Ok(if_present(listed)?.unwrap_or_default())
}

pub struct Listed {
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// The regular files in `dir` whose names pass `is_wanted`, the newest first.
pub fn files(dir: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Listed>> {
    let mut files = Vec::new();
    for entry in entries(dir)? {
        if !is_wanted(&entry.file_name().to_string_lossy()) {
            continue;
        }
        let path = entry.path();
        if let Some(metadata) = if_present(entry.metadata().context("read", &path))?
            && metadata.is_file()
        {
            files.push(Listed { path, metadata });
        }
    }
    // Without its extension, `…-1430-2` follows `…-1430`.
    files.sort_by(|a, b| {
        (modified(&b.metadata), b.path.file_stem())
            .cmp(&(modified(&a.metadata), a.path.file_stem()))
    });
    Ok(files)
}

/// The paths that are `depth` folders below `dir`, and whose names have this ending.
pub fn files_at_depth(env: &Environment, dir: &Path, depth: usize, ending: &str) -> Vec<PathBuf> {
    let paths = env.or_report(entries(dir)).into_iter().flatten().map(|entry| entry.path());
    match depth.checked_sub(1) {
        Some(depth) => paths.flat_map(|dir| files_at_depth(env, &dir, depth, ending)).collect(),
        None => paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect(),
    }
}

/// Removes the files in `dir` that pass `is_wanted` and were last written before `limit`.
pub fn remove_older(dir: &Path, limit: Time, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    for file in files(dir, is_wanted)? {
        if modified(&file.metadata) < limit {
            remove(&file.path)?;
        }
    }
    Ok(())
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

/// Opens `path` and locks it until the file is dropped. The system frees a killed process's lock.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let file = touch(path)?;
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if began.elapsed() < patience => {
                // A crowd that kept trying at once would take the processor from the holder.
                let pause = began.elapsed() / 8;
                thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(50)));
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process holds it")).context("lock", path);
            }
            Err(TryLockError::Error(error)) => return Err(error).context("lock", path),
        }
    }
}
