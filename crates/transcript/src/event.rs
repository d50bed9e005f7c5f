//! What happens in a session, in the same terms for every client.

use std::collections::VecDeque;

use crate::digest::{Commit, Digest, Fold, Plan, Task};
use crate::{Check, Time, Voice, checks, shell, text};

/// How many events back a rewind can reach. Older ones are folded away, which bounds memory.
const REWINDABLE: usize = 4096;

pub enum Event {
    Said {
        text: String,
        voice: Voice,
        about: Option<String>,
    },
    /// A background task reported, which gives the model a turn that the user did not ask for.
    Notice,
    Replied {
        text: String,
        is_final: bool,
    },
    /// The model called a tool.
    Called,
    /// The turn stopped before its final reply.
    Interrupted,
    Edited(String),
    /// A shell command, which ran until the event's time.
    Ran {
        from: Option<Time>,
        writes: Vec<String>,
        commits_quietly: bool,
    },
    Checked(Check),
    Committed(Commit),
    /// `handoff resume` was run.
    Resumed,
    Tasks(Vec<Task>),
    TaskChanged {
        id: String,
        subject: Option<String>,
        status: Option<String>,
    },
    Planned(Plan),
}

/// A finished shell command.
pub struct Execution<'a> {
    pub command: &'a shell::Script,
    pub cwd: &'a str,
    pub from: Option<Time>,
    /// Unknown for a command that the user ran in the client's shell mode.
    pub succeeded: Option<bool>,
    pub output: &'a str,
}

/// The events so far. The recent ones can still be taken back.
#[derive(Default)]
pub struct Log {
    fold: Fold,
    folded: usize,
    recent: VecDeque<(Option<Time>, Event)>,
    /// The time of the record being read.
    pub now: Option<Time>,
    last_event: Option<Time>,
}

impl Log {
    /// A record with no time counts as happening with the last event.
    pub fn set_time(&mut self, time: Option<Time>) {
        self.now = time.or(self.last_event);
    }

    pub fn push(&mut self, event: Event) {
        self.last_event = self.now;
        // Of tool calls in a row, only the time of the last one matters.
        if let (Event::Called, Some((at, Event::Called))) = (&event, self.recent.back_mut()) {
            *at = self.now.or(*at);
            return;
        }
        self.recent.push_back((self.now, event));
        if self.recent.len() > REWINDABLE
            && let Some((at, oldest)) = self.recent.pop_front()
        {
            self.fold.apply(at, oldest);
            self.folded += 1;
        }
    }

    pub fn said(&mut self, text: &str, voice: Voice, about: Option<String>) {
        if !text.trim().is_empty() {
            self.push(Event::Said { text: text.trim().to_owned(), voice, about });
        }
    }

    pub fn ran(&mut self, execution: &Execution) {
        let script = execution.command;
        if script.runs_handoff("resume") && execution.succeeded != Some(false) {
            self.push(Event::Resumed);
        }
        if script.only_runs_handoff() {
            return;
        }
        let output = if script.commits() { text::clean(execution.output) } else { "".into() };
        let printed: Vec<Commit> = output.lines().filter_map(Commit::parse).collect();
        let commits_quietly =
            script.commits() && printed.is_empty() && execution.succeeded != Some(false);
        self.push(Event::Ran {
            from: execution.from,
            writes: script.writes(execution.cwd),
            commits_quietly,
        });
        for check in checks::judge(execution, self.now) {
            self.push(Event::Checked(check));
        }
        printed.into_iter().for_each(|commit| self.push(Event::Committed(commit)));
    }

    /// Facts about the whole session, which no rewind takes back.
    pub fn session(&mut self) -> &mut Digest {
        &mut self.fold.digest
    }

    /// Counts a record that holds conversation, or one that should have.
    pub fn count(&mut self, understood: bool) {
        *if understood { &mut self.fold.understood } else { &mut self.fold.strange } += 1;
    }

    pub fn position(&self) -> usize {
        self.folded + self.recent.len()
    }

    pub fn rewind(&mut self, position: usize) {
        if let Some(kept) = position.checked_sub(self.folded) {
            self.recent.truncate(kept);
        }
    }

    pub fn finish(mut self) -> Digest {
        self.recent.into_iter().for_each(|(at, event)| self.fold.apply(at, event));
        self.fold.finish()
    }
}
