//! A link connects a session to a thread, and holds what is needed to tell whether the session's
//! later work still belongs there.
//!
//! Merging two tasks gives the rules of one to the other, while splitting one task only costs a
//! line on a card. So only plain signs count: the same title, or files in common.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::id::ThreadId;
use crate::text;

const GENERIC_WORDS: &[&str] =
    &["handoff", "session", "notes", "summary", "next", "steps", "untitled"];

/// Titles and files are kept as hashes, so that a session's file holds nobody's words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ThreadLink {
    pub thread: ThreadId,
    /// The branch that was checked out when the link was made.
    pub branch: Option<String>,
    pub(super) titles: Vec<String>,
    pub(super) files: Vec<String>,
}

/// What a session's files have in common with a thread's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SharedFiles {
    TwoOrMore,
    /// The thread has one file, and the session has touched that and no other.
    TheOnlyOne,
    TooFew,
}

impl ThreadLink {
    pub fn new(thread: ThreadId, branch: Option<String>) -> Self {
        Self { thread, branch, ..Self::default() }
    }

    pub fn with_title(mut self, title: &str) -> Self {
        self.titles.push(hash(&text::dashed(title)));
        self
    }

    pub fn with_files<'f>(mut self, files: impl IntoIterator<Item = &'f str>) -> Self {
        self.files = files.into_iter().map(hash).collect();
        self
    }

    /// A title that any handoff could have, such as "Session handoff", never matches.
    pub fn has_title(&self, title: &str) -> bool {
        let words = text::dashed(title);
        let is_generic = words.split('-').all(|word| GENERIC_WORDS.contains(&word));
        !is_generic && self.titles.contains(&hash(&words))
    }

    /// `touched` are the files that the session has edited or cited.
    pub fn shared_files<'f>(&self, touched: impl IntoIterator<Item = &'f str>) -> SharedFiles {
        let touched: HashSet<String> = touched.into_iter().map(hash).collect();
        match self.files.iter().filter(|file| touched.contains(*file)).count() {
            2.. => SharedFiles::TwoOrMore,
            1 if self.files.len() == 1 && touched.len() == 1 => SharedFiles::TheOnlyOne,
            _ => SharedFiles::TooFew,
        }
    }
}

fn hash(text: &str) -> String {
    text::fingerprint(text, 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_file_in_common_counts_only_if_neither_side_has_another() {
        let single = ThreadLink::default().with_files(["main.py"]);
        assert_eq!(single.shared_files(["main.py", "main.py"]), SharedFiles::TheOnlyOne);
        assert_eq!(single.shared_files(["main.py", "billing.py"]), SharedFiles::TooFew);
        let pair = ThreadLink::default().with_files(["main.py", "limit.py"]);
        assert_eq!(pair.shared_files(["main.py"]), SharedFiles::TooFew);
        assert_eq!(pair.shared_files(["a.py", "limit.py", "main.py"]), SharedFiles::TwoOrMore);
    }

    #[test]
    fn a_title_is_known_in_any_case_and_punctuation() {
        let link = ThreadLink::default().with_title("otter").with_title("Rate limiter");
        assert!(link.has_title("rate-limiter!") && link.has_title("Otter"));
        assert!(!link.has_title("Rate"));
        assert!(!link.with_title("Session handoff").has_title("Session handoff"));
    }
}
