//! Both sides of a thread's conversation, in order.

use std::collections::HashSet;

use handoff_transcript::{Reply, Stage, Words};

use super::pack::Page;
use super::turn::{self, Message, Role};
use super::{Contents, Detail};
use crate::Time;
use crate::text::wording;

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
        let digest = &snapshot.digest;
        let handed_down = snapshot.earlier.iter().flat_map(|earlier| &earlier.words);
        let words = handed_down
            .chain(&digest.words)
            .map(|words| (words.order, words.at, &*words.text, Said::User(words)));
        let replies = digest.replies.iter().filter(|reply| {
            // A reply that repeats what `handoff share` printed says nothing new.
            !is_covered(reply.at) && !reply.text.contains(crate::records::handoff::STANDS_ALONE)
        });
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
