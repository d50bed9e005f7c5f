//! Finds credentials in text.
//!
//! A miss leaks a key, and a false alarm blocks a handoff just when context is running out. So
//! every detector asks for two things: a place where credentials go, and a value that looks like
//! one. Scanning takes linear time, and no pattern is compiled until the text gives a reason to.

mod columns;
mod contexts;
mod finding;
mod label;
mod labelled;
mod marks;
mod phrases;
mod shapes;
mod table;
mod text;
mod value;

use std::borrow::Cow;

pub use finding::{Certainty, Finding};
pub use marks::Marks;
pub use shapes::examples;
pub use value::is_distinctive;

/// What stands in for a credential that no vendor's rule names.
pub const MASKED_VALUE: &str = "[REDACTED credential]";

/// How many credentials are looked for again elsewhere in the same text. Each costs a pass over it.
const MOST_RECURRING: usize = 100;

/// Every credential in `text`, in order and without overlaps.
pub fn scan(text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    shapes::find(text, &mut found);
    contexts::find(text, &mut found);
    labelled::find(text, &mut found);
    found.sort_by_key(|finding| (finding.span.start, finding.certainty));
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
            if next.certainty < kept.certainty {
                (kept.certainty, kept.rule) = (next.certainty, next.rule);
            }
        }
        overlaps
    });
    found
}

/// `text` with each credential replaced by `[REDACTED rule]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_and_collect(text, &mut Vec::new())
}

/// As [`mask`], and adds to `values` each credential that is too distinctive to be an ordinary
/// word. Wherever else such a value stands, it is that credential again.
pub fn mask_and_collect<'t>(text: &'t str, values: &mut Vec<String>) -> Cow<'t, str> {
    let findings = scan(text);
    if findings.is_empty() && is_lone_credential(text.trim()) {
        values.push(text.trim().to_owned());
        return Cow::Borrowed(MASKED_VALUE);
    }
    if findings.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for finding in findings {
        masked.extend([&text[done..finding.span.start], "[REDACTED ", finding.rule, "]"]);
        done = finding.span.end;
        values
            .extend(Some(&text[finding.span]).filter(|own| is_distinctive(own)).map(String::from));
    }
    masked += &text[done..];
    for value in values.iter().take(MOST_RECURRING) {
        masked = masked.replace(value, MASKED_VALUE);
    }
    Cow::Owned(masked)
}

/// Whether `line` has a word that the text around it could show to be a credential.
pub fn may_hold_a_value(line: &str) -> bool {
    let mut words = line.split(|c: char| c.is_whitespace() || "\"'`,;=:".contains(c));
    words.any(|word| {
        word.len() >= 6
            && !is_plain_word(word)
            && (value::is_password(word) || value::is_token(word) || value::is_plainly_random(word))
    })
}

/// Whether each part of `word` is short, and has only small letters after its first. No credential
/// looks like that, and most words do.
fn is_plain_word(word: &str) -> bool {
    let mut parts = word.as_bytes().split(|byte| b"-_./".contains(byte));
    parts.all(|part| {
        part.len() < 16
            && part.iter().enumerate().all(|(at, byte)| {
                byte.is_ascii_lowercase() || (at == 0 && byte.is_ascii_uppercase())
            })
    })
}

/// A message that is one random word has its label in the question that it answers.
fn is_lone_credential(text: &str) -> bool {
    text.len() < 200 && !text.contains(['/', '.', ' ']) && value::is_plainly_random(text)
}

/// A line that holds a credential, safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// Counted from 1.
    pub line: usize,
    pub certainty: Certainty,
    pub masked: String,
}

/// The lines of `text` on which a credential starts.
pub fn report(text: &str) -> Vec<Hit> {
    let mut hits: Vec<Hit> = Vec::new();
    let mut line = 1;
    let mut done = 0;
    let mut counted = 0;
    let mut findings = scan(text).into_iter().peekable();
    while let Some(finding) = findings.next() {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..finding.span.start]).count();
        let before = text[done..finding.span.start].rsplit('\n').next().unwrap_or_default();
        let between =
            &text[finding.span.end..findings.peek().map_or(text.len(), |next| next.span.start)];
        let after = match between.split_once('\n') {
            Some((rest_of_line, _)) => rest_of_line,
            None if findings.peek().is_none() => between,
            None => "",
        };
        let masked = format!("{before}[REDACTED {}]{}", finding.rule, after.trim_end());
        match hits.last_mut() {
            Some(hit) if hit.line == line => {
                hit.certainty = hit.certainty.min(finding.certainty);
                hit.masked.push_str(&masked);
            }
            _ => hits.push(Hit { line, certainty: finding.certainty, masked }),
        }
        (counted, done) = (finding.span.start, finding.span.end);
    }
    hits
}
