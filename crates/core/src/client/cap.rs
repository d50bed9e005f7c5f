//! A cap is the most text that a client passes from a hook to its model. Clients cut what is
//! longer, so every briefing is made to fit.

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
    /// For a client with no known cap, and for a command's output, which is cut at 30,000.
    pub const ROOMY: Self = Self { limit: 25_000, unit: Unit::Utf16 };
    pub const NONE: Self = Self { limit: usize::MAX, unit: Unit::Bytes };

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
