//! Both sides of a thread's conversation, in order.

use std::collections::HashSet;

use handoff_transcript::{Reply, Stage, Voice, Words};

use super::gist::Gist;
use super::pack::{Page, Part, Worth};
use super::{Contents, Detail, worth};
use crate::Time;
use crate::text::{self, wording};

/// The shortest that a message is made before it is dropped: still a sentence.
const SENTENCE: usize = 72;
/// How many sessions have a heading of their own.
const HEADED: usize = 3;
/// No cap has room for more replies than this.
const MOST_REPLIES: usize = 60;
/// A final reply that is shorter than this says little more than "Done".
const REAL_REPLY: usize = 60;

enum Said<'s> {
    User(&'s Words),
    Model(&'s Reply),
}

struct Turn<'s> {
    said: Said<'s>,
    /// The index of its snapshot.
    session: usize,
    /// A handoff that was written later covers it.
    is_covered: bool,
}

pub fn add(page: &mut Page, contents: &Contents, detail: Detail) {
    let turns = turns(contents, detail);
    let is_request = |turn: &Turn| matches!(turn.said, Said::User(words) if words.is_request());
    let began_with_plan = contents
        .snapshots
        .first()
        .and_then(|first| first.digest.plan.as_ref())
        .is_some_and(|plan| plan.is_goal);
    let first_request = turns.iter().position(is_request).filter(|_| !began_with_plan);
    let latest_request = turns.iter().rposition(is_request);
    let last_reply = last_reply(&turns);

    let mut heading = String::new();
    let mut seen = HashSet::new();
    let mut replies_after = turns.iter().filter(|turn| matches!(turn.said, Said::Model(_))).count();
    let mut messages_after = turns.len() - replies_after;
    for (index, turn) in turns.iter().enumerate() {
        if index == 0 || turn.session != turns[index - 1].session {
            let own = heading_of(contents, turn.session);
            if own != heading {
                page.section(&own);
                heading = own;
            }
        }
        match turn.said {
            Said::User(words) => {
                messages_after -= 1;
                let role = match Some(index) {
                    this if this == latest_request && this != first_request => Role::Latest,
                    this if this == first_request => Role::First,
                    _ => Role::Other,
                };
                let is_repeat = !seen.insert((&*words.text, words.about.as_deref()));
                page.add(message(words, role, is_repeat, messages_after, turn.is_covered, detail));
            }
            Said::Model(reply) => {
                replies_after -= 1;
                let is_last = Some(index) == last_reply;
                if detail == Detail::Full {
                    page.add(Part::new(0, item(label(reply, is_last), &reply.text)));
                } else if is_last {
                    page.add(last_part(reply, detail));
                } else if Some(index) > last_reply
                    || (detail == Detail::Usual && replies_after < MOST_REPLIES)
                {
                    page.add(earlier_part(reply, replies_after, messages_after, detail));
                }
            }
        }
    }
}

fn turns(contents: &Contents, detail: Detail) -> Vec<Turn<'_>> {
    let covered_until = contents.described_until().filter(|_| detail != Detail::Full);
    let is_covered = |at: Option<Time>| covered_until.is_some() && at <= covered_until;
    let mut turns = Vec::new();
    // A fork repeats its parent's conversation, and version 1 handed words down.
    let mut known = HashSet::new();
    for (session, snapshot) in contents.snapshots.iter().enumerate() {
        let digest = &snapshot.digest;
        let handed_down = snapshot.earlier.iter().flat_map(|earlier| &earlier.words);
        let words = handed_down
            .chain(&digest.words)
            .map(|words| (words.order, words.at, &*words.text, Said::User(words)));
        let replies = digest.replies.iter().filter(|reply| !is_covered(reply.at));
        let mut all: Vec<_> = words
            .chain(replies.map(|reply| (reply.order, reply.at, &*reply.text, Said::Model(reply))))
            .collect();
        all.sort_by_key(|(order, ..)| *order);
        all.retain(|&(_, at, text, _)| at.is_none() || !known.contains(&(at, text)));
        for (_, at, text, said) in all {
            known.insert((at, text));
            turns.push(Turn { said, session, is_covered: is_covered(at) });
        }
    }
    turns
}

/// The last final reply that is more than a bare "Done", if one of the last few is.
fn last_reply(turns: &[Turn]) -> Option<usize> {
    let finals = turns.iter().enumerate().rev().filter_map(|(index, turn)| match turn.said {
        Said::Model(reply) if reply.stage == Stage::Final => Some((index, reply)),
        _ => None,
    });
    let finals: Vec<_> = finals.take(3).collect();
    finals
        .iter()
        .find(|(_, reply)| reply.text.len() >= REAL_REPLY)
        .or(finals.first())
        .map(|(index, _)| *index)
}

