//! A session runs the same checks again and again. This keeps one list of them in which a later run
//! replaces the earlier ones that it covers, so that the list says what is failing now.

use serde::{Deserialize, Serialize};

use super::output;
use super::runners::{Kind, Runner};
use super::scope::Overlap;
use crate::Time;
use crate::masked::Masked;
use crate::shell::Script;

/// A failure or a task list that this many later turns with edits have left alone is history.
pub const HISTORY_AFTER_TURNS: usize = 3;
const MAX_CHECKS: usize = 24;
/// Marks where commands that are no checks were left out of a chain.
pub const LEFT_OUT: &str = " … ";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// As it was typed. Of a chain that failed, each command that could be the cause.
    pub command: Masked,
    pub dir: Masked,
    pub outcome: Outcome,
    /// The lines of output that name the failure. Of an unclear one, the last line.
    pub lines: Vec<Masked>,
    /// Its output says that tests failed, whatever its name suggests.
    pub has_failed_tests: bool,
    pub edited_since: bool,
    /// The same session has made a commit since.
    pub committed_since: bool,
    /// The number of the turn in which it ran, and how many later turns had edits.
    pub turn: usize,
    pub turns_since: usize,
    pub at: Option<Time>,
    #[serde(skip)]
    pub(super) runners: Runners,
}

/// The runners in a check's command, parsed when they are first needed. This is only a cache, so it
/// is left out when two checks are compared.
#[derive(Clone, Debug, Default)]
pub(super) struct Runners(pub Vec<Runner>);

impl PartialEq for Runners {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failing,
    /// It failed, and after edits only a part of it was run again.
    NotRerunInFull,
    /// It ran, but a pipe or another command hides how it ended.
    #[default]
    Unclear,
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

    pub fn most_telling_lines(&self, most: usize) -> Vec<&Masked> {
        output::most_telling(&self.lines, most)
    }

    fn find_runners(&mut self) {
        if self.runners.0.is_empty() {
            let script = Script::parse(&self.command.replace(LEFT_OUT, ";"));
            let (all, _) = Runner::known_or_guessed_in(&script, &self.dir);
            self.runners.0 = all.into_iter().map(|(_, runner)| runner).collect();
        }
        if self.has_failed_tests {
            self.runners.0.iter_mut().for_each(|runner| runner.kind = Kind::Test);
        }
    }

    /// How much of one of `earlier`'s runners this has run again.
    fn overlap(&self, earlier: &Self, old: &Runner) -> Overlap {
        let clears = self.outcome == Outcome::Passed && earlier.outcome != Outcome::Passed;
        let runners = self.runners.0.iter();
        let alike = runners.filter(|new| new.is_like(old) || (clears && new.implies(old)));
        alike.map(|new| new.overlap(old)).max().unwrap_or(Overlap::None)
    }

    /// How much of it `latest` has run again, together with the checks that passed `between` them.
    fn rerun_by(&self, between: &[Self], latest: &Self) -> Overlap {
        let runners = &self.runners.0;
        if runners.iter().all(|old| latest.overlap(self, old) == Overlap::None) {
            return Overlap::None;
        }
        let later = between.iter().filter(|own| own.outcome == Outcome::Passed).chain([latest]);
        let is_covered = |old| later.clone().any(|own| own.overlap(self, old) == Overlap::Whole);
        if runners.iter().all(is_covered) { Overlap::Whole } else { Overlap::Part }
    }
}

/// Adds the latest check, and removes or updates the earlier ones that it has run again.
pub fn record(checks: &mut Vec<Check>, mut latest: Check) {
    checks.iter_mut().chain([&mut latest]).for_each(Check::find_runners);
    for index in (0..checks.len()).rev() {
        let earlier = &checks[index];
        // Until something changes, only a pass of all of it says that a failure is gone.
        let still_stands = earlier.is_failure() && !earlier.edited_since;
        let had_passed = earlier.outcome == Outcome::Passed;
        match (earlier.rerun_by(&checks[index + 1..], &latest), latest.outcome) {
            (Overlap::None, _) => {}
            (_, Outcome::Unclear) | (Overlap::Part, _) if still_stands => {}
            (Overlap::Whole, _) => drop(checks.remove(index)),
            (_, Outcome::Failing) if had_passed => drop(checks.remove(index)),
            (_, Outcome::Failing) => {}
            _ if earlier.is_failure() => checks[index].outcome = Outcome::NotRerunInFull,
            _ => {}
        }
    }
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
    checks.into_iter().for_each(|check| record(&mut merged, check));
    merged
}
