//! Ranks a handoff's sections by their headings, so that the right ones stay when it has to be cut.
//! Cutting from the end would lose the next steps, which usually lie far down.

use crate::text::markdown::{self, Item, Level, Section};
use crate::text::{self, dates};

/// From the most to the least worth keeping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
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
    (Rank::Notes, &["progress notes", "rules"]),
    (Rank::Gotchas, &["not to do"]),
    (Rank::Next, &[
        "next", "action item", "immediate", "to resume", "for resume", "resume here", "resumption",
        "starting point", "start here", "pick up", "to do", "to-do", "todo", "what's left",
        "what is left", "what remains", "remaining", "to continue", "nächste", "próxim", "proxim",
        "siguiente", "prochain", "à faire", "prossim", "volgende", "nästa", "następn", "sonraki",
        "следующ", "дальше", "наступн", "次の", "次に", "次回", "残り", "残タスク", "下一步", "后续",
        "待办", "接下来", "다음", "남은",
    ]),
    (Rank::Open, &[
        "resum", "continu", "pending", "outstanding", "unfinished", "in progress", "in flight",
        "follow-up", "follow up", "not done", "not yet", "incomplete", "open", "left", "still",
        "recommend", "priorit", "from here", "tomorrow", "backlog", "future", "needs",
    ]),
    (Rank::Gotchas, &[
        "gotcha", "learning", "learned", "lesson", "block", "pitfall", "trap", "caveat", "warning",
        "watch out", "beware", "avoid", "didn't work", "did not work", "not work", "don't",
        "do not", "dead end", "failed", "known issue", "limitation", "risk", "discover",
        "constraint", "important", "achtung", "fallstrick", "cuidado", "piège", "注意", "坑",
        "落とし穴", "주의",
    ]),
    (Rank::State, &[
        "goal", "context", "summary", "status", "state", "task", "decision", "building",
        "overview", "command",
    ]),
];

pub struct Ranked<'t> {
    pub section: Section<'t>,
    pub rank: Rank,
    /// In a journal, how many entries are newer than the one that it lies in.
    pub age: Option<usize>,
}

pub fn of(text: &str) -> Vec<Ranked<'_>> {
    let sections: Vec<Section> = markdown::sections(text).collect();
    let ranks = ranks(&sections);
    let ages = ages(&sections);
    let ranked = sections.into_iter().zip(ranks).zip(ages);
    ranked.map(|((section, rank), age)| Ranked { section, rank, age }).collect()
}

/// The first step that has not been checked off, under the heading that most plainly promises one.
pub fn next_step(text: &str) -> Option<String> {
    let mut sections = of(text);
    sections.retain(|own| matches!(own.rank, Rank::Next | Rank::Open) && own.age <= Some(0));
    let is_vague = |ranked: &Ranked| !ranked.section.heading.to_lowercase().contains("next step");
    let best =
        (0..sections.len()).min_by_key(|&own| (sections[own].rank, is_vague(&sections[own])))?;
    let (level, rank) = (sections[best].section.level, sections[best].rank);
    let within =
        sections[best + 1..].iter().take_while(|own| own.section.level > level && own.rank == rank);
    let texts = [&sections[best]].into_iter().chain(within).map(|ranked| ranked.section.text);
    let items = Vec::from_iter(texts.clone().flat_map(markdown::items).map(|(_, item)| item));
    let step = match items.first().map(|first| first.indent) {
        Some(indent) => {
            items.iter().find(|own| !is_done(own) && (own.indent <= indent || own.is_open()))?.text
        }
        None => {
            let mut prose = texts.flat_map(|own| own.lines().skip(1));
            prose.find(|line| line.contains(char::is_alphabetic) && !line.starts_with('|'))?
        }
    };
    Some(text::safe_line(step, 100))
}

/// A step is done if it is ticked or struck through.
fn is_done(item: &Item) -> bool {
    item.is_checked() || item.text.starts_with("~~")
}

