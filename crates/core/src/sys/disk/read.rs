//! Reads files. Each read has a limit on its size, and none waits on a FIFO.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::sys::{Error, IoContext, Result};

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
    let mut start = Vec::with_capacity(length as usize);
    open(path)?.take(length).read_to_end(&mut start).context("read", path)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}

/// UTF-8, or UTF-16 with a byte order mark. `name` is for the error.
pub fn decode(bytes: &[u8], name: &Path) -> Result<String> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    };
    text.filter(|text| !text.contains('\0')).ok_or_else(|| {
        let problem = format!("{} is not text in UTF-8 or UTF-16", name.display());
        Error::refused(problem, "save it as UTF-8")
    })
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect()
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    decode(&read(path, limit)?, path)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = if_present(read(path, 16 << 20))? else { return Ok(None) };
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(json).map(Some).map_err(|error| Error::bad_json(path, &error))
}

/// Whether the file has these bytes just before `offset`.
pub fn has_bytes_before(path: &Path, offset: u64, bytes: &[u8]) -> bool {
    let mut found = vec![0; bytes.len()];
    let start = io::SeekFrom::Start(offset.saturating_sub(bytes.len() as u64));
    File::open(path).and_then(|mut file| file.seek(start).and(file.read_exact(&mut found))).is_ok()
        && found == bytes
}
