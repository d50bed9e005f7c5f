//! What a runner says of its own run: its counts, its verdict, or that it was called wrongly.

use std::cmp::Reverse;

use self::Says::{Counted, Diagnostic, Failed, FailedTest, Passed, TestsFailed, TestsPassed};
use super::refusal::is_refusal;
use super::runners::Placed;
use crate::errors;
use crate::masked::Masked;
use crate::shell::Script;

/// How many lines of a failure are kept.
const EXCERPT: usize = 8;

/// A runner that refuses to start says so within this many lines.
const OPENING: usize = 8;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Says {
    /// A build or a linter passed.
    Passed,
    TestsPassed,
    /// A build or a linter failed.
    Failed,
    /// One error, which a test that passes may print too.
    Diagnostic,
    TestsFailed,
    /// How many tests failed.
    Counted,
    /// The name of a test that failed.
    FailedTest,
}

/// How runners' lines start. The first that fits counts.
#[rustfmt::skip]
const STARTS: &[(Says, &[&str])] = &[
    (TestsFailed, &["FAILED (", "FAIL\t", "✘ Test run with", "** TEST FAILED", "FAILURES!", "ERRORS!", "test result: FAILED"]),
    (FailedTest, &[
        "--- FAIL:", "FAILED ", "FAIL: ", "FAIL ", "ERROR: test", "ERROR test", "not ok ", "(fail) ",
        "rspec ./", "✘ Test ",
    ]),
    (TestsPassed, &["✔ Test run with", "** TEST SUCCEEDED", "test result: ok", "ok  \t", "OK (", "100% tests passed"]),
    (Diagnostic, &["error[", "error • ", "Diff in ", "Would reformat", "AssertionError"]),
    (Failed, &[
        "error: could not compile", "error: test failed", "error: script ", "error: Recipe ", "make: *** ", "BUILD FAILED",
        "Build FAILED", "** BUILD FAILED", "[INFO] BUILD FAILURE", "Failed to compile", "Failed tasks:",
        "== Compilation error", "** (CompileError)", "× Some errors were emitted", "ELIFECYCLE",
    ]),
    (Passed, &["BUILD SUCCESS", "[INFO] BUILD SUCCESS", "All checks passed", "Success: no issues", "Finished `", "✓ built in"]),
];

#[rustfmt::skip]
const ENDS: &[(Says, &[&str])] = &[
    (FailedTest, &["... FAILED", ") FAILED", "(Failed)", "FAILED ***", " [E]"]),
    (Diagnostic, &[" FAILED"]),
    (TestsFailed, &["Some tests failed."]),
    (TestsPassed, &["All tests passed!"]),
    (Failed, &["...Failed"]),
];

/// How compilers and linters go on after `file:line`.
const DIAGNOSTICS: &[&str] = &[": error", " - error", ": fatal error", "undefined reference"];

pub struct Report<'o> {
    output: &'o str,
    /// The lines that say something, in order.
    said: Vec<(&'o str, Says)>,
    is_of_one_runner: bool,
}

impl<'o> Report<'o> {
    pub fn of(output: &'o str, runners: &[Placed]) -> Self {
        let lines = output.lines().map(str::trim);
        let mut said =
            Vec::from_iter(lines.filter_map(|line| Some((line, classify(without_prefix(line))?))));
        // Where the same check ran twice, a pass at the end is what counts.
        let is_rerun =
            runners.split_last().is_some_and(|(last, rest)| rest.iter().any(|own| own.1 == last.1));
        if is_rerun && said.last().is_some_and(|(_, says)| *says < Failed) {
            said.retain(|(_, says)| *says < Failed);
        }
        Self { output, said, is_of_one_runner: runners.len() == 1 }
    }

    pub fn has(&self, wanted: Says) -> bool {
        self.said.iter().any(|(_, says)| *says == wanted)
    }

    pub fn tests_failed(&self) -> bool {
        self.said.iter().any(|(_, says)| *says >= TestsFailed)
    }

    pub fn speaks_of_tests(&self) -> bool {
        ["test", "Test", "pass", "example", "assert"].iter().any(|word| self.output.contains(word))
    }

