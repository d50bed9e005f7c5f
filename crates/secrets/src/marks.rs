//! Finds, in one pass and with nothing to build at run time, the places where any of a few dozen
//! short words may stand. Most of a text has none, and is then spared the slower rules.

const SLOTS: usize = 1 << 15;

/// A set of words, known by the first three bytes of each in either case. A word of two bytes is
/// known with any third.
pub struct Marks([u64; SLOTS / 64]);

/// Takes five bits of each byte, which are the same for both cases of a letter.
const fn slot(first: u8, second: u8, third: u8) -> usize {
    (first as usize % 32) << 10 | (second as usize % 32) << 5 | (third as usize % 32)
}

impl Marks {
    pub const NONE: Self = Self([0; SLOTS / 64]);

    pub const fn with(mut self, words: &[&str]) -> Self {
        let mut index = 0;
        while index < words.len() * 32 {
            let word = words[index / 32].as_bytes();
            let third = if word.len() > 2 { word[2] } else { (index % 32) as u8 };
            let slot = slot(word[0], word[1], third);
            self.0[slot / 64] |= 1 << (slot % 64);
            index += 1;
        }
        self
    }

    /// Whether one of the words may start at `at`.
    pub fn may_start(&self, text: &[u8], at: usize) -> bool {
        let [second, third] = [1, 2].map(|step| text.get(at + step).copied().unwrap_or(0));
        self.has(slot(text[at], second, third))
    }

    /// Each place at which one of the words may start.
    pub fn places(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let mut window = 0;
        let ends = text.iter().chain([&0]).enumerate().filter(move |&(_, &byte)| {
            window = (window << 5 | (usize::from(byte) % 32)) % SLOTS;
            self.has(window)
        });
        ends.filter_map(|(end, _)| end.checked_sub(2))
    }

    fn has(&self, slot: usize) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 == 1
    }
}
