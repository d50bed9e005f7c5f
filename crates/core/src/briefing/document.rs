//! A handoff as pieces of a briefing: one for each section, or for each older entry of a journal.

use std::collections::HashMap;

use super::outline::{self, Rank, Ranked};
use super::pack::{Page, Piece};
use super::worth::{self, Priority, Worth};
use crate::client::Cap;
use crate::text;
use crate::text::abridge::{self, Blocks};
use crate::text::markdown::{Fence, Level};

/// The sizes to which a long section may be cut, the largest first.
const EXCERPT_SIZES: [usize; 12] =
    [22_000, 16_000, 12_000, 8800, 8000, 7000, 6000, 4500, 3000, 2000, 1000, 400];
const TITLE_SIZE: usize = 400;

/// Adds `text` to the page, at no more than `most` worth. Returns each piece's number and name.
pub fn add<'t>(page: &mut Page<'t>, text: &'t str, cap: Cap, most: Worth) -> Vec<(usize, String)> {
    let sections = outline::of(text);
    let first_heading = sections.iter().position(|own| own.section.level != Level::Preamble);
    let title = first_heading.filter(|&index| index <= 1).unwrap_or(0);
    let entries = Vec::from_iter(sections.chunk_by(|a, b| a.age == b.age && a.age > Some(0)));
    let ages = entries.iter().map(|entry| entry[0].age);
    let numbers: HashMap<Option<usize>, usize> = ages.zip(page.next_number()..).collect();

    let mut added = Vec::new();
    let mut start = 0;
    for (index, entry) in entries.into_iter().enumerate() {
        let Ranked { section, age, .. } = &entry[0];
        let end = start + entry.iter().map(|ranked| ranked.section.text.len()).sum::<usize>();
        let piece = match *age {
            Some(age @ 1..) => {
                let newer = if age > 1 { numbers.get(&Some(age - 1)).copied() } else { None };
                Piece::new(most.min(Priority::OlderJournalEntry.aged(age)), &text[start..end])
                    .only_with(newer)
            }
            _ => section_piece(&entry[0], index == title, sections.len() <= 2, cap, most),
        };
        let name = if section.level == Level::Preamble { "the opening" } else { section.heading };
        added.push((page.add(piece), format!("\"{}\"", text::clip(name, 40))));
        start = end;
    }
    added
}

fn section_piece<'t>(
    ranked: &Ranked<'t>,
    is_title: bool,
    is_all: bool,
    cap: Cap,
    most: Worth,
) -> Piece<'t> {
    let text = ranked.section.text;
    let by_rank = worth::section(ranked.rank, ranked.age == Some(0));
    let priority_at = |size: usize| match size {
        ..=TITLE_SIZE if is_title => Priority::Title,
        // No section may crowd out the user's rules and what is failing.
        _ if size > cap.limit / 2 => by_rank.min(Priority::StateSection),
        _ => by_rank,
    };
    let size = cap.size(text);
    // With nothing else to go by, short sections say the most for their size.
    let order = if by_rank == Priority::OtherSection { size } else { 0 };
    let mut piece = Piece::new(most.min(priority_at(size).aged(order)), text);
    // A text with no outline has its next steps at the end, and the latest note comes last.
    let keeps_end = is_all || ranked.rank == Rank::Notes;
    for limit in EXCERPT_SIZES.into_iter().filter(|&limit| limit < size && limit < cap.limit) {
        let is_minor = by_rank < Priority::Gotchas && !(is_title && limit <= TITLE_SIZE);
        let priority = if is_minor { Priority::ExcerptOfSection } else { priority_at(limit) };
        piece = piece.or(most.min(priority.aged(1)), excerpt(text, cap.with(limit), keeps_end));
    }
    piece
}

/// The start of a section, and its last lines too if they matter.
fn excerpt(text: &str, cap: Cap, keeps_end: bool) -> String {
    let cap = cap.less(30);
    if !keeps_end {
        let limit = cap.head(text).chars().count();
        return Blocks::of(text).without_checked().within(limit) + "\n\n";
    }
    let end = cap.with(cap.limit / 2).tail(text);
    let whole_lines = end.split_once('\n').filter(|(cut_line, _)| cut_line.len() < end.len() / 2);
    let end = whole_lines.map_or(end, |(_, rest)| rest);
    let fence = Fence::after(&text[..text.len() - end.len()]);
    let reopening = fence.open.map(|marks| format!("{marks:.8}\n")).unwrap_or_default();
    let start = abridge::start_of(text, cap.less(cap.size(end)).head(text).chars().count());
    format!("{start}\n\n{reopening}{end}")
}