    /// Whether the output reports a failure. A run that passes may log errors, so if there is only
    /// one runner, its last verdict decides.
    pub fn has_failure(&self) -> bool {
        let counted = if self.is_of_one_runner { 1 } else { self.said.len() };
        self.tests_failed() || self.said.iter().rev().take(counted).any(|own| own.1 >= Failed)
    }

    /// Whether it gives this verdict, with no error or echoed exit status after it.
    pub fn ends_in(&self, verdict: Says) -> bool {
        let Some((line, _)) = self.said.iter().rfind(|own| own.1 == verdict) else { return false };
        let after = self.output.rsplit_once(line).map_or("", |(_, after)| after);
        !after.lines().any(|line| is_unexplained_error(line) || echoes_a_failure(line))
    }

    /// Whether it opens with a refusal, before any verdict, and shows no sign of having run.
    pub fn never_ran(&self, script: &Script) -> bool {
        let first_verdict = self.said.first().map(|own| own.0);
        let opening = self.output.lines().map(str::trim).filter(|line| !line.is_empty());
        let opening = Vec::from_iter(opening.take(OPENING));
        let end = opening.iter().position(|line| Some(*line) == first_verdict).unwrap_or(OPENING);
        // Compilers quote source after a line number and a bar.
        let mut own_words = opening.iter().take(end + 1).filter(|line| !line.contains(" | "));
        [Diagnostic, Counted, FailedTest, TestsPassed].iter().all(|says| !self.has(*says))
            && own_words.any(|line| is_refusal(line, script))
    }

    /// The lines that tell most about the failure, in the order of the output.
    pub fn excerpt(&self) -> Vec<Masked> {
        let errors = errors::lines_of(self.output, true);
        let (telling, others): (Vec<_>, Vec<_>) =
            errors.lines().partition(|line| errors::is_error(line));
        let named = [(FailedTest, 5), (Counted, 1), (Diagnostic, 5)];
        let named = named.into_iter().flat_map(|(says, most)| self.lines_that_say(says).take(most));
        let mut lines: Vec<&str> = Vec::new();
        for line in named.chain(telling).chain(others) {
            if lines.len() < EXCERPT
                && !line.starts_with("> ")
                && classify(line).is_none_or(|says| says >= Failed)
                && !lines.iter().any(|kept| line.ends_with(kept))
            {
                lines.push(line);
            }
        }
        // A line that has been masked is found by what stands before the mask.
        let places = lines.iter().map(|line| self.output.find(line.split("[REDACTED").next()?));
        let mut placed = Vec::from_iter(places.zip(&lines));
        placed.sort_unstable();
        let mut excerpt = Vec::new();
        for (_, line) in placed {
            excerpt.push(Masked::text(line.trim_matches(['=', ' ']), 240));
        }
        excerpt.dedup_by(|line, before| **line == **before);
        excerpt
    }

    fn lines_that_say(&self, wanted: Says) -> impl Iterator<Item = &'o str> {
        self.said.iter().filter(move |(_, says)| *says == wanted).map(|(line, _)| *line)
    }

    pub fn last_line(&self) -> Option<Masked> {
        let last = self.output.lines().rfind(|line| line.contains(char::is_alphanumeric))?;
        (!handoff_secrets::may_hold_a_value(last)).then(|| Masked::line(last, 160))
    }
}

/// An error line that is no verdict of a runner's.
fn is_unexplained_error(line: &str) -> bool {
    errors::is_error(line) && classify(line.trim()).is_none()
}

/// A line such as `exit: 1`, which the command itself was told to print.
fn echoes_a_failure(line: &str) -> bool {
    line.to_lowercase().starts_with("exit") && !line.ends_with('0')
}

/// The `most` lines of an excerpt that tell most, in their order.
pub fn most_telling(excerpt: &[Masked], most: usize) -> Vec<&Masked> {
    let ranks = Vec::from_iter(excerpt.iter().enumerate().map(|(place, line)| {
        let says = classify(without_prefix(line));
        let named = says.filter(|says| matches!(says, FailedTest | Counted | Diagnostic));
        (named, errors::is_error(line), Reverse(place))
    }));
    let ranked = excerpt.iter().zip(&ranks);
    let best = ranked.filter(|(_, own)| ranks.iter().filter(|other| other > own).count() < most);
    best.map(|(line, _)| line).collect()
}

