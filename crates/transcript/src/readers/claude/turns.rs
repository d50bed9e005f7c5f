//! Spots rewinds. The abandoned rows stay in the file, and the next prompt takes the parent of
//! the one it replaces. Only prompts are compared, since parallel results share parents too.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::wire::Row;
use crate::log::{Log, hash};

/// How many messages back a rewind is recognised.
const MAX_REMEMBERED: usize = 1000;

/// A message in the user's name: the hash of its parent's id, its place in the log, and whether
/// it was a prompt.
#[derive(Serialize, Deserialize)]
struct Start(u64, usize, bool);

#[derive(Default, Serialize, Deserialize)]
pub struct Turns {
    /// The latest last.
    starts: VecDeque<Start>,
    /// Older clients write their caveat about local commands once, as the parent of every one.
    caveats: VecDeque<u64>,
    /// Where to rewind to, if the message just seen leads to a prompt.
    fork: Option<usize>,
    /// The latest session to open with a prompt, and that prompt's place in the log.
    root: Option<(u64, usize)>,
    /// Whether rows name their parents.
    is_linked: bool,
}

impl Turns {
    /// Notes a text message in the user's name, which the client may put in front of a prompt.
    pub fn message(&mut self, row: &Row, is_prompt: bool, log: &Log) {
        if row.is_meta.is_true() {
            remember(&mut self.caveats, hash(row.uuid.tag()));
        }
        let parent = hash(row.parent_uuid.tag());
        if !row.parent_uuid.is_given() || (!is_prompt && self.caveats.contains(&parent)) {
            return;
        }
        let sibling = self.starts.iter().rposition(|start| start.0 == parent);
        if let Some(Start(_, position, was_prompt)) =
            sibling.and_then(|index| self.starts.remove(index))
            && (was_prompt || is_prompt)
        {
            self.fork = self.fork.or(Some(position));
        }
        remember(&mut self.starts, Start(parent, log.position(), is_prompt));
    }

    /// Notes a prompt, and rewinds if it replaces one.
    pub fn prompt(&mut self, row: &Row, log: &mut Log) {
        let mut fork = self.fork.take();
        if !row.parent_uuid.is_given() && row.origin.is_given() {
            let session = hash(row.session_id.tag());
            let replaced = self.root.filter(|&(own, _)| own == session && self.is_linked);
            fork = replaced.map(|(_, position)| position);
            self.root = Some((session, fork.unwrap_or(log.position())));
        }
        let Some(position) = fork else { return };
        log.rewind(position);
        for Start(_, start, _) in &mut self.starts {
            *start = position.min(*start);
        }
    }

    /// The model has answered, so no rewind is pending any more.
    pub fn answered(&mut self, is_linked: bool) {
        self.fork = None;
        self.is_linked = is_linked;
    }
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.push_back(item);
    if list.len() > MAX_REMEMBERED {
        list.pop_front();
    }
}
