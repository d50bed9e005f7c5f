//! A credential-like name given a real-looking value, as shell, JSON, YAML, Markdown, flags and prose write it.

use std::ops::Range;

use crate::{Certainty, Finding, run_end, value};

/// Values are judged by their start, and masked to their end.
const JUDGED: usize = 256;

/// Every name that [`classify`] accepts has one of these in it.
const STEMS: &[&str] = &["pass", "pwd", "secret", "token", "key", "auth", "credential", "_pat"];

/// Words before "key" that make it a credential.
const KEY_KINDS: &[&str] = &[
    "api",
    "secret",
    "access",
    "private",
    "signing",
    "encryption",
    "master",
    "license",
    "account",
    "auth",
    "client",
    "app",
    "admin",
    "service",
    "subscription",
    "session",
    "deploy",
    "role",
    "hmac",
    "jwt",
];

/// Words before "key" or "token" that make it something else.
const HARMLESS_KINDS: &[&str] = &[
    "public",
    "publishable",
    "pub",
    "cache",
    "primary",
    "foreign",
    "partition",
    "sort",
    "idempotency",
    "object",
    "s3",
    "page",
    "next",
    "continuation",
    "cancellation",
    "design",
    "gpg",
    "project",
    "issue",
    "storage",
];

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Password,
    Token,
}

/// What stands between the name and the value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `NAME=value`
    Shell,
    /// `name: value`, `name = value`, `--name value`, `| name | value |`
    Field,
    /// "the name is value"
    Prose,
}

pub(crate) fn find(text: &str, found: &mut Vec<Finding>) {
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    let lower = text.to_ascii_lowercase();
    let stems = STEMS.iter().filter(|stem| lower.contains(**stem));
    let mut stems: Vec<usize> =
        stems.flat_map(|stem| memchr::memmem::find_iter(lower.as_bytes(), stem)).collect();
    stems.sort_unstable();
    let mut at = 0;
    for stem in stems {
        if stem < at {
            continue;
        }
        let start = stem
            - text.as_bytes()[at..stem].iter().rev().take_while(|&&byte| is_name(byte)).count();
        at = run_end(text, stem, is_name);
        if let Some(span) =
            classify(text, start..at).and_then(|name| assigned(text, start..at, name))
        {
            at = span.end;
            found.push(Finding { span, certainty: Certainty::Likely, rule: "credential" });
        }
    }
}

fn ends_with(text: &str, ending: &str) -> bool {
    let tail = text.len().checked_sub(ending.len()).map(|from| &text.as_bytes()[from..]);
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending.as_bytes()))
}

fn classify(text: &str, span: Range<usize>) -> Option<Name> {
    let name = text[span.clone()].trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let end = span.start + name.len();
    // The word before, whether it is joined on (`api_key`, `apiKey`) or not ("API key").
    let qualified = |noun: &str, kinds: &[&str]| {
        let before = text[..end - noun.len()].trim_end_matches(['_', '-', ' ', '.']);
        kinds.iter().any(|kind| ends_with(before, kind))
    };
    let any = |endings: &[&str]| endings.iter().any(|ending| ends_with(name, ending));
    match name.bytes().last()?.to_ascii_lowercase() {
        b'd' if any(&["password", "passwd", "pwd"]) => Some(Name::Password),
        b'e' if any(&["passphrase"]) => Some(Name::Password),
        b's' if any(&["_pass", "-pass", "requirepass"]) && !any(&["first_pass", "-pass"]) => {
            Some(Name::Password)
        }
        b't' if any(&["secret"]) => Some(Name::Password),
        b'n' if any(&["token"]) && !qualified("token", HARMLESS_KINDS) => Some(Name::Token),
        b'y' if any(&["key"]) && qualified("key", KEY_KINDS) => Some(Name::Token),
        b'y' if name.ends_with("_KEY") && !qualified("key", HARMLESS_KINDS) => Some(Name::Token),
        b'a' | b'e' | b'h' | b'l' | b's' | b't'
            if any(&[
                "secret_key_base",
                "_auth",
                "credential",
                "credentials",
                "_pat",
                "key-data",
            ]) || (name == "auth" && text[end..].starts_with('"')) =>
        {
            Some(Name::Token)
        }
        _ => None,
    }
}

fn assigned(text: &str, name_span: Range<usize>, name: Name) -> Option<Range<usize>> {
    let (link, at) = link(text, name_span.clone())?;
    let (span, quoted) = value_at(text, at)?;
    let value = &text[span.clone()];
    let is_variable = !text[name_span].bytes().any(|byte| byte.is_ascii_lowercase());
    // Letters alone are a password only where nothing but a literal could stand.
    let is_literal = link != Link::Prose && (quoted || (link == Link::Shell && is_variable));
    let is_plain_password = || {
        let is_label =
            ["password", "secret"].iter().any(|word| ends_with(value, word)) && value.len() < 16;
        let letters = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        value.len() >= 12 && letters && !is_label && !value::is_placeholder(value)
    };
    let real = match name {
        Name::Token => value::is_token(value) && (link != Link::Prose || value.len() >= 16),
        Name::Password => {
            value::is_token(value)
                || value::is_password(value)
                || (is_literal && is_plain_password())
        }
    };
    let is_long = span.len() >= JUDGED - 4;
    let end = run_end(text, span.end, |byte| {
        is_long && byte.is_ascii_graphic() && !b"\"'`".contains(&byte)
    });
    real.then_some(span.start..end)
}

/// The kind of link that follows a name, and where its value starts.
fn link(text: &str, name: Range<usize>) -> Option<(Link, usize)> {
    let closed = run_end(text, name.end, |byte| b"\"'`*]\\".contains(&byte));
    let at = run_end(text, closed, |byte| byte == b' ' || byte == b'\t');
    let rest = &text[at..];
    let (link, length) = match rest.as_bytes() {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Link::Field, 2),
        [b'=', ..] if at == name.end => return Some((Link::Shell, at + 1)),
        [b'=' | b':' | b'|', ..] => (Link::Field, 1),
        [b'>', ..] if text[..name.start].ends_with('<') => (Link::Field, 1),
        _ if at == closed => return None,
        _ if text[name].starts_with("--") => (Link::Field, 0),
        _ => (
            Link::Prose,
            ["is: ", "is ", "was ", "to "].iter().find(|verb| rest.starts_with(**verb))?.len(),
        ),
    };
    Some((link, run_end(text, at + length, |byte| b" \t*".contains(&byte))))
}

/// The value that starts at `at`, and whether it is in quotes.
fn value_at(text: &str, at: usize) -> Option<(Range<usize>, bool)> {
    let start = at + usize::from(text[at..].starts_with("\\\""));
    let rest = &text[start..text.floor_char_boundary(start + JUDGED)];
    let first = rest.chars().next()?;
    if matches!(first, '"' | '\'' | '`') {
        let inner = rest[1..].split([first, '\n', '\r']).next()?.trim_end_matches('\\');
        return (!inner.contains(' '))
            .then_some((start + 1..start + 1 + inner.len(), first != '`'));
    }
    let word = rest.split(|c: char| !c.is_ascii_graphic() || "\"'`,;\\".contains(c)).next()?;
    let word = word.split("</").next()?;
    // In a query string `&` ends the value; in a password it does not.
    let word = word
        .split_once('&')
        .filter(|(_, next)| next.contains('='))
        .map_or(word, |(value, _)| value);
    let closers: &[char] =
        if word.contains(['(', '[']) { &['.', ':'] } else { &['.', ':', ')', ']', '}', '*', '|'] };
    Some((start..start + word.trim_end_matches(closers).len(), false))
}
