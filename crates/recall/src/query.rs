//! What a search looks for, and where that stands in a text. A query is text, never a pattern.

use std::collections::HashMap;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

use super::passage::Passage;

/// Each term has a bit in a `u64`. Later words of a longer query are ignored.
pub const MOST_TERMS: usize = 64;

/// Some of these are rare in what agents write, so their rarity alone would overrate them.
#[rustfmt::skip]
const GRAMMAR: &[&str] = &[
    "what", "why", "how", "when", "where", "which", "who", "did", "do", "does", "was", "were", "is",
    "are", "be", "had", "have", "the", "a", "an", "this", "that", "it", "i", "we", "you", "me", "my",
    "our", "of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "and",
];

/// One word of a query, in lower case.
pub struct Term {
    /// Less than 1 for a word that only makes the query a question.
    pub weight: f32,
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
    phrases: Vec<String>,
    /// For each [`pair`] of bytes, a bit for each term that may start with it. Most words have
    /// none.
    openings: [u64; 1024],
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
        let mut openings = [0; 1024];
        for (number, term) in terms.iter().enumerate() {
            for start in
                [term.start.clone(), term.start.to_uppercase(), term.start.replacen('i', "İ", 1)]
                    .map(String::into_bytes)
            {
                for second in start.get(1).map_or(0..=u8::MAX, |&second| second..=second) {
                    openings[pair(start[0], second)] |= 1 << number;
                }
            }
        }
        let phrases = arguments.iter().map(|argument| flattened(argument));
        Self { terms, phrases: phrases.filter(|phrase| phrase.contains(' ')).collect(), openings }
    }

    /// Whether each phrase starts in `passage`. It may run on into the `next`.
    pub fn has_phrases(&self, passage: &Passage, next: Option<&Passage>) -> bool {
        if self.phrases.is_empty() {
            return true;
        }
        let own = flattened(&passage.whole());
        let rest = next.filter(|next| next.is_continued).map(|next| flattened(next.text));
        let text = format!("{own} {}", rest.unwrap_or_default());
        self.phrases.iter().all(|phrase| {
            let mut starts = text.match_indices(phrase).map(|(at, _)| at);
            starts.any(|at| {
                at < own.len() && is_boundary(&text, at) && is_boundary(&text, at + phrase.len())
            })
        })
    }

    /// Calls `found` with the number of the term, its form and its place, for each match in `text`.
    pub fn find_in(
        &self,
        text: &str,
        stems: &mut Stems,
        mut found: impl FnMut(u8, Form, Range<usize>),
    ) {
        let bytes = text.as_bytes();
        for block in (0..bytes.len()).step_by(64) {
            for at in bits(self.openings_in(bytes, block)).map(|bit| block + usize::from(bit)) {
                for number in bits(self.terms_at(bytes, at)) {
                    if let Some((form, end)) = self.terms[usize::from(number)].at(text, at, stems) {
                        found(number, form, at..end);
                    }
                }
            }
        }
    }

    /// A bit for each of the 64 places from `start` at which a term may begin. All of the text
    /// passes through here, so it has no branch that depends on the text.
    fn openings_in(&self, bytes: &[u8], start: usize) -> u64 {
        let mut before = start.checked_sub(1).map_or(b' ', |at| bytes[at]);
        let block = &bytes[start..bytes.len().min(start + 65)];
        // The last byte of the text has no pair.
        let mut places = u64::from(block.len() < 65) << ((block.len() - 1) % 64);
        for (bit, own) in block.windows(2).enumerate() {
            // No word starts with a small letter that follows a letter.
            let is_inside = (before | 0x20).is_ascii_lowercase() & own[0].is_ascii_lowercase();
            places |= u64::from((self.openings[pair(own[0], own[1])] != 0) & !is_inside) << bit;
            before = own[0];
        }
        places
    }

    fn terms_at(&self, bytes: &[u8], at: usize) -> u64 {
        self.openings[pair(bytes[at], bytes.get(at + 1).copied().unwrap_or(b' '))]
    }
}

