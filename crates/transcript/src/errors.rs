//! Picks the lines of a command's output that are worth finding again: those that report an error.
//! Keeping all output made a search worse, and takes ten times the room.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::masked::Masked;

const MOST_LINES: usize = 12;
/// Of a command that failed, this many lines from each end are kept whatever they say.
const END_LINES: usize = 4;
const MAX_CHARACTERS: usize = 2000;

/// Parts of words by which a line reports an error. Most leave out a letter that may be a capital.
#[rustfmt::skip]
const SIGNS: &[&str] = &[
    "rror", "ERR", "ailed", "ailure", "FAIL", "atal", "FATAL", "panic", "xception", "denied",
    "refused", "not found", "No such", "imed out", "annot ", "nable to", "nvalid", "CONFLICT",
    "rejected", "✘", "✗", "× ",
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).build(SIGNS).expect("the signs are few and short")
});

pub fn lines_of(output: &str, has_failed: bool) -> Masked {
    let mut kept: Vec<&str> = Vec::new();
    let telling = || output.lines().filter(|line| line.contains(char::is_alphabetic));
    let ends = if has_failed { END_LINES } else { 0 };
    telling().take(ends).for_each(|line| keep(&mut kept, line));
    let mut rest = output;
    while kept.len() < MOST_LINES
        && let Some(sign) = FINDER.find(rest)
    {
        let start = rest[..sign.start()].rfind('\n').map_or(0, |end| end + 1);
        let (line, after) = rest[start..].split_once('\n').unwrap_or((&rest[start..], ""));
        keep(&mut kept, line);
        rest = after;
    }
    let last = Vec::from_iter(telling().rev().take(ends));
    last.into_iter().rev().for_each(|line| keep(&mut kept, line));
    // A line from the middle of a key could not be known for one.
    if !kept.is_empty() && output.contains("PRIVATE KEY") {
        return Masked::default();
    }
    Masked::text(kept.join("\n"), MAX_CHARACTERS)
}

fn keep<'o>(kept: &mut Vec<&'o str>, line: &'o str) {
    let line = line.trim();
    if line.len() < MAX_CHARACTERS && !line.starts_with("Exit code ") && !kept.contains(&line) {
        kept.push(line);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn errors_are_kept_and_progress_is_not() {
        let output =
            "Compiling app\nfatal: no upstream\nTypeError: x\n3 files copied\nTypeError: x";
        assert_eq!(&*super::lines_of(output, false), "fatal: no upstream\nTypeError: x");
        assert_eq!(&*super::lines_of("Exit code 1\nout of luck", true), "out of luck");
    }
}
