//! A shell command that a model has run, and the events that follow from it.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::digest::{Commit, Run};
use crate::entry::{Entry, Speaker, Voice};
use crate::event::Event;
use crate::log::Log;
use crate::masked::Masked;
use crate::shell::{Command, Execution, Script, Then};
use crate::{Time, checks, errors, text};

#[derive(Serialize, Deserialize)]
pub struct ShellCall {
    pub source: Masked,
    cwd: Masked,
    from: Option<Time>,
    /// Set once it has gone to the background: what it has printed there so far.
    printed: Option<Masked>,
    /// Parsed again from `source` once it has been stored.
    #[serde(skip)]
    script: OnceCell<Script>,
}

impl ShellCall {
    pub fn new(source: &str, cwd: &str, from: Option<Time>) -> Self {
        let source = Masked::text(source, usize::MAX);
        Self { source, cwd: Masked::path(cwd), from, printed: None, script: OnceCell::new() }
    }

    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            let script = Script::parse(self.source.source());
            // Splitting could part a credential from the label by which the mask knows it.
            let runs_later_parts = script.programs().any(|index| index > 0);
            if runs_later_parts && *self.source != *self.source.source() {
                Script::parse(&self.source)
            } else {
                script
            }
        })
    }

    /// The user has run it, with `!`.
    pub fn typed(command: &str, cwd: &str, log: &mut Log) -> Self {
        log.said(&format!("! {command}"), Voice::Command, None);
        Self::new(command, cwd, None)
    }

    /// It has gone to the background, where a server stays for good.
    pub fn started(&self, log: &mut Log) {
        for run in self.runs() {
            log.push(Event::Repeatable(Run { in_background: true, ..run }));
        }
    }

    /// Keeps what it has printed while it runs on. A later poll gives only what is new.
    pub fn keep_output(&mut self, output: &str) {
        let earlier = self.printed.as_ref().map_or("", Masked::source);
        self.printed = Some(Masked::text(text::ends(&format!("{earlier}{output}\n")), 20_000));
    }

    pub fn finished(&self, code: Option<i64>, output: &str, log: &mut Log) {
        let whole = self.printed.as_ref().map(|earlier| format!("{}\n{output}", earlier.source()));
        if !self.script().only_runs_handoff() {
            let events = self.events(code, whole.as_deref().unwrap_or(output), log.now);
            events.into_iter().for_each(|event| log.push(event));
        }
    }

    /// What follows from its ending at `now`, with this exit status and output.
    fn events(&self, code: Option<i64>, output: &str, now: Option<Time>) -> Vec<Event> {
        let (script, cwd) = (self.script(), self.cwd.source());
        let run = Execution { script, cwd, code, output };
        let has_failed = run.succeeded() == Some(false);
        let commits = script.commits() && !script.commits_elsewhere(cwd);
        let printed = if commits { Commit::printed_in(output) } else { Vec::new() };
        let writes = script.writes(cwd);
        let mut events = vec![
            Event::Noted(self.entry(&run, now)),
            Event::Ran {
                from: self.from,
                changes_things: !writes.is_empty() || script.commands.iter().any(Command::repairs),
                commits_quietly: commits && printed.is_empty() && !has_failed,
            },
        ];
        events.extend(writes.into_iter().map(Event::MayHaveEdited));
        let read = script.commands.iter().filter_map(Command::reads);
        events.extend(read.map(|path| Event::Looked(Masked::path(path))));
        events.extend(self.tickets(output));

        // A check in the background speaks of the code as it was when the check began.
        let at = if self.printed.is_some() { self.from.or(now) } else { now };
        let checks = checks::judge(&run, at);
        if !has_failed && checks.iter().all(|(_, check)| !check.is_failure()) {
            events.extend(self.runs().into_iter().map(Event::Repeatable));
        }
        // A commit makes history of only the failures before it.
        let commit = script.first_commit();
        let (before, after): (Vec<_>, Vec<_>) =
            checks.into_iter().partition(|own| Some(own.0) < commit);
        events.extend(before.into_iter().map(|(_, check)| Event::Checked(check)));
        events.extend(printed.into_iter().map(Event::Committed));
        events.extend(after.into_iter().map(|(_, check)| Event::Checked(check)));
        events
    }

    /// Its entry in the timeline: the command, and the error lines of its output.
    fn entry(&self, run: &Execution, now: Option<Time>) -> Entry {
        let has_failed = run.succeeded() == Some(false);
        // What `handoff` prints is a copy of records, which must go when they are forgotten.
        let is_telling = !run.script.commands.iter().any(|own| own.program() == "handoff")
            && (has_failed || run.script.has_telling_output() || errors::is_complaint(run.output));
        let errors = errors::lines_of(if is_telling { run.output } else { "" }, has_failed);
        let speaker = if has_failed { Speaker::FailedCommand } else { Speaker::Command };
        Entry { about: Some(self.source.start(600)), ..Entry::new(speaker, now, errors) }
    }

    /// Its commands that are worth running again, other than checks.
    fn runs(&self) -> Vec<Run> {
        let (script, cwd) = (self.script(), self.cwd.source());
        let checks = checks::Runner::all_in(script, cwd);
        let mut runs = Vec::new();
        for (index, command) in script.commands.iter().enumerate() {
            let is_fed = index > 0 && script.commands[index - 1].then == Then::Pipe;
            if command.is_worth_repeating() && !is_fed && checks.iter().all(|own| own.0 != index) {
                let command = Masked::text(script.typed(index), 400);
                let dir = Masked::path(&script.dir(index, cwd));
                runs.push(Run { command, dir, in_background: false });
            }
        }
        runs
    }

    /// The pull requests and issues that it opened or looked at.
    fn tickets(&self, output: &str) -> Vec<Event> {
        let verbs = ["create", "edit", "view", "comment", "merge", "ready", "checks"];
        let commands = self.script().commands.iter().filter(|own| own.is_forge(&verbs));
        // An address in the middle of a line is one that a description or a comment mentions.
        let lines = output.lines().flat_map(|line| line.split("\"url\":\""));
        let addresses = lines.map(|line| line.trim_start_matches("url:").trim_start());
        let addresses = addresses.filter(|line| line.starts_with("https://"));
        let addresses = addresses.filter_map(text::ticket_address).map(Masked::path);
        match Vec::from_iter(commands)[..] {
            [] => Vec::new(),
            [only] if only.is_forge(&["create"]) => {
                Vec::from_iter(addresses.last().map(Event::OpenedTicket))
            }
            _ => addresses.take(3).map(Event::SawTicket).collect(),
        }
    }
}
