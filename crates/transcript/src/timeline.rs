//! The form in which a session's entries are stored. It is plain text, so that a search can scan it
//! without decoding anything, and so that a later reading can add to its end.
//!
//! An entry is its speaker and time, what it is about, and its text, with the ASCII unit separator
//! between them and the record separator after them. Masked text has no control characters.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::entry::{Entry, Speaker, Stage, Voice};
use crate::masked::Masked;

const BETWEEN: char = '\x1f';
const END: &str = "\x1e\n";

/// Each speaker's name in the stored text.
const NAMES: [(Speaker, &str); 14] = [
    (Speaker::Command, "command"),
    (Speaker::FailedCommand, "failure"),
    (Speaker::User(Voice::Approval), "approval"),
    (Speaker::Edit, "edit"),
    (Speaker::Agent(Stage::MidTurn), "remark"),
    (Speaker::Agent(Stage::Final), "reply"),
    (Speaker::Agent(Stage::AfterNotice), "afterword"),
    (Speaker::User(Voice::Prompt), "prompt"),
    (Speaker::User(Voice::Interruption), "interruption"),
    (Speaker::User(Voice::Refusal), "refusal"),
    (Speaker::User(Voice::Answer), "answer"),
    (Speaker::User(Voice::Command), "typed"),
    (Speaker::Subagent, "report"),
    (Speaker::Plan, "plan"),
];

/// One entry, borrowed from the stored text.
#[derive(Clone, Copy)]
pub struct Stored<'t> {
    pub speaker: Speaker,
    millis: &'t str,
    pub about: &'t str,
    pub text: &'t str,
}

/// The place up to which a stored timeline is final. A later reading writes from there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seam {
    pub offset: u64,
    /// The bytes just before it, which show that a file is still the one that was written.
    pub before: Vec<u8>,
}

impl Seam {
    pub(crate) fn after(&self, added: &str) -> Self {
        let mut before =
            [&self.before, &added.as_bytes()[added.len().saturating_sub(64)..]].concat();
        before.drain(..before.len().saturating_sub(64));
        Self { offset: self.offset + added.len() as u64, before }
    }
}

pub fn write(entries: &[Entry]) -> String {
    let mut stored = String::new();
    for entry in entries {
        let name =
            NAMES.iter().find(|(speaker, _)| *speaker == entry.speaker).map_or("", |own| own.1);
        stored.extend([name, " "]);
        if let Some(at) = entry.at {
            write!(stored, "{}", at.timestamp_millis()).expect("a string takes any text");
        }
        let about = entry.about.as_deref().unwrap_or_default();
        stored.push(BETWEEN);
        stored.push_str(about);
        stored.push(BETWEEN);
        stored.extend([&entry.text, END]);
    }
    stored
}

/// The entries in `stored`. One that a killed writer left unfinished is not among them.
pub fn read(stored: &str) -> impl Iterator<Item = Stored<'_>> {
    let mut start = 0;
    memchr::memchr_iter(END.as_bytes()[0], stored.as_bytes()).filter_map(move |end| {
        let entry = stored.get(std::mem::replace(&mut start, end + END.len())..end)?;
        let (label, rest) = entry.split_once(BETWEEN)?;
        let (about, text) = rest.split_once(BETWEEN)?;
        let (name, millis) = label.split_once(' ')?;
        let (speaker, _) = NAMES.iter().find(|(_, known)| *known == name)?;
        Some(Stored { speaker: *speaker, millis, about, text })
    })
}

impl Stored<'_> {
    pub fn at(&self) -> Option<Time> {
        Time::from_timestamp_millis(self.millis.parse().ok()?)
    }

    pub fn to_entry(self) -> Entry {
        let about = (!self.about.is_empty()).then(|| Masked::stored(self.about.to_owned()));
        Entry { about, ..Entry::new(self.speaker, self.at(), Masked::stored(self.text.to_owned())) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_speaker_and_any_text_comes_back_and_a_torn_end_does_not() {
        let entries = NAMES.map(|(speaker, _)| Entry {
            about: Some(Masked::text("a\x1f b", 99)),
            ..Entry::new(speaker, Time::from_timestamp_millis(7), Masked::text("x\x1e\ny 語", 99))
        });
        let stored = write(&entries) + "reply 8\x1f\x1ftor";
        assert_eq!(Vec::from_iter(read(&stored).map(Stored::to_entry)), entries);
    }
}
