//! Tells from its bytes how much of a line can matter. Progress reports, thinking, the text of edits, what read-only
//! tools returned and the client's second copy of each result make up most of a transcript. In any doubt, such as a
//! second record on the line, all of it is parsed.
//!
//! Inside a JSON string every quote is escaped, so a pattern with a bare quote in it can only match structure.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::tools::{self, Interest};
use super::wire::Record;
use crate::json::Content;

/// How far into a line its type and its first block are looked for.
const HEAD: usize = 700;

type Pattern = LazyLock<Finder<'static>>;
static OBJECT: Pattern = LazyLock::new(|| Finder::new("{\""));
static TYPE: Pattern = LazyLock::new(|| Finder::new("\"type\":\""));
static BLOCKS: Pattern = LazyLock::new(|| Finder::new("\"content\":[{\""));
static CALL_ID: Pattern = LazyLock::new(|| Finder::new("\"tool_use_id\":\""));
static REFUSAL: Pattern = LazyLock::new(|| Finder::new("the user said:"));
static FAILURE: Pattern = LazyLock::new(|| Finder::new("\"is_error\":true"));
static DETAILS: Pattern = LazyLock::new(|| Finder::new("Z\",\"toolUseResult\":"));
static IMAGE: Pattern = LazyLock::new(|| Finder::new("\"data\":\""));
static USAGE: Pattern = LazyLock::new(|| Finder::new(",\"usage\":{"));
static CONTENT: Pattern = LazyLock::new(|| Finder::new("\"content\":\""));
/// Ends `old_string` and `new_string`.
static EDIT: Pattern = LazyLock::new(|| Finder::new("_string\":\""));

/// What has been seen so far in one block of lines.
#[derive(Default)]
pub struct Skimmer<'a> {
    /// Until a message has been read, every line is evidence of whether the format is understood.
    has_message: bool,
    /// The latest calls.
    calls: Vec<(&'a str, Interest)>,
    /// The parts of the present line that need no parsing, in order.
    cuts: Vec<Range<usize>>,
}

impl<'a> Skimmer<'a> {
    pub fn note(&mut self, record: &Record<'a>) {
        let Some(content) = record.message.as_ref().and_then(|message| message.content.as_ref())
        else {
            return;
        };
        self.has_message |= matches!(record.kind.tag(), "user" | "assistant");
        if let (Content::Blocks(blocks), "assistant") = (content, record.kind.tag()) {
            let calls = blocks.iter().filter(|block| block.kind.tag() == "tool_use");
            self.calls.extend(calls.map(|call| (call.id.tag(), tools::interest(call))));
            self.calls.drain(..self.calls.len().saturating_sub(32));
        }
    }

    /// What is worth parsing of `line`, moved together into a record of its own.
    pub fn skim<'l>(&mut self, line: &'l mut [u8]) -> &'l [u8] {
        self.cuts.clear();
        if self.find_cuts(line).is_none() {
            return line;
        }
        let (mut kept, mut from) = (0, 0);
        for cut in self.cuts.drain(..).chain(std::iter::once(line.len()..line.len())) {
            if from > 0 {
                line.copy_within(from..cut.start, kept);
            }
            (kept, from) = (kept + cut.start - from, cut.end);
        }
        &line[..kept]
    }

    /// `None` where it is in doubt.
    fn find_cuts(&mut self, line: &[u8]) -> Option<()> {
        let head = &line[..line.len().min(HEAD)];
        let is_copy = line.starts_with(b"{\"type\":\"api-request")
            || line.starts_with(b"{\"type\":\"file-history-");
        if !self.has_message
            || !(is_copy || line.starts_with(b"{\"parentUuid\":"))
            || !line.ends_with(b"}")
        {
            return None;
        }
        let is_progress = |at: usize| {
            head[at..].starts_with(b"\"type\":\"progress\"") && OBJECT.find(&head[1..at]).is_none()
        };
        if is_copy || TYPE.find(head).is_some_and(is_progress) {
            self.cuts.push(0..line.len());
            return objects(line)
                .all(|(before, object)| {
                    matches!(before, b':' | b'[' | b',') && !starts_record(object)
                })
                .then_some(());
        }
        let start = BLOCKS.find(head)? + "\"content\":[".len();
        let block = &line[start..];
        let mut message_end = line.len();
        if block.starts_with(b"{\"type\":\"thinking\"") {
            self.cuts.push(0..line.len());
        } else if block.starts_with(b"{\"type\":\"tool_use\"") {
            self.cuts.extend(edited_text(line, start).chain(usage(line, start)));
        } else if block.starts_with(b"{\"type\":\"text\"") {
            self.cuts.extend(usage(line, start));
        } else if block.starts_with(b"{\"type\":\"image\"") {
            self.cuts.extend(string_after(&IMAGE, line, start));
            message_end = start;
        } else {
            message_end = DETAILS.find(line).map_or(line.len(), |at| at + "Z\"".len());
            self.cut_result(line, start..message_end)?;
        }
        // Within the message, an object after a comma may be another block.
        let is_nested = |before: u8, object: &[u8]| {
            matches!(before, b':' | b'[')
                || (before == b',' && line.len() - object.len() > message_end)
        };
        let is_alone = objects(line).all(|(before, object)| {
            is_nested(before, object) && !starts_record(object) && !starts_message(object)
        });
        (is_alone && self.cuts.is_sorted_by(|a, b| a.end <= b.start)).then_some(())
    }

    fn cut_result(&mut self, line: &[u8], span: Range<usize>) -> Option<()> {
        let message = line.get(span.clone())?;
        let id = &message[CALL_ID.find(message)? + CALL_ID.needle().len()..];
        let id = &id[..memchr::memchr(b'"', id)?];
        match self.calls.iter().rfind(|(known, _)| known.as_bytes() == id)?.1 {
            Interest::Details => return None,
            Interest::None if REFUSAL.find(message).is_none() => {
                self.cuts.push(0..line.len());
                return Some(());
            }
            Interest::Success if FAILURE.find(message).is_none() => {
                self.cuts.extend(string_after(&CONTENT, &line[..span.end], span.start))
            }
            _ => {}
        }
        self.cuts.extend(is_whole(&line[span.end..]).then(|| span.end..line.len() - 1));
        Some(())
    }
}

