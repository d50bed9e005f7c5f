//! One message from the user, and how much it matters.

use serde::{Deserialize, Serialize};

use crate::Time;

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
    "ok", "okay", "k", "yes", "yep", "yeah", "y", "sure", "thanks", "thank", "you", "thx", "ty", "great", "good",
    "nice", "cool", "perfect", "awesome", "lgtm", "looks", "sounds", "continue", "proceed", "go", "on", "ahead",
    "carry", "keep", "going", "please", "bye", "exit", "quit", "hi", "hello",
];

const RULE_WORDS: &[&str] =
    &["never", "don't", "don’t", "dont", "not", "no", "stop", "instead", "always", "must", "wrong", "avoid", "only"];

impl Words {
    /// Whether nothing would be lost without them. Every word must be filler: "ok, but…" goes on to say more.
    pub fn is_acknowledgement(&self) -> bool {
        let is_filler = |word: &str| FILLER.iter().any(|filler| word.eq_ignore_ascii_case(filler));
        let is_routine = matches!(self.text.as_str(), "/handoff" | "/handoff quick" | "/handoff resume" | "$handoff");
        is_routine || (self.about.is_none() && self.text.len() < 60 && self.each_word().all(is_filler))
    }

    /// Whether they set a rule or set the model right.
    pub fn is_correction(&self) -> bool {
        matches!(self.voice, Voice::Interruption | Voice::Refusal | Voice::Answer)
            || self.each_word().take(120).any(|word| RULE_WORDS.iter().any(|rule| word.eq_ignore_ascii_case(rule)))
    }

    /// Whether they could stand as the session's task.
    pub fn is_request(&self) -> bool {
        matches!(self.voice, Voice::Prompt | Voice::Interruption) && !self.is_acknowledgement()
    }

    fn each_word(&self) -> impl Iterator<Item = &str> {
        self.text.split(|c: char| !c.is_alphanumeric() && c != '\'' && c != '’').filter(|word| !word.is_empty())
    }
}
