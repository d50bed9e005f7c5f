//! Both sides of a thread's conversation, in order.

use std::collections::HashSet;

use handoff_transcript::{Entry, Stage};

use super::pack::Page;
use super::turn::{self, Message, Role};
use super::{Contents, Detail};
use crate::Time;
use crate::records::handoff::STANDS_ALONE;
use crate::text::wording;

/// How many sessions have a heading of their own.
const HEADED: usize = 3;
/// No cap has room for more replies than this.
const MOST_REPLIES: usize = 60;
/// A final reply that is shorter than this says little more than "Done".
const REAL_REPLY: usize = 60;

enum Said<'s> {
    User(&'s Entry),
    Model(&'s Entry),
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
    let first_request = if began_with_plan { None } else { turns.iter().position(is_request) };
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
                let is_covered = turn.is_covered;
                let message = Message { words, role, is_repeat, age: messages_after, is_covered };
                page.add(message.part(detail));
            }
            Said::Model(reply) => {
                replies_after -= 1;
                let is_last = Some(index) == last_reply;
                if detail == Detail::Full {
                    page.add(turn::whole_reply(reply, is_last));
                } else if is_last {
                    page.add(turn::last_reply(reply, detail));
                } else if Some(index) > last_reply
                    || (detail == Detail::Usual && replies_after < MOST_REPLIES)
                {
                    page.add(turn::earlier_reply(reply, replies_after, messages_after, detail));
                }
            }
        }
    }
}

fn turns(contents: &Contents, detail: Detail) -> Vec<Turn<'_>> {
    let covered_until = if detail == Detail::Full { None } else { contents.described_until() };
    let is_covered = |at: Option<Time>| covered_until.is_some() && at <= covered_until;
    let mut turns = Vec::new();
    // A fork repeats its parent's conversation, and version 1 handed words down.
    let mut known = HashSet::new();
    for (session, snapshot) in contents.snapshots.iter().enumerate() {
        let handed_down = snapshot.digest.handed_down;
        let mut own = Vec::new();
        for (index, entry) in snapshot.digest.entries.iter().enumerate() {
            // A reply that repeats what `handoff share` printed says nothing new.
            let said = match entry.stage() {
                _ if entry.voice().is_some() => Said::User(entry),
                Some(_) if !is_covered(entry.at) && !entry.text.contains(STANDS_ALONE) => {
                    Said::Model(entry)
                }
                _ => continue,
            };
            let key = (entry.at, &*entry.text);
            if !known.contains(&key) || (entry.at.is_none() && index >= handed_down) {
                own.push(key);
                turns.push(Turn { said, session, is_covered: is_covered(entry.at) });
            }
        }
        known.extend(own);
    }
    turns
}

/// The last final reply that is more than a bare "Done", if one of the last few is.
fn last_reply(turns: &[Turn]) -> Option<usize> {
    let finals = turns.iter().enumerate().rev().filter_map(|(index, turn)| match turn.said {
        Said::Model(reply) if reply.stage() == Some(Stage::Final) => Some((index, reply)),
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
    let header = &contents.snapshots[session].header;
    match contents.snapshots.len() - session {
        _ if contents.snapshots.len() == 1 => "\n## Conversation\n".to_owned(),
        ..=HEADED => format!(
            "\n## Conversation in {}, until {}\n",
            header.client.name,
            wording::date(header.active)
        ),
        _ => "\n## Conversation in earlier sessions\n".to_owned(),
    }
}
