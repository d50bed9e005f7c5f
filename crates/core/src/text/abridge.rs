//! Shortens Markdown without changing its sense. It keeps the first whole blocks of each section:
//! paragraphs, list items, tables and code. Later ones could seem to speak of what is before the
//! gap.

use std::ops::Range;

use super::markdown::{self, Fence, Item, Level};

/// Stands where something was left out.
pub const GAP: &str = "[…]";
/// A block of more characters than this is cut at a line. A shorter one is kept or left out whole.
const ENORMOUS: usize = 1500;
/// A paragraph of fewer characters than this, over a list or a figure, only announces it.
const LEAD_IN: usize = 100;
/// The lengths at which a closing paragraph is kept. A shorter one, such as "I took this one",
/// makes no sense without the text before it.
const CONCLUSION: Range<usize> = 80..400;
/// Room for the mark of a section that is left out.
const MARK: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Heading(Level),
    Paragraph,
    Item,
    /// Code or a table.
    Figure,
}

struct Block<'t> {
    text: &'t str,
    shape: Shape,
}

pub struct Blocks<'t>(Vec<Block<'t>>);

impl<'t> Blocks<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        let mut fence = Fence::default();
        let (mut start, mut end, mut after_gap) = (0, 0, true);
        for line in text.split_inclusive('\n') {
            end += line.len();
            let is_in_code = fence.open.is_some();
            let shape = shape_of(line, fence.covers(line), after_gap);
            let carries_on = match (blocks.last().map(|block| block.shape), shape) {
                _ if is_in_code => true,
                (Some(Shape::Item), Shape::Paragraph) if !after_gap => true,
                (Some(Shape::Item), Shape::Paragraph | Shape::Figure) => {
                    line.starts_with([' ', '\t'])
                }
                (Some(last @ (Shape::Paragraph | Shape::Figure)), _) => last == shape && !after_gap,
                _ => false,
            };
            after_gap = line.trim().is_empty();
            match blocks.last_mut() {
                _ if after_gap => {}
                Some(block) if carries_on => block.text = text[start..end].trim_end(),
                _ => {
                    start = end - line.len();
                    blocks.push(Block { text: line.trim_end(), shape });
                }
            }
        }
        Self(blocks)
    }

    /// With a gap in place of the items that are checked off.
    pub fn without_checked(mut self) -> Self {
        for block in &mut self.0 {
            if Item::of(block.text).is_some_and(|item| item.is_checked()) {
                block.text = GAP;
            }
        }
        self.0.dedup_by(|block, before| block.text == GAP && before.text == GAP);
        self
    }

    /// In about `limit` characters, or all of it if that fits.
    pub fn within(&self, limit: usize) -> String {
        let all = joined(&self.0);
        if length(&all) <= limit {
            return all;
        }
        let sections = self.sections();
        // The text before the first section may qualify all of them, so they are shown only if all
        // of it fits.
        let opening = joined(&self.0[..sections.first().map_or(self.0.len(), |first| first.start)]);
        match limit.checked_sub(length(&opening) + MARK * sections.len()) {
            Some(room) if room > limit / 2 => self.by_sections(opening, &sections, room),
            _ => self.first_blocks(limit),
        }
    }

    fn first_blocks(&self, limit: usize) -> String {
        let (kept, next) = self.fitting(0..self.0.len(), limit);
        let start = joined(&self.0[..kept]);
        if kept == 0 || (length(self.0[next].text) > ENORMOUS && length(&start) < limit / 2) {
            return start_of(&joined(&self.0[..=next]), limit);
        }
        format!("{start}\n{GAP}")
    }

    /// The sections share the room, and what one does not use goes to the others.
    fn by_sections(&self, opening: String, sections: &[Range<usize>], room: usize) -> String {
        let kept_at =
            |share| sections.iter().map(move |own| own.start..self.fitting(own.clone(), share).0);
        let size_at =
            |share| kept_at(share).map(|own| length(&joined(&self.0[own]))).sum::<usize>();
        let shares = (1..=sections.len().min(12)).map(|number| room / number);
        let share = shares.into_iter().find(|&share| size_at(share) <= room).unwrap_or(0);
        if size_at(share) < room / 3 {
            return self.first_blocks(length(&opening) + room);
        }
        let mut text = opening;
        for (whole, kept) in sections.iter().zip(kept_at(share)) {
            let name = self.0[whole.start].text.trim_matches(['#', '*', ' ']);
            text += &match kept {
                _ if kept.is_empty() => format!("\n[… left out: {}]", super::clip(name, MARK)),
                _ if kept == *whole => format!("\n{}", joined(&self.0[kept])),
                _ => format!("\n{}\n{GAP}", joined(&self.0[kept])),
            };
        }
        text.trim_start().to_owned()
    }

    /// Where those of `blocks` end that are kept within `limit`, and the first that does not fit.
    fn fitting(&self, blocks: Range<usize>, limit: usize) -> (usize, usize) {
        let mut size = 0;
        let overflows = |&index: &usize| {
            size += length(self.0[index].text) + 1;
            size > limit + 1
        };
        let Some(next) = blocks.clone().find(overflows) else {
            return (blocks.end, blocks.end - 1);
        };
        let last = (blocks.start..next).rfind(|&index| !self.only_leads_in(index));
        (last.map_or(blocks.start, |last| last + 1), next)
    }

    /// The blocks of each section, at the outermost level that has several headings.
    fn sections(&self) -> Vec<Range<usize>> {
        let starts_at = |level| {
            Vec::from_iter(
                (0..self.0.len()).filter(|&own| self.0[own].shape == Shape::Heading(level)),
            )
        };
        let levels = Level::outermost_first();
        let starts = levels.map(starts_at).find(|starts| starts.len() > 1).unwrap_or_default();
        let ends = starts.iter().skip(1).copied().chain([self.0.len()]);
        starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
    }

    /// As `within`, but with the closing words too. A request often follows what was pasted.
    pub fn with_end(&self, limit: usize) -> String {
        let start = self.within(limit);
        let end = self.free_ending().and_then(|last| match length(last) > ENORMOUS {
            true => Some(last.rsplit_once('\n').or(last.rsplit_once(". "))?.1),
            false => Some(last),
        });
        match end
            .filter(|end| length(end) <= limit.saturating_sub(LEAD_IN) / 2 && !start.ends_with(end))
        {
            Some(end) => format!("{}\n{end}", self.within(limit - length(end))),
            None => start,
        }
    }

    /// As `within`, but with the conclusion too, which may go against the opening.
    pub fn with_conclusion(&self, limit: usize) -> String {
        let start = self.within(limit);
        let last = self.free_ending().filter(|end| CONCLUSION.contains(&length(end)));
        match last.filter(|end| !start.ends_with(end)) {
            Some(end) => format!("{start}\n{end}"),
            None => start,
        }
    }

    /// The last paragraph, unless something leads in to it.
    fn free_ending(&self) -> Option<&'t str> {
        let last = self.0.len().checked_sub(1)?;
        self.is_free_paragraph(last).then_some(self.0[last].text)
    }

    fn is_free_paragraph(&self, index: usize) -> bool {
        self.0[index].shape == Shape::Paragraph && (index == 0 || !self.only_leads_in(index - 1))
    }

    /// The size of its first block with what leads in to it, unless that block is enormous.
    pub fn least_whole(&self) -> Option<usize> {
        let first = (0..self.0.len()).find(|&index| !self.only_leads_in(index))?;
        Some(length(&joined(&self.0[..=first]))).filter(|size| *size <= ENORMOUS)
    }

    /// The paragraphs that are under no heading and no lead-in, so that they mean the same when
    /// they are quoted alone.
    pub fn free_paragraphs(&self) -> impl Iterator<Item = &'t str> {
        let unheaded = self.0.iter().take_while(|block| !matches!(block.shape, Shape::Heading(_)));
        unheaded
            .enumerate()
            .filter(|(index, _)| self.is_free_paragraph(*index))
            .map(|(_, own)| own.text)
    }

    fn only_leads_in(&self, index: usize) -> bool {
        let Block { text, shape } = self.0[index];
        let next = self.0.get(index + 1).map(|next| next.shape);
        let announces = shape == Shape::Paragraph
            && matches!(next, Some(Shape::Item | Shape::Figure))
            && length(text) < LEAD_IN;
        matches!(shape, Shape::Heading(_)) || announces || ends_in_colon(text) || text == "---"
    }
}

