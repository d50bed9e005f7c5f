//! What a reader reports to. The latest events can still be taken back.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::checks;
use crate::digest::{Commit, Digest, Run};
use crate::entry::{Entry, Speaker, Voice};
use crate::event::Event;
use crate::fold::{Fold, MAX_MESSAGE};
use crate::masked::Masked;
use crate::shell::{Command, Execution, Script};
use crate::text;

/// How many events back a rewind can reach. Older ones are folded away, which bounds memory.
const REWINDABLE: usize = 4096;
/// A mark keeps the ids of the records from its last so many seconds.
const REMEMBERED_SECONDS: i64 = 60;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    fold: Fold,
    folded: usize,
    #[serde(skip)]
    recent: VecDeque<(Option<Time>, Event)>,
    /// The time of the record being read.
    pub now: Option<Time>,
    last_event: Option<Time>,
    /// The records read so far, by the hash of their id, with their time in seconds.
    seen: HashMap<u64, i64>,
    newest: i64,
    /// In a log that was resumed from a mark: the time before which `seen` is incomplete.
    #[serde(skip)]
    forgotten_before: Option<i64>,
    #[serde(skip)]
    reaches_past_mark: bool,
}

impl Log {
    pub fn new(since: Option<Time>, is_helper: bool) -> Self {
        Self { fold: Fold::new(since, is_helper), ..Self::default() }
    }

    /// A record with no time counts as happening with the last event.
    pub fn set_time(&mut self, time: Option<Time>) {
        self.now = time.or(self.last_event);
    }

    /// Whether a record with this id has been read. Clients replay history into their files.
    pub fn is_repeat(&mut self, id: impl Hash) -> bool {
        let time = self.now.map_or(0, |now| now.timestamp());
        self.reaches_past_mark |= self.forgotten_before.is_some_and(|limit| time < limit);
        self.newest = self.newest.max(time);
        self.seen.insert(hash(id), time).is_some()
    }

    pub fn push(&mut self, event: Event) {
        self.last_event = self.now;
        let is_work = match &event {
            Event::Checked(check) => check.is_failure(),
            event => matches!(event, Event::Edited(_)),
        };
        if is_work && self.fold.covers(self.now) {
            let digest = &mut self.fold.digest;
            digest.last_work = digest.branches.last().cloned().zip(self.now);
        }
        self.recent.push_back((self.now, event));
        if self.recent.len() > REWINDABLE {
            self.fold_oldest();
        }
    }

    fn fold_oldest(&mut self) {
        if let Some((at, event)) = self.recent.pop_front() {
            self.fold.apply(at, event);
            self.folded += 1;
        }
    }

    pub fn said(&mut self, text: &str, voice: Voice, about: Option<String>) {
        // Nobody calls themselves "the user": the client has answered in their place.
        let is_clients = about.is_some() && text.trim_start().starts_with("The user ");
        if !text.trim().is_empty() && !is_clients {
            self.push(Event::Said { text: text.trim().to_owned(), voice, about });
        }
    }

    pub fn replied(&mut self, text: &str, is_final: bool) {
        if !text.trim().is_empty() {
            self.push(Event::Replied { text: text.to_owned(), is_final });
        }
    }

    /// Notes the report with which a subagent ended.
    pub fn reported(&mut self, report: &str) {
        if !report.trim().is_empty() {
            let text = Masked::text(report, MAX_MESSAGE);
            self.push(Event::Noted(Entry::new(Speaker::Subagent, self.now, text)));
        }
    }

    /// `subject` is the command, path or pattern that the tool was given.
    pub fn called(&mut self, tool: &str, subject: &str) {
        // What follows the first line is a heredoc, or the body of a script.
        let subject = subject.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
        self.push(Event::Called(Masked::line(&[tool, " ", subject].concat(), 200)));
    }

    /// Notes a file that was read, or a pattern that was searched for.
    pub fn looked(&mut self, subject: &str) {
        if (3..200).contains(&subject.len()) {
            self.push(Event::Looked(Masked::path(subject)));
        }
    }

