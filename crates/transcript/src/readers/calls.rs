//! Tool calls that are waiting for their results.

use std::cell::OnceCell;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::entry::{Entry, Speaker};
use crate::event::Event;
use crate::log::{Log, hash};
use crate::masked::Masked;
use crate::shell::{Execution, Script};
use crate::{Time, checks, errors};

/// Past this many, the oldest calls will never get a result.
const MAX_PENDING: usize = 128;

/// By the hash of the call's id, the latest last.
#[derive(Serialize, Deserialize)]
pub struct Pending<T>(VecDeque<(u64, T)>);

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Pending<T> {
    pub fn insert(&mut self, id: &str, call: T) {
        if self.0.len() >= MAX_PENDING {
            self.0.pop_front();
        }
        self.0.push_back((hash(id), call));
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        Some(&self.0[self.position(id)?].1)
    }

    pub fn take(&mut self, id: &str) -> Option<T> {
        self.0.remove(self.position(id)?).map(|(_, call)| call)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, call)| call)
    }

    fn position(&self, id: &str) -> Option<usize> {
        let id = hash(id);
        self.0.iter().rposition(|(known, _)| *known == id)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ShellCall {
    pub source: Masked,
    cwd: Masked,
    from: Option<Time>,
    /// Parsed again from `source` once it has been stored.
    #[serde(skip)]
    script: OnceCell<Script>,
}

impl ShellCall {
    pub fn new(source: &str, cwd: &str, from: Option<Time>) -> Self {
        let source = Masked::text(source, usize::MAX);
        Self { source, cwd: Masked::path(cwd), from, script: OnceCell::new() }
    }

    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            let script = Script::parse(self.source.source());
            // Splitting could part a credential from the label by which the mask knows it.
            let runs_later_parts = script.commands.iter().skip(1).any(|part| !part.is_plumbing());
            if runs_later_parts { Script::parse(&self.source) } else { script }
        })
    }

    /// It has gone to the background, where a server stays for good.
    pub fn started(&self, log: &mut Log) {
        let checks = checks::runners_in(self.script(), self.cwd.source());
        log.worked(self.script(), self.cwd.source(), &checks);
    }

    pub fn finished(&self, code: Option<i64>, output: &str, log: &mut Log) {
        if !self.script().only_runs_handoff() {
            let command = Masked::line(self.source.source(), 600);
            let has_failed = code.is_some_and(|code| code != 0);
            // What `handoff` prints is a copy of records, which must go when they are forgotten.
            let is_telling = !self.script().commands.iter().any(|own| own.program() == "handoff")
                && (has_failed
                    || self.script().has_telling_output()
                    || errors::is_complaint(output));
            let errors = errors::lines_of(if is_telling { output } else { "" }, has_failed);
            let entry = Entry::new(Speaker::Command, log.now, errors);
            log.push(Event::Noted(Entry { about: Some(command), ..entry }));
        }
        log.ran(&Execution {
            script: self.script(),
            cwd: self.cwd.source(),
            from: self.from,
            code,
            output,
        });
    }
}
