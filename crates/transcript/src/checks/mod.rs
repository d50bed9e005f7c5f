//! Which tests, builds and linters are failing now.
//!
//! Most failed commands are not failing checks, and most failures are fixed later by a command that is spelled
//! differently. So only known runners count, their output is read as well as their status, and a later pass of the
//! same kind clears a failure.

mod output;
mod runners;

use serde::{Deserialize, Serialize};

use self::output::Reading;
use self::runners::{Kind, Runner};
use crate::event::Execution;
use crate::shell::{Script, Then};
use crate::{Time, text};

const MAX_CHECKS: usize = 24;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    pub outcome: Outcome,
    /// The lines of output that name the failure.
    pub lines: Vec<String>,
    pub edited_since: bool,
    pub at: Option<Time>,
    /// What was run. A failed chain lists each runner that could be the cause.
    #[serde(skip)]
    runners: Vec<Runner>,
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
    pub(crate) fn make_safe(&mut self) {
        self.command = text::safe_line(&self.command, 160);
        self.lines = text::safe(&self.lines.join("\n"))
            .lines()
            .map(|line| text::clip(line, 200).into())
            .collect();
    }
}

/// Whether [`judge`] has any use for the output of `script`.
pub fn runs_any(script: &Script) -> bool {
    script.commands.iter().any(|command| Runner::of(command).is_some())
}

/// The checks that a command ran, where their outcome can be told.
pub fn judge(execution: &Execution, at: Option<Time>) -> Vec<Check> {
    let commands =
        if execution.command.has_telling_output { &execution.command.commands[..] } else { &[] };
    let mut runs: Vec<(usize, Runner)> = commands
        .iter()
        .enumerate()
        .filter_map(|(index, command)| {
            Some((index, Runner::of(command)?.relative_to(execution.cwd)))
        })
        .collect();
    // A run on stashed work is a comparison with the past, not the state of the project.
    let stashes =
        commands.iter().any(|command| command.words.starts_with(&["git".into(), "stash".into()]));
    if runs.is_empty() || (stashes && execution.command.source.contains("stash pop")) {
        return Vec::new();
    }
    let decides_status = |index: usize| {
        commands[index..].iter().all(|command| matches!(command.then, Then::And | Then::End))
    };
    let is_trusted =
        execution.succeeded == Some(true) && runs.iter().all(|(index, _)| decides_status(*index));
    let cleaned = if is_trusted { "".into() } else { text::clean(execution.output) };
    let reading = Reading::of(&cleaned);
    let check = |runs: Vec<(usize, Runner)>, outcome, lines| {
        let spelled: Vec<String> =
            runs.iter().map(|(index, _)| spell(&commands[*index].words, execution.cwd)).collect();
        let runners = runs.into_iter().map(|(_, runner)| runner).collect();
        Check { command: spelled.join(" && "), outcome, lines, edited_since: false, at, runners }
    };

    let last = runs.last().map_or(0, |(index, _)| *index);
    let status_is_its_own = execution.succeeded == Some(false) && commands[last].then == Then::End;
    if reading.never_ran && !reading.tests_failed {
        return Vec::new();
    }
    if reading.failed || (status_is_its_own && !reading.passed) {
        if runs.iter().any(|(_, runner)| runner.kind == Kind::Test) && reading.tests_failed {
            runs.retain(|(_, runner)| runner.kind == Kind::Test);
        }
        return vec![check(runs, Outcome::Failing, reading.excerpt(&cleaned))];
    }
    // Behind a pipe, silence is how a build or a linter passes. Tests have to say so.
    runs.retain(|(index, runner)| {
        let is_filtered =
            commands.get(index + 1).is_some_and(|next| matches!(next.program(), "grep" | "rg"));
        let is_quiet = runner.kind != Kind::Test && !commands[*index].is_redirected();
        let is_fine = execution.succeeded != Some(false) || is_filtered;
        (execution.succeeded == Some(true) && decides_status(*index))
            || reading.passed
            || (is_quiet && is_fine)
    });
    runs.into_iter().map(|run| check(vec![run], Outcome::Passed, Vec::new())).collect()
}

/// The model spells the same file now from the root and now from `cwd`.
fn relative<'w>(word: &'w str, cwd: &str) -> &'w str {
    word.strip_prefix(cwd)
        .and_then(|rest| rest.strip_prefix('/'))
        .filter(|_| !cwd.is_empty())
        .unwrap_or(word)
}

fn spell(words: &[String], cwd: &str) -> String {
    let quote = |word: &str| {
        if word.contains([' ', '|', '(', '*']) { format!("'{word}'") } else { word.to_owned() }
    };
    words.iter().map(|word| quote(relative(word, cwd))).collect::<Vec<_>>().join(" ")
}

/// Adds the latest check, and settles what it says about earlier ones.
pub fn record(checks: &mut Vec<Check>, latest: Check) {
    let passed = latest.outcome == Outcome::Passed;
    checks.retain_mut(|earlier| {
        let failed = earlier.outcome != Outcome::Passed;
        let pairs = || {
            latest.runners.iter().flat_map(|new| earlier.runners.iter().map(move |old| (new, old)))
        };
        let same_kind = || {
            pairs().filter(|(new, old)| new.is_like(old) || (passed && failed && new.implies(old)))
        };
        if same_kind().any(|(new, old)| new.covers(old) || new.kind != old.kind) {
            return false;
        }
        match (same_kind().next().is_some(), passed, failed) {
            (true, true, true) => earlier.outcome = Outcome::NotRerunInFull,
            // An earlier pass no longer describes the project once part of it fails.
            (true, false, false) => return false,
            _ => {}
        }
        true
    });
    if checks.len() >= MAX_CHECKS {
        checks
            .remove(checks.iter().position(|check| check.outcome != Outcome::Failing).unwrap_or(0));
    }
    checks.push(latest);
}
