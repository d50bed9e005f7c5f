//! A credential is often recognised in one place only. "The password is X" is masked for its label,
//! but the command `./login.sh admin X` has none. So a value that was masked once is masked
//! wherever it recurs in the session.

use std::collections::BTreeSet;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::masked::Masked;

/// The values that have been masked in one session.
#[derive(Default, Serialize, Deserialize)]
pub struct Recurring {
    /// The length and the checksum of each. A bookmark keeps only these, never a value.
    checksums: BTreeSet<(usize, u32)>,
    #[serde(skip)]
    values: Vec<String>,
}

impl Recurring {
    /// Learns the values that were masked in `texts`, and masks every known one in all of them.
    /// Returns whether any was new.
    pub fn mask(&mut self, texts: Vec<&mut Masked>, is_resumed: bool) -> bool {
        if is_resumed {
            self.recognise(texts.iter().map(|text| &**text));
        }
        let mut has_new = false;
        for value in texts.iter().flat_map(|text| text.masked_values()) {
            for spelling in [value, &escaped_for_shell(value)] {
                has_new |= self.checksums.insert(checksum(spelling));
                self.remember(spelling);
            }
        }
        self.hide(texts.into_iter());
        has_new
    }

    pub fn hide_in(&mut self, text: &str) -> String {
        let mut text = Masked::stored(text.to_owned());
        self.mask(vec![&mut text], true);
        text.to_string()
    }

    /// Looks in `texts` for the values of an earlier reading, which are known only by checksum.
    fn recognise<'t>(&mut self, texts: impl Iterator<Item = &'t Masked>) {
        let mut lengths = Vec::from_iter(self.checksums.iter().map(|(length, _)| *length));
        lengths.dedup();
        let Some(&shortest) = lengths.first() else { return };
        let words = texts.flat_map(|text| text.source().split_whitespace());
        for word in words.filter(|word| word.len() >= shortest) {
            for &length in lengths.iter().take_while(|&&length| length <= word.len()) {
                for part in (0..=word.len() - length).filter_map(|at| word.get(at..at + length)) {
                    if self.checksums.contains(&checksum(part))
                        && handoff_secrets::is_distinctive(part)
                    {
                        self.remember(part);
                    }
                }
            }
        }
    }

    fn remember(&mut self, value: &str) {
        if !self.values.iter().any(|known| known == value) {
            // One value may be part of another, so the longest goes first.
            let place = self.values.partition_point(|known| known.len() > value.len());
            self.values.insert(place, value.to_owned());
        }
    }

    fn hide<'t>(&self, texts: impl Iterator<Item = &'t mut Masked>) {
        let finders = Vec::from_iter(self.values.iter().map(Finder::new));
        for text in texts {
            for (value, finder) in self.values.iter().zip(&finders) {
                // Where the mask has caught every mention, its rule's name stays.
                if finder.find(text.source().as_bytes()).is_some()
                    && (!text.masked_values().contains(value) || text.contains(value))
                {
                    text.hide(value);
                }
            }
        }
    }

    pub fn appear_in(&self, bytes: &[u8]) -> bool {
        self.values.iter().any(|value| Finder::new(value).find(bytes).is_some())
    }
}

fn checksum(value: &str) -> (usize, u32) {
    (value.len(), crc32fast::hash(value.as_bytes()))
}

fn escaped_for_shell(value: &str) -> String {
    let backslash = |c: char| "&!$`\"'\\;|<>()*?#".contains(c).then_some('\\');
    value.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect()
}
