//! Which tests, builds and linters are failing now.
//!
//! Most failed commands are not failing checks, and most failures are fixed later by a command that
//! is spelled differently. So a command counts if it is a known runner or if its output says that
//! tests ran, the output is read as well as the status, and a later pass that covers a failure
//! clears it.

mod output;
mod runners;
mod scope;

use serde::{Deserialize, Serialize};

use self::output::Report;
use self::runners::{Kind, Runner};
use self::scope::Overlap;
use crate::masked::Masked;
use crate::shell::{Execution, Script, Then};
use crate::{Time, text};

/// A failure or a task list that this many later turns with edits have left alone is history.
pub const HISTORY_AFTER_TURNS: usize = 3;
const MAX_CHECKS: usize = 24;
/// The statuses of a command that could not start, or was stopped from outside.
const CUT_SHORT: [i64; 6] = [124, 126, 127, 130, 137, 143];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// As it was typed. Of a chain that failed, each runner that could be the cause.
    pub command: Masked,
    #[serde(default)]
    pub dir: Masked,
    pub outcome: Outcome,
    /// The lines of output that name the failure.
    pub lines: Vec<Masked>,
    pub edited_since: bool,
    /// The same session has made a commit since.
    #[serde(default)]
    pub committed_since: bool,
    /// How many later turns with edits have not run it again.
    #[serde(default)]
    pub turns_since: usize,
    /// The number of the turn in which it ran.
    #[serde(default)]
    pub turn: usize,
    pub at: Option<Time>,
    /// Worked out again from `command` once it has been stored.
    #[serde(skip)]
    runners: Vec<Runner>,
}

impl PartialEq for Check {
    fn eq(&self, other: &Self) -> bool {
        (&self.command, &self.dir, &self.lines) == (&other.command, &other.dir, &other.lines)
            && (self.outcome, self.edited_since, self.at)
                == (other.outcome, other.edited_since, other.at)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failing,
    /// It failed, and only a narrower run has passed since.
    NotRerunInFull,
}

impl Check {
    pub fn is_failure(&self) -> bool {
        self.outcome == Outcome::Failing
    }

    /// Whether the work has moved on from it, so that it no longer makes that work unfinished.
    pub fn is_history(&self) -> bool {
        self.committed_since || self.turns_since >= HISTORY_AFTER_TURNS
    }

    pub fn is_open_failure(&self) -> bool {
        self.is_failure() && !self.is_history()
    }

