//! Text from a transcript. The only way to read it is through the mask.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text;

/// Text without credentials or terminal escapes, and of a bounded length.
///
/// Most of a long session is dropped before anyone reads it, so the work is done on first use.
#[derive(Clone, Default)]
pub struct Masked {
    raw: String,
    limit: usize,
    is_one_line: bool,
    safe: OnceLock<String>,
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

    pub fn path(raw: &str) -> Self {
        Self::line(raw, 1000)
    }

    /// `text` as a path, without masking it again if it is only the end of this one.
    pub fn shortened_to(&self, text: &str) -> Self {
        match self.ends_with(text) {
            true => Self { safe: text.to_owned().into(), ..Self::default() },
            false => Self::path(text),
        }
    }

    /// The text as it came, unless it has been stored since. This saves masking what is only
    /// compared, or is on its way into another `Masked`.
    pub(crate) fn source(&self) -> &str {
        if self.raw.is_empty() { self } else { &self.raw }
    }

    fn make_safe(&self) -> String {
        if self.is_one_line {
            return text::safe_line(&self.raw, self.limit);
        }
        let safe = text::safe(&text::without_briefings(&self.raw));
        text::shorten(safe.trim(), self.limit).into_owned()
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        self.safe.get_or_init(|| self.make_safe())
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
        Ok(Self { safe: String::deserialize(deserializer)?.into(), ..Self::default() })
    }
}
