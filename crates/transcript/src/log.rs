//! The log stands between a reader and the fold. It holds back the latest events, because a later
//! row may show that the user has rewound the conversation, and then they must be taken back.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::digest::Digest;
use crate::entry::{Entry, Speaker, Voice};
use crate::event::Event;
use crate::fold::{Fold, MAX_MESSAGE};
use crate::masked::Masked;
use crate::text;

/// How many events back a rewind can reach. Older ones are folded away, which bounds memory.
const REWINDABLE: usize = 4096;
/// A bookmark keeps the ids of the rows from its last so many seconds.
const REMEMBERED_SECONDS: i64 = 60;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    fold: Fold,
    folded: usize,
    #[serde(skip)]
    recent: VecDeque<(Option<Time>, Event)>,
    /// The time of the row being read.
    pub now: Option<Time>,
    last_event: Option<Time>,
    /// The rows read so far, by the hash of their id, with their time in seconds.
    seen: HashMap<u64, i64>,
    newest: i64,
    /// In a log that was resumed from a bookmark: the time before which `seen` is incomplete.
    #[serde(skip)]
    forgotten_before: Option<i64>,
    #[serde(skip)]
    reaches_past_bookmark: bool,
}

impl Log {
    pub fn new(since: Option<Time>, is_subagent: bool) -> Self {
        Self { fold: Fold::new(since, is_subagent), ..Self::default() }
    }

    /// A row with no time counts as happening with the last event.
    pub fn set_time(&mut self, time: Option<Time>) {
        self.now = time.or(self.last_event);
    }

    /// Whether a row with this id has been read. Clients replay history into their files.
    pub fn is_repeat(&mut self, id: impl Hash) -> bool {
        let time = self.now.map_or(0, |now| now.timestamp());
        self.reaches_past_bookmark |= self.forgotten_before.is_some_and(|limit| time < limit);
        self.newest = self.newest.max(time);
        self.seen.insert(hash(id), time).is_some()
    }

    pub fn push(&mut self, event: Event) {
        self.last_event = self.now;
        if event.is_work() && self.fold.covers(self.now) {
            let digest = &mut self.fold.digest;
            digest.last_work = digest.branches.last().cloned().zip(self.now);
        }
        self.recent.push_back((self.now, event));
        if self.recent.len() > REWINDABLE {
            self.fold_oldest();
        }
    }

    fn fold_oldest(&mut self) {
        if let Some((at, event)) = self.recent.pop_front() {
            self.fold.apply(at, event);
            self.folded += 1;
        }
    }

    pub fn said(&mut self, text: &str, voice: Voice, about: Option<String>) {
        if let Some(text) = message(text) {
            self.push(Event::Said { text, voice, about });
        }
    }

    pub fn replied(&mut self, text: &str, is_final: bool) {
        if let Some(text) = message(text) {
            self.push(Event::Replied { text, is_final });
        }
    }

    /// Notes the report with which a subagent ended.
    pub fn reported(&mut self, report: &str) {
        if let Some(text) = message(report) {
            self.push(Event::Noted(Entry::new(Speaker::Subagent, self.now, text)));
        }
    }

    /// Notes the pull request or issue that the session has opened, if `output` has its address.
    pub fn opened_ticket(&mut self, output: &str) {
        if let Some(address) = text::ticket_address(output) {
            self.push(Event::OpenedTicket(Masked::path(address)));
        }
    }

    /// Notes a file that was read.
    pub fn looked(&mut self, path: &str) {
        self.push(Event::Looked(Masked::path(path)));
    }

    /// Facts about the whole session, which no rewind takes back.
    pub fn session(&mut self) -> &mut Digest {
        &mut self.fold.digest
    }

    /// Whether the row being read comes after the start of the work that is being digested.
    pub fn is_in_span(&self) -> bool {
        self.fold.covers(self.now)
    }

    pub fn texts(&mut self) -> Vec<&mut Masked> {
        self.fold.texts()
    }

    /// Where the session began, or `""`.
    pub fn cwd(&self) -> String {
        self.fold.digest.cwd.as_deref().unwrap_or_default().to_owned()
    }

    pub fn on_branch(&mut self, name: &str) {
        let branches = &mut self.fold.digest.branches;
        if !matches!(name, "" | "HEAD") && branches.last().is_none_or(|last| **last != *name) {
            let name = Masked::line(name, 200);
            branches.retain(|branch| *branch != name);
            branches.drain(..branches.len().saturating_sub(20));
            branches.push(name);
        }
    }

    /// Notes a row that holds conversation.
    pub fn understood(&mut self) {
        self.fold.has_understood = true;
    }

    /// Counts a row that is damaged, or of a shape that is not known.
    pub fn skipped(&mut self) {
        self.fold.digest.skipped += 1;
    }

    /// Notes the end of a turn. If nothing of any turn is understood, the format has changed.
    pub fn turn_ended(&mut self) {
        self.fold.expects_conversation = true;
    }

    pub fn has_understood(&self) -> bool {
        self.fold.has_understood
    }

    pub fn position(&self) -> usize {
        self.folded + self.recent.len()
    }

    pub fn rewind(&mut self, position: usize) {
        match position.checked_sub(self.folded) {
            Some(kept) => self.recent.truncate(kept),
            None => self.reaches_past_bookmark = self.forgotten_before.is_some(),
        }
    }

    /// Folds every event, and drops what a bookmark need not keep.
    pub fn settle(&mut self) {
        while !self.recent.is_empty() {
            self.fold_oldest();
        }
        let limit = self.newest - REMEMBERED_SECONDS;
        self.seen.retain(|_, time| *time >= limit);
    }

    pub fn resume(&mut self) {
        self.forgotten_before = Some(self.newest - REMEMBERED_SECONDS);
    }

    /// Whether a row since the bookmark rewinds, or may repeat, one from before it.
    pub fn reaches_past_bookmark(&self) -> bool {
        self.reaches_past_bookmark
    }

    pub fn finish(mut self) -> Digest {
        self.settle();
        self.fold.finish()
    }
}

/// `None` if the text is blank.
fn message(text: &str) -> Option<Masked> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Masked::text(text, MAX_MESSAGE))
}
