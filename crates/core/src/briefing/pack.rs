//! Fits a briefing into its cap. A briefing is made of pieces, such as one message or one section
//! of a handoff. Each piece comes in a few lengths, and each length has a [`Worth`]. The lengths
//! are tried from the most worth to the least, and each is taken if it still fits.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::worth::{Lengths, Worth};
use crate::client::Cap;

#[derive(Default)]
pub struct Page<'t> {
    /// A heading is shown only above a piece that is.
    headings: Vec<String>,
    pieces: Vec<Piece<'t>>,
}

#[derive(Default)]
pub struct Piece<'t> {
    section: usize,
    lengths: Vec<(Worth, Cow<'t, str>)>,
    /// It is shown only if this other piece is.
    needs: Option<usize>,
}

/// For each piece, the length that was chosen.
pub struct Packed(Vec<Option<usize>>);

impl<'t> Piece<'t> {
    pub fn new(worth: Worth, text: impl Into<Cow<'t, str>>) -> Self {
        Self::default().or(worth, text)
    }

    /// `at` gives its text within a size. A size that shortens nothing is the last that is tried.
    pub fn of_lengths(lengths: Lengths, size: usize, at: impl Fn(usize) -> String) -> Self {
        let mut piece = Self::default();
        for (worth, limit) in lengths {
            piece = piece.or(worth, at(limit));
            if limit >= size {
                break;
            }
        }
        piece
    }

    /// Adds another length.
    pub fn or(mut self, worth: Worth, text: impl Into<Cow<'t, str>>) -> Self {
        self.lengths.push((worth, text.into()));
        self
    }

    pub fn only_with(self, needs: Option<usize>) -> Self {
        Self { needs, ..self }
    }
}

impl<'t> Page<'t> {
    /// Starts a section, to which the pieces that are added next belong.
    pub fn section(&mut self, heading: impl Into<String>) {
        self.headings.push(heading.into());
    }

    pub fn next_number(&self) -> usize {
        self.pieces.len()
    }

    /// Returns the piece's number.
    pub fn add(&mut self, piece: Piece<'t>) -> usize {
        self.pieces.push(Piece { section: self.headings.len() - 1, ..piece });
        self.pieces.len() - 1
    }

    /// Adds a piece that has only one length.
    pub fn line(&mut self, worth: Worth, text: String) {
        self.add(Piece::new(worth, text));
    }

    /// `taken` is the size of what the briefing has besides the page.
    pub fn pack(&self, cap: Cap, taken: usize) -> Packed {
        let mut steps = Vec::new();
        for (number, piece) in self.pieces.iter().enumerate() {
            for (length, (worth, text)) in piece.lengths.iter().enumerate() {
                steps.push((Reverse(*worth), number, length, cap.size(text)));
            }
        }
        steps.sort_unstable();

        let mut chosen = vec![None; self.pieces.len()];
        let mut sizes = vec![0; self.pieces.len()];
        let mut is_headed = vec![false; self.headings.len()];
        let mut total = taken;
        for (Reverse(worth), number, length, size) in steps {
            let Piece { section, needs, .. } = self.pieces[number];
            let heading = if is_headed[section] { 0 } else { cap.size(&self.headings[section]) };
            let grown = total + heading + size - sizes[number];
            let is_allowed = match worth {
                Worth::Within(size) if cap != Cap::NONE => grown <= size.min(cap.limit),
                _ => grown <= cap.limit,
            };
            let has_what_it_needs = needs.is_none_or(|other| chosen[other].is_some());
            if size > sizes[number] && is_allowed && has_what_it_needs {
                chosen[number] = Some(length);
                sizes[number] = size;
                is_headed[section] = true;
                total = grown;
            }
        }
        Packed(chosen)
    }

    /// Whether a piece is shown at its greatest length.
    pub fn is_whole(&self, packed: &Packed, number: usize) -> bool {
        let lengths = &self.pieces[number].lengths;
        let longest = lengths.iter().map(|(_, text)| text.len()).max();
        packed.0[number].is_some_and(|chosen| Some(lengths[chosen].1.len()) == longest)
    }

    pub fn render(&self, packed: &Packed) -> String {
        let mut text = String::new();
        let mut section = None;
        for (piece, length) in self.pieces.iter().zip(&packed.0) {
            let Some(length) = length else { continue };
            if section.replace(piece.section) != Some(piece.section) {
                text += &self.headings[piece.section];
            }
            text += &piece.lengths[*length].1;
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::Worth::Within;
    use super::*;

    fn packed(limit: usize) -> String {
        let mut page = Page::default();
        page.section("A:");
        page.add(Piece::new(Within(50), "aa").or(Within(20), "aaaaaaaa"));
        page.section("B:");
        page.add(Piece::new(Within(40), "bbbb"));
        page.add(Piece::new(Within(17), "cc"));
        page.render(&page.pack(Cap::ROOMY.with(limit), 0))
    }

    #[test]
    fn the_worthiest_lengths_get_the_room() {
        assert_eq!(packed(4), "A:aa");
        assert_eq!(packed(12), "A:aaB:bbbbcc");
    }

    #[test]
    fn nothing_grows_a_page_past_its_own_worth() {
        assert_eq!(packed(1000), "A:aaaaaaaaB:bbbb");
    }
}
