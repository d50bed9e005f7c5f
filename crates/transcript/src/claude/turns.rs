//! Spots rewinds. The abandoned records stay in the file, and the next prompt takes the parent of the one it replaces.
//! Only prompts are compared, because the results of parallel tool calls share parents too.

use std::collections::{HashMap, HashSet, VecDeque};

use super::wire::Record;
use crate::event::Log;

/// How many messages back a rewind is recognised.
const MAX_REMEMBERED: usize = 1000;

#[derive(Default)]
pub struct Turns {
    /// Where in the log the message with each parent began, and whether it was a prompt.
    starts: HashMap<String, (usize, bool)>,
    /// The keys of `starts`, the latest last.
    order: VecDeque<String>,
    /// Older clients write their caveat about local commands once, and make it the parent of every later one.
    caveats: HashSet<String>,
    prompts: HashSet<String>,
    /// Where to rewind to, if the message just seen leads to a prompt.
    fork: Option<usize>,
    /// The latest session to open with a prompt, and whether its records link up.
    root: Option<(String, usize)>,
    linked: bool,
}

impl Turns {
    /// Notes a text message in the user's name, which the client may put in front of a prompt.
    pub fn message(&mut self, record: &Record, is_prompt: bool, log: &Log) {
        let parent = record.parent_uuid.tag();
        if record.is_meta.is_true() && !self.caveats.insert(record.uuid.tag().to_owned()) {
            return;
        }
        if parent.is_empty() || (!is_prompt && self.caveats.contains(parent)) {
            return;
        }
        let sibling = self.starts.insert(parent.to_owned(), (log.position(), is_prompt));
        if sibling.is_some() {
            self.order.retain(|known| known != parent);
        }
        self.order.push_back(parent.to_owned());
        if self.order.len() > MAX_REMEMBERED {
            self.order.pop_front().and_then(|oldest| self.starts.remove(&oldest));
        }
        self.fork = self
            .fork
            .or(sibling.filter(|&(_, was_prompt)| was_prompt || is_prompt).map(|(start, _)| start));
    }

    /// Notes a prompt, rewinding if it replaces one. Returns false for a record that has been read before.
    pub fn prompt(&mut self, record: &Record, log: &mut Log) -> bool {
        let mut fork = self.fork.take();
        if !record.uuid.raw().is_empty() && !self.prompts.insert(record.uuid.tag().to_owned()) {
            return false;
        }
        if record.parent_uuid.raw().is_empty() && !record.origin.raw().is_empty() {
            let session = record.session_id.tag();
            fork = self
                .root
                .as_ref()
                .filter(|(own, _)| own == session && self.linked)
                .map(|(_, start)| *start);
            self.root = Some((session.to_owned(), fork.unwrap_or(log.position())));
        }
        if let Some(position) = fork {
            log.rewind(position);
            self.starts.values_mut().for_each(|(start, _)| *start = position.min(*start));
        }
        true
    }

    /// The model has answered, so whatever came before was not the start of a replacement.
    pub fn answered(&mut self, is_linked: bool) {
        (self.fork, self.linked) = (None, is_linked);
    }
}