/// A section is worth as much as the one that it lies in.
fn ranks(sections: &[Section]) -> Vec<Rank> {
    let top = sections.iter().position(|section| section.level != Level::Preamble);
    let mut enclosing: Vec<(Level, Rank)> = Vec::new();
    let mut ranks = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        enclosing.retain(|(level, _)| *level < section.level);
        // The title's words are about the work, and do not say what the section is for.
        let is_title = Some(index) == top && section.level == Level::Heading(1);
        if is_title || section.level == Level::Preamble {
            ranks.push(Rank::State);
            continue;
        }
        let inherited = enclosing.last().map_or(Rank::Other, |(_, rank)| *rank);
        let rank = by_heading(section.heading).min(inherited);
        enclosing.push((section.level, rank));
        let has_open_items = markdown::items(section.text).any(|(_, item)| item.is_open());
        ranks.push(if has_open_items { rank.min(Rank::Open) } else { rank });
    }
    ranks
}

fn by_heading(heading: &str) -> Rank {
    let heading = heading.to_lowercase().replace('’', "'").replace("next.js", "");
    let found = RANKS.iter().find(|(_, words)| words.iter().any(|word| has_word(&heading, word)));
    found.map_or(Rank::Other, |(rank, _)| *rank)
}

/// `word` must start a word of the heading. A short one must be all of it, or its plural.
fn has_word(heading: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    heading.match_indices(word).any(|(at, _)| {
        let rest = heading[at + word.len()..].trim_start_matches('s');
        let goes_on = word.is_ascii() && word.len() <= 4 && rest.starts_with(is_letter);
        !heading[..at].ends_with(is_letter) && !goes_on
    })
}

/// For each section of a journal, how many entries are newer than the one that it lies in. A
/// journal has two or more dated headings of one level.
fn ages(sections: &[Section]) -> Vec<Option<usize>> {
    let dates = dates_of(sections);
    let dated = Vec::from_iter((0..sections.len()).filter(|&index| dates[index].is_some()));
    let at_level =
        |level: Level| dated.iter().copied().filter(move |&index| sections[index].level == level);
    let mut ages = vec![None; sections.len()];
    let Some(level) = Level::outermost_first().find(|&level| at_level(level).count() >= 2) else {
        return ages;
    };
    let mut entries = Vec::from_iter(at_level(level));
    let (first, last) = (entries[0], entries[entries.len() - 1]);
    let is_newest_first = dates[first] > dates[last];
    // Entries that are dated alike follow the order of the file.
    if !is_newest_first {
        entries.reverse();
    }
    entries.sort_by(|a, b| dates[*b].cmp(&dates[*a]));
    // An undated section that lies among the older entries counts as older than all of them, unless
    // its heading is one such as "Next steps" that the file has only once.
    let newest = entries[0];
    let leftovers = (0..sections.len()).filter(|&index| {
        let own = &sections[index];
        let is_unique =
            || sections.iter().filter(|other| other.heading == own.heading).count() == 1;
        own.level == level
            && dates[index].is_none()
            && (index > newest) == is_newest_first
            && (by_heading(own.heading) == Rank::Other || !is_unique())
    });
    let leftovers = leftovers.filter(|_| level != Level::Label);
    for (age, start) in entries.into_iter().chain(leftovers).enumerate() {
        // A date in bold may stand over headings of any level.
        let is_within = |&index: &usize| match level {
            Level::Label => dates[index].is_none(),
            _ => sections[index].level > level,
        };
        let within = (start + 1..sections.len()).take_while(is_within).count();
        ages[start..=start + within].fill(Some(age));
    }
    ages
}

/// The date in each heading. A journal without dates may number its sessions instead.
fn dates_of(sections: &[Section]) -> Vec<Option<dates::Date>> {
    // Of the two readings of `03/04/2026`, the one that makes more headings dates is right.
    let in_order = |day_first| sections.iter().map(move |own| dates::find(own.heading, day_first));
    let readings = [true, false].map(|day_first| Vec::from_iter(in_order(day_first)));
    let mut dates =
        readings.into_iter().max_by_key(|dates| dates.iter().flatten().count()).unwrap_or_default();
    if dates.iter().flatten().count() < 2 {
        dates = sections.iter().map(|own| dates::session_number(own.heading)).collect();
    }
    dates
}