/// Task runners put the task's name before each line, as `[test] ` or `api:test: `.
fn without_prefix(line: &str) -> &str {
    let Some((first, rest)) = line.split_once(' ') else { return line };
    let is_bracketed = first.starts_with('[') && first.ends_with(']');
    let is_task = first.contains(|c: char| c.is_ascii_lowercase())
        && (is_bracketed || [":test:", ":lint:", ":build:"].iter().any(|end| first.ends_with(end)));
    if is_task { rest.trim_start() } else { line }
}

fn classify(line: &str) -> Option<Says> {
    let first = *line.as_bytes().first()?;
    let line = &line[..line.floor_char_boundary(400)];
    let by_table = tally(line)
        .or_else(|| {
            look_up(STARTS, &|start| start.as_bytes()[0] == first && line.starts_with(start))
        })
        .or_else(|| look_up(ENDS, &|end| line.ends_with(end)));
    match line {
        "OK" | "PASS" => Some(TestsPassed),
        "FAIL" => Some(TestsFailed),
        _ => by_table.or(is_diagnostic(line).then_some(Diagnostic)),
    }
}

fn look_up(table: &[(Says, &[&str])], fits: &dyn Fn(&str) -> bool) -> Option<Says> {
    table.iter().find(|(_, phrases)| phrases.iter().any(|own| fits(own))).map(|(says, _)| *says)
}

/// `file.ext:12:5: error…`. Go gives no such word, and has no warnings.
fn is_diagnostic(line: &str) -> bool {
    let Some((place, _)) = line.split_once(' ').filter(|(place, _)| place.contains(':')) else {
        return false;
    };
    let is_located = place.contains('.') && place.contains(|c: char| c.is_ascii_digit());
    let is_go = place.contains(".go:") && place.matches(':').count() == 3;
    is_located && (is_go || DIAGNOSTICS.iter().any(|mark| line.contains(mark)))
}

/// Reads counts such as `2 failed, 5 passed`, `Failures: 0` and `# fail 1`.
fn tally(line: &str) -> Option<Says> {
    // A fixer counts what it has put right too.
    let is_fixers = || line.contains(" 0 remaining") || line.ends_with(" corrected");
    if line.len() > 160 || !line.bytes().any(|byte| byte.is_ascii_digit()) || is_fixers() {
        return None;
    }
    let mut said = None;
    for part in line.split([',', ';', '|', '(', ')']) {
        // "attempt 2 failed" is no count, so the number opens its part or follows a label.
        let mut words = part.split_whitespace().skip_while(|word| {
            matches!(*word, "ℹ" | "Tests" | "Test" | "Files" | "Suites:" | "Found" | "Executed")
                || (!word.ends_with(char::is_alphanumeric)
                    && !matches!(*word, "Failures:" | "Failed:" | "Errors:"))
        });
        let (Some(first), Some(second)) = (words.next(), words.next()) else { continue };
        let (number, noun) = match (first.parse::<u32>(), second.parse::<u32>()) {
            (Ok(number), _) => (number, second.trim_end_matches('.')),
            (_, Ok(number)) if matches!(first, "Failures:" | "Failed:" | "Errors:" | "fail") => {
                (number, "failed")
            }
            _ => continue,
        };
        let says = match (noun, number) {
            ("failed", 0) if first == "Errors:" => Passed,
            ("failed" | "failing" | "failure" | "failures" | "fail", 1..) => Counted,
            ("error" | "errors" | "offense" | "offenses" | "diagnostic" | "diagnostics", 1..) => {
                Failed
            }
            ("passed" | "passing" | "pass" | "failed" | "fail" | "failures", _) => TestsPassed,
            ("errors", _) => Passed,
            _ => continue,
        };
        said = if said > Some(says) { said } else { Some(says) };
    }
    said
}
