//! The user's words, in order, and what goes first when they do not all fit.

use std::collections::HashSet;
use std::fmt::Write;

use handoff_transcript::{Voice, Words, text};

use crate::Time;
use crate::snapshot::Snapshot;
use crate::wording::{count, date};

/// The shortest that a message is made before whole ones are dropped: still a sentence.
const FLOOR: usize = 72;
/// So many of the messages that matter most keep twice that, which has room for a rule from further in.
const PROMINENT: usize = 8;

struct Message<'s> {
    words: &'s Words,
    /// For an earlier session's message, when that session ended.
    earlier: Option<Time>,
    label: &'static str,
    /// How many shares of the room it gets.
    weight: usize,
    is_spare: bool,
    /// Its place in the order of keeping.
    rank: usize,
}

pub struct Messages<'s>(Vec<Message<'s>>);

/// How much of the words to show.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Whether bare acknowledgements and repeats are shown.
    pub spares: bool,
    /// Characters for each share.
    pub share: usize,
    pub most: usize,
}

impl Extent {
    pub const ALL: Self = Self { spares: true, share: usize::MAX, most: usize::MAX };
}

impl<'s> Messages<'s> {
    pub fn of(snapshot: &'s Snapshot) -> Self {
        let earlier = snapshot
            .earlier
            .iter()
            .flat_map(|earlier| earlier.words.iter().map(|words| (words, Some(earlier.active))));
        let mut all: Vec<_> =
            earlier.chain(snapshot.digest.words.iter().map(|words| (words, None))).collect();
        all.dedup_by_key(|&mut (words, earlier)| (&words.text, &words.about, earlier));
        let began_with_plan = snapshot.earlier.is_empty()
            && snapshot.digest.plan.as_ref().is_some_and(|plan| plan.is_goal);
        let first =
            all.iter().position(|(words, _)| words.is_request()).filter(|_| !began_with_plan);
        let latest = all.iter().rposition(|(words, _)| words.is_request());
        let mut seen = HashSet::new();
        let message = |(index, (words, earlier)): (usize, (&'s Words, Option<Time>))| {
            let (label, weight) = match Some(index) {
                this if this == first && this == latest => ("", 4),
                this if this == first => ("(started with) ", 4),
                this if this == latest => ("(latest request) ", 4),
                _ => ("", 1 + usize::from(words.is_correction() || words.is_rule())),
            };
            let is_repeat = !seen.insert((&words.text, &words.about));
            Message {
                words,
                earlier,
                label,
                weight,
                is_spare: weight < 4 && (is_repeat || words.is_acknowledgement()),
                rank: 0,
            }
        };
        let mut messages: Vec<Message> = all.into_iter().enumerate().map(message).collect();
        let mut order: Vec<usize> = (0..messages.len()).collect();
        // A rule holds however long ago it was given; a request is the more useful the later it came.
        let worth = |index: usize, message: &Message| {
            let is_rule = message.weight == 2 && message.words.is_rule();
            let recency = if is_rule { usize::MAX - index } else { index };
            (
                !message.is_spare,
                message.weight,
                is_rule,
                message.words.voice != Voice::Command,
                recency,
            )
        };
        order.sort_by_cached_key(|&index| std::cmp::Reverse(worth(index, &messages[index])));
        order.into_iter().enumerate().for_each(|(rank, index)| messages[index].rank = rank);
        Self(messages)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A list item each.
    pub fn render(&self, extent: Extent) -> String {
        let mut out = String::new();
        let wanted = || self.0.iter().filter(|message| extent.spares || !message.is_spare);
        let mut session = None;
        for message in wanted().filter(|message| message.rank < extent.most) {
            if std::mem::replace(&mut session, message.earlier) != message.earlier {
                let date = message.earlier.map(date);
                let _ = writeln!(
                    out,
                    "{}",
                    date.map_or("In this session:".to_owned(), |date| format!(
                        "In an earlier session of this work, {date}:"
                    ))
                );
            }
            let is_prominent =
                message.weight > 2 || (message.rank < PROMINENT && message.words.is_rule());
            let least = if is_prominent { 2 * FLOOR } else { FLOOR };
            let limit = extent.share.saturating_mul(message.weight).max(least);
            let about =
                message.words.about.as_deref().map(|about| text::clip(about, limit * 2 / 3));
            let context = match (message.words.voice, about) {
                (Voice::Refusal, Some(about)) => format!("(refusing {about}) "),
                (_, Some(about)) => format!("(to \"{about}\") "),
                (Voice::Interruption, None) => "(interrupting) ".to_owned(),
                _ => String::new(),
            };
            let _ = writeln!(
                out,
                "- {}{context}{}",
                message.label,
                indented(&message.words.abridged(limit))
            );
        }
        match wanted().filter(|message| message.rank >= extent.most).count() {
            0 => out,
            dropped => out + &format!("- […] {} left out\n", count(dropped, "more message")),
        }
    }
}

/// Continuation lines are indented, so that a pasted heading or list cannot pass for one of the briefing's own.
pub fn indented(text: &str) -> String {
    text.replace('\n', "\n  ").replace("\n  \n", "\n\n")
}
