//! A short answer such as "A", "yes" or "2" means nothing to a later reader. This finds the option
//! or the question in the reply before it, so that the two can be stored together.

use crate::masked::Masked;
use crate::text;
use crate::words::is_among;

#[rustfmt::skip]
const OPENERS: &[&str] = &[
    "yes", "yeah", "yep", "y", "no", "nope", "n", "sure", "ok", "okay", "both", "neither", "all",
    "go", "do", "please",
];

/// Closing questions that are only polite.
#[rustfmt::skip]
const PLEASANTRIES: &[&str] = &[
    "anything else", "can i help", "what would you like", "what do you want", "what's next",
    "what can i",
];

/// An answer with one of these may name an option in order to turn it down.
const DOUBTS: &[&str] =
    &["not", "no", "t", "dont", "never", "without", "except", "skip", "instead", "than"];

/// The option or question in `reply` that `answer` picks or answers.
pub fn context(reply: &Masked, answer: &str) -> Option<String> {
    let words = first_words(answer);
    let is_short = words.len() <= 3 && answer.len() <= 40;
    let opens = words.first().is_some_and(|first| is_among(first, OPENERS));
    picked_option(reply, answer)
        .or_else(|| (is_short || opens).then(|| closing_question(reply))?.map(quoted))
}

/// The option in `reply` that `answer` picks by its label.
pub fn picked_option(reply: &Masked, answer: &str) -> Option<String> {
    let label = label(answer, &first_words(answer))?;
    option(reply, label).map(quoted)
}

fn first_words(answer: &str) -> Vec<&str> {
    answer.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(12).collect()
}

fn quoted(line: &str) -> String {
    let line = text::one_line(line).replace("**", "");
    text::shorten(last_sentence(line.trim_start_matches(['#', '-', ' '])), 160).into_owned()
}

/// The line with the question that `reply` ends on, though its options or a short remark may follow
/// it.
pub fn closing_question(reply: &str) -> Option<&str> {
    let mut remarks = 0;
    for line in reply.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(12) {
        let asks = line.trim_end_matches(['*', '_', ')', ':']).ends_with(['?', '？'])
            || (remarks == 0 && line.contains("? "));
        if asks && !line.starts_with(['#', '|']) {
            let lower = line.to_lowercase();
            return (!PLEASANTRIES.iter().any(|phrase| lower.contains(phrase))).then_some(line);
        }
        remarks += usize::from(!line.starts_with(['-', '*']) && line_label(line).is_none());
        if remarks > 1 || line.starts_with("```") {
            break;
        }
    }
    None
}

/// Of a paragraph, the sentence that asks.
fn last_sentence(line: &str) -> &str {
    let (Some(question), None) = (line.rfind('?'), line_label(line)) else {
        return line;
    };
    let start = [". ", "! "]
        .iter()
        .filter_map(|stop| line[..question].rfind(stop))
        .max()
        .map_or(0, |at| at + 2);
    if question - start < 25 { line } else { &line[start..=question] }
}

/// The "2" of "2", "2, but…" or "go with option 2", if that is the only option named.
fn label<'a>(answer: &str, words: &[&'a str]) -> Option<&'a str> {
    let named = words.windows(2).find(|pair| pair[0].eq_ignore_ascii_case("option"));
    let stops = ['.', ',', ')', ':', '!'];
    let leads = answer.get(1..).is_some_and(|rest| rest.is_empty() || rest.starts_with(stops));
    let label = match named {
        Some(pair) => pair[1],
        None if leads => words.first()?,
        None if words.len() <= 4 => words.iter().copied().find(is_label)?,
        None => return None,
    };
    let names_another = words.iter().copied().filter(is_label).any(|other| other != label);
    let is_own_list = answer.lines().skip(1).any(|line| line_label(line).is_some());
    let is_doubted = words.iter().any(|word| is_among(word, DOUBTS));
    (label.len() == 1 && !names_another && !is_own_list && !is_doubted).then_some(label)
}

/// One letter or digit that is not a word of its own.
fn is_label(word: &&str) -> bool {
    word.len() == 1 && !matches!(*word, "a" | "i" | "I" | "s")
}

/// The option with this label, unless the reply has several lists that it could be from.
fn option<'a>(reply: &'a str, label: &str) -> Option<&'a str> {
    let has_label =
        |line: &&str| line_label(line).is_some_and(|own| own.eq_ignore_ascii_case(label));
    let mut options = reply.lines().filter(has_label);
    let first = options.next();
    if options.next().is_none() { first } else { None }
}

/// The "2" of "2. …", "**(2)** …" or "### Option 2: …".
fn line_label(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(['#', '*', '-', '(', '|', ' ']);
    let named = line.strip_prefix("Option ");
    let (label, rest) = named.unwrap_or(line).split_at_checked(1)?;
    let is_closed = rest.starts_with(" |")
        || (rest.starts_with(['.', ')', ':', '*']) && rest[1..].starts_with([' ', '*']));
    (is_closed || (named.is_some() && rest.starts_with(' '))).then_some(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_get_their_question_or_option() {
        let options = "Which store?\n\n1. **Redis** is fast\n2. **SQLite** needs no server";
        let cases = [
            (options, "2", Some("2. SQLite needs no server")),
            (
                options,
                "go with option 1, but add a TTL to every key that we write",
                Some("1. Redis is fast"),
            ),
            (options, "the latter", Some("Which store?")),
            (options, "not 1", Some("Which store?")),
            (options, "I don't want option 1, take the other", None),
            ("1. Redis\n2. SQLite\n\nThen:\n1. Migrate\n2. Test\n\nWhich?", "2", Some("Which?")),
            (
                "Done. Shall I also delete the old importer?",
                "yes, and its tests",
                Some("Shall I also delete the old importer?"),
            ),
            ("Shall I delete the old importer?", "Rename the ledger module to books", None),
            (
                "| A | Redis |\n| B | Postgres |\n\nShall I use Redis?",
                "B",
                Some("| B | Postgres |"),
            ),
            ("Done. Anything else?", "no", None),
            ("Done.", "thanks", None),
        ];
        for (reply, answer, expected) in cases {
            assert_eq!(context(&Masked::text(reply, 999), answer).as_deref(), expected, "{answer}");
        }
    }
}
