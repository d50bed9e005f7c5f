//! Reads and writes the files of a snapshot.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use handoff_transcript::timeline::{self, Seam, Stored};
use serde::Serialize;

use super::older;
use super::permit::Permit;
use super::snapshot::{Header, Snapshot};
use crate::sys::disk::{self};
use crate::sys::{Error, IoContext, Result};

const VERSION: u32 = 3;
const MAX_FILE: u64 = 512 << 20;

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_line(&mut BufReader::with_capacity(2048, disk::open(path)?), path)
    }

    fn read_line(lines: &mut impl BufRead, path: &Path) -> Result<Self> {
        let mut line = Vec::new();
        lines.take(1 << 20).read_until(b'\n', &mut line).context("read", path)?;
        let header: Self =
            serde_json::from_slice(&line).map_err(|error| Error::bad_json(path, &error))?;
        if !(1..=VERSION).contains(&header.version) {
            let problem =
                format!("{} is of a format that this release does not know", path.display());
            return Err(Error::refused(problem, "update handoff"));
        }
        Ok(header)
    }
}

impl Snapshot {
    pub fn read(path: &Path) -> Result<Self> {
        let mut lines = BufReader::new(disk::open(path)?);
        let header = Header::read_line(&mut lines, path)?;
        let rest = disk::read_from(lines, MAX_FILE).context("read", path)?;
        let snapshot = match header.version {
            VERSION => serde_json::from_slice(&rest),
            _ => older::snapshot(&rest),
        };
        let mut snapshot =
            Self { header, ..snapshot.map_err(|error| Error::bad_json(path, &error))? };
        if snapshot.header.version == VERSION {
            let stored = read_text(&path.with_extension("txt"))?;
            snapshot.digest.entries = timeline::read(&stored).map(Stored::to_entry).collect();
        }
        Ok(snapshot)
    }

    /// Writes it with `timeline` in place of what the stored timeline has from `seam` on. The
    /// caller holds the lock.
    pub fn write(&self, permit: &Permit, timeline: &str, seam: &Seam) -> Result<()> {
        let (path, text_path) = (permit.path("jsonl"), permit.path("txt"));
        let writing = permit.writing().dated(self.header.active);
        match seam.offset {
            0 => writing.write(&text_path, timeline)?,
            offset => disk::write_from(&text_path, offset, timeline.as_bytes())?,
        }
        let mut bytes = Vec::with_capacity(64 << 10);
        write_line(&mut bytes, &Header { version: VERSION, ..self.header.clone() })
            .and_then(|()| write_line(&mut bytes, self))
            .context("write", &path)?;
        writing.write(&path, bytes)
    }
}

/// Whether an import of a transcript of `length` bytes may write the snapshot at `path`. It never
/// replaces one that a hook took, or one that is as full.
pub fn is_open_to_import(path: &Path, length: u64) -> bool {
    let has_timeline = path.with_extension("txt").metadata().is_ok_and(|file| file.len() > 0);
    match Header::read(path) {
        Ok(stored) => stored.activity.import.is_some() && (stored.length < length || !has_timeline),
        Err(error) => error.is_missing() || matches!(error, Error::Damaged { .. }),
    }
}

/// The stored timeline of the snapshot at `path`, of whichever version.
pub fn read_timeline(path: &Path) -> Result<String> {
    match disk::if_present(read_text(&path.with_extension("txt")))? {
        Some(stored) => Ok(stored),
        None => Ok(timeline::write(&Snapshot::read(path)?.digest.entries)),
    }
}

fn read_text(path: &Path) -> Result<String> {
    Ok(handoff_transcript::text::into_string(disk::read(path, MAX_FILE)?))
}

fn write_line(bytes: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *bytes, value)?;
    bytes.push(b'\n');
    Ok(())
}
