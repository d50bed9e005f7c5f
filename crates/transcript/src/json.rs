//! Tolerant reading of JSON lines: values are decoded only when used, and damage costs only the
//! row that has it.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Time, text};

/// How many places in a damaged line are tried as the start of an intact row.
const ATTEMPTS: usize = 64;
/// A message has a few blocks, and each takes far more memory than its shortest JSON.
const MAX_BLOCKS: usize = 1024;

/// A field that may be missing or of any type.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// The JSON text, or `""`.
    pub fn raw(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    pub fn is_given(self) -> bool {
        self.0.is_some()
    }

    /// The first of `fields` that is given, or else a missing one.
    pub fn first_given(fields: &[Self]) -> Self {
        Self(fields.iter().find_map(|field| field.0))
    }

    pub fn is_text(self) -> bool {
        self.raw().starts_with('"')
    }

    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    /// A string as it is written, for names and ids, which need no escapes.
    pub fn tag(self) -> &'a str {
        let raw = self.raw();
        raw.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(raw)
    }

    /// The string, or `""`. Of a huge one, the two ends.
    pub fn text(self) -> Cow<'a, str> {
        let Some(inner) = self.raw().strip_prefix('"').and_then(|raw| raw.strip_suffix('"')) else {
            return Cow::Borrowed("");
        };
        match text::ends(inner) {
            Cow::Borrowed(_) if memchr::memchr(b'\\', inner.as_bytes()).is_none() => {
                Cow::Borrowed(inner)
            }
            Cow::Borrowed(_) => decode_string(self.raw()),
            Cow::Owned(ends) => decode_string(&format!("\"{ends}\"")),
        }
    }

    /// The text of a string, or of the blocks in an array.
    pub fn prose(self) -> Cow<'a, str> {
        #[derive(serde::Deserialize)]
        struct Block<'a> {
            #[serde(borrow, default)]
            text: Field<'a>,
        }
        if !self.raw().starts_with('[') {
            return self.text();
        }
        let blocks: Vec<Block> = self.parse().unwrap_or_default();
        Cow::Owned(blocks.iter().map(|block| block.text.text()).collect::<Vec<_>>().join("\n"))
    }

    pub fn time(self) -> Option<Time> {
        chrono::DateTime::parse_from_rfc3339(self.tag()).ok().map(|time| time.to_utc())
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }
}

fn decode_string(json: &str) -> Cow<'static, str> {
    match serde_json::from_str::<Content<()>>(json) {
        Ok(Content::Text(text)) => Cow::Owned(text),
        _ => Cow::Borrowed(""),
    }
}

/// A message's content: a string, or blocks.
pub enum Content<B> {
    Text(String),
    Blocks(Vec<B>),
}

impl<'de, B: Deserialize<'de>> Deserialize<'de> for Content<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<B>(PhantomData<B>);

        impl<'de, B: Deserialize<'de>> Visitor<'de> for Either<B> {
            type Value = Content<B>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or an array")
            }

            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(text::ends(&text::decode(bytes)).into_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Self::Value, A::Error> {
                // There is nearly always just one.
                let mut blocks = Vec::with_capacity(1);
                while let Some(block) = source.next_element()? {
                    blocks.extend((blocks.len() < MAX_BLOCKS).then_some(block));
                }
                Ok(Content::Blocks(blocks))
            }
        }

        // Asked for bytes, serde_json accepts the lone surrogates that JavaScript writes, and
        // arrays too.
        deserializer.deserialize_bytes(Either(PhantomData))
    }
}

/// A line's text with NULs and a byte order mark trimmed, and invalid UTF-8 replaced.
pub fn line_text(line: &[u8]) -> Cow<'_, str> {
    match text::decode(line) {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim_matches(['\0', '\u{feff}', '\r', ' '])),
        replaced => replaced,
    }
}

/// Visits each intact row on a line, and says whether that was all of it.
pub fn rows<'a, T: Deserialize<'a>>(line: &'a str, mut visit: impl FnMut(T)) -> bool {
    let Some(mut damage) = parse_from(line, 0, &mut visit) else { return true };
    let openings = line.match_indices("{\"").map(|(at, _)| at);
    for at in openings.filter(|&at| may_start_a_row(line, at)).take(ATTEMPTS) {
        if at > damage && stands_alone(line, at) {
            let Some(next) = parse_from(line, at, &mut visit) else { break };
            damage = next;
        }
    }
    false
}

/// Visits the rows from `start` on. Returns where the damage begins, if there is any.
fn parse_from<'a, T: Deserialize<'a>>(
    line: &'a str,
    start: usize,
    visit: &mut impl FnMut(T),
) -> Option<usize> {
    let mut stream = serde_json::Deserializer::from_str(&line[start..]).into_iter();
    let mut done = start;
    while let Some(row) = stream.next() {
        let Ok(row) = row else { return Some(done) };
        done = start + stream.byte_offset();
        visit(row);
    }
    None
}

fn may_start_a_row(line: &str, at: usize) -> bool {
    let first_keys = ["parentUuid\"", "type\"", "timestamp\""];
    first_keys.iter().any(|key| line[at + 2..].starts_with(key)) || line[..at].ends_with('\0')
}

/// An object that is nested in a torn row is followed by the rest of that row. A new row is not.
fn stands_alone(line: &str, at: usize) -> bool {
    let mut stream = serde_json::Deserializer::from_str(&line[at..]).into_iter::<de::IgnoredAny>();
    let is_whole = matches!(stream.next(), Some(Ok(_)));
    let rest = &line[at + stream.byte_offset()..];
    is_whole
        && (rest.starts_with(['{', '\0'])
            || (rest.is_empty() && !line[..at].ends_with("\"message\":")))
}
