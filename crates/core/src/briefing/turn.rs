//! One message or reply, in each of the lengths at which a briefing may have it.

use handoff_transcript::{Entry, Stage, Voice};

use super::gist::Gist;
use super::pack::{Part, Worth};
use super::{Detail, worth};
use crate::text;

/// The shortest that a message is made before it is dropped: still a sentence.
const SENTENCE: usize = 72;
/// A message with more lines than this is mostly pasted.
const TYPED_LINES: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    First,
    Latest,
    Other,
}

/// Something that the user said, and where it stands in the conversation.
pub struct Message<'w> {
    pub words: &'w Entry,
    pub role: Role,
    pub is_repeat: bool,
    /// How many messages came after it.
    pub age: usize,
    /// A handoff that was written later covers it.
    pub is_covered: bool,
}

impl Message<'_> {
    pub fn part(&self, detail: Detail) -> Part<'static> {
        if detail == Detail::Full {
            return Part::new(0, item(&self.label(1000), &self.words.text));
        }
        let text = squeezed(&self.words.text);
        let size = text.chars().count();
        let mut part = Part::default();
        let mut longest = 0;
        for (worth, limit) in self.lengths(&text) {
            if longest < size.min(limit) {
                part =
                    part.or(worth, item(&self.label(limit), &abridged(self.words, &text, limit)));
                longest = limit;
            }
        }
        part
    }

    /// What it is worth at each limit, the shortest first.
    fn lengths(&self, text: &str) -> Vec<(Worth, usize)> {
        if self.role == Role::Other && (self.is_repeat || self.words.is_acknowledgement()) {
            let worth = if self.age < 2 { worth::USUAL } else { self.aged(worth::SPARE, 10) };
            return vec![(worth, SENTENCE)];
        }
        let mut lengths = self.first_lengths(text.chars().count());
        if text.lines().count() > TYPED_LINES {
            lengths.push((self.aged(worth::USUAL, 40), 300));
            lengths.push((self.aged(worth::SPARE, 40), 1000));
        } else {
            lengths.push((self.aged(worth::NEEDED - 1500, 40), 300));
            lengths.push((self.aged(worth::USUAL, 40), 1000));
        }
        lengths.push((worth::SPARE, 3000));
        lengths
    }

    fn first_lengths(&self, size: usize) -> Vec<(Worth, usize)> {
        match self.role {
            Role::First | Role::Latest if !self.is_covered => {
                vec![(worth::REQUEST, 300), (worth::NEEDED, 1000), (worth::USUAL - 600, 3000)]
            }
            Role::First => vec![(worth::REQUEST, 200), (worth::USUAL, 1000)],
            _ if self.words.is_rule() => {
                vec![(worth::RULE - (size / 8).min(900), 2 * SENTENCE), (worth::NEEDED, 400)]
            }
            _ if self.words.voice() == Some(Voice::Command) => {
                vec![(self.aged(worth::USEFUL, 20), SENTENCE)]
            }
            _ if self.is_covered => vec![(self.aged(worth::WORDS_BEFORE_HANDOFF, 1), SENTENCE)],
            // A short message is cheap to keep, and may be a rule in any language.
            _ if size <= SENTENCE / 2 || self.words.is_correction() => {
                vec![(self.aged(worth::WORDS + 950, 1), SENTENCE)]
            }
            _ => vec![(self.aged(worth::WORDS, 1), SENTENCE)],
        }
    }

    /// `worth`, less `step` for each later message, but not so much as to fall into the next rank.
    fn aged(&self, worth: Worth, step: usize) -> Worth {
        worth - (self.age * step).min(900)
    }

    fn label(&self, limit: usize) -> String {
        let about = self.words.about.as_deref();
        match (
            self.words.voice().unwrap_or(Voice::Prompt),
            about.map(|about| text::clip(about, limit.max(120) * 2 / 3)),
        ) {
            (Voice::Refusal, Some(about)) => format!("User (refusing {about})"),
            (_, Some(about)) => format!("User (to \"{about}\")"),
            _ if self.role == Role::Latest => "User (latest request)".to_owned(),
            (Voice::Interruption, None) => "User (interrupting)".to_owned(),
            _ => "User".to_owned(),
        }
    }
}

/// Both ends of a message, and the rules from between them.
fn abridged(words: &Entry, text: &str, limit: usize) -> String {
    let mut short = text::shorten(text, limit).into_owned();
    if short.len() < text.len() && limit > SENTENCE {
        for rule in words.rules().map(text::one_line).take(3) {
            if !short.contains(&rule) {
                short = format!("{short} […] {rule}");
            }
        }
    }
    short
}

pub fn whole_reply(reply: &Entry, is_last: bool) -> Part<'static> {
    Part::new(0, item(label(reply, is_last), &reply.text))
}

fn label(reply: &Entry, is_last: bool) -> &'static str {
    match reply.stage().unwrap_or(Stage::Final) {
        _ if is_last => "Agent (last reply)",
        Stage::Final => "Agent",
        Stage::MidTurn => "Agent (mid-turn)",
        Stage::AfterNotice => "Agent (after a background notice)",
    }
}

pub fn last_reply(reply: &Entry, detail: Detail) -> Part<'static> {
    let gist = Gist::of(&reply.text, false);
    let at = |limit: usize| item(label(reply, true), &gist.within(limit));
    match detail {
        Detail::Lean => Part::new(worth::LAST_REPLY, at(240)).or(worth::USUAL, at(900)),
        _ => Part::new(worth::LAST_REPLY, at(400))
            .or(worth::NEEDED, at(1200))
            .or(worth::USEFUL, at(2400))
            .or(worth::NICE - 1000, at(5000)),
    }
}

/// `age` is how many replies came after it, and `turns_ago` how many of the user's messages.
pub fn earlier_reply(reply: &Entry, age: usize, turns_ago: usize, detail: Detail) -> Part<'static> {
    let is_mid_turn = reply.stage() == Some(Stage::MidTurn);
    // The last words of a turn that was cut off say how far it had come, even as narration.
    let gist = Gist::of(&reply.text, is_mid_turn && age > 0);
    let at = |limit: usize| item(label(reply, false), &gist.within(limit));
    if gist.size() == 0 || (detail == Detail::Lean && age > 1) {
        return Part::default();
    }
    let telling = (gist.density().min(3.0) * 300.0) as usize;
    let base = match (is_mid_turn, turns_ago) {
        (false, 0) => worth::NEEDED,
        (true, 0) if age < 3 => worth::USEFUL,
        (true, 0) => worth::USUAL - 200,
        (false, _) => worth::USUAL + 200,
        (true, _) => worth::USUAL - 700,
    };
    let worth = base + telling - (turns_ago * 60 + age * 10).min(2000);
    let mut part = Part::new(worth, at(260));
    for (shorter, limit, less) in [(260, 700, 700), (700, 1600, 1400)] {
        if gist.size() > shorter && detail == Detail::Usual {
            part = part.or(worth - less, at(limit));
        }
    }
    part
}

/// Without runs of white space or empty lines.
fn squeezed(text: &str) -> String {
    let text = text::shorten(text, 8000);
    Vec::from_iter(text.lines().map(text::one_line).filter(|line| !line.is_empty())).join("\n")
}

/// Further lines are indented, so that a pasted heading cannot pass for one of the briefing's own.
fn item(label: &str, text: &str) -> String {
    format!("- {label}: {}\n", text.replace('\n', "\n  "))
}