    pub fn ran(&mut self, execution: &Execution) {
        let script = execution.script;
        if script.only_runs_handoff() {
            return;
        }
        let has_failed = execution.succeeded() == Some(false);
        let printed = if script.commits() { Commit::printed_in(execution.output) } else { vec![] };
        let writes = script.writes(execution.cwd);
        self.push(Event::Ran {
            from: execution.from,
            changes_things: !writes.is_empty() || script.commands.iter().any(Command::repairs),
            commits_quietly: script.commits() && printed.is_empty() && !has_failed,
        });
        for path in writes {
            self.push(Event::MayHaveEdited(path));
        }
        for path in script.commands.iter().filter_map(Command::reads) {
            self.looked(path);
        }
        let verdict = checks::judge(execution, self.now);
        if !has_failed && !verdict.checks.iter().any(|check| check.is_failure()) {
            self.worked(script, execution.cwd, &verdict.runners);
            if script.commands.iter().any(Command::names_one_ticket) {
                self.linked_in(execution.output);
            }
        }
        let mut events = Vec::from_iter(verdict.checks.into_iter().map(Event::Checked));
        let commit = script.commands.iter().position(|command| command.is_git(&["commit"]));
        let place = if commit < verdict.runners.last().copied() { 0 } else { events.len() };
        events.splice(place..place, printed.into_iter().map(Event::Committed));
        events.into_iter().for_each(|event| self.push(event));
    }

    /// Notes the commands of `script` that are worth running again, other than its `checks`.
    pub fn worked(&mut self, script: &Script, cwd: &str, checks: &[usize]) {
        for (index, command) in script.commands.iter().enumerate() {
            if command.is_worth_repeating() && !checks.contains(&index) {
                let command = Masked::line(&script.typed(index), 400);
                let dir = Masked::path(&script.dir(index, cwd));
                self.push(Event::Worked(Run { command, dir }));
            }
            if let Some(ticket) = command.ticket() {
                self.push(Event::Linked(Masked::path(&ticket)));
            }
        }
    }

    /// Notes the first pull request or issue whose address is in `output`.
    pub fn linked_in(&mut self, output: &str) {
        if let Some(address) = text::ticket_address(output) {
            self.push(Event::Linked(Masked::line(address, 200)));
        }
    }

    /// Facts about the whole session, which no rewind takes back.
    pub fn session(&mut self) -> &mut Digest {
        &mut self.fold.digest
    }

    /// Whether the record being read comes after the start of the work that is being digested.
    pub fn is_in_span(&self) -> bool {
        self.fold.covers(self.now)
    }

    pub fn texts(&mut self) -> Vec<&mut Masked> {
        self.fold.texts()
    }

    /// Where the session began, or `""`.
    pub fn cwd(&self) -> String {
        self.fold.digest.cwd.as_deref().unwrap_or_default().to_owned()
    }

    pub fn on_branch(&mut self, name: &str) {
        let branches = &mut self.fold.digest.branches;
        if !matches!(name, "" | "HEAD") && branches.last().is_none_or(|last| **last != *name) {
            let name = Masked::line(name, 200);
            branches.retain(|branch| *branch != name);
            branches.drain(..branches.len().saturating_sub(20));
            branches.push(name);
        }
    }

    /// Notes a record that holds conversation.
    pub fn understood(&mut self) {
        self.fold.has_understood = true;
    }

    /// Notes a record that should have held conversation, but could not be read.
    pub fn puzzled(&mut self) {
        self.fold.was_puzzled = true;
    }

    pub fn has_understood(&self) -> bool {
        self.fold.has_understood
    }

    pub fn position(&self) -> usize {
        self.folded + self.recent.len()
    }

    pub fn rewind(&mut self, position: usize) {
        match position.checked_sub(self.folded) {
            Some(kept) => self.recent.truncate(kept),
            None => self.reaches_past_mark = self.forgotten_before.is_some(),
        }
    }

    /// Folds every event, and drops what a mark need not keep.
    pub fn settle(&mut self) {
        while !self.recent.is_empty() {
            self.fold_oldest();
        }
        let limit = self.newest - REMEMBERED_SECONDS;
        self.seen.retain(|_, time| *time >= limit);
    }

    pub fn resume(&mut self) {
        self.forgotten_before = Some(self.newest - REMEMBERED_SECONDS);
    }

    /// Whether a record since the mark rewinds, or may repeat, one from before it.
    pub fn reaches_past_mark(&self) -> bool {
        self.reaches_past_mark
    }

    pub fn finish(mut self) -> Digest {
        self.settle();
        self.fold.finish()
    }
}