fn heading_of(contents: &Contents, session: usize) -> String {
    let summary = &contents.snapshots[session].summary;
    match contents.snapshots.len() - session {
        _ if contents.snapshots.len() == 1 => "\n## Conversation\n".to_owned(),
        ..=HEADED => format!(
            "\n## Conversation in {}, until {}\n",
            summary.client.name,
            wording::date(summary.active)
        ),
        _ => "\n## Conversation in earlier sessions\n".to_owned(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    First,
    Latest,
    Other,
}

/// `age` is how many messages came after it.
fn message(
    words: &Words,
    role: Role,
    is_repeat: bool,
    age: usize,
    is_covered: bool,
    detail: Detail,
) -> Part<'static> {
    let line = |text: &str, limit: usize| {
        let about = words.about.as_deref().map(|about| text::clip(about, limit.max(120) * 2 / 3));
        let label = match (words.voice, about) {
            (Voice::Refusal, Some(about)) => format!("User (refusing {about})"),
            (_, Some(about)) => format!("User (to \"{about}\")"),
            _ if role == Role::Latest => "User (latest request)".to_owned(),
            (Voice::Interruption, None) => "User (interrupting)".to_owned(),
            _ => "User".to_owned(),
        };
        item(&label, text)
    };
    if detail == Detail::Full {
        return Part::new(0, line(&words.text, 1000));
    }
    let text = squeezed(&words.text);
    let at = |limit: usize| line(&abridged(words, &text, limit), limit);
    let lateness = |worth: Worth, step: usize| worth - (age * step).min(900);
    if role == Role::Other && (is_repeat || words.is_acknowledgement()) {
        return Part::new(
            if age < 2 { worth::USUAL } else { lateness(worth::SPARE, 10) },
            at(SENTENCE),
        );
    }
    let size = text.chars().count();
    let mut lengths = match role {
        Role::First | Role::Latest if !is_covered => {
            vec![(worth::REQUEST, 300), (worth::NEEDED, 1000), (worth::USUAL - 600, 3000)]
        }
        Role::First => vec![(worth::REQUEST, 200), (worth::USUAL, 1000)],
        _ if words.is_rule() => {
            vec![(worth::RULE - (size / 8).min(900), 2 * SENTENCE), (worth::NEEDED, 400)]
        }
        _ if words.voice == Voice::Command => vec![(lateness(worth::USEFUL, 20), SENTENCE)],
        _ if is_covered => vec![(lateness(worth::WORDS_BEFORE_HANDOFF, 1), SENTENCE)],
        // A short message is cheap to keep, and may be a rule in any language.
        _ if size <= SENTENCE / 2 || words.is_correction() => {
            vec![(lateness(worth::WORDS + 950, 1), SENTENCE)]
        }
        _ => vec![(lateness(worth::WORDS, 1), SENTENCE)],
    };
    let is_paste = text.lines().count() > 12;
    let (medium, long) =
        if is_paste { (worth::USUAL, worth::SPARE) } else { (worth::NEEDED - 1500, worth::USUAL) };
    lengths.extend([(lateness(medium, 40), 300), (lateness(long, 40), 1000), (worth::SPARE, 3000)]);

    let mut part = Part::default();
    let mut longest = 0;
    for (worth, limit) in lengths {
        if longest < size.min(limit) {
            part = part.or(worth, at(limit));
            longest = limit;
        }
    }
    part
}

/// Both ends of a message, and the rules from between them.
fn abridged(words: &Words, text: &str, limit: usize) -> String {
    let mut short = text::shorten(text, limit).into_owned();
    if short.len() < text.len() && limit > SENTENCE {
        for rule in words.rules().map(text::one_line).take(3) {
            if !short.contains(&rule) {
                short = format!("{short} […] {rule}");
            }
        }
    }
    short
}

fn label(reply: &Reply, is_last: bool) -> &'static str {
    match reply.stage {
        _ if is_last => "Agent (last reply)",
        Stage::Final => "Agent",
        Stage::MidTurn => "Agent (mid-turn)",
        Stage::AfterNotice => "Agent (after a background notice)",
    }
}

fn last_part(reply: &Reply, detail: Detail) -> Part<'static> {
    let gist = Gist::of(&reply.text, false);
    let at = |limit: usize| item(label(reply, true), &gist.within(limit));
    match detail {
        Detail::Lean => Part::new(worth::LAST_REPLY, at(240)).or(worth::USUAL, at(900)),
        _ => Part::new(worth::LAST_REPLY, at(400))
            .or(worth::NEEDED, at(1200))
            .or(worth::USEFUL, at(2400))
            .or(worth::NICE - 1000, at(5000)),
    }
}

/// `age` is how many replies came after it, and `turns_ago` how many of the user's messages.
fn earlier_part(reply: &Reply, age: usize, turns_ago: usize, detail: Detail) -> Part<'static> {
    let is_mid_turn = reply.stage == Stage::MidTurn;
    // The last words of a turn that was cut off say how far it had come, even as narration.
    let gist = Gist::of(&reply.text, is_mid_turn && age > 0);
    let at = |limit: usize| item(label(reply, false), &gist.within(limit));
    if gist.size() == 0 || (detail == Detail::Lean && age > 1) {
        return Part::default();
    }
    let telling = (gist.density().min(3.0) * 300.0) as usize;
    let base = match (is_mid_turn, turns_ago) {
        (false, 0) => worth::NEEDED,
        (true, 0) if age < 3 => worth::USEFUL,
        (true, 0) => worth::USUAL - 200,
        (false, _) => worth::USUAL + 200,
        (true, _) => worth::USUAL - 700,
    };
    let worth = base + telling - (turns_ago * 60 + age * 10).min(2000);
    let mut part = Part::new(worth, at(260));
    for (shorter, limit, less) in [(260, 700, 700), (700, 1600, 1400)] {
        if gist.size() > shorter && detail == Detail::Usual {
            part = part.or(worth - less, at(limit));
        }
    }
    part
}

/// Without runs of white space or empty lines.
fn squeezed(text: &str) -> String {
    let text = text::shorten(text, 8000);
    Vec::from_iter(text.lines().map(text::one_line).filter(|line| !line.is_empty())).join("\n")
}

/// Further lines are indented, so that a pasted heading cannot pass for one of the briefing's own.
fn item(label: &str, text: &str) -> String {
    format!("- {label}: {}\n", text.replace('\n', "\n  "))
}