    fn restore_runners(&mut self) {
        if self.runners.is_empty() {
            let script = Script::parse(&self.command);
            let known = known_runners(&script, &self.dir);
            let found = if known.is_empty() { unknown_runner(&script, &self.dir) } else { known };
            self.runners = found.into_iter().map(|(_, runner)| runner).collect();
        }
    }
}

#[derive(Default)]
pub struct Verdict {
    pub checks: Vec<Check>,
    /// Which of the script's commands are checks.
    pub runners: Vec<usize>,
}

/// A runner, with its place in the script.
type Placed = (usize, Runner);

fn known_runners(script: &Script, cwd: &str) -> Vec<Placed> {
    let placed = script.commands.iter().enumerate().filter(|(_, command)| !command.is_plumbing());
    placed
        .filter_map(|(index, command)| Some((index, Runner::of(command, script.dir(index, cwd))?)))
        .collect()
}

/// Which of a script's commands are known to be checks.
pub fn runners_in(script: &Script, cwd: &str) -> Vec<usize> {
    known_runners(script, cwd).into_iter().map(|(index, _)| index).collect()
}

/// The last command that could have run tests.
fn unknown_runner(script: &Script, cwd: &str) -> Vec<Placed> {
    let index = script.commands.iter().rposition(|command| !command.is_plumbing());
    let runner = |index| Runner::unknown(&script.commands[index], script.dir(index, cwd));
    index.and_then(|index| Some((index, runner(index)?))).into_iter().collect()
}

/// The checks that a command ran, where their outcome can be told.
pub fn judge(execution: &Execution, at: Option<Time>) -> Verdict {
    let script = execution.script;
    // A run on stashed work is a comparison with the past, not the state of the project.
    let stashes = script.commands.iter().filter(|command| command.is_git(&["stash"])).count();
    if stashes >= 2 || execution.code.is_some_and(|code| CUT_SHORT.contains(&code)) {
        return Verdict::default();
    }
    let mut runs = known_runners(script, execution.cwd);
    let is_known = !runs.is_empty();
    if !is_known && output::may_tell_of_tests(execution.output) {
        runs = unknown_runner(script, execution.cwd);
    }
    let runners: Vec<usize> = runs.iter().map(|(index, _)| *index).collect();
    let is_waited_for = script.commands.iter().any(|command| command.program() == "wait");
    runs.retain(|(index, _)| is_waited_for || script.commands[*index].then != Then::Background);
    if runs.is_empty() {
        return Verdict { checks: Vec::new(), runners };
    }
    let is_trusted = is_known && runs.iter().all(|(index, _)| status_vouches(execution, *index));
    let output = if is_trusted { "".into() } else { text::clean(execution.output) };
    let is_rerun = runs.iter().rev().skip(1).any(|(_, runner)| *runner == runs[runs.len() - 1].1);
    let report = Report::of(&output, is_rerun);
    // A program that counts failures and succeeds is no test runner.
    let is_content = report.failed && status_vouches(execution, runs[0].0);
    if !is_known && (!report.has_test_summary || is_content) {
        return Verdict::default();
    }
    Verdict { checks: outcomes(execution, runs, &report, at), runners }
}

fn outcomes(
    run: &Execution,
    mut runs: Vec<Placed>,
    report: &Report,
    at: Option<Time>,
) -> Vec<Check> {
    let commands = &run.script.commands;
    let check = |runs: Vec<Placed>, outcome, lines| {
        let first = runs[0].0;
        let mut typed: Vec<String> = runs.iter().map(|(i, _)| commands[*i].typed.clone()).collect();
        typed[0] = run.script.typed(first);
        typed.dedup();
        Check {
            command: Masked::line(&typed.join(" && "), 2000),
            dir: Masked::path(&run.script.dir(first, run.cwd)),
            outcome,
            lines,
            edited_since: false,
            committed_since: false,
            turns_since: 0,
            turn: 0,
            at,
            runners: runs.into_iter().map(|(_, runner)| runner).collect(),
        }
    };
    if report.never_ran && !report.tests_failed {
        return Vec::new();
    }
    let ends_the_script = runs.last().is_some_and(|(index, _)| commands[*index].then == Then::End);
    let has_failed = run.succeeded() == Some(false) && ends_the_script;
    let is_only_tests = runs.iter().all(|(_, runner)| runner.kind == Kind::Test);
    let others_failed = has_failed && !is_only_tests;
    // After tests that passed, an error is that of whatever ran next.
    let is_anothers =
        is_only_tests && report.tests_passed && !report.tests_failed && !ends_the_script;
    let is_piped = runs.iter().any(|(index, _)| commands[*index].then == Then::Pipe);
    if (report.failed && (!is_anothers || is_piped))
        || (has_failed && !report.passed)
        || others_failed
    {
        // A cross alone may be a linter's.
        let tests_failed = report.tests_failed && report.has_test_summary;
        let is_suspect = |runner: &Runner| match runner.kind {
            Kind::Test => tests_failed || !(report.tests_passed || report.tests_failed),
            _ => !tests_failed,
        };
        if runs.iter().any(|(_, runner)| is_suspect(runner)) {
            runs.retain(|(_, runner)| is_suspect(runner));
        }
        return vec![check(runs, Outcome::Failing, report.excerpt())];
    }
    // Behind a pipe, silence is how a build or a linter passes. Tests have to say so.
    runs.retain(|(index, runner)| {
        let next = commands.get(index + 1).map(|next| next.program());
        let is_quiet =
            runner.kind != Kind::Test && !commands[*index].is_redirected() && !report.sounds_bad();
        let is_fine = run.succeeded() != Some(false) || matches!(next, Some("grep" | "rg"));
        status_vouches(run, *index) || report.passed || (is_quiet && is_fine)
    });
    runs.into_iter().map(|run| check(vec![run], Outcome::Passed, Vec::new())).collect()
}

/// Whether the script succeeded, and could not have if the command at `index` had failed.
fn status_vouches(execution: &Execution, index: usize) -> bool {
    let rest = &execution.script.commands[index..];
    execution.succeeded() == Some(true)
        && rest.iter().all(|command| matches!(command.then, Then::And | Then::End))
}

/// Adds the latest check, and settles what it says about earlier ones.
pub fn record(checks: &mut Vec<Check>, mut latest: Check) {
    latest.restore_runners();
    checks.retain_mut(|earlier| {
        earlier.restore_runners();
        let clears = latest.outcome == Outcome::Passed && earlier.outcome != Outcome::Passed;
        let mut overlap = Overlap::None;
        for new in &latest.runners {
            for old in &earlier.runners {
                if new.is_like(old) || (clears && new.implies(old)) {
                    overlap = overlap.max(new.overlap(old));
                }
            }
        }
        match overlap {
            Overlap::None => true,
            Overlap::Whole => false,
            Overlap::Part if clears => {
                earlier.outcome = Outcome::NotRerunInFull;
                true
            }
            // An earlier pass no longer describes the project once part of it fails.
            Overlap::Part => earlier.outcome != Outcome::Passed || !latest.is_failure(),
        }
    });
    if checks.len() >= MAX_CHECKS {
        checks.remove(checks.iter().position(|check| !check.is_failure()).unwrap_or(0));
    }
    checks.push(latest);
}

/// What several sessions' checks say together.
pub fn merge_checks(checks: impl IntoIterator<Item = Check>) -> Vec<Check> {
    let mut checks = Vec::from_iter(checks);
    checks.sort_by_key(|check| check.at);
    let mut merged = Vec::new();
    for check in checks {
        record(&mut merged, check);
    }
    merged
}
