//! The agents that run the hooks, and how much each lets a hook say.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    #[default]
    Claude,
    Codex,
    Gemini,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// As `--client` takes it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|client| client.key() == key)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// What the user types to run the skill.
    pub fn skill(self) -> &'static str {
        if self == Self::Codex { "$handoff" } else { "/handoff" }
    }

    pub fn cap(self) -> Cap {
        match self {
            Self::Claude => Cap { limit: 10_000, unit: Unit::Utf16 },
            Self::Codex => Cap { limit: 10_000, unit: Unit::Bytes },
            Self::Gemini => Cap::COMMAND,
        }
    }
}

/// The most text that reaches the model whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cap {
    pub limit: usize,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Utf16,
    Bytes,
}

impl Cap {
    /// For the output of a command, which Claude Code cuts at 30,000 characters.
    pub const COMMAND: Self = Self { limit: 25_000, unit: Unit::Utf16 };

    pub fn size(self, text: &str) -> usize {
        match self.unit {
            Unit::Utf16 if !text.is_ascii() => text.chars().map(char::len_utf16).sum(),
            _ => text.len(),
        }
    }

    pub fn fits(self, text: &str) -> bool {
        self.size(text) <= self.limit
    }

    pub fn with(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    pub fn less(self, taken: usize) -> Self {
        self.with(self.limit.saturating_sub(taken))
    }

    /// As much of the start of `text` as fits.
    pub fn head(self, text: &str) -> &str {
        &text[..self.span(text.chars())]
    }

    /// As much of the end of `text` as fits.
    pub fn tail(self, text: &str) -> &str {
        &text[text.len() - self.span(text.chars().rev())..]
    }

    fn span(self, chars: impl Iterator<Item = char>) -> usize {
        let mut size = 0;
        let fits = |c: &char| {
            size += if self.unit == Unit::Bytes { c.len_utf8() } else { c.len_utf16() };
            size <= self.limit
        };
        chars.take_while(fits).map(char::len_utf8).sum()
    }
}
