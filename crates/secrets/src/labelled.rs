//! The general rule: what stands beside a credential's label and looks random is a credential.
//!
//! No syntax is parsed. The nearer a value is to its label, the less random it needs to look.

use std::ops::Range;

use crate::finding::{Certainty, Finding};
use crate::label::{self, Kind, Label};
use crate::text::{run_end, window};
use crate::{columns, phrases, value};

/// How far from its label a value is looked for, in bytes, words and line breaks.
const REACH: usize = 400;
const MOST_WORDS: usize = 8;
const MOST_BREAKS: usize = 3;

/// Words that only join a label to its value.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "to", "by", "now", "value", "ist", "lautet", "es", "est", "adalah",
];

/// Words that say that the next random-looking thing is no credential.
#[rustfmt::skip]
const IDENTIFIERS: &[&str] = &[
    "commit", "sha", "hash", "id", "digest", "fingerprint", "session", "run", "request", "branch",
    "see", "in", "at", "integrity", "address", "etag", "version", "pod", "container", "customer",
];

/// What could be a value: a quoted string, or a run of visible ASCII.
struct Word {
    span: Range<usize>,
    is_quoted: bool,
}

pub fn find(text: &str, found: &mut Vec<Finding>) {
    let mut done = 0;
    let mut table = 0..0;
    for label in label::find(text) {
        if let Some(span) = phrases::after(text, &label).filter(|span| span.start >= done) {
            done = span.end;
            found.push(Finding { span, certainty: Certainty::Likely, rule: "credential" });
        }
        if label.kind == Kind::Phrase {
            continue;
        }
        // The rows of a table are read once for each label in its header, and not again.
        if !table.contains(&label.span.start)
            && let Some(end) = columns::find(text, &label, found)
        {
            let header_end = text[label.span.end..end].find('\n');
            table = header_end.map_or(end, |length| label.span.end + length)..end;
        }
        if label.span.start < done {
            continue;
        }
        if let Some(span) = value_after(text, &label).or_else(|| value_before(text, &label)) {
            done = span.end;
            found.push(Finding { span, certainty: Certainty::Likely, rule: "credential" });
        }
    }
}

fn value_after(text: &str, label: &Label) -> Option<Range<usize>> {
    let limit = label.span.end + window(text, label.span.end, REACH).len();
    let mut at = label.span.end;
    // Whether only punctuation and links have come since the label, and whether any has.
    let mut is_adjacent = true;
    let mut is_linked = text[label.span.clone()].starts_with("--");
    let mut previous = "";
    let mut breaks = 0;
    for _ in 0..MOST_WORDS {
        let word = next_word(text, at, limit)?;
        let gap = &text[at..word.span.start];
        breaks += gap.matches('\n').count();
        is_linked |= gap.contains(|c: char| ":=|>,/".contains(c) || c > '\u{a0}') || word.is_quoted;
        if breaks > MOST_BREAKS || gap.contains("==") || gap.contains("::") || gap.contains(". ") {
            return None;
        }
        if gap == "=" && !is_adjacent && previous != "value" {
            // The value of some other name.
            return None;
        }
        // Words in another script are part of the gap, and more than a particle is a sentence.
        if gap.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).count() > 2 {
            is_adjacent = false;
            is_linked = gap.trim_end().ends_with([':', '：', '=', '是', 'は']);
        }
        let candidate = &text[word.span.clone()];
        if value::could_be_commit(candidate) && !is_assignment(gap, previous) {
            return None;
        }
        let is_value = if is_adjacent && is_linked && !gap.starts_with(['.', '/', '(']) {
            let is_literal = word.is_quoted || gap == "=";
            is_assigned_value(label.kind, candidate, is_literal, breaks == 0 && !gap.contains(','))
        } else {
            is_nearby_value(label.kind, candidate, previous, is_linked, is_adjacent)
        };
        // A value on a later line counts only if the line before it leads up to it.
        let leads_on = breaks == 0 || is_adjacent || is_linked || previous == "value";
        if is_value && leads_on {
            return Some(word.span.start..end_of_value(text, word.span.end, limit));
        }
        let is_link = LINKS.iter().any(|link| candidate.eq_ignore_ascii_case(link));
        if breaks > 0 && !is_link && !introduces_value(candidate) {
            return None;
        }
        is_adjacent &= is_link || introduces_value(candidate);
        is_linked = is_link;
        previous = candidate;
        at = word.span.end;
    }
    None
}

/// Whether the text says outright that what follows is the value.
fn is_assignment(gap: &str, previous: &str) -> bool {
    let is_particle = gap.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).count() <= 2;
    gap.contains([':', '：', '=', '>', '"', '\''])
        || (!gap.is_ascii() && is_particle)
        || (gap == " " && previous.is_empty())
        || LINKS.iter().any(|link| previous.eq_ignore_ascii_case(link))
        || introduces_value(previous)
}

/// The language of a code fence, or the key under which a pair has its value.
fn introduces_value(word: &str) -> bool {
    matches!(word, "text" | "txt" | "sh" | "bash" | "default" | "string")
}

