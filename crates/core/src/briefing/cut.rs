//! Cuts a long handoff by section. Next steps usually lie far down, so the end is the last thing that may go.

use std::borrow::Cow;

use handoff_transcript::text;

use crate::client::Cap;
use crate::markdown::{self, Fence, Section};
use crate::wording::some_of;

/// Room for the line that says what was cut.
const NOTICE: usize = 420;
/// A smaller piece of a section is not worth its heading.
const LEAST_PIECE: usize = 200;
const GAP: &str = "[…]\n\n";

/// From the most to the least worth keeping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Next,
    Notes,
    /// May hold next steps, under a vaguer name.
    Open,
    Gotchas,
    State,
    Other,
}

/// What headings contain, in lower case.
#[rustfmt::skip]
const RANKS: &[(Rank, &[&str])] = &[
    (Rank::Notes, &["progress notes"]),
    (Rank::Next, &[
        "next", "action item", "immediate", "to resume", "for resume", "resume here", "resumption", "starting point", "start here",
        "pick up", "to do", "to-do", "todo", "what's left", "what is left", "what remains", "remaining", "to continue",
        "nächste", "próxim", "proxim", "siguiente", "prochain", "à faire", "prossim", "volgende", "nästa", "następn", "sonraki",
        "следующ", "дальше", "наступн", "次の", "次に", "次回", "残り", "残タスク", "下一步", "后续", "待办", "接下来", "다음", "남은",
    ]),
    (Rank::Open, &[
        "resum", "continu", "pending", "outstanding", "unfinished", "in progress", "in flight", "follow-up", "follow up", "not done",
        "not yet", "incomplete", "open", "left", "still", "recommend", "priorit", "from here", "tomorrow", "backlog", "future", "needs",
    ]),
    (Rank::Gotchas, &[
        "gotcha", "learning", "learned", "lesson", "block", "pitfall", "trap", "caveat", "warning", "watch out", "beware", "avoid",
        "didn't work", "did not work", "not work", "don't", "do not", "dead end", "failed", "known issue", "limitation", "risk",
        "discover", "constraint", "important", "achtung", "fallstrick", "cuidado", "piège", "注意", "坑", "落とし穴", "주의",
    ]),
    (Rank::State, &["goal", "context", "summary", "status", "state", "task", "decision", "building", "overview", "command"]),
];

/// `text` if it fits, else its most useful sections and a line that says how to get the rest.
pub fn within<'t>(text: &'t str, cap: Cap, id: &str) -> Cow<'t, str> {
    if cap.fits(text) {
        return Cow::Borrowed(text);
    }
    let sections: Vec<Section> = markdown::sections(text).collect();
    let ranks = ranks(&sections);
    let mut room = cap.less(NOTICE);
    let mut kept: Vec<Option<Cow<str>>> = vec![None; sections.len()];
    let mut keep = |index: usize, most: usize, room: &mut Cap| {
        let (section, held) =
            (&sections[index], kept[index].as_ref().map_or(0, |piece| cap.size(piece)));
        let allowed = cap.with((room.limit + held).min(most));
        let piece = match allowed.fits(section.text) {
            true => Cow::Borrowed(section.text),
            // A text with no outline has its next steps at the end, like any other, and the latest note comes last.
            false if allowed.limit >= held + LEAST_PIECE => Cow::Owned(piece(
                section.text,
                allowed,
                sections.len() <= 2 || ranks[index] == Rank::Notes,
            )),
            false => return false,
        };
        *room = room.with(room.limit + held).less(cap.size(&piece));
        kept[index] = Some(piece);
        true
    };

    let title = sections
        .iter()
        .position(|section| section.level > 0)
        .filter(|&index| index <= 1)
        .unwrap_or(0);
    keep(title, 400, &mut room);
    let mut order: Vec<usize> = (0..sections.len()).collect();
    // With nothing to go by, short sections say the most for their size.
    order.sort_by_key(|&index| {
        (ranks[index], if ranks[index] == Rank::Other { sections[index].text.len() } else { index })
    });
    for peers in order.chunk_by(|a, b| ranks[*a] == ranks[*b]) {
        let is_whole = |index: &usize, room: &Cap| room.fits(sections[*index].text);
        let mut too_long = Vec::new();
        for index in peers {
            if !(is_whole(index, &room) && keep(*index, usize::MAX, &mut room)) {
                too_long.push(*index);
            }
        }
        let most = match ranks[peers[0]] {
            Rank::Next => usize::MAX,
            Rank::State | Rank::Other => continue,
            _ => room.limit / 2,
        };
        if let Some(&index) = too_long.first() {
            keep(index, most, &mut room);
        }
    }
    // What room is left goes to the start of the document.
    for index in [title].into_iter().chain(0..sections.len()).take(200) {
        keep(index, usize::MAX, &mut room);
    }

    let is_cut = |(section, piece): &(&Section, &Option<Cow<str>>)| {
        !matches!(piece, Some(Cow::Borrowed(_))) && !section.text.trim().is_empty()
    };
    let name = |(section, _): (&Section, _)| {
        format!(
            "\"{}\"",
            text::clip(if section.level == 0 { "the opening" } else { section.heading }, 40)
        )
    };
    let mut cut: Vec<String> = sections.iter().zip(&kept).filter(is_cut).map(name).collect();
    cut.dedup();
    let notice = |most: usize| {
        format!(
            "[Cut to fit, in whole or part: {}. `handoff show {id}` prints all of it.]",
            some_of(&cut, most)
        )
    };
    let notice = notice(
        super::largest(1..=12, |most| cap.with(NOTICE - 2).fits(&notice(most))).unwrap_or(1),
    );
    let body: String = kept.into_iter().flatten().collect();
    Cow::Owned(cap.head(&format!("{}\n\n{notice}", body.trim_end())).to_owned())
}

/// A section is worth as much as the one that it lies in.
fn ranks(sections: &[Section]) -> Vec<Rank> {
    let top = sections.iter().position(|section| section.level > 0);
    let mut enclosing: Vec<(usize, Rank)> = Vec::new();
    let rank = |(index, section): (usize, &Section)| {
        enclosing.retain(|(level, _)| *level < section.level);
        let heading = section.heading.to_lowercase().replace('’', "'");
        let has = |word: &&str| {
            heading.match_indices(word).any(|(at, _)| {
                !heading[..at].ends_with(|c: char| c.is_ascii_alphabetic())
                    && !heading[at..].starts_with("next.js")
            })
        };
        let named = RANKS
            .iter()
            .find(|(_, words)| words.iter().any(has))
            .map_or(Rank::Other, |(rank, _)| *rank);
        // The title speaks for the whole document, whatever words it has.
        let is_title = Some(index) == top && section.level == 1;
        let own = if section.text.contains("- [ ]") || section.text.contains("[P0]") {
            named.min(Rank::Open)
        } else {
            named
        };
        let inherited = enclosing.last().map_or(Rank::Other, |(_, rank)| *rank);
        if is_title || section.level == 0 {
            return Rank::State;
        }
        enclosing.push((section.level, named.min(inherited)));
        own.min(inherited)
    };
    sections.iter().enumerate().map(rank).collect()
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
