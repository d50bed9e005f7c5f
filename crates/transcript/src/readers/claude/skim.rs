//! Tells from its bytes how much of a line can matter. Progress reports, thinking, the text of
//! edits, what read-only tools returned and the client's second copy of each result make up most of
//! a transcript. In any doubt, such as a second row on the line, all of it is parsed.
//!
//! Inside a JSON string every quote is escaped, so a pattern with a bare quote in it can only match
//! structure.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::tools::{Interest, REASON, interest};
use crate::errors::MAX_COMPLAINT;
use crate::readers::calls::Calls;

/// How far into a line its type and its first block are looked for.
const HEAD: usize = 700;

type Pattern = LazyLock<Finder<'static>>;
static OBJECT: Pattern = LazyLock::new(|| Finder::new("{\""));
static TYPE: Pattern = LazyLock::new(|| Finder::new("\"type\":\""));
static BLOCKS: Pattern = LazyLock::new(|| Finder::new("\"content\":[{\""));
static CALL_ID: Pattern = LazyLock::new(|| Finder::new("\"tool_use_id\":\""));
static REFUSAL: Pattern = LazyLock::new(|| Finder::new(REASON));
static FAILURE: Pattern = LazyLock::new(|| Finder::new("\"is_error\":true"));
static DETAILS: Pattern = LazyLock::new(|| Finder::new("Z\",\"toolUseResult\":"));
static IMAGE: Pattern = LazyLock::new(|| Finder::new("\"data\":\""));
static USAGE: Pattern = LazyLock::new(|| Finder::new(",\"usage\":{"));
static CONTENT: Pattern = LazyLock::new(|| Finder::new("\"content\":\""));
/// Ends `old_string` and `new_string`.
static EDIT: Pattern = LazyLock::new(|| Finder::new("_string\":\""));

/// The parts of a line that need no parsing, in order.
type Cuts = Vec<Range<usize>>;

/// What is worth parsing of `line`, moved together into a row of its own.
pub fn skim<'l>(line: &'l mut [u8], calls: &Calls) -> &'l [u8] {
    let Some(cuts) = find_cuts(line, calls) else { return line };
    let mut kept = 0;
    let mut from = 0;
    for cut in cuts.into_iter().chain(std::iter::once(line.len()..line.len())) {
        if from > 0 {
            line.copy_within(from..cut.start, kept);
        }
        kept += cut.start - from;
        from = cut.end;
    }
    &line[..kept]
}

fn everything(line: &[u8]) -> Cuts {
    std::iter::once(0..line.len()).collect()
}

/// `None` where it is in doubt.
fn find_cuts(line: &[u8], calls: &Calls) -> Option<Cuts> {
    let head = &line[..line.len().min(HEAD)];
    let is_copy = line.starts_with(b"{\"type\":\"api-request")
        || line.starts_with(b"{\"type\":\"file-history-");
    if !(is_copy || line.starts_with(b"{\"parentUuid\":")) || !line.ends_with(b"}") {
        return None;
    }
    if is_copy || is_progress(head) || is_reminder(head) {
        let is_alone =
            objects(line).all(|(before, object)| b":[,".contains(&before) && !starts_row(object));
        return is_alone.then(|| everything(line));
    }
    let start = BLOCKS.find(head)? + "\"content\":[".len();
    let block = &line[start..];
    let mut message_end = line.len();
    let cuts: Cuts = if block.starts_with(b"{\"type\":\"thinking\"") {
        everything(line)
    } else if block.starts_with(b"{\"type\":\"tool_use\"") {
        edited_text(line, start).chain(usage(line, start)).collect()
    } else if block.starts_with(b"{\"type\":\"text\"") {
        usage(line, start).into_iter().collect()
    } else if block.starts_with(b"{\"type\":\"image\"") {
        message_end = start;
        string_after(&IMAGE, line, start).into_iter().collect()
    } else {
        message_end = DETAILS.find(line).map_or(line.len(), |at| at + "Z\"".len());
        result_cuts(line, start..message_end, calls)?
    };
    let is_alone = objects(line).all(|(before, object)| {
        // Within the message, an object after a comma may be another block.
        let is_past_message = line.len() - object.len() > message_end;
        let is_nested = matches!(before, b':' | b'[') || (before == b',' && is_past_message);
        is_nested && !starts_row(object) && !starts_message(object)
    });
    (is_alone && cuts.is_sorted_by(|a, b| a.end <= b.start)).then_some(cuts)
}