fn joined(blocks: &[Block]) -> String {
    Vec::from_iter(blocks.iter().map(|block| block.text)).join("\n")
}

fn length(text: &str) -> usize {
    text.chars().count()
}

fn shape_of(line: &str, is_code: bool, after_gap: bool) -> Shape {
    match markdown::heading(line.trim(), "", after_gap) {
        _ if Item::of(line).is_some() => Shape::Item,
        _ if is_code || line.trim_start().starts_with('|') => Shape::Figure,
        Some((level, _)) if level != Level::Label || !ends_in_colon(line) => Shape::Heading(level),
        _ => Shape::Paragraph,
    }
}

fn ends_in_colon(text: &str) -> bool {
    text.trim_end().trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// The start of a text that is too long, up to the end of a line if it can be, else of a sentence
/// or a word. It says that it was cut, and leaves no fence open.
pub fn start_of(text: &str, limit: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(limit) else { return text.to_owned() };
    let most = &text[..end];
    let after =
        |mark: &str| Some(most.rfind(mark)? + mark.len()).filter(|end| *end > most.len() / 3);
    let end = after("\n").or(after(". ").max(after("? ")).max(after("。"))).or(after(" "));
    let start = most[..end.unwrap_or(most.len())].trim_end();
    match Fence::after(start).open {
        Some(marks) => format!("{start}\n{marks:.8}\n{GAP}"),
        None if most[start.len()..].starts_with('\n') => format!("{start}\n{GAP}"),
        None => format!("{start} {GAP}"),
    }
}
