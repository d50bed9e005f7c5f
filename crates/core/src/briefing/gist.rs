//! Shortens what the model said to the sentences that tell what it found out.

use crate::text::{self, markdown::Fence};

/// The starts of words that come with a cause, a dead end, a decision or what is left to do.
#[rustfmt::skip]
const CUES: &[&str] = &[
    "because", "cause", "root", "reason", "turns", "found", "actually", "instead", "however", "but",
    "bug", "issue", "problem", "wrong", "missing", "broke", "fail", "error", "doesn't", "didn't",
    "isn't", "can't", "cannot", "won't", "never", "not", "only", "must", "need", "requir", "fix",
    "tried", "revert", "decid", "recommend", "option", "should", "next", "remain", "left", "still",
    "yet", "pending", "block", "note", "caveat", "confirm", "mean", "keep", "verif", "might",
    "suspect", "likely",
];

/// How a sentence opens that only announces the next tool call.
#[rustfmt::skip]
const NARRATION: &[&str] = &[
    "let me", "let's", "now ", "now,", "i'll", "i will", "first,", "first let",
    "next,", "also ", "i need to read", "i need to check", "checking", "running", "looking",
    "reading",
];

const MAX_SENTENCE: usize = 320;

/// A reply in sentences, each with how much it tells for its length.
pub struct Gist {
    sentences: Vec<Sentence>,
}

struct Sentence {
    text: String,
    starts_line: bool,
    density: f32,
}

impl Gist {
    pub fn of(reply: &str, is_mid_turn: bool) -> Self {
        let mut sentences = Vec::new();
        let mut fence = Fence::default();
        for line in reply.lines() {
            let is_code = fence.covers(line);
            let line = text::one_line(&if is_code { line.to_owned() } else { without_bold(line) });
            if !line.contains(char::is_alphanumeric) || line.starts_with("```") {
                continue;
            }
            let pieces = if is_code || line.starts_with('|') {
                vec![&*line]
            } else {
                split(line.trim_start_matches(['#', ' ']))
            };
            for (index, piece) in pieces.into_iter().enumerate() {
                if is_mid_turn && is_narration(piece) {
                    continue;
                }
                let density = match line.starts_with('#') {
                    _ if is_code => density(piece) / 2.0,
                    true => density(piece) + 1.0,
                    false => density(piece),
                };
                let text = text::clip(piece, MAX_SENTENCE).into_owned();
                sentences.push(Sentence { text, starts_line: index == 0, density });
            }
        }
        // A reply opens with its answer and closes with its question.
        if !is_mid_turn && let [first, .., last] = &mut sentences[..] {
            first.density += 3.0;
            last.density += 3.0;
        }
        Self { sentences }
    }

    pub fn size(&self) -> usize {
        self.sentences.iter().map(|sentence| sentence.text.len() + 1).sum()
    }

    /// How much it tells for its length. Plain prose is about 1.
    pub fn density(&self) -> f32 {
        let told: f32 = self
            .sentences
            .iter()
            .map(|sentence| sentence.density * sentence.text.len() as f32)
            .sum();
        told / self.size().max(1) as f32
    }

    /// Its most telling sentences, in their order, in about `limit` bytes.
    pub fn within(&self, limit: usize) -> String {
        let mut order: Vec<usize> = (0..self.sentences.len()).collect();
        order.sort_by(|&a, &b| self.sentences[b].density.total_cmp(&self.sentences[a].density));
        let mut is_kept = vec![false; order.len()];
        let mut size = 0;
        for index in order {
            let grown = size + self.sentences[index].text.len() + 1;
            if grown <= limit || size == 0 {
                is_kept[index] = true;
                size = grown;
            }
        }
        let mut gist = String::new();
        for (sentence, is_kept) in self.sentences.iter().zip(is_kept) {
            match (is_kept, gist.is_empty()) {
                (true, true) => gist += &sentence.text,
                (true, false) => {
                    gist.extend([if sentence.starts_line { "\n" } else { " " }, &sentence.text])
                }
                (false, false) if !gist.ends_with('…') => gist += " …",
                (false, _) => {}
            }
        }
        gist
    }
}

/// In a line that has a glob, the stars stay.
fn without_bold(line: &str) -> String {
    if line.contains("/**") || line.contains("**/") {
        line.to_owned()
    } else {
        line.replace("**", "")
    }
}

fn split(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, mark) in line.match_indices(['.', '!', '?', '。']) {
        let end = at + mark.len();
        let is_end = mark == "。"
            || line[end..]
                .strip_prefix(' ')
                .is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        // The number of a list item is no sentence.
        if is_end && !line[start..at].trim().bytes().all(|byte| byte.is_ascii_digit()) {
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    sentences.extend(Some(line[start..].trim()).filter(|rest| !rest.is_empty()));
    sentences
}

fn is_narration(sentence: &str) -> bool {
    let opening = text::clip(sentence, 40).to_lowercase().replace('’', "'");
    let doing = opening.strip_prefix("i'm ").and_then(|rest| rest.split(' ').next());
    let announces = doing.is_some_and(|verb| verb.ends_with("ing"))
        || NARRATION.iter().any(|words| opening.starts_with(words));
    // Codex's app is told things in lines such as `::git-commit{…}`.
    let is_directive = sentence.starts_with("::");
    sentence.len() < 25
        || is_directive
        || (announces && sentence.len() < 200 && !sentence.contains("because"))
}

/// Cues, names from the code and numbers, for every hundred bytes. The last two need no language.
fn density(sentence: &str) -> f32 {
    let mut told = 0.5;
    for word in sentence.split(' ') {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '`');
        let is_cue =
            |cue: &&str| word.get(..cue.len()).is_some_and(|start| start.eq_ignore_ascii_case(cue));
        let is_name = word.contains(['`', '_', '/', '.', '='])
            || word.chars().skip(1).any(char::is_uppercase);
        if is_name || word.contains(|c: char| c.is_ascii_digit()) {
            told += 0.7;
        } else if CUES.iter().any(is_cue) {
            told += 1.0;
        }
    }
    100.0 * told / (sentence.len() + 40) as f32
}

#[cfg(test)]
mod tests {
    use super::Gist;

    #[test]
    fn narration_has_no_gist() {
        for narration in
            ["Good. Let me look at the logger next.", "I’m reading the logger’s tests now."]
        {
            assert_eq!(Gist::of(narration, true).size(), 0);
        }
    }

    #[test]
    fn a_cause_outlasts_small_talk() {
        let reply = "I went over all of it once more this morning. It fails because `roll` drops \
                     milliseconds. \
                     That took rather a while to see in the end.";
        assert_eq!(
            Gist::of(reply, true).within(60),
            "It fails because `roll` drops milliseconds. …"
        );
    }
}
