//! A pass is one reading of a transcript. It ends by making a bookmark, which has the place where
//! it stopped and all that it knew there, so that the next pass reads only what has been added.
//!
//! The next pass starts afresh if the file has been replaced, or if a new row rewinds the
//! conversation to before the bookmark.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::digest::Digest;
use crate::entry::Entry;
use crate::lines::{self, open};
use crate::log::{Log, hash};
use crate::readers::{Pace, Reader};
use crate::recurring::Recurring;
use crate::timeline::{self, Seam};

/// How much of each end of what was read is compared, to tell that it is the same file.
const SAMPLE: u64 = 4096;
/// A transcript that is one JSON document has to be held whole.
const MAX_DOCUMENT: u64 = 256 << 20;

pub struct Reading {
    pub digest: Digest,
    /// The digest's entries as they are stored, and where in the stored timeline they go.
    pub timeline: String,
    pub seam: Seam,
    pub recurring: Recurring,
    /// For the next reading. `None` if a line was still being written.
    pub bookmark: Option<Vec<u8>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Bookmark<R> {
    /// Changes with the release, the hasher and the span that is digested.
    validity: u64,
    seam: Seam,
    recurring: Recurring,
    main: Pass<R>,
    subagents: BTreeMap<u64, Pass<R>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Pass<R> {
    offset: u64,
    fingerprint: u64,
    modified: Option<SystemTime>,
    reader: R,
    log: Log,
    #[serde(skip)]
    ends_mid_line: bool,
}

pub fn read<R: Reader>(path: &Path, since: Option<Time>, bookmark: &[u8]) -> io::Result<Reading> {
    let validity = hash((env!("CARGO_PKG_VERSION"), since));
    if let Ok(bookmark) = postcard::from_bytes::<Bookmark<R>>(bookmark)
        && bookmark.validity == validity
        && let Some(reading) = bookmark.carry_on(path, since)?
    {
        return Ok(reading);
    }
    let mut main = Pass { log: Log::new(since, false), ..Pass::default() };
    for (earlier, length) in R::forked_from(path)? {
        main.feed(&mut open(&earlier)?.take(length), Pace::Skim)?;
    }
    let reading = Bookmark::<R> { validity, main, ..Bookmark::default() }.carry_on(path, since)?;
    Ok(reading.expect("a reading from the start reaches past no mark"))
}

pub fn digest<R: Reader>(source: &mut dyn Read, pace: Pace) -> io::Result<Digest> {
    let mut pass = Pass::<R>::default();
    pass.feed(source, pace)?;
    Ok(pass.finish())
}

impl<R: Reader> Bookmark<R> {
    /// Reads what has been added to the transcript and to those of its subagents. `None` if that
    /// changes anything before the bookmark.
    fn carry_on(mut self, path: &Path, since: Option<Time>) -> io::Result<Option<Reading>> {
        let is_resumed = self.main.offset > 0;
        if !self.main.carry_on(path)? {
            return Ok(None);
        }
        for path in R::subagents(path) {
            let new_pass = || Pass { log: Log::new(since, true), ..Pass::default() };
            match self
                .subagents
                .entry(hash(path.file_name()))
                .or_insert_with(new_pass)
                .carry_on(&path)
            {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                // The client removes a subagent's file when it is done with it.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        let passes = [&mut self.main].into_iter().chain(self.subagents.values_mut());
        let texts = passes.flat_map(|pass| pass.log.texts()).collect();
        if self.recurring.mask(texts, is_resumed) && is_resumed {
            return Ok(None);
        }
        self.into_reading(is_resumed)
    }

    fn into_reading(mut self, is_resumed: bool) -> io::Result<Option<Reading>> {
        let mut entries = self.take_entries();
        let mut timeline = timeline::write(&entries);
        let seam = self.seam.clone();
        self.seam = seam.after(&timeline);
        let is_whole =
            !self.main.ends_mid_line && !self.subagents.values().any(|pass| pass.ends_mid_line);
        let mut bookmark =
            is_whole.then(|| postcard::to_stdvec(&self)).transpose().map_err(io::Error::other)?;

        let mut digest = self.main.finish();
        for subagent in self.subagents.into_values() {
            digest.absorb(subagent.finish());
        }
        // A message that was still queued may name a credential that is in the earlier entries.
        if self.recurring.mask(digest.texts(), is_resumed) {
            if is_resumed {
                return Ok(None);
            }
            self.recurring.mask(entries.iter_mut().flat_map(Entry::texts).collect(), false);
            (timeline, bookmark) = (timeline::write(&entries), None);
        }
        // A reader also remembers calls that have no result yet.
        bookmark.take_if(|bookmark| self.recurring.appear_in(bookmark));
        timeline += &timeline::write(&digest.entries);
        entries.append(&mut digest.entries);
        Ok(Some(Reading {
            digest: Digest { entries, ..digest },
            timeline,
            seam,
            recurring: self.recurring,
            bookmark,
        }))
    }

    /// The entries that no later row can change, with the subagents' in their places.
    fn take_entries(&mut self) -> Vec<Entry> {
        let own = std::mem::take(&mut self.main.log.session().entries);
        let subagents = self.subagents.values_mut().map(|pass| &mut pass.log.session().entries);
        let mut subagents = Vec::from_iter(subagents.flat_map(std::mem::take));
        if subagents.is_empty() {
            return own;
        }
        subagents.sort_by_key(|entry| entry.at);
        let mut subagents = subagents.into_iter().peekable();
        let mut entries = Vec::new();
        for entry in own {
            entries.extend(std::iter::from_fn(|| subagents.next_if(|next| next.at < entry.at)));
            entries.push(entry);
        }
        entries.extend(subagents);
        entries
    }
}

impl<R: Reader> Pass<R> {
    /// Reads the rest of the file. Returns false if what was read before no longer holds.
    fn carry_on(&mut self, path: &Path) -> io::Result<bool> {
        let mut file = open(path)?;
        if self.offset > 0 {
            if !self.is_same_file(&mut file)? {
                return Ok(false);
            }
            self.log.resume();
        }
        self.read_rest(&mut file)?;
        Ok(!self.log.reaches_past_bookmark())
    }

    /// Whether `file` is the one that was read, with nothing changed but its end.
    fn is_same_file(&self, file: &mut File) -> io::Result<bool> {
        let metadata = file.metadata()?;
        let has_grown = metadata.len() > self.offset;
        let is_untouched =
            metadata.len() == self.offset && metadata.modified().ok() == self.modified;
        Ok((has_grown || is_untouched) && fingerprint(file, self.offset)? == self.fingerprint)
    }

    fn read_rest(&mut self, file: &mut File) -> io::Result<()> {
        self.modified = file.metadata()?.modified().ok();
        file.seek(SeekFrom::Start(self.offset))?;
        self.feed(file, Pace::Skim)?;
        self.offset = file.stream_position()?;
        self.fingerprint = fingerprint(file, self.offset)?;
        self.log.settle();
        Ok(())
    }

    fn feed(&mut self, source: &mut dyn Read, pace: Pace) -> io::Result<()> {
        let mut opening = Vec::new();
        source.take(3).read_to_end(&mut opening)?;
        let is_document = opening.starts_with(b"{\n") || opening.starts_with(b"{\r\n");
        let mut source = opening.chain(source);
        if is_document {
            let mut whole = Vec::new();
            if source.take(MAX_DOCUMENT).read_to_end(&mut whole)? as u64 == MAX_DOCUMENT {
                return Err(io::Error::other("it is one JSON document of over 256 MiB"));
            }
            self.reader.read_line(&mut whole, pace, &mut self.log);
            self.ends_mid_line = true;
            return Ok(());
        }
        self.ends_mid_line =
            lines::for_each(&mut source, |line| self.reader.read_line(line, pace, &mut self.log))?;
        Ok(())
    }

    fn finish(mut self) -> Digest {
        self.reader.finish(&mut self.log);
        self.log.finish()
    }
}

/// A hash of the file's birth, and of both ends of its first `length` bytes.
fn fingerprint(file: &mut File, length: u64) -> io::Result<u64> {
    let mut ends = Vec::with_capacity(2 * SAMPLE as usize);
    for start in [0, length.saturating_sub(SAMPLE)] {
        file.seek(SeekFrom::Start(start))?;
        file.take(SAMPLE.min(length)).read_to_end(&mut ends)?;
    }
    Ok(hash((ends, file.metadata()?.created().ok())))
}
