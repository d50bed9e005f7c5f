//! One shell command may run several checks, as `cargo fmt && cargo test` does, but has only one
//! exit status and one output. This works out from those how each of them ended.

use super::check::{Check, LEFT_OUT, Outcome, Runners};
use super::output::{Report, Says};
use super::runners::{Kind, Placed, Runner};
use crate::masked::Masked;
use crate::shell::{Execution, Then};
use crate::{Time, text};

/// The statuses of a command that could not start, and of one that was stopped from outside.
const NOT_STARTED: [i64; 2] = [126, 127];
const STOPPED: [i64; 4] = [124, 130, 137, 143];

/// The checks that a command ran, each with the place in the script of its last runner.
pub fn judge(run: &Execution, at: Option<Time>) -> Vec<(usize, Check)> {
    let (mut runners, is_known) = Runner::known_or_guessed_in(run.script, run.cwd);
    runners.retain(|(place, _)| run.script.tells_the_state_of(*place));
    if runners.is_empty() || run.code.is_some_and(|code| NOT_STARTED.contains(&code)) {
        return Vec::new();
    }
    let (vouched, open): (Vec<_>, Vec<_>) = runners.iter().partition(|own| run.vouches_for(own.0));
    let output = text::clean(if is_known && open.is_empty() { "" } else { run.output });
    let judge = Judge { run, runners: &runners, open, report: Report::of(&output, &runners), at };
    if judge.report.never_ran(run.script) || !(is_known || judge.ran_tests()) {
        return Vec::new();
    }
    let passed = vouched.iter().map(|own| (own.0, judge.check(&[own.0], &[own], Outcome::Passed)));
    let others = match judge.failure() {
        // After a failure, the other checks of the chain may not have run, so nothing is said of
        // them.
        Some(failure) => vec![failure],
        None => judge.open.iter().map(|own| (own.0, judge.by_output(own))).collect(),
    };
    passed.chain(others).collect()
}

struct Judge<'a> {
    run: &'a Execution<'a>,
    runners: &'a [Placed],
    /// Those whose success the exit status does not show.
    open: Vec<&'a Placed>,
    report: Report<'a>,
    at: Option<Time>,
}

impl Judge<'_> {
    /// Whether a program that is not known by name has run tests, and not just printed a count.
    fn ran_tests(&self) -> bool {
        let [counts, names] = [Says::Counted, Says::FailedTest].map(|says| self.report.has(says));
        match self.run.succeeded() {
            _ if !self.report.tests_failed() => self.report.has(Says::TestsPassed),
            Some(false) => names || (counts && self.report.speaks_of_tests()),
            _ => counts && names && !self.open.is_empty(),
        }
    }

    /// The runners of which one has failed, if any has.
    fn suspects(&self) -> Vec<&Placed> {
        let causes = self.run.possible_causes();
        if !self.report.has_failure() {
            let suspects = self.open_where(|(place, _)| causes.contains(place));
            // The status may be that of a command that is no check.
            let was_stopped = self.run.code.is_some_and(|code| STOPPED.contains(&code));
            let is_pinned = suspects.len() == causes.len() && !was_stopped;
            return if is_pinned { suspects } else { Vec::new() };
        }
        let suspects = match (self.report.tests_failed(), self.report.has(Says::TestsPassed)) {
            (true, _) => self.open_where(|(_, runner)| runner.kind == Kind::Test),
            (false, true) => self.open_where(|(_, runner)| runner.kind != Kind::Test),
            (false, false) => Vec::new(),
        };
        if suspects.is_empty() { self.open_where(|_| true) } else { suspects }
    }

    fn open_where(&self, is_meant: impl Fn(&Placed) -> bool) -> Vec<&Placed> {
        self.open.iter().copied().filter(|own| is_meant(own)).collect()
    }

    fn failure(&self) -> Option<(usize, Check)> {
        let suspects = self.suspects();
        let mut places = Vec::from_iter(suspects.iter().map(|(place, _)| *place));
        let last = *places.last()?;
        // If neither the exit status nor a runner's own words show which program failed, all that
        // could have are named.
        if !self.report.tests_failed() && self.run.possible_causes() != places {
            let is_open = |place: &usize| self.open.iter().any(|own| own.0 == *place);
            let others = self.run.script.programs().filter(|place| !self.run.vouches_for(*place));
            places.extend(others.filter(|place| !is_open(place)));
            places.sort_unstable();
        }
        let mut check = self.check(&places, &suspects, Outcome::Failing);
        check.lines = self.report.excerpt();
        check.has_failed_tests = self.report.tests_failed();
        Some((last, check))
    }

    /// Judges a check whose exit status is hidden, as by a pipe. It has passed if the output says
    /// so, and no other runner in the command could have printed that.
    fn by_output(&self, placed: &Placed) -> Check {
        let (place, runner) = placed;
        let is_test = runner.kind == Kind::Test;
        let mut alike = self.runners.iter().filter(|(_, own)| (own.kind == Kind::Test) == is_test);
        let has_passed = alike.all(|(_, own)| own == runner)
            && self.report.ends_in(if is_test { Says::TestsPassed } else { Says::Passed })
            && !self.run.script.is_filtered(*place)
            && !self.run.possible_causes().contains(place);
        let outcome = if has_passed { Outcome::Passed } else { Outcome::Unclear };
        let mut check = self.check(&[*place], &[placed], outcome);
        let rest = &self.run.script.commands[*place..];
        let prints_last = rest.iter().rev().skip(1).all(|own| own.then == Then::Pipe);
        let is_alone = self.run.script.programs().count() == 1;
        let shows_its_end = !has_passed && prints_last && is_alone;
        check.lines.extend(self.report.last_line().filter(|_| shows_its_end));
        check
    }

    fn check(&self, places: &[usize], runners: &[&Placed], outcome: Outcome) -> Check {
        let script = self.run.script;
        let mut typed = script.typed(places[0]);
        for (&before, &place) in places.iter().zip(&places[1..]) {
            let follows = place == before + 1 && script.commands[before].then == Then::And;
            if !typed.ends_with(&script.commands[place].typed) {
                typed += if follows { " && " } else { LEFT_OUT };
                typed += &script.commands[place].typed;
            }
        }
        Check {
            command: Masked::text(typed, 2000),
            dir: Masked::path(&script.dir(places[0], self.run.cwd)),
            outcome,
            at: self.at,
            runners: Runners(runners.iter().map(|(_, runner)| runner.clone()).collect()),
            ..Check::default()
        }
    }
}
