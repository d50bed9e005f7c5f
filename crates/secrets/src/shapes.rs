//! A shape is a format that a vendor has published for its keys, such as `ghp_` and 36 letters. A
//! key of such a shape is a credential wherever it stands, so it needs no label.

use std::sync::OnceLock;

use regex_lite::Regex;

use crate::finding::{Certainty, Finding};
use crate::marks::Marks;
use crate::table::{Mark, SHAPES, Shape};
use crate::text::run_end;
use crate::value;

/// No credential in the table is shorter.
const SHORTEST: usize = 16;
const SHORTEST_WITHOUT_PREFIX: usize = 32;

static PREFIXES: Marks = {
    let (mut marks, mut row) = (Marks::NONE, 0);
    while row < SHAPES.len() {
        if let Mark::Prefix(prefixes) = SHAPES[row].mark {
            marks = marks.with(prefixes);
        }
        row += 1;
    }
    marks
};

fn is_token(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'-'..=b':' | b'_' | b'+' | b'=' | b'~')
}

pub(crate) fn find(text: &str, found: &mut Vec<Finding>) {
    let mut start = 0;
    // Looking from the far end of the shortest possible token skips most of a text of ordinary
    // words.
    while let Some(window) = text.as_bytes().get(start..start + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|&byte| !is_token(byte)) {
            start += gap + 1;
            continue;
        }
        let from = start + escape_length(text.as_bytes(), start);
        let end = run_end(text, start + SHORTEST, is_token);
        // Paths and names in lower case are the bulk of long tokens, and no random string of that
        // length is one.
        if text[from..end].bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
            || end - from >= 32
        {
            find_in_token(&text[from..end], from, found);
        }
        start = end;
    }
}

/// The `n` of `\n` and the `20` of `%20` are not part of the word that follows them.
fn escape_length(text: &[u8], start: usize) -> usize {
    match text[start.saturating_sub(1)..] {
        [b'\\', b'n' | b'r' | b't', ..] => 1,
        [b'%', b'0'..=b'7', low, ..] if low.is_ascii_hexdigit() => 2,
        _ => 0,
    }
}

fn find_in_token(token: &str, offset: usize, found: &mut Vec<Finding>) {
    let bytes = token.as_bytes();
    let starts_word = |at: usize| at == 0 || !bytes[at - 1].is_ascii_alphanumeric();
    let words: Vec<&[u8]> = (0..(bytes.len() + 1).saturating_sub(SHORTEST))
        .filter(|&at| starts_word(at) && PREFIXES.may_start(bytes, at))
        .map(|at| &bytes[at..])
        .collect();
    if words.is_empty() && token.len() < SHORTEST_WITHOUT_PREFIX {
        return;
    }
    for (index, shape) in SHAPES.iter().enumerate() {
        let marked = match shape.mark {
            Mark::Prefix(prefixes) => words.iter().any(|word| {
                prefixes.iter().any(|prefix| word.iter().take(prefix.len()).eq(prefix.as_bytes()))
            }),
            Mark::Inside(mark) => token.len() >= SHORTEST_WITHOUT_PREFIX && token.contains(mark),
        };
        if !marked {
            continue;
        }
        for span in
            pattern(index).captures_iter(token).filter_map(|hit| hit.get(1)).map(|hit| hit.range())
        {
            // A key that has grown since its format was published is masked to its end.
            let end = run_end(token, span.end, |byte| byte.is_ascii_alphanumeric());
            if !value::is_dummy_key(&token[span.start..end]) {
                let span = offset + span.start..offset + end;
                found.push(Finding { span, certainty: Certainty::Secret, rule: shape.name });
            }
        }
    }
}

fn pattern(index: usize) -> &'static Regex {
    static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    COMPILED[index].get_or_init(|| {
        let shape = &SHAPES[index];
        let prefixes: Vec<String> =
            shape.prefixes().iter().map(|prefix| regex_lite::escape(prefix)).collect();
        let source = format!("(?:^|[^A-Za-z0-9])((?:{}){})", prefixes.join("|"), shape.pattern);
        Regex::new(&source).expect("a test compiles every shape")
    })
}

impl Shape {
    fn prefixes(&self) -> &'static [&'static str] {
        match self.mark {
            Mark::Prefix(prefixes) => prefixes,
            Mark::Inside(_) => &[""],
        }
    }
}

/// A made-up credential for each shape and prefix, with the name of its rule. The same `seed` gives
/// the same ones.
pub fn examples(mut seed: u64) -> Vec<(&'static str, String)> {
    let prefixed =
        SHAPES.iter().flat_map(|shape| shape.prefixes().iter().map(move |prefix| (shape, prefix)));
    prefixed
        .map(|(shape, prefix)| {
            (shape.name, format!("{prefix}{}", expand(shape.example, &mut seed)))
        })
        .collect()
}

/// Fills in each `{a12}` with that many letters and digits (`a`), hex digits (`h`), digits (`d`) or
/// capitals (`u`).
fn expand(template: &str, seed: &mut u64) -> String {
    let mut text = String::new();
    for (index, part) in template.split(['{', '}']).enumerate() {
        if index % 2 == 0 {
            text.push_str(part);
            continue;
        }
        let alphabet: &[u8] = match &part[..1] {
            "h" => b"0123456789abcdef",
            "d" => b"0123456789",
            "u" => b"ACDEFGHJKLMNPQRSTUVWZ234567",
            _ => b"abcdefghijkmnpqrstuvwzABCDEFGHJKLMNPQRSTUVWZ0123456789",
        };
        for _ in 0..part[1..].parse().unwrap_or(0) {
            *seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            text.push(alphabet[(*seed >> 33) as usize % alphabet.len()].into());
        }
    }
    text
}
