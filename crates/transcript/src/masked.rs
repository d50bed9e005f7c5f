//! Text from a transcript may hold a credential. It is kept in a [`Masked`], which can be read only
//! with its credentials masked, so no other code can store one by mistake.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text;

/// Text without credentials or terminal escapes, and of a bounded length.
///
/// Much of a long session is dropped before anyone reads it, so the work is done on first use.
#[derive(Clone, Default)]
pub struct Masked {
    /// Empty once the text has been stored and read back.
    raw: String,
    limit: usize,
    is_one_line: bool,
    safe: OnceLock<Box<Safe>>,
}

#[derive(Clone)]
struct Safe {
    text: String,
    /// The credentials that were taken out, and that may recur elsewhere.
    values: Vec<String>,
}

impl Masked {
    /// At most `limit` characters, from both ends.
    pub fn text(raw: impl Into<String>, limit: usize) -> Self {
        Self { raw: raw.into(), limit, is_one_line: false, safe: OnceLock::new() }
    }

    /// At most `limit` characters from the start, on one line.
    pub fn line(raw: &str, limit: usize) -> Self {
        // This cut comes before the mask, so it leaves far more than is kept.
        let start = &raw[..raw.floor_char_boundary(limit * 8 + 2000)];
        Self { is_one_line: true, ..Self::text(start, limit) }
    }

    /// At most `limit` characters from its start.
    pub(crate) fn start(&self, limit: usize) -> Self {
        // Masking it once serves both.
        let values = self.masked_values().to_vec();
        let text = text::clip(self, limit).into_owned();
        Self { safe: Box::new(Safe { text, values }).into(), ..Self::default() }
    }

    pub fn path(raw: &str) -> Self {
        Self::line(raw, 1000)
    }

    /// For text that has been through the mask already.
    pub(crate) fn stored(text: String) -> Self {
        Self { safe: Box::new(Safe { text, values: Vec::new() }).into(), ..Self::default() }
    }

    /// `text` as a path, without masking it again if it is only the end of this one.
    pub fn shortened_to(&self, text: &str) -> Self {
        if self.ends_with(text) { Self::stored(text.to_owned()) } else { Self::path(text) }
    }

    /// The text as it came, unless it has been stored since. This saves masking what is only
    /// compared, or is on its way into another `Masked`.
    pub(crate) fn source(&self) -> &str {
        if self.raw.is_empty() { self } else { &self.raw }
    }

    pub(crate) fn masked_values(&self) -> &[String] {
        &self.safe().values
    }

    /// Masks a value that is known from elsewhere to be a credential.
    pub(crate) fn hide(&mut self, value: &str) {
        let hidden = self.source().replace(value, handoff_secrets::MASKED_VALUE);
        *self = match self.raw.is_empty() {
            true => Self::stored(hidden),
            false => Self { raw: hidden, safe: OnceLock::new(), ..*self },
        };
    }

    fn safe(&self) -> &Safe {
        self.safe.get_or_init(|| {
            let mut values = Vec::new();
            let unquoted = text::without_briefings(&self.raw);
            let cleaned = text::clean(&unquoted);
            let masked = handoff_secrets::mask_and_collect(&cleaned, &mut values);
            let text = match self.is_one_line {
                true => text::clip(&text::one_line(&masked), self.limit).into_owned(),
                false => text::shorten(masked.trim(), self.limit).into_owned(),
            };
            Box::new(Safe { text, values })
        })
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.safe().text
    }
}

impl PartialEq for Masked {
    fn eq(&self, other: &Self) -> bool {
        let are_both_new = !self.raw.is_empty() && !other.raw.is_empty();
        if are_both_new { self.raw == other.raw } else { **self == **other }
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Masked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl Serialize for Masked {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

/// What was stored had been through the mask.
impl<'de> Deserialize<'de> for Masked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::stored)
    }
}