/// The places of the bits that are set.
fn bits(mut set: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then_some(set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// Two bytes as a small number, which is the same for either case of an ASCII letter.
fn pair(first: u8, second: u8) -> usize {
    usize::from(first % 32) * 32 + usize::from(second % 32)
}

impl Term {
    fn new(word: String) -> Self {
        let stem = stem(&word);
        let shared = word.chars().zip(stem.chars()).take_while(|(own, other)| own == other);
        let shared = String::from_iter(shared.map(|(own, _)| own));
        // A stem ends in `i` where other forms have `y`, and in `e` where they have none.
        let start = shared.strip_suffix(['i', 'e']).filter(|start| start.len() > 1);
        let start = start.unwrap_or(if shared.is_empty() { &word } else { &shared }).to_owned();
        let weight = if GRAMMAR.contains(&&*word) { 0.4 } else { 1.0 };
        Self { weight, is_unspaced: word.starts_with(is_unspaced), word, stem, start }
    }

    /// The form in which it stands at `at`, and where that ends.
    fn at(&self, text: &str, at: usize, stems: &mut Stems) -> Option<(Form, usize)> {
        let least = at + length_of_start(text.get(at..)?, &self.start)?;
        if self.is_unspaced {
            return Some((Form::Exact, least));
        } else if !is_boundary(text, at) {
            return None;
        }
        let exact = length_of_start(&text[at..], &self.word).map(|length| at + length);
        if let Some(end) = exact.filter(|&end| is_boundary(text, end) || starts_number(text, end)) {
            return Some((Form::Exact, end));
        }
        let end = (least..=text.len())
            .find(|&end| text.is_char_boundary(end) && is_boundary(text, end))?;
        let word = &text[at..end];
        if !stems.contains_key(word) {
            stems.insert(word.to_owned(), stem(&lowered(word)));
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
    let mut own = text.char_indices();
    let is_same = lower.chars().all(|wanted| own.next().is_some_and(|(_, c)| folded(c) == wanted));
    is_same.then(|| own.offset())
}

/// A character in lower case. A Greek sigma has two such forms, and a Turkish `İ` becomes two.
fn folded(c: char) -> char {
    match c {
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        'ς' => 'σ',
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

fn lowered(text: &str) -> String {
    text.chars().map(folded).collect()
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

/// Whether a number follows a word at `at`, as in `python3`.
fn starts_number(text: &str, at: usize) -> bool {
    text[..at].ends_with(char::is_alphabetic)
        && text[at..].starts_with(|c: char| c.is_ascii_digit())
}

/// Chinese, Japanese, Korean, Thai, Lao, Khmer and Burmese put no space between a word and the
/// next, or between a word and its particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

/// The words of an argument in lower case: each name from code whole and in its parts, and each
/// pair of characters in a script without spaces. An argument of only punctuation is one word.
fn words(argument: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in argument.split(is_unspaced).flat_map(str::unicode_words) {
        let cuts = word.char_indices().map(|(at, _)| at).filter(|&at| is_boundary(word, at));
        let cuts = Vec::from_iter(cuts.chain([word.len()]));
        let parts = cuts.windows(2).map(|cut| &word[cut[0]..cut[1]]);
        words.push(lowered(word));
        words.extend(parts.filter(|part| part.len() > 1).map(lowered));
    }
    for run in argument.split(|c| !is_unspaced(c)).filter(|run| !run.is_empty()) {
        let characters = Vec::from_iter(run.graphemes(true));
        words.extend(characters.windows(characters.len().min(2)).map(<[&str]>::concat));
    }
    if words.is_empty() {
        words.extend(argument.split_whitespace().map(lowered));
    }
    words
}

/// `text` in lower case, with one space between its words.
fn flattened(text: &str) -> String {
    lowered(&handoff_core::text::one_line(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_in_its_forms_and_inside_names_but_not_inside_other_words() {
        let cases: [(&str, &str, &[&str]); 11] = [
            ("retries", "Retrying, a retry; retrieve", &["Retrying", "retry"]),
            ("pool", "connPool, pool_size, MAX_POOL, spool", &["Pool", "pool", "POOL"]),
            ("server", "HTTPServer observer", &["Server"]),
            ("fileId", "file_id profile", &["file", "id"]),
            ("ошибка", "Ошибки нет", &["Ошибки"]),
            ("缓存", "清除缓存后", &["缓存"]),
            ("redis", "用Redis做", &["Redis"]),
            ("tries", "try tried tree", &["try", "tried"]),
            ("python", "python3", &["python"]),
            ("οδος İzmir", "ΟΔΟΣ İzmir", &["ΟΔΟΣ", "İzmir"]),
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
