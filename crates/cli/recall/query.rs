//! What a search looks for, and where that stands in a text. A query is text, never a pattern.

use std::collections::HashMap;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

/// Later words of a longer query are ignored.
const MOST_TERMS: usize = 64;

/// One word of a query, in lower case.
pub struct Term {
    word: String,
    stem: String,
    /// What all forms of the word start with: `retr` for `retries` and `retrying`.
    start: String,
    /// It is in a script without spaces, so it may stand anywhere.
    is_unspaced: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Exact,
    Other,
}

pub struct Query {
    pub terms: Vec<Term>,
    /// The arguments that had a space in them, as [`flattened`] gives them.
    pub phrases: Vec<String>,
    /// For each pair of bytes, whether a term may start with it. Most words fail this at once.
    openings: Vec<bool>,
}

/// The stems of the words that have been met, since stemming is slow.
pub type Stems = HashMap<String, String>;

impl Query {
    pub fn new(arguments: &[String]) -> Self {
        let mut terms: Vec<Term> = Vec::new();
        for word in arguments.iter().flat_map(|argument| words(argument)) {
            if terms.len() < MOST_TERMS && terms.iter().all(|term| term.word != word) {
                terms.push(Term::new(word));
            }
        }
        let mut openings = vec![false; 1 << 16];
        for start in terms.iter().flat_map(|term| [term.start.clone(), term.start.to_uppercase()]) {
            let bytes = start.as_bytes();
            for second in bytes.get(1).map_or(0..=u8::MAX, |&second| second..=second) {
                openings[pair(bytes[0], second)] = true;
            }
        }
        let phrases = arguments.iter().map(|argument| flattened(argument));
        Self { terms, phrases: phrases.filter(|phrase| phrase.contains(' ')).collect(), openings }
    }

    /// Calls `found` with the number of the term, its form and its place, for each match in `text`.
    pub fn find_in(
        &self,
        text: &str,
        stems: &mut Stems,
        mut found: impl FnMut(usize, Form, Range<usize>),
    ) {
        let bytes = text.as_bytes();
        for (at, &byte) in bytes.iter().enumerate() {
            let next = bytes.get(at + 1).copied().unwrap_or(b' ');
            // Within a word in small letters, nothing starts.
            let is_inside =
                at > 0 && bytes[at - 1].is_ascii_alphabetic() & byte.is_ascii_lowercase();
            if !(self.openings[pair(byte, next)] & !is_inside) || !text.is_char_boundary(at) {
                continue;
            }
            for (number, term) in self.terms.iter().enumerate() {
                if let Some((form, end)) = term.at(text, at, stems) {
                    found(number, form, at..end);
                }
            }
        }
    }
}

/// Two bytes as one number, whatever the case of an ASCII letter.
fn pair(first: u8, second: u8) -> usize {
    usize::from(first | 0x20) << 8 | usize::from(second | 0x20)
}

impl Term {
    fn new(word: String) -> Self {
        let stem = stem(&word);
        let shared = word.chars().zip(stem.chars()).take_while(|(own, other)| own == other);
        let shared = String::from_iter(shared.map(|(own, _)| own));
        // A stem ends in `i` where other forms have `y`, and in `e` where they have none.
        let start = shared.strip_suffix(['i', 'e']).filter(|start| start.len() > 2);
        let start = start.unwrap_or(if shared.is_empty() { &word } else { &shared }).to_owned();
        Self { is_unspaced: word.starts_with(is_unspaced), word, stem, start }
    }

    /// The form in which it stands at `at`, and where that ends.
    fn at(&self, text: &str, at: usize, stems: &mut Stems) -> Option<(Form, usize)> {
        let least = at + length_of_start(&text[at..], &self.start)?;
        if self.is_unspaced {
            return Some((Form::Exact, least));
        } else if !is_boundary(text, at) {
            return None;
        }
        let exact = length_of_start(&text[at..], &self.word).map(|length| at + length);
        if let Some(end) = exact.filter(|&end| is_boundary(text, end)) {
            return Some((Form::Exact, end));
        }
        let end = (least..=text.len())
            .find(|&end| text.is_char_boundary(end) && is_boundary(text, end))?;
        let word = &text[at..end];
        if !stems.contains_key(word) {
            stems.insert(word.to_owned(), stem(&word.to_lowercase()));
        }
        (stems[word] == self.stem).then_some((Form::Other, end))
    }
}

