//! Turns a client's transcript into a [`Digest`] of what the next session needs, in one streaming pass.
//!
//! Each client has a reader that emits the same events, and one fold turns those into the digest. Records are read in
//! file order: following their parent links would lose the work of parallel tool calls. Everything in a digest has been
//! through [`text::safe`], so it can be stored and shown as it is. This crate knows nothing of stores or git.

mod answers;
mod checks;
mod claude;
mod codex;
mod digest;
mod event;
mod json;
mod lines;
mod shell;
pub mod text;
pub mod usage;
mod words;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub use checks::{Check, Outcome};
pub use digest::{Commit, Digest, Plan, Task};
pub use words::{Voice, Words};

use event::Log;

pub type Time = chrono::DateTime<chrono::Utc>;

/// Whether lines that cannot matter are skipped unparsed. A test holds both to the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Skim,
    Thorough,
}

/// Digests a session's transcript, with the work of its subagents.
pub fn read(path: &Path) -> io::Result<Digest> {
    let mut digest = digest(open(path)?, Pace::Skim)?;
    for path in subagent_files(&path.with_extension("").join("subagents"), 3) {
        // A subagent's file that cannot be read costs only that subagent's edits.
        if let Ok(subagent) = open(&path).and_then(|file| self::digest(file, Pace::Skim)) {
            digest.absorb(subagent);
        }
    }
    Ok(digest)
}

/// Digests one stream of records, from either client.
pub fn digest(source: impl Read + Send, pace: Pace) -> io::Result<Digest> {
    let mut source = BufReader::with_capacity(256, source);
    let log = if codex::starts(source.fill_buf()?) {
        lines::fold(source, Log::default(), |block, turn| {
            lines::split(block).for_each(|line| codex::read_line(line, turn.state()))
        })?
    } else {
        lines::fold(source, claude::Reader::default(), |block, turn| {
            claude::read_block(block, turn, pace)
        })?
        .finish()
    };
    Ok(log.finish())
}

/// Whether the transcript's first record says that nobody is at the keyboard, as under `codex exec`.
pub fn opens_unattended(path: &Path) -> bool {
    let first_line = |file: File| BufReader::new(file.take(1 << 20)).split(b'\n').next()?.ok();
    let line = open(path).ok().and_then(first_line).unwrap_or_default();
    digest(&line[..], Pace::Skim).is_ok_and(|digest| digest.unattended)
}

/// Whether the user says anything after this many bytes of the transcript.
pub fn has_words_after(path: &Path, offset: u64) -> bool {
    let rest = open(path).and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file));
    rest.and_then(|rest| digest(rest, Pace::Skim)).is_ok_and(|digest| digest.has_words())
}

/// Opening a FIFO would wait for ever.
fn open(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

fn subagent_files(dir: &Path, depth: u8) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            files.push(path);
        } else if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(subagent_files(&path, depth - 1));
        }
    }
    files.sort();
    files
}
