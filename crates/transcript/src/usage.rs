//! How full the context is, read from the end of a transcript so that its size does not matter.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crate::lines::{self, open};

/// How far back from the end a count is looked for, in steps.
const REACHES: [u64; 4] = [16 << 10, 128 << 10, 1 << 20, 8 << 20];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub tokens: u64,
    /// The model's window, where the transcript records it.
    pub window: Option<u64>,
    /// Where in the file the count stands.
    pub offset: u64,
}

/// What a line says about the context.
pub enum Level {
    Count { tokens: u64, window: Option<u64> },
    Compacted,
}

pub type Gauge = fn(line: &[u8]) -> Option<Level>;

pub fn latest(path: &Path, gauge: Gauge) -> io::Result<Option<Usage>> {
    let mut file = open(path)?;
    let length = file.metadata()?.len();
    let mut end = length;
    for reach in REACHES {
        let start = length.saturating_sub(reach);
        let mut tail = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut tail)?;
        let after_newlines = memchr::memrchr_iter(b'\n', &tail).map(|at| at + 1);
        for from in after_newlines.chain((start == 0).then_some(0)) {
            let offset = start + from as u64;
            match gauge(&tail[from..(end - start) as usize]) {
                Some(Level::Count { tokens, window }) => {
                    return Ok(Some(Usage { tokens, window, offset }));
                }
                Some(Level::Compacted) => return Ok(None),
                None => end = offset,
            }
        }
    }
    Ok(None)
}

pub fn compacted_within(path: &Path, bytes: Range<u64>, gauge: Gauge) -> io::Result<bool> {
    let mut file = open(path)?;
    file.seek(SeekFrom::Start(bytes.start))?;
    let mut found = false;
    lines::for_each(&mut file.take(bytes.end.saturating_sub(bytes.start)), |line| {
        found |= matches!(gauge(line), Some(Level::Compacted));
    })?;
    Ok(found)
}
