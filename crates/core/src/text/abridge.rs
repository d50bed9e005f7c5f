//! Shortens Markdown without changing its sense. It goes by whole blocks: paragraphs, list items,
//! tables and code. An item never loses the lines that lead in to it, and those never stand alone.

use super::markdown::{self, Fence, Item, Level};

/// Stands where something was left out.
pub const GAP: &str = "[…]";

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Heading(Level),
    Paragraph,
    /// With its indent.
    Item(usize),
    /// Code or a table.
    Figure,
}

struct Block<'t> {
    text: &'t str,
    shape: Shape,
    /// The heading, the paragraph or the item that it stands under.
    lead_in: Option<usize>,
}

pub struct Blocks<'t>(Vec<Block<'t>>);

impl<'t> Blocks<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        let mut fence = Fence::default();
        let (mut start, mut end, mut after_gap) = (0, 0, true);
        for line in text.split_inclusive('\n') {
            end += line.len();
            let last = blocks.last().map(|block| block.shape);
            let is_in_code = fence.open.is_some();
            let shape = shape_of(line, fence.covers(line), after_gap);
            let carries_on = match (last, shape) {
                _ if is_in_code => true,
                (Some(Shape::Item(_)), Shape::Paragraph | Shape::Figure) => {
                    line.starts_with([' ', '\t'])
                }
                (Some(Shape::Paragraph | Shape::Figure), _) => last == Some(shape) && !after_gap,
                _ => false,
            };
            after_gap = line.trim().is_empty();
            match blocks.last_mut() {
                _ if after_gap => {}
                Some(block) if carries_on => block.text = text[start..end].trim_end(),
                _ => {
                    start = end - line.len();
                    blocks.push(Block {
                        text: line.trim_end(),
                        shape,
                        lead_in: lead_in(&blocks, shape),
                    });
                }
            }
        }
        // A closing question is about the whole reply, not about its last section.
        let before_last = blocks.len().checked_sub(2);
        if let Some(last) = blocks.last_mut()
            && last.shape == Shape::Paragraph
            && last.text.ends_with(['?', '？'])
            && last.lead_in != before_last
        {
            last.lead_in = None;
        }
        Self(blocks)
    }

    /// The start of each section and the closing paragraph, in about `limit` bytes, or all of it if that fits.
    pub fn within(&self, limit: usize) -> String {
        let mut is_kept = vec![false; self.0.len()];
        let mut room = limit;
        let mut content = (0..self.0.len()).filter(|&index| !self.only_leads_in(index));
        let Some(first) = content.next() else {
            return self.0.first().map_or("", |own| own.text).into();
        };
        if !self.keep(first, &mut is_kept, &mut room) {
            return self.cut_short(first, limit);
        }
        // A reply closes with its conclusion or its question.
        let last = self.0.len() - 1;
        if self.0[last].shape == Shape::Paragraph && self.0[last].text.len() < limit / 2 {
            self.keep(last, &mut is_kept, &mut room);
        }
        // The sections take turns. One whose next block does not fit ends there, since the rest of it
        // may build on that block.
        let content = Vec::from_iter([first].into_iter().chain(content));
        let sections = content.chunk_by(|&a, &b| self.heading_over(a) == self.heading_over(b));
        let mut sections = Vec::from_iter(sections.map(<[usize]>::iter));
        while !sections.is_empty() {
            sections.retain_mut(|rest| {
                rest.next().is_some_and(|&next| self.keep(next, &mut is_kept, &mut room))
            });
        }
        let mut lines = Vec::from_iter(
            self.0.iter().zip(is_kept).map(|(own, is_kept)| if is_kept { own.text } else { GAP }),
        );
        lines.dedup_by(|line, before| *line == GAP && *before == GAP);
        lines.join("\n")
    }

    /// The paragraphs that stand under nothing, so that they mean the same wherever they are quoted.
    pub fn free_paragraphs(&self) -> impl Iterator<Item = &'t str> {
        let free =
            self.0.iter().filter(|own| own.lead_in.is_none() && own.shape == Shape::Paragraph);
        free.map(|block| block.text)
    }

    fn only_leads_in(&self, index: usize) -> bool {
        let block = &self.0[index];
        let leads_in = self.0.get(index + 1).is_some_and(|next| next.lead_in == Some(index));
        leads_in && (matches!(block.shape, Shape::Heading(_)) || ends_in_colon(block.text))
    }

    /// The block at `index`, and then each that it stands under.
    fn lead_ins(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.0[index].lead_in)
    }

    fn heading_over(&self, index: usize) -> Option<usize> {
        self.lead_ins(index).find(|&own| matches!(self.0[own].shape, Shape::Heading(_)))
    }

    /// Keeps a block with its lead-ins, if there is room for all of them.
    fn keep(&self, index: usize, is_kept: &mut [bool], room: &mut usize) -> bool {
        let needed = Vec::from_iter(self.lead_ins(index).filter(|&index| !is_kept[index]));
        let size = needed.iter().map(|&index| self.0[index].text.len() + 1).sum();
        let Some(left) = room.checked_sub(size) else { return false };
        needed.into_iter().for_each(|index| is_kept[index] = true);
        *room = left;
        true
    }

    fn cut_short(&self, index: usize, limit: usize) -> String {
        let text = Vec::from_iter(self.0[..=index].iter().map(|block| block.text)).join("\n");
        start_of(&text, limit)
    }
}

fn shape_of(line: &str, is_code: bool, after_gap: bool) -> Shape {
    let heading = markdown::heading(line.trim(), "", after_gap);
    match heading.filter(|(level, _)| *level != Level::Label || !ends_in_colon(line)) {
        _ if is_code || line.trim_start().starts_with('|') => Shape::Figure,
        _ if Item::of(line).is_some() => Shape::Item(line.len() - line.trim_start().len()),
        Some((level, _)) => Shape::Heading(level),
        None => Shape::Paragraph,
    }
}

fn ends_in_colon(text: &str) -> bool {
    text.trim_end().trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// The block among `earlier` that a new one of this shape stands under.
fn lead_in(earlier: &[Block], shape: Shape) -> Option<usize> {
    let last = earlier.len().checked_sub(1)?;
    let mut above = std::iter::successors(Some(last), |&index| earlier[index].lead_in);
    above.find(|&index| match (earlier[index].shape, shape) {
        (Shape::Heading(outer), Shape::Heading(inner)) => outer < inner,
        (_, Shape::Heading(_)) => false,
        (Shape::Heading(_), _) | (Shape::Paragraph, Shape::Item(_) | Shape::Figure) => true,
        (Shape::Item(outer), Shape::Item(inner)) => outer < inner,
        _ => index == last && ends_in_colon(earlier[index].text),
    })
}

/// The start of a text that is too long, up to the end of a line if it can be, else of a sentence or
/// a word. It says that it was cut, and leaves no fence open.
pub fn start_of(text: &str, limit: usize) -> String {
    let most = &text[..text.floor_char_boundary(limit)];
    let after = |mark: &str| Some(most.rfind(mark)? + mark.len()).filter(|end| *end > limit / 3);
    let end = after("\n").or(after(". ").max(after("? ")).max(after("。"))).or(after(" "));
    let start = most[..end.unwrap_or(most.len())].trim_end();
    let mut fence = Fence::default();
    start.lines().for_each(|line| _ = fence.covers(line));
    match fence.open {
        Some(marks) => format!("{start}\n{marks:.8}\n{GAP}"),
        None if most[start.len()..].starts_with('\n') => format!("{start}\n{GAP}"),
        None => format!("{start} {GAP}"),
    }
}
