//! What a runner says of its own run: its counts, its verdict, or that it was called wrongly.

use self::Says::{
    Counted, Diagnostic, Failed, FailedTest, Passed, TestsFailed, TestsPassed, Usage,
};
use crate::errors;
use crate::masked::Masked;

/// How many lines of a failure are kept.
const EXCERPT: usize = 8;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Says {
    /// A build or a linter passed.
    Passed,
    TestsPassed,
    /// The runner was given a flag, a target or a directory that it does not have.
    Usage,
    /// A build or a linter failed, and one of its errors.
    Failed,
    Diagnostic,
    /// Tests failed, how many did, and the name of one.
    TestsFailed,
    Counted,
    FailedTest,
}

/// How runners' lines start. The first that fits counts.
#[rustfmt::skip]
const STARTS: &[(Says, &[&str])] = &[
    (Usage, &["Usage: ", "usage: ", "ERROR: not found", "make: *** No ", "Command timed out"]),
    (TestsFailed, &["FAILED (", "FAIL\t", "✘ Test run with", "** TEST FAILED", "FAILURES!", "test result: FAILED"]),
    (FailedTest, &[
        "--- FAIL:", "FAILED ", "FAIL: ", "FAIL ", "ERROR: test", "ERROR test", "not ok ", "(fail) ",
        "rspec ./", "✘ Test ",
    ]),
    (TestsPassed, &["✔ Test run with", "** TEST SUCCEEDED", "test result: ok", "ok  \t", "OK (", "100% tests passed"]),
    (Diagnostic, &["error[", "error • ", "Diff in ", "Would reformat"]),
    (Failed, &[
        "error: could not compile", "error: script ", "error: Recipe ", "make: *** ", "BUILD FAILED",
        "Build FAILED", "** BUILD FAILED", "[INFO] BUILD FAILURE", "Failed to compile", "Failed tasks:",
        "== Compilation error", "** (CompileError)", "× Some errors were emitted", "ELIFECYCLE",
    ]),
    (Passed, &["BUILD SUCCESS", "[INFO] BUILD SUCCESS", "All checks passed", "Success: no issues", "Finished `", "✓ built in"]),
];

#[rustfmt::skip]
const ENDS: &[(Says, &[&str])] = &[
    (FailedTest, &[" FAILED", "(Failed)", "FAILED ***", " [E]"]),
    (TestsFailed, &["Some tests failed."]),
    (TestsPassed, &["All tests passed!"]),
    (Failed, &["...Failed"]),
];

/// How compilers and linters go on after `file:line`.
const DIAGNOSTICS: &[&str] = &[": error", " - error", ": fatal error", "undefined reference"];

/// What the shell or a runner says, in lower case, when it was asked for what is not there.
#[rustfmt::skip]
const USAGE: &[&str] = &[
    "command not found", "\" not found", "' not found in", "unknown flag", "unknown shorthand flag",
    "unknown option", "unknown command", "unknown argument", "unknown compiler option", "bad option",
    "unrecognized option", "unrecognized argument", "unexpected argument", "invalid option",
    "no such option", "no such command", "flag provided but not defined", "missing script",
    "script not found", "no task ", "no test target", "no tests found", "no test files found",
    "no tests ran", "no files matching", "no projects matched", "no module named pytest", "cd: ", ":cd:",
    "file or directory not found", "package id specification", "failed to spawn", "no justfile",
    "justfile does not contain", "could not find `cargo.toml`", "could not find a mix.project",
    "could not be found", "could not locate gemfile", "could not read package.json", "package.json'",
    "no package.json", "no pom in", "main module", "go.mod file not found", "no go files",
    "matched no packages", "specify a project or solution", "path does not exist", "can't open file",
    "cannot connect to the docker daemon", "is not running", "no configuration file",
];
/// A runner that refuses to start says so within its first lines.
const USAGE_LINES: usize = 12;

pub struct Report<'o> {
    output: &'o str,
    /// The lines that say something, in order.
    said: Vec<(&'o str, Says)>,
}

impl<'o> Report<'o> {
    /// Where the same check `is_rerun` within the output, a pass at the end is what counts.
    pub fn of(output: &'o str, is_rerun: bool) -> Self {
        let lines = output.lines().map(|line| without_prefix(line.trim())).enumerate();
        let mut said = Vec::from_iter(
            lines.filter_map(|(number, line)| Some((line, classify(line, number)?))),
        );
        if is_rerun && said.last().is_some_and(|(_, says)| *says <= TestsPassed) {
            said.retain(|(_, says)| *says <= TestsPassed);
        }
        Self { output, said }
    }

