//! What every reader has to do, and the few functions that they share.

use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::json;
use crate::log::Log;
use crate::usage::Level;

/// Whether lines that cannot matter are skipped unparsed. A test holds both to the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Skim,
    Thorough,
}

/// What a reader remembers goes into a bookmark on disk, so any text in it must be `Masked`.
pub trait Reader: Default + Serialize + DeserializeOwned {
    /// Whether a file that starts with `opening` is in this format.
    fn recognises(opening: &str) -> bool;

    /// The reader may overwrite `line`.
    fn read_line(&mut self, line: &mut [u8], pace: Pace, log: &mut Log);

    /// Reports what was still waiting when the transcript ended.
    fn finish(self, _log: &mut Log) {}

    fn gauge(_line: &[u8]) -> Option<Level> {
        None
    }

    /// The transcripts of the session's subagents.
    fn subagents(_path: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files, and the lengths of them, that hold the history from before a fork.
    fn forked_from(_path: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
        Ok(Vec::new())
    }
}

/// Visits each intact row in `text`, and notes any damage.
pub fn each_row<'a, T: Deserialize<'a>>(
    text: &'a str,
    log: &mut Log,
    mut visit: impl FnMut(T, &mut Log),
) {
    if !json::rows(text, |row| visit(row, log)) {
        log.skipped();
    }
}

pub fn mentions(line: &[u8], word: &str) -> bool {
    memchr::memmem::find(line, word.as_bytes()).is_some()
}

/// The number that follows the last `label` in `text`.
pub fn number_after(text: &str, label: &str) -> Option<i64> {
    let (_, rest) = text.rsplit_once(label)?;
    rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}
