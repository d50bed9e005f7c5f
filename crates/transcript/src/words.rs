//! Guesses from word lists what kind of message the user sent: a request, a rule, a correction or a
//! bare "ok". The guesses rank messages in a briefing, choose a title, and recognise "continue". No
//! message is ever left out of a snapshot because of them.

use crate::entry::{Entry, Voice};

/// Stands for a prompt that has a picture and no text.
pub const IMAGE: &str = "[an image]";

#[rustfmt::skip]
const FILLER: &[&str] = &[
    "ok", "okay", "k", "yes", "yep", "yeah", "y", "sure", "thanks", "thank", "you", "thx", "ty",
    "great", "good", "nice", "cool", "perfect", "awesome", "lgtm", "looks", "sounds", "please",
    "bye", "exit", "quit", "hi", "hello", "excellent", "work", "job", "very", "much", "on",
    "ahead", "keep", "let's", "lets", "up", "where", "we", "left", "off", "from", "with", "the",
    "it", "that", "bitte", "por", "favor", "handoff", "working",
];

/// Each says "go on" when the rest of its message is filler.
#[rustfmt::skip]
const GO_ON: &[&str] = &[
    "continue", "proceed", "go", "carry", "going", "resume", "pick", "weiter", "weitermachen",
    "continuar", "continua", "continúa", "continuez", "sigue", "продолжай", "продолжить", "继续",
    "继续吧", "请继续", "繼續", "続けて", "続けてください", "続き", "계속", "계속해", "lanjutkan",
];

const OBJECTIONS: &[&str] = &["not", "no", "stop", "instead", "wrong", "avoid", "only"];

/// Words with which a standing order opens.
#[rustfmt::skip]
const ORDERS: &[&str] = &[
    "never", "always", "don't", "don’t", "dont", "must", "nie", "niemals", "immer", "nunca",
    "siempre", "sempre", "jamais", "toujours", "никогда", "всегда", "нельзя", "jangan", "selalu",
];

/// The same, in scripts that put them anywhere in a sentence.
#[rustfmt::skip]
const ORDERS_ANYWHERE: &[&str] = &[
    "不要", "永远", "必须", "禁止", "绝不", "始终", "絶対", "必ず", "ないで", "절대", "항상", "반드시",
    "कभी", "हमेशा", "أبدا", "دائما",
];

impl Entry {
    /// Whether the message says no more than "ok". "ok, but…" goes on to say more.
    pub fn is_acknowledgement(&self) -> bool {
        let is_routine =
            matches!(&*self.text, "/handoff quick" | "/handoff status" | "/handoff done")
                || ["/handoff resume", "/handoff share", "/handoff search"]
                    .iter()
                    .any(|verb| self.text.starts_with(verb));
        is_routine || (self.about.is_none() && self.is_only_filler())
    }

    /// Whether the message is a bare "continue".
    pub fn says_continue(&self) -> bool {
        self.is_only_filler() && self.each_word().any(|word| is_among(word, GO_ON))
    }

    fn is_only_filler(&self) -> bool {
        self.text.len() < 60
            && self.each_word().all(|word| is_among(word, FILLER) || is_among(word, GO_ON))
    }

    /// Whether the message sets a rule or sets the model right.
    pub fn is_correction(&self) -> bool {
        let objects = |word| is_among(word, OBJECTIONS) || is_among(word, ORDERS);
        matches!(
            self.voice(),
            Some(Voice::Interruption | Voice::Refusal | Voice::Answer | Voice::Approval)
        ) || self.each_word().take(120).any(objects)
    }

    /// Whether the message says what must always or never be done.
    pub fn is_rule(&self) -> bool {
        self.voice() == Some(Voice::Refusal) || self.rules().next().is_some()
    }

    /// The sentences that read as standing orders.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        let typed = &self.text[..self.text.floor_char_boundary(8000)];
        let sentences = typed.split(['\n', '。']).flat_map(|line| line.split(". "));
        sentences.map(|sentence| sentence.trim_start_matches(['-', '*', ' ']).trim_end()).filter(
            |sentence| {
                let opens_as_order = sentence.split(' ').take(3).any(|word| is_among(word, ORDERS));
                let has_order = !sentence.is_ascii()
                    && ORDERS_ANYWHERE.iter().any(|word| sentence.contains(word));
                let forbids = sentence.starts_with("Do not ") || sentence.starts_with("do not ");
                sentence.len() <= 200 && (opens_as_order || has_order || forbids)
            },
        )
    }

    /// Whether the message could stand as the session's task.
    pub fn is_request(&self) -> bool {
        matches!(self.voice(), Some(Voice::Prompt | Voice::Interruption))
            && !self.is_acknowledgement()
            && !self.says_continue()
    }

    /// A bare `/init`, or a picture, says little about what followed.
    pub(crate) fn names_the_work(&self) -> bool {
        *self.text != *IMAGE && (!self.text.starts_with('/') || self.text.contains(' '))
    }

    fn each_word(&self) -> impl Iterator<Item = &str> {
        let is_gap = |c: char| !c.is_alphanumeric() && c != '\'' && c != '’';
        self.text.split(is_gap).filter(|word| !word.is_empty())
    }
}

pub fn is_among(word: &str, list: &[&str]) -> bool {
    if word.is_ascii() {
        return list.iter().any(|listed| word.eq_ignore_ascii_case(listed));
    }
    list.contains(&word.to_lowercase().as_str())
}
