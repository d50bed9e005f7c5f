//! One message from the user, and how much it matters.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Time, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub text: String,
    pub voice: Voice,
    /// The question, option or refused call that these words answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    pub at: Option<Time>,
}

/// How the words were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Voice {
    Prompt,
    /// A prompt right after stopping the model.
    Interruption,
    /// The reason for refusing a tool call.
    Refusal,
    Answer,
    /// A shell or client command, which asks nothing of the model.
    Command,
}

const FILLER: &[&str] = &[
    "ok",
    "okay",
    "k",
    "yes",
    "yep",
    "yeah",
    "y",
    "sure",
    "thanks",
    "thank",
    "you",
    "thx",
    "ty",
    "great",
    "good",
    "nice",
    "cool",
    "perfect",
    "awesome",
    "lgtm",
    "looks",
    "sounds",
    "continue",
    "proceed",
    "go",
    "on",
    "ahead",
    "carry",
    "keep",
    "going",
    "please",
    "bye",
    "exit",
    "quit",
    "hi",
    "hello",
    "excellent",
    "work",
    "job",
    "very",
    "much",
];

const RULE_WORDS: &[&str] = &[
    "never", "don't", "don’t", "dont", "not", "no", "stop", "instead", "always", "must", "wrong",
    "avoid", "only",
];

const ORDERS: &[&str] = &["never", "always", "don't", "don’t", "dont", "must"];

impl Words {
    /// Whether nothing would be lost without them. Every word must be filler: "ok, but…" goes on to say more.
    pub fn is_acknowledgement(&self) -> bool {
        let is_filler = |word: &str| FILLER.iter().any(|filler| word.eq_ignore_ascii_case(filler));
        let is_routine = matches!(
            self.text.as_str(),
            "/handoff" | "/handoff quick" | "/handoff resume" | "$handoff"
        );
        is_routine
            || (self.about.is_none() && self.text.len() < 60 && self.each_word().all(is_filler))
    }

    /// Whether they set a rule or set the model right.
    pub fn is_correction(&self) -> bool {
        matches!(self.voice, Voice::Interruption | Voice::Refusal | Voice::Answer)
            || self
                .each_word()
                .take(120)
                .any(|word| RULE_WORDS.iter().any(|rule| word.eq_ignore_ascii_case(rule)))
    }

    /// Whether they say what must always or never be done.
    pub fn is_rule(&self) -> bool {
        self.voice == Voice::Refusal || self.rules().next().is_some()
    }

    /// At most `limit` characters: the start, and then the rules from the rest or else its end.
    pub fn abridged(&self, limit: usize) -> Cow<'_, str> {
        if self.text.len() <= limit || self.text.chars().nth(limit).is_none() {
            return Cow::Borrowed(&self.text);
        }
        // At a size like this, the indentation of a paste would be most of it.
        let start = &self.text[..self.text.floor_char_boundary(limit.saturating_mul(8))];
        let short = if limit < 160 {
            text::clip(&text::one_line(start), limit).into_owned().into()
        } else {
            text::shorten(&self.text, limit)
        };
        let mut rules = String::new();
        for rule in self.rules().filter(|rule| !short.contains(rule)).take(8) {
            if rules.len() + rule.len() + 5 <= limit.saturating_sub(60).min(limit * 2 / 3) {
                rules.extend([" […] ", rule]);
            }
        }
        if rules.is_empty() {
            short
        } else {
            Cow::Owned(
                text::shorten(&self.text, limit - rules.chars().count()).into_owned() + &rules,
            )
        }
    }

    /// The sentences that open as a standing order does.
    fn rules(&self) -> impl Iterator<Item = &str> {
        let typed = &self.text[..self.text.floor_char_boundary(8000)];
        let sentences = typed
            .lines()
            .flat_map(|line| line.split(". "))
            .map(|sentence| sentence.trim_start_matches(['-', '*', ' ']).trim_end());
        let is_order = |word: &str| ORDERS.iter().any(|order| word.eq_ignore_ascii_case(order));
        sentences.filter(move |sentence| {
            sentence.len() <= 200
                && (sentence.split(' ').take(3).any(is_order) || sentence.starts_with("Do not "))
        })
    }

    /// Whether they could stand as the session's task.
    pub fn is_request(&self) -> bool {
        matches!(self.voice, Voice::Prompt | Voice::Interruption) && !self.is_acknowledgement()
    }

    fn each_word(&self) -> impl Iterator<Item = &str> {
        self.text
            .split(|c: char| !c.is_alphanumeric() && c != '\'' && c != '’')
            .filter(|word| !word.is_empty())
    }
}
