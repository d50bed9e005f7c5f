//! Finds what a short answer answers: "A", "yes" and "2" mean nothing alone.

use crate::text;

const OPENERS: &[&str] = &[
    "yes", "yeah", "yep", "y", "no", "nope", "n", "sure", "ok", "okay", "both", "neither", "all",
    "go", "do", "please",
];

/// Closing questions that are only polite.
const PLEASANTRIES: &[&str] = &[
    "anything else",
    "can i help",
    "what would you like",
    "what do you want",
    "what's next",
    "what can i",
];

/// The option or question in `reply` that `answer` picks or answers.
pub fn context(reply: &str, answer: &str) -> Option<String> {
    let words: Vec<&str> = answer
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(6)
        .collect();
    let is_short = words.len() <= 3 && answer.len() <= 40;
    let opens = words
        .first()
        .is_some_and(|first| OPENERS.iter().any(|opener| first.eq_ignore_ascii_case(opener)));
    let line = match label(answer, &words).and_then(|label| option(reply, label)) {
        Some(option) => option,
        None if is_short || opens => closing_question(reply)?,
        None => return None,
    };
    let line = text::one_line(&text::safe(line)).replace("**", "");
    Some(text::shorten(last_sentence(line.trim_start_matches(['#', '-', ' '])), 160).into_owned())
}

/// The line with the question that `reply` ends on, though its options or a short remark may follow it.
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
    let Some(question) = line.rfind('?').filter(|_| line_label(line).is_none()) else {
        return line;
    };
    let start = [". ", "! "]
        .iter()
        .filter_map(|stop| line[..question].rfind(stop))
        .max()
        .map_or(0, |at| at + 2);
    if question - start < 25 { line } else { &line[start..=question] }
}

/// The "2" of "2", "2, but…" or "go with option 2".
fn label<'a>(answer: &str, words: &[&'a str]) -> Option<&'a str> {
    let is_label = |word: &&str| word.len() == 1;
    let named =
        words.windows(2).find(|pair| pair[0].eq_ignore_ascii_case("option")).map(|pair| pair[1]);
    let leads = answer
        .get(1..)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', ',', ')', ':', '!']));
    let is_own_list = answer.lines().skip(1).any(|line| line_label(line).is_some());
    let brief = words.iter().copied().find(|word| {
        words.len() <= 4 && is_label(word) && !matches!(*word, "a" | "i" | "I" | "s" | "t")
    });
    named.or(words.first().copied().filter(|_| leads && !is_own_list)).or(brief).filter(is_label)
}

fn option<'a>(reply: &'a str, label: &str) -> Option<&'a str> {
    reply
        .lines()
        .rev()
        .find(|line| line_label(line).is_some_and(|own| own.eq_ignore_ascii_case(label)))
}

/// The "2" of "2. …", "**(2)** …" or "### Option 2: …".
fn line_label(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(['#', '*', '-', '(', ' ']);
    let named = line.strip_prefix("Option ");
    let (label, rest) = named.unwrap_or(line).split_at_checked(1)?;
    let is_closed = rest.starts_with(['.', ')', ':', '*']) && rest[1..].starts_with([' ', '*']);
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
            (
                "Done. Shall I also delete the old importer?",
                "yes, and its tests",
                Some("Shall I also delete the old importer?"),
            ),
            ("Shall I delete the old importer?", "Rename the ledger module to books", None),
            ("Done. Anything else?", "no", None),
            ("Done.", "thanks", None),
        ];
        for (reply, answer, expected) in cases {
            assert_eq!(context(reply, answer).as_deref(), expected, "{answer}");
        }
    }
}
