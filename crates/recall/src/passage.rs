//! A passage is what a search ranks and prints: one entry of a snapshot or one stretch of a
//! handoff, of about 600 characters at most. Its ref is its record's id and its number, as in
//! `3f9c2ab.17`.

use handoff_core::Time;
use handoff_core::records::{self, Kind, Record};
use handoff_core::sys::Result;
use handoff_transcript::{Entry, Speaker, Voice, timeline};

/// The most bytes in a passage. A last piece may be a third longer, so that none is a scrap.
const LENGTH: usize = 600;

pub struct Passage<'t> {
    /// `None` in a handoff.
    pub speaker: Option<Speaker>,
    pub at: Option<Time>,
    /// The command that printed `text`, or the question that it answers.
    pub about: &'t str,
    pub text: &'t str,
    /// It carries on the passage before it.
    pub is_continued: bool,
}

/// The masked text of a record, from which its passages are borrowed.
pub enum Text {
    Timeline(String),
    Markdown(String),
}

impl Text {
    pub fn of(record: &Record) -> Result<Self> {
        match record.kind() {
            Kind::Snapshot => {
                // The name from `/rename` is the user's words too, though it is in no message.
                let name = record.activity().and_then(|activity| activity.name.clone());
                let name = name.map(|name| Entry::new(Speaker::User(Voice::Command), None, name));
                let stored = records::read_timeline(&record.path)?;
                Ok(Self::Timeline(stored + &timeline::write(name.as_slice())))
            }
            _ => record.read().map(|handoff| Self::Markdown(handoff.text())),
        }
    }

    pub fn passages(&self) -> Vec<Passage<'_>> {
        let mut passages = Vec::new();
        match self {
            Self::Markdown(text) => {
                let whole =
                    Passage { speaker: None, at: None, about: "", text, is_continued: false };
                whole.split_into(&mut passages);
            }
            Self::Timeline(stored) => timeline::read(stored).for_each(|entry| {
                let (speaker, about, text) = (Some(entry.speaker), entry.about, entry.text);
                Passage { speaker, at: entry.at(), about, text, is_continued: false }
                    .split_into(&mut passages);
            }),
        }
        passages
    }
}

impl<'t> Passage<'t> {
    fn split_into(mut self, passages: &mut Vec<Self>) {
        while self.text.len() > LENGTH + LENGTH / 3 {
            let (head, rest) = self.text.split_at(best_cut(self.text));
            passages.push(Self { text: head, ..self });
            self = Self { about: "", text: rest, is_continued: true, ..self };
        }
        passages.push(self);
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.speaker, Some(Speaker::User(Voice::Prompt | Voice::Interruption)))
            && !self.is_continued
    }

    /// An earlier search has all of a query's words, and none of its answer.
    pub fn is_a_search(&self) -> bool {
        self.is_prompt()
            && self.text.starts_with("/handoff")
            && self.text.split(' ').nth(1) == Some("search")
    }

    /// Who or what it is from, in a word.
    pub fn source(&self, record: &Record) -> &'static str {
        match (self.speaker, record.kind()) {
            (Some(Speaker::User(_)), _) => "user",
            (Some(Speaker::Agent(_)), _) => "agent",
            (Some(Speaker::Subagent), _) => "subagent",
            (Some(Speaker::Plan), _) => "plan",
            (Some(Speaker::Command | Speaker::FailedCommand), _) => "command",
            (Some(Speaker::Edit), _) => "edit",
            (None, Kind::Checkpoint | Kind::Summary) => "checkpoint",
            (None, Kind::Notes) => "notes",
            (None, _) => "handoff",
        }
    }

    /// Its text, after what that is about.
    pub fn whole(&self) -> String {
        match (self.about, self.speaker) {
            ("", _) => self.text.to_owned(),
            (command, Some(Speaker::Command | Speaker::FailedCommand)) => {
                format!("$ {command}\n{}", self.text)
            }
            (about, _) => format!("(on {about}) {}", self.text),
        }
    }
}

/// Where the first passage of a long text ends: after a paragraph if it can, else after a line, a
/// sentence or a word.
fn best_cut(text: &str) -> usize {
    let (least, most) = (text.floor_char_boundary(LENGTH / 2), text.floor_char_boundary(LENGTH));
    let after = |gap: &str| Some(least + text[least..most].rfind(gap)? + gap.len());
    ["\n\n", "\n", ". ", "。", " "].into_iter().find_map(after).unwrap_or(most)
}

/// The record's id and the passage's number in a ref, if `name` is one.
pub fn parse_ref(name: &str) -> Option<(&str, usize)> {
    let (id, number) = name.trim_matches(['[', ']']).split_once('.')?;
    let is_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    number.parse().ok().filter(|_| is_id).map(|number| (id, number))
}
