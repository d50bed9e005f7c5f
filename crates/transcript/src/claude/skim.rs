//! Tells from its bytes how much of a line can matter. Progress reports, thinking, what read-only tools returned and the
//! client's second copy of each result make up most of a transcript. In any doubt, such as a second record on the
//! line, all of it is parsed.
//!
//! Inside a JSON string every quote is escaped, so a pattern with a bare quote in it can only match structure.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::tools::{self, Interest};
use super::wire::Record;
use crate::json::Content;

/// How far into a line its type and its first block are looked for.
const HEAD: usize = 700;

static OBJECT: LazyLock<Finder> = LazyLock::new(|| Finder::new("{\""));
static TYPE: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"type\":\""));
static CONTENT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"content\":[{\""));
static CALL_ID: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"tool_use_id\":\""));
static REFUSAL: LazyLock<Finder> = LazyLock::new(|| Finder::new("the user said:"));
static DETAILS: LazyLock<Finder> = LazyLock::new(|| Finder::new("Z\",\"toolUseResult\":"));

/// What has been seen so far in one block of lines.
#[derive(Default)]
pub struct Skimmer<'a> {
    /// Until a message has been read, every line is evidence of whether the format is understood.
    has_message: bool,
    /// The latest calls.
    calls: Vec<(&'a str, Interest)>,
}

impl<'a> Skimmer<'a> {
    pub fn note(&mut self, record: &Record<'a>) {
        let Some(content) = record.message.as_ref().and_then(|message| message.content.as_ref()) else { return };
        self.has_message |= matches!(record.kind.tag(), "user" | "assistant");
        if let (Content::Blocks(blocks), "assistant") = (content, record.kind.tag()) {
            let calls = blocks.iter().filter(|block| block.kind.tag() == "tool_use");
            self.calls.extend(calls.map(|call| (call.id.tag(), tools::interest(call.name.tag()))));
            self.calls.drain(..self.calls.len().saturating_sub(32));
        }
    }

    /// What is worth parsing of `line`: all, nothing, or its start, closed into a record of its own.
    pub fn skim<'l>(&self, line: &'l mut [u8]) -> &'l [u8] {
        let length = self.wanted(line).unwrap_or(line.len());
        if (1..line.len()).contains(&length) {
            line[length - 1] = b'}';
        }
        &line[..length]
    }

    fn wanted(&self, line: &[u8]) -> Option<usize> {
        let head = &line[..line.len().min(HEAD)];
        let is_copy = line.starts_with(b"{\"type\":\"api-request") || line.starts_with(b"{\"type\":\"file-history-");
        if !self.has_message || !(is_copy || line.starts_with(b"{\"parentUuid\":")) || !line.ends_with(b"}") {
            return None;
        }
        let is_progress =
            |at: usize| head[at..].starts_with(b"\"type\":\"progress\"") && OBJECT.find(&head[1..at]).is_none();
        if is_copy || TYPE.find(head).is_some_and(is_progress) {
            return objects(line)
                .all(|(before, object)| matches!(before, b':' | b'[' | b',') && !starts_record(object))
                .then_some(0);
        }
        // Within the message, an object after a comma may be another block.
        let is_alone = |message_end: usize| {
            objects(line).all(|(before, object)| {
                let is_nested =
                    matches!(before, b':' | b'[') || (before == b',' && line.len() - object.len() > message_end);
                is_nested && !starts_record(object) && !starts_message(object)
            })
        };
        let block = &line[CONTENT.find(head)? + "\"content\":[".len()..];
        if block.starts_with(b"{\"type\":\"thinking\"") {
            return is_alone(line.len()).then_some(0);
        }
        let id = block[CALL_ID.find(&block[..block.len().min(60)])? + CALL_ID.needle().len()..]
            .split(|&byte| byte == b'"')
            .next()?;
        let (_, interest) = self.calls.iter().rfind(|(known, _)| known.as_bytes() == id)?;
        let end = DETAILS.find(line).map(|at| at + "Z\",".len());
        match interest {
            Interest::None if REFUSAL.find(&line[..end.unwrap_or(line.len())]).is_none() => {
                is_alone(end.unwrap_or(line.len())).then_some(0)
            }
            Interest::None | Interest::Result => end.filter(|&end| is_whole(&line[end..]) && is_alone(end)),
            Interest::Details => None,
        }
    }
}

/// Whether this ends as a result's record does, and not as one that was torn.
fn is_whole(rest: &[u8]) -> bool {
    let last_key = || rest.strip_suffix(b"\"}").and_then(|rest| Some(&rest[..memmem::rfind(rest, b"\":\"")?]));
    let is_trailer = |key: &[u8]| {
        [&b"\"sourceToolAssistantUUID"[..], b"\"gitBranch", b"\"slug"].iter().any(|name| key.ends_with(name))
    };
    (rest.ends_with(b"\":false}}") || last_key().is_some_and(is_trailer)) && memchr::memchr(0, rest).is_none()
}

/// Each object that starts after the first byte, with the byte before it.
fn objects(line: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    OBJECT.find_iter(&line[1..]).map(|at| (line[at], &line[at + 1..]))
}

fn starts_record(object: &[u8]) -> bool {
    object.starts_with(b"{\"parentUuid\"") || object.starts_with(b"{\"type\":\"queue-")
}

fn starts_message(object: &[u8]) -> bool {
    ["{\"type\":\"user\"", "{\"type\":\"assistant\"", "{\"type\":\"attachment\""]
        .iter()
        .any(|start| object.starts_with(start.as_bytes()))
}