    pub fn has(&self, wanted: Says) -> bool {
        self.said.iter().any(|(_, says)| *says == wanted)
    }

    pub fn tests_failed(&self) -> bool {
        self.said.iter().any(|(_, says)| *says >= TestsFailed)
    }

    /// Tests that pass may log errors, so a verdict after an error has the last word.
    pub fn has_failure(&self) -> bool {
        let last = self.said.iter().rfind(|(_, says)| *says != Usage);
        self.tests_failed() || last.is_some_and(|(_, says)| *says >= Failed)
    }

    pub fn never_ran(&self) -> bool {
        self.has(Usage)
            && ![Diagnostic, Counted, FailedTest, TestsPassed]
                .map(|says| self.has(says))
                .contains(&true)
    }

    /// The lines that name the failure, and then other error lines, in the order of the output.
    pub fn excerpt(&self) -> Vec<Masked> {
        let errors = errors::lines_of(self.output, true);
        let of_kind = |wanted: Says, most: usize| {
            self.said
                .iter()
                .filter(move |(_, says)| *says == wanted)
                .map(|(line, _)| *line)
                .take(most)
        };
        let mut lines: Vec<&str> = Vec::new();
        let named = of_kind(FailedTest, 5).chain(of_kind(Counted, 1)).chain(of_kind(Diagnostic, 5));
        let (telling, others): (Vec<&str>, Vec<&str>) =
            errors.lines().partition(|line| errors::is_error(line));
        for line in named.chain(telling).chain(others) {
            if lines.len() < EXCERPT
                && !line.starts_with("> ")
                && !lines.iter().any(|kept| line.ends_with(kept))
            {
                lines.push(line);
            }
        }
        lines.iter().map(|line| Masked::text(line.trim_matches(['=', ' ']), 240)).collect()
    }

    pub fn last_line(&self) -> Option<Masked> {
        let last = self.output.lines().rfind(|line| line.contains(char::is_alphanumeric))?;
        (!handoff_secrets::may_hold_a_value(last)).then(|| Masked::line(last, 160))
    }
}

/// Task runners put the task's name before each line, as `[test] ` or `api:test: `.
fn without_prefix(line: &str) -> &str {
    let Some((first, rest)) = line.split_once(' ') else { return line };
    let is_bracketed = first.starts_with('[') && first.ends_with(']');
    let is_task = first.contains(|c: char| c.is_ascii_lowercase())
        && (is_bracketed || [":test:", ":lint:", ":build:"].iter().any(|end| first.ends_with(end)));
    if is_task { rest.trim_start() } else { line }
}

fn classify(line: &str, number: usize) -> Option<Says> {
    let first = *line.as_bytes().first()?;
    let line = &line[..line.floor_char_boundary(400)];
    let find = |table: &[(Says, &[&str])], fits: &dyn Fn(&str) -> bool| {
        table.iter().find(|(_, phrases)| phrases.iter().any(|own| fits(own))).map(|(says, _)| *says)
    };
    let by_table = tally(line)
        .or_else(|| find(STARTS, &|start| start.as_bytes()[0] == first && line.starts_with(start)))
        .or_else(|| find(ENDS, &|end| line.ends_with(end)));
    let lower = if number < USAGE_LINES { line.to_lowercase() } else { String::new() };
    match line {
        "OK" | "PASS" => Some(TestsPassed),
        _ if by_table.is_some() => by_table,
        _ if is_diagnostic(line) => Some(Diagnostic),
        _ if !lower.is_empty() && USAGE.iter().any(|phrase| lower.contains(phrase)) => Some(Usage),
        _ => None,
    }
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

/// Reads counts such as `2 failed, 5 passed`, `Failures: 0`, `(0 errors, 3 warnings)` and `# fail 1`.
fn tally(line: &str) -> Option<Says> {
    if line.len() > 160 || !line.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut said = None;
    for part in line.split([',', ';', '|', '(', ')']) {
        // "attempt 2 failed" is no count, so the number opens its part or follows a label.
        let mut words = part.split_whitespace().skip_while(|word| {
            matches!(*word, "Tests" | "Test" | "Files" | "Suites:" | "Found" | "Executed")
                || (!word.ends_with(char::is_alphanumeric)
                    && !matches!(*word, "Failures:" | "Failed:"))
        });
        let (Some(first), Some(second)) = (words.next(), words.next()) else { continue };
        let (number, noun) = match (first.parse::<u32>(), second.parse::<u32>()) {
            (Ok(number), _) => (number, second.trim_end_matches('.')),
            (_, Ok(number)) if matches!(first, "Failures:" | "Failed:" | "fail") => {
                (number, "failed")
            }
            _ => continue,
        };
        let says = match (noun, number) {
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