/// A value directly after its label, as in `name: value`.
fn is_assigned_value(kind: Kind, value: &str, is_literal: bool, is_on_same_line: bool) -> bool {
    match kind {
        Kind::Phrase | Kind::Vague => value::is_plainly_random(value) || value::is_long_hex(value),
        _ if !is_on_same_line => value::is_plainly_random(value) || value::is_long_hex(value),
        Kind::Token => value::is_token(value) || value::is_plainly_random(value),
        Kind::Password => {
            value::is_token(value)
                || value::is_plainly_random(value)
                || value::is_password(value)
                || (is_literal && value::is_passphrase(value))
        }
    }
}

/// A value some words after its label, as in "the password for staging is …".
fn is_nearby_value(kind: Kind, value: &str, before: &str, linked: bool, adjacent: bool) -> bool {
    if IDENTIFIERS.iter().any(|word| before.eq_ignore_ascii_case(word)) {
        return false;
    }
    match kind {
        Kind::Phrase | Kind::Vague => (linked || adjacent) && value::is_plainly_random(value),
        _ if value::is_plainly_random(value) => true,
        _ if (linked || adjacent) && value::is_long_hex(value) => true,
        Kind::Password => (linked || adjacent) && value::is_strong_password(value),
        Kind::Token => false,
    }
}

/// "… is the password", "use … as the token".
fn value_before(text: &str, label: &Label) -> Option<Range<usize>> {
    let start = text.ceil_char_boundary(label.span.start.saturating_sub(120));
    let line = text[start..label.span.start].rsplit('\n').next()?;
    let link = [" is ", " as "].iter().filter_map(|link| line.rfind(link)).max()?;
    let before = line[..link].trim_end_matches(['`', '"', '\'']);
    let value = before.rsplit([' ', '`', '"', '\'']).next()?;
    let end = label.span.start - line.len() + before.len();
    let is_near = line[link..].split_whitespace().count() <= 4;
    (is_near && value::is_plainly_random(value)).then_some(end - value.len()..end)
}

fn next_word(text: &str, from: usize, limit: usize) -> Option<Word> {
    let bytes = text.as_bytes();
    let mut at = from;
    loop {
        let &byte = bytes[..limit].get(at)?;
        let is_quote = matches!(byte, b'"' | b'\'' | b'`');
        if is_quote && at > from && !bytes[at - 1].is_ascii_alphanumeric() {
            let inner = at + 1;
            let end = run_end(&text[..limit], inner, |b| b.is_ascii_graphic() && b != byte);
            let quoted = text[inner..end].trim_end_matches('\\');
            if bytes.get(end) == Some(&byte) && quoted.bytes().any(|b| b.is_ascii_alphanumeric()) {
                return Some(Word { span: inner..inner + quoted.len(), is_quoted: byte != b'`' });
            }
        }
        if let Some(tag) = xml_tag_length(&bytes[at..limit]) {
            at += tag - 1;
        } else if byte == b'\\' && matches!(bytes.get(at + 1), Some(b'n' | b't')) {
            at += 1;
        } else if byte.is_ascii_alphanumeric() || opens_word(&bytes[at..]) {
            return Some(Word {
                span: at..at + bare_word(&text[at..limit]).len(),
                is_quoted: false,
            });
        }
        at += 1;
    }
}

/// The tags between a name and its value. Any other is more likely a placeholder.
fn xml_tag_length(rest: &[u8]) -> Option<usize> {
    let tags = ["</key>", "</name>", "<string>", "<value>"];
    tags.iter().find(|tag| rest.starts_with(tag.as_bytes())).map(|tag| tag.len())
}

/// Placeholders, paths and passwords may start with a symbol.
fn opens_word(rest: &[u8]) -> bool {
    matches!(rest, [first, next, ..] if b"$<{%/~+!@#".contains(first) && next.is_ascii_graphic())
}

/// The word that `rest` starts with, without the punctuation that follows it.
fn bare_word(rest: &str) -> &str {
    let ends_word = |c: char| !c.is_ascii_graphic() || "\"'`,;\\".contains(c);
    let word = &rest[..1 + rest[1..].find(ends_word).unwrap_or(rest.len() - 1)];
    let word = &word[..1 + word[1..].find("</").unwrap_or(word.len() - 1)];
    let word = match word.split_once('&') {
        // In a query string `&` ends the value; in a password it does not.
        Some((value, next)) if next.contains('=') && !value::is_plainly_random(next) => value,
        _ => word,
    };
    let word = match word.split_once('=') {
        // Another name has a value of its own. In base64, `=` only pads.
        Some((name, next)) if is_name(name) && !next.is_empty() && next != "=" => name,
        _ => word,
    };
    let closers: &[char] =
        if word.contains(['(', '[']) { &['.', ':'] } else { &['.', ':', ')', ']', '}', '*', '|'] };
    &word[..word.trim_end_matches(closers).len().max(1)]
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic()) && value::is_wordy(word)
}

/// A long value is judged by its start, and masked to its end.
fn end_of_value(text: &str, end: usize, limit: usize) -> usize {
    if end + 2 < limit {
        return end;
    }
    let is_cut = limit < text.len();
    run_end(text, end, |byte| is_cut && byte.is_ascii_graphic() && !b"\"'`".contains(&byte))
}
