//! Credentials that do not look random, and are known by their form right after a label: an app
//! password in four groups, a wallet's seed phrase, or a password of digits.

use std::ops::Range;

use crate::label::{Kind, Label};
use crate::text::window;
use crate::value;

/// No list of seed words has these, and hardly a sentence of twelve words is without one.
const GRAMMAR: &[&str] = &["the", "and", "for", "are", "was", "not", "has", "its", "with", "from"];

pub fn after(text: &str, label: &Label) -> Option<Range<usize>> {
    let rest = window(text, label.span.end, 300);
    let assigned = rest.trim_start_matches(['"', '\'', '*', ' ']);
    let assigned = assigned.strip_prefix([':', '=']).or(assigned.strip_prefix("is "))?;
    let value = assigned.trim_start_matches(['"', '\'', '`', '*', ' ']);
    let is_quoted = assigned.trim_start().starts_with(['"', '\'', '`']);
    let is_password = label.kind == Kind::Password;

    let digits = value.bytes().take_while(u8::is_ascii_digit).count();
    let words = leading_words(value);
    let length = if is_password && is_number_alone(value, digits) {
        digits
    } else if is_seed(&words) || (is_password && is_app_password(&words, is_quoted)) {
        words.join(" ").len()
    } else {
        return None;
    };
    let start = label.span.end + rest.len() - value.len();
    Some(start..start + length)
}

/// Six digits or more, that are not the start of a date, a version or a longer word.
fn is_number_alone(value: &str, digits: usize) -> bool {
    let after = value[digits..].trim_start_matches(['.', ',']);
    digits >= 6
        && !after.starts_with(|c: char| c.is_alphanumeric() || "-_/:".contains(c))
        && !value::is_placeholder(&value[..digits])
}

fn leading_words(value: &str) -> Vec<&str> {
    let end = value.find(|c: char| !c.is_ascii_lowercase() && c != ' ').unwrap_or(value.len());
    value[..end].split(' ').take_while(|word| !word.is_empty()).collect()
}

fn is_seed(words: &[&str]) -> bool {
    words.len() >= 12
        && words.iter().all(|word| (3..=8).contains(&word.len()) && !GRAMMAR.contains(word))
        && words.windows(2).any(|pair| pair[0] != pair[1])
}

/// Without quotes, one of the groups must be no English word: "will work very well" is not one.
fn is_app_password(words: &[&str], is_quoted: bool) -> bool {
    let is_unspeakable = words.iter().any(|word| {
        !word.contains(['a', 'e', 'i', 'o', 'u', 'y']) || word.contains(['q', 'z', 'j'])
    });
    words.len() == 4
        && words.iter().all(|word| word.len() == 4 && *word != "xxxx")
        && (is_quoted || is_unspeakable)
}
