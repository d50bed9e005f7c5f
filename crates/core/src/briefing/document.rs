//! A handoff as parts of a briefing: one for each section, or for each older entry of a journal.

use std::collections::BTreeMap;

use super::outline::{self, Rank, Ranked};
use super::pack::{Page, Part, Worth};
use super::worth;
use crate::client::Cap;
use crate::text::{self, markdown::Fence};

/// The sizes to which a long section may be cut, the largest first.
const PIECES: [usize; 12] =
    [22_000, 16_000, 12_000, 8800, 8000, 7000, 6000, 4500, 3000, 2000, 1000, 400];
const GAP: &str = "[…]\n\n";
const TITLE_SIZE: usize = 400;

/// Adds `text` to the page, at no more than `most` worth. Returns each part's number and name.
pub fn add<'t>(page: &mut Page<'t>, text: &'t str, cap: Cap, most: Worth) -> Vec<(usize, String)> {
    let sections = outline::of(text);
    let title = sections
        .iter()
        .position(|ranked| ranked.section.level > 0)
        .filter(|&index| index <= 1)
        .unwrap_or(0);
    let entries: Vec<&[Ranked]> =
        sections.chunk_by(|a, b| a.age == b.age && a.age > Some(0)).collect();
    let first = page.next_number();
    let numbers: BTreeMap<usize, usize> = (first..)
        .zip(&entries)
        .filter_map(|(number, entry)| Some((entry[0].age?, number)))
        .collect();

    let mut added = Vec::new();
    let mut start = 0;
    for (index, entry) in entries.into_iter().enumerate() {
        let Ranked { section, age, .. } = &entry[0];
        let end = start + entry.iter().map(|ranked| ranked.section.text.len()).sum::<usize>();
        let part = match *age {
            Some(age @ 1..) => {
                let newer = if age > 1 { numbers.get(&(age - 1)).copied() } else { None };
                Part::new(most.min(worth::OLDER_ENTRY).saturating_sub(age), &text[start..end])
                    .only_with(newer)
            }
            _ => section_part(&entry[0], index == title, sections.len() <= 2, cap, most),
        };
        let name = if section.level == 0 { "the opening" } else { section.heading };
        added.push((page.add(part), format!("\"{}\"", text::clip(name, 40))));
        start = end;
    }
    added
}

fn section_part<'t>(
    ranked: &Ranked<'t>,
    is_title: bool,
    is_all: bool,
    cap: Cap,
    most: Worth,
) -> Part<'t> {
    let text = ranked.section.text;
    let by_rank = match ranked.rank {
        Rank::Next => worth::NEXT_STEPS,
        Rank::Notes => worth::NOTES,
        Rank::Open => worth::OPEN_SECTION,
        _ if ranked.age == Some(0) => worth::GOTCHAS,
        Rank::Gotchas => worth::GOTCHAS,
        Rank::State => worth::STATE_SECTION,
        // With nothing to go by, short sections say the most for their size.
        Rank::Other => worth::OTHER_SECTION - (text.len() / 32).min(400),
    };
    let worth_at = |size: usize| match size {
        ..=TITLE_SIZE if is_title => worth::TITLE,
        // No section may crowd out the user's rules and what is failing.
        _ if size > cap.limit / 2 => by_rank.min(worth::STATE_SECTION),
        _ => by_rank,
    };
    let size = cap.size(text);
    let mut part = Part::new(most.min(worth_at(size)), text);
    // A text with no outline has its next steps at the end, and the latest note comes last.
    let keeps_end = is_all || ranked.rank == Rank::Notes;
    for limit in PIECES.into_iter().filter(|&limit| limit < size && limit < cap.limit) {
        let is_minor = by_rank < worth::GOTCHAS && !(is_title && limit <= TITLE_SIZE);
        let worth = if is_minor { worth::OTHER_SECTION - 500 } else { worth_at(limit) - 1 };
        part = part.or(most.min(worth), piece(text, cap.with(limit), keeps_end));
    }
    part
}

/// The start of a section, and its end too if that matters, in whole lines where it has any.
fn piece(text: &str, cap: Cap, keeps_end: bool) -> String {
    let cap = cap.less(cap.size(GAP) + 12);
    let tail = if keeps_end { cap.with(cap.limit / 2).tail(text) } else { "" };
    let tail = tail
        .split_once('\n')
        .filter(|(part, _)| part.len() < tail.len() / 2)
        .map_or(tail, |(_, lines)| lines);
    let head = cap.less(cap.size(tail)).head(text);
    let head = head
        .rsplit_once('\n')
        .filter(|(lines, _)| lines.len() > head.len() / 2)
        .map_or(head, |(lines, _)| lines);
    let mut fence = Fence::default();
    for line in head.lines() {
        fence.covers(line);
    }
    let closing = fence.open.map(|marks| format!("{marks:.8}\n")).unwrap_or_default();
    format!("{head}\n{closing}{GAP}{tail}")
}
