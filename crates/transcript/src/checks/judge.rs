//! Says how the checks in one shell command ended.

use super::check::{Check, Outcome, Runners};
use super::output::{Report, Says};
use super::runners::{Kind, Placed, Runner};
use crate::masked::Masked;
use crate::shell::{Execution, Script, Then};
use crate::{Time, text};

/// The statuses of a command that could not start, or was stopped from outside.
const CUT_SHORT: [i64; 6] = [124, 126, 127, 130, 137, 143];

/// The places in a script of the commands that are known to be checks.
pub fn runners_in(script: &Script, cwd: &str) -> Vec<usize> {
    Runner::all_in(script, cwd).into_iter().map(|(index, _)| index).collect()
}

/// The checks that a command ran, each with the place in the script of its last runner.
pub fn judge(run: &Execution, at: Option<Time>) -> Vec<(usize, Check)> {
    let commands = &run.script.commands;
    // A run on stashed work is a comparison with the past, not the state of the project.
    let stashes = commands.iter().filter(|command| command.is_git(&["stash"])).count();
    let known = Runner::all_in(run.script, run.cwd);
    let is_known = !known.is_empty();
    let mut runners = if is_known { known } else { Runner::guess_in(run.script, run.cwd) };
    let is_waited_for = commands.iter().any(|command| command.program() == "wait");
    runners.retain(|(index, _)| is_waited_for || commands[*index].then != Then::Background);
    let Some((last, last_runner)) = runners.last() else { return Vec::new() };
    if stashes >= 2 || run.code.is_some_and(|code| CUT_SHORT.contains(&code)) {
        return Vec::new();
    }
    let is_vouched_for = runners.iter().all(|(index, _)| run.vouches_for(*index));
    let output = text::clean(if is_known && is_vouched_for { "" } else { run.output });
    let is_rerun = runners.iter().any(|(index, runner)| index != last && runner == last_runner);
    let report = Report::of(&output, is_rerun);
    if report.never_ran() || !(is_known || tells_of_tests(&report, run, is_vouched_for)) {
        return Vec::new();
    }
    let judge = Judge { run, report, at };
    let mut checks = Vec::new();
    let suspects = judge.suspects(&runners);
    for placed in runners.iter().filter(|placed| !suspects.contains(placed)) {
        checks.extend(judge.without_failure(placed, &suspects));
    }
    checks.extend(judge.failure(&suspects));
    checks
}

/// Whether a program that is not known by name has run tests, and not just printed a count.
fn tells_of_tests(report: &Report, run: &Execution, has_succeeded: bool) -> bool {
    let [counts, names] = [Says::Counted, Says::FailedTest].map(|says| report.has(says));
    match run.succeeded() {
        _ if !report.tests_failed() => report.has(Says::TestsPassed),
        Some(false) => counts || names,
        _ => counts && names && !has_succeeded,
    }
}

struct Judge<'a> {
    run: &'a Execution<'a>,
    report: Report<'a>,
    at: Option<Time>,
}

impl Judge<'_> {
    /// The runners of which one has failed, if any has.
    fn suspects(&self, runners: &[Placed]) -> Vec<Placed> {
        let (report, causes) = (&self.report, self.run.possible_causes());
        let is_piped = |index: usize| self.run.script.commands[index].then == Then::Pipe;
        let only_runners = causes.iter().all(|cause| runners.iter().any(|own| own.0 == *cause));
        let mut suspects = runners.to_vec();
        suspects.retain(|(index, runner)| {
            // After tests that passed, an error is that of whatever else ran.
            let has_passed = runner.kind == Kind::Test && report.has(Says::TestsPassed);
            let by_status = only_runners && causes.contains(index);
            let by_output = report.has_failure() && !self.run.vouches_for(*index);
            let is_alone = self.run.script.programs().count() == 1;
            let by_error = by_output && (!has_passed || (is_alone && is_piped(*index)));
            by_status || by_error || (by_output && report.tests_failed())
        });
        // The runner's own verdict on its tests pins the failure on them, or clears them.
        let has_verdict = report.tests_failed() || report.has(Says::TestsPassed);
        let fits = |(_, runner): &Placed| (runner.kind == Kind::Test) == report.tests_failed();
        if has_verdict && suspects.iter().any(fits) {
            suspects.retain(fits);
        }
        suspects
    }

    fn failure(&self, suspects: &[Placed]) -> Option<(usize, Check)> {
        let mut places = Vec::from_iter(suspects.iter().map(|(index, _)| *index));
        let last = *places.last()?;
        // An error that no status or verdict pins on a runner may be any program's in the chain.
        if !self.report.tests_failed() && self.run.possible_causes() != places {
            let is_runner = runners_in(self.run.script, self.run.cwd);
            places.extend(self.run.script.programs().filter(|index| !is_runner.contains(index)));
            places.sort_unstable();
        }
        let mut check = self.check(&places, suspects, Outcome::Failing);
        check.lines = self.report.excerpt();
        check.has_failed_tests = self.report.tests_failed();
        Some((last, check))
    }

    /// `None` for a runner that a failure before it may have kept from running.
    fn without_failure(&self, placed: &Placed, suspects: &[Placed]) -> Option<(usize, Check)> {
        let (index, runner) = placed;
        let verdict = if runner.kind == Kind::Test { Says::TestsPassed } else { Says::Passed };
        let says_so = self.report.has(verdict) && !self.run.script.is_filtered(*index);
        let has_passed = self.run.vouches_for(*index) || (says_so && !self.report.tests_failed());
        let outcome = if has_passed { Outcome::Passed } else { Outcome::Unclear };
        let mut check = self.check(&[*index], std::slice::from_ref(placed), outcome);
        check.lines.extend(self.report.last_line().filter(|_| !has_passed));
        (has_passed || suspects.is_empty()).then_some((*index, check))
    }

    fn check(&self, places: &[usize], runners: &[Placed], outcome: Outcome) -> Check {
        let script = self.run.script;
        let rest = places[1..].iter().map(|index| script.commands[*index].typed.clone());
        let mut typed = Vec::from_iter([script.typed(places[0])].into_iter().chain(rest));
        typed.dedup();
        Check {
            command: Masked::text(typed.join(" && "), 2000),
            dir: Masked::path(&script.dir(places[0], self.run.cwd)),
            outcome,
            at: self.at,
            runners: Runners(runners.iter().map(|(_, runner)| runner.clone()).collect()),
            ..Check::default()
        }
    }
}
