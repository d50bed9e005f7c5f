//! A format is the way in which one client writes its transcripts. It is the entry to this crate:
//! other crates pick a [`Format`] and ask it to read a file.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use crate::Time;
use crate::digest::Digest;
use crate::lines::open;
use crate::pass::{self, Reading};
use crate::readers::{Pace, Reader, claude, codex, copilot, gemini, opencode};
use crate::usage::{self, Usage};

/// One reader, with its type erased.
#[derive(Clone, Copy)]
pub struct Format {
    recognises: fn(&str) -> bool,
    read: fn(&Path, Option<Time>, &[u8]) -> io::Result<Reading>,
    digest: fn(&mut dyn Read, Pace) -> io::Result<Digest>,
    gauge: usage::Gauge,
}

impl Format {
    pub const CLAUDE: Self = Self::of::<claude::Claude>();
    pub const CODEX: Self = Self::of::<codex::Codex>();
    pub const GEMINI: Self = Self::of::<gemini::Gemini>();
    pub const COPILOT: Self = Self::of::<copilot::Copilot>();
    pub const OPENCODE: Self = Self::of::<opencode::OpenCode>();

    const fn of<R: Reader>() -> Self {
        Self {
            recognises: R::recognises,
            read: pass::read::<R>,
            digest: pass::digest::<R>,
            gauge: R::gauge,
        }
    }

    /// Whether the file opens as this format's do.
    pub fn recognises(self, path: &Path) -> io::Result<bool> {
        let mut opening = Vec::new();
        open(path)?.take(400).read_to_end(&mut opening)?;
        Ok((self.recognises)(&String::from_utf8_lossy(&opening)))
    }

    /// Digests what a session and its subagents did after `since`. With the `bookmark` of an
    /// earlier reading, only what has been added is read.
    pub fn read(self, path: &Path, since: Option<Time>, bookmark: &[u8]) -> io::Result<Reading> {
        (self.read)(path, since, bookmark)
    }

    /// Digests one stream of rows.
    pub fn digest(self, mut source: impl Read, pace: Pace) -> io::Result<Digest> {
        (self.digest)(&mut source, pace)
    }

    /// Whether the first row says that nobody is at the keyboard.
    pub fn opens_unattended(self, path: &Path) -> io::Result<bool> {
        let mut first = Vec::new();
        io::BufRead::read_until(
            &mut io::BufReader::new(open(path)?.take(1 << 20)),
            b'\n',
            &mut first,
        )?;
        Ok(self.digest(&first[..], Pace::Skim)?.unattended)
    }

    /// Whether the user says anything after this many bytes.
    pub fn has_words_after(self, path: &Path, offset: u64) -> io::Result<bool> {
        let mut file = open(path)?;
        io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
        Ok(self.digest(file, Pace::Skim)?.has_words())
    }

    /// How full the context is, unless a compaction has made the last count obsolete.
    pub fn usage(self, path: &Path) -> io::Result<Option<Usage>> {
        usage::latest(path, self.gauge)
    }

    /// Whether the client compacted within these bytes.
    pub fn compacted_within(self, path: &Path, bytes: Range<u64>) -> io::Result<bool> {
        usage::compacted_within(path, bytes, self.gauge)
    }
}