/// The inside of the string that follows the next `key`.
fn string_after(key: &Finder, line: &[u8], from: usize) -> Option<Range<usize>> {
    let start = from + key.find(&line[from..])? + key.needle().len();
    let is_escaped =
        |at: usize| line[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let end = memchr::memchr2_iter(b'"', 0, &line[start..])
        .map(|at| start + at)
        .find(|&at| line[at] == 0 || !is_escaped(at))?;
    (line[end] == b'"').then_some(start..end)
}

/// What an editing tool was told to write.
fn edited_text(line: &[u8], start: usize) -> impl Iterator<Item = Range<usize>> {
    let name = line[start..].split(|&byte| byte == b',').nth(2).unwrap_or_default();
    let key = match name {
        b"\"name\":\"Edit\"" => Some(&EDIT),
        b"\"name\":\"Write\"" => Some(&CONTENT),
        _ => None,
    };
    let next = move |from: usize| string_after(key?, line, from);
    std::iter::successors(next(start), move |last| next(last.end))
}

/// The counts of tokens, which are half of a reply's fields.
fn usage(line: &[u8], from: usize) -> Option<Range<usize>> {
    let start = from + USAGE.find(&line[from..])?;
    let mut depth = 0;
    for at in memchr::memchr3_iter(b'{', b'}', 0, &line[start..]) {
        depth += if line[start + at] == b'{' { 1 } else { -1 };
        if depth == 0 || line[start + at] == 0 {
            return (line[start + at] == b'}').then_some(start..start + at + 1);
        }
    }
    None
}

/// Whether this ends as a result's record does, and not as one that was torn.
fn is_whole(rest: &[u8]) -> bool {
    let last_key =
        || rest.strip_suffix(b"\"}").and_then(|rest| Some(&rest[..memmem::rfind(rest, b"\":\"")?]));
    let is_trailer = |key: &[u8]| {
        [&b"\"sourceToolAssistantUUID"[..], b"\"gitBranch", b"\"slug"]
            .iter()
            .any(|name| key.ends_with(name))
    };
    let is_closed = ["\":false}}", "\":null}}", "\":[]}}", "\"]}]}}"]
        .iter()
        .any(|end| rest.ends_with(end.as_bytes()));
    (is_closed || last_key().is_some_and(is_trailer)) && memchr::memchr(0, rest).is_none()
}

/// Each object that starts after the first byte, with the byte before it.
fn objects(line: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    // A line of code that ends in a brace looks the same, but is followed by punctuation.
    let has_key = |(_, object): &(u8, &[u8])| !matches!(object.get(2), Some(b',' | b']' | b'}'));
    OBJECT.find_iter(&line[1..]).map(|at| (line[at], &line[at + 1..])).filter(has_key)
}

fn starts_record(object: &[u8]) -> bool {
    object.starts_with(b"{\"parentUuid\"") || object.starts_with(b"{\"type\":\"queue-")
}

fn starts_message(object: &[u8]) -> bool {
    ["{\"type\":\"user\"", "{\"type\":\"assistant\"", "{\"type\":\"attachment\""]
        .iter()
        .any(|start| object.starts_with(start.as_bytes()))
}