fn stem(word: &str) -> String {
    let is_cyrillic = word.starts_with(|c| ('а'..='я').contains(&c));
    let language = if is_cyrillic { Algorithm::Russian } else { Algorithm::English };
    Stemmer::create(language).stem(word).into_owned()
}

/// How many bytes of `text` spell `lower`, if it starts with that in any case.
fn length_of_start(text: &str, lower: &str) -> Option<usize> {
    if lower.is_ascii() {
        let start = text.as_bytes().get(..lower.len())?;
        return start.eq_ignore_ascii_case(lower.as_bytes()).then_some(lower.len());
    }
    let start = text.get(..lower.len())?;
    start.chars().flat_map(char::to_lowercase).eq(lower.chars()).then_some(lower.len())
}

/// Whether a word starts or ends at `at`. The parts of `snake_case` and `camelCase` are words.
fn is_boundary(text: &str, at: usize) -> bool {
    let mut following = text[at..].chars();
    let (Some(before), Some(after)) = (text[..at].chars().next_back(), following.next()) else {
        return true;
    };
    let is_letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    // In `HTTPServer`, the last capital starts the next word.
    let starts_part = after.is_uppercase()
        && (!before.is_uppercase() || following.take(2).filter(|c| c.is_lowercase()).count() == 2);
    !is_letter(before) || !is_letter(after) || starts_part
}

/// Chinese, Japanese, Korean, Thai, Lao, Khmer and Burmese put no space between a word and the next,
/// or between a word and its particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

/// The words of an argument in lower case: each name from code whole and in its parts, and each pair
/// of characters in a script without spaces. An argument of only punctuation is one word.
fn words(argument: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in argument.split(is_unspaced).flat_map(str::unicode_words) {
        let cuts = word.char_indices().map(|(at, _)| at).filter(|&at| is_boundary(word, at));
        let cuts = Vec::from_iter(cuts.chain([word.len()]));
        let parts = cuts.windows(2).map(|cut| &word[cut[0]..cut[1]]);
        words.push(word.to_lowercase());
        words.extend(parts.filter(|part| part.len() > 1).map(str::to_lowercase));
    }
    for run in argument.split(|c| !is_unspaced(c)).filter(|run| !run.is_empty()) {
        let characters = Vec::from_iter(run.graphemes(true));
        words.extend(characters.windows(characters.len().min(2)).map(<[&str]>::concat));
    }
    if words.is_empty() {
        words.extend(argument.split_whitespace().map(str::to_lowercase));
    }
    words
}

/// `text` in lower case, with one space between its words.
pub fn flattened(text: &str) -> String {
    handoff_core::text::one_line(text).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_in_its_forms_and_inside_names_but_not_inside_other_words() {
        let cases: [(&str, &str, &[&str]); 8] = [
            ("retries", "Retrying, a retry; retrieve", &["Retrying", "retry"]),
            ("pool", "connPool, pool_size, MAX_POOL, spool", &["Pool", "pool", "POOL"]),
            ("server", "HTTPServer observer", &["Server"]),
            ("fileId", "file_id profile", &["file", "id"]),
            ("ошибка", "Ошибки нет", &["Ошибки"]),
            ("缓存", "清除缓存后", &["缓存"]),
            ("redis", "用Redis做", &["Redis"]),
            (".*", "a.*b", &[".*"]),
        ];
        for (word, text, expected) in cases {
            let mut found = Vec::new();
            let query = Query::new(&[word.to_owned()]);
            query.find_in(text, &mut Stems::new(), |_, _, span| found.push(&text[span]));
            assert_eq!(found, expected, "{word}");
        }
    }
}