fn is_progress(head: &[u8]) -> bool {
    TYPE.find(head).is_some_and(|at| {
        head[at..].starts_with(b"\"type\":\"progress\"") && OBJECT.find(&head[1..at]).is_none()
    })
}

/// An attachment other than a queued message, such as the list of skills.
fn is_reminder(head: &[u8]) -> bool {
    let Some(at) = OBJECT.find(&head[1..]) else { return false };
    let (before, object) = head.split_at(at + 1);
    before.ends_with(b"\"attachment\":")
        && object.starts_with(b"{\"type\":\"")
        && !object.starts_with(b"{\"type\":\"queued_")
}

fn result_cuts(line: &[u8], span: Range<usize>, calls: &Calls) -> Option<Cuts> {
    let message = line.get(span.clone())?;
    let id = &message[CALL_ID.find(message)? + CALL_ID.needle().len()..];
    let id = str::from_utf8(&id[..memchr::memchr(b'"', id)?]).ok()?;
    let mut cuts = Cuts::new();
    match interest(calls.pending.get(id)) {
        Interest::Details => return None,
        Interest::None if REFUSAL.find(message).is_none() => return Some(everything(line)),
        Interest::Success if FAILURE.find(message).is_none() => {
            let content = string_after(&CONTENT, &line[..span.end], span.start);
            cuts.extend(content.filter(|content| content.len() > MAX_COMPLAINT));
        }
        _ => {}
    }
    if is_whole(&line[span.end..]) {
        cuts.push(span.end..line.len() - 1);
    }
    Some(cuts)
}

/// The inside of the string that follows the next `key`.
fn string_after(key: &Finder, line: &[u8], from: usize) -> Option<Range<usize>> {
    let start = from + key.find(&line[from..])? + key.needle().len();
    let end = memchr::memchr2_iter(b'"', 0, &line[start..])
        .map(|at| start + at)
        .find(|&at| line[at] == 0 || !is_escaped(line, at))?;
    (line[end] == b'"').then_some(start..end)
}

fn is_escaped(line: &[u8], at: usize) -> bool {
    line[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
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

/// Whether this ends as a result's row does, and not as one that was torn.
fn is_whole(rest: &[u8]) -> bool {
    let last_key =
        || rest.strip_suffix(b"\"}").and_then(|rest| Some(&rest[..memmem::rfind(rest, b"\":\"")?]));
    let is_closed = ["\":false}}", "\":null}}", "\":[]}}", "\"]}]}}"]
        .iter()
        .any(|end| rest.ends_with(end.as_bytes()));
    (is_closed || last_key().is_some_and(is_trailer)) && memchr::memchr(0, rest).is_none()
}

/// Whether this ends in the name of a field that the client writes last in a row.
fn is_trailer(key: &[u8]) -> bool {
    [&b"\"sourceToolAssistantUUID"[..], b"\"gitBranch", b"\"slug"]
        .iter()
        .any(|name| key.ends_with(name))
}

/// Each object that starts after the first byte, with the byte before it.
fn objects(line: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    // A line of code that ends in a brace looks the same, but is followed by punctuation.
    let has_key = |(_, object): &(u8, &[u8])| !matches!(object.get(2), Some(b',' | b']' | b'}'));
    OBJECT.find_iter(&line[1..]).map(|at| (line[at], &line[at + 1..])).filter(has_key)
}

fn starts_row(object: &[u8]) -> bool {
    object.starts_with(b"{\"parentUuid\"") || object.starts_with(b"{\"type\":\"queue-")
}

fn starts_message(object: &[u8]) -> bool {
    ["{\"type\":\"user\"", "{\"type\":\"assistant\"", "{\"type\":\"attachment\""]
        .iter()
        .any(|start| object.starts_with(start.as_bytes()))
}
