//! One pass over a transcript, which starts where the last one stopped if it can.
//!
//! A pass leaves a *mark*: its offset and all that it knew there. The next pass starts afresh if
//! the file is no longer the one that was marked, or if a new record reaches back past the mark.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::digest::Digest;
use crate::lines::{self, open};
use crate::log::{Log, hash};
use crate::readers::{Pace, Reader};

/// How much of each end of what was read is compared, to tell that it is the same file.
const SAMPLE: u64 = 4096;
/// A transcript that is one JSON document has to be held whole.
const MAX_DOCUMENT: u64 = 256 << 20;

pub struct Reading {
    pub digest: Digest,
    /// For the next reading. `None` if a line was still being written.
    pub mark: Option<Vec<u8>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Mark<R> {
    /// Changes with the release, the hasher and the span that is digested.
    validity: u64,
    main: Pass<R>,
    helpers: BTreeMap<u64, Pass<R>>,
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

pub fn read<R: Reader>(path: &Path, since: Option<Time>, mark: &[u8]) -> io::Result<Reading> {
    let validity = hash((env!("CARGO_PKG_VERSION"), since));
    let size = mark.len() + mark.len() / 8;
    let mut before = match postcard::from_bytes::<Mark<R>>(mark) {
        Ok(mark) if mark.validity == validity => mark,
        // A mark only saves time.
        _ => Mark::default(),
    };
    let main = before.main.carry_on(path, || Log::new(since, false))?;
    let mut mark = Mark { validity, main, helpers: BTreeMap::new() };
    for path in R::helpers(path) {
        let key = hash(path.file_name());
        let pass = before.helpers.remove(&key).unwrap_or_default();
        match pass.carry_on(&path, || Log::new(since, true)) {
            Ok(pass) => mark.helpers.insert(key, pass),
            // The client removes a helper's file when it is done with it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => return Err(error),
        };
    }

    let is_whole =
        !mark.main.ends_mid_line && !mark.helpers.values().any(|pass| pass.ends_mid_line);
    let bytes = is_whole.then(|| postcard::to_extend(&mark, Vec::with_capacity(size)));
    let bytes = bytes.transpose().map_err(io::Error::other)?;
    let mut digest = mark.main.finish();
    for helper in mark.helpers.into_values() {
        digest.absorb(helper.finish());
    }
    Ok(Reading { digest, mark: bytes })
}

pub fn digest<R: Reader>(source: &mut dyn Read, pace: Pace) -> io::Result<Digest> {
    let mut pass = Pass::<R>::default();
    pass.feed(source, pace)?;
    Ok(pass.finish())
}

impl<R: Reader> Pass<R> {
    fn carry_on(mut self, path: &Path, new_log: impl Fn() -> Log) -> io::Result<Self> {
        let mut file = open(path)?;
        if self.offset > 0 && self.marks(&mut file)? {
            self.log.resume();
            self.read_rest(&mut file)?;
            if !self.log.reaches_past_mark() {
                return Ok(self);
            }
        }
        let mut pass = Self { log: new_log(), ..Self::default() };
        for (earlier, length) in R::forked_from(path)? {
            pass.feed(&mut open(&earlier)?.take(length), Pace::Skim)?;
        }
        pass.read_rest(&mut file)?;
        Ok(pass)
    }

    /// Whether `file` is the one that was read, with nothing changed but its end.
    fn marks(&self, file: &mut File) -> io::Result<bool> {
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
