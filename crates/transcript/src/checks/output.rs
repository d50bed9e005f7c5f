//! Reads a runner's output, since a pipe hides its exit status.

use memchr::memmem;

use crate::masked::Masked;

/// How many lines of a failure are kept.
const EXCERPT: usize = 8;

/// What a line of output says, from the least to the most worth keeping.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Line {
    /// A build or a linter passed.
    Passed,
    /// A summary of tests, none of which failed.
    TestsPassed,
    NeverRan,
    /// Explains a failure, but does not prove one.
    Detail,
    /// A build or a linter failed.
    Error,
    /// A count of failed tests.
    Tally,
    /// Names a failed test.
    Failure,
}

const STARTS: &[(&str, Line)] = &[
    ("--- FAIL:", Line::Failure),
    ("FAILED (", Line::Tally),
    ("FAILED ", Line::Failure),
    ("FAIL: ", Line::Failure),
    ("FAIL ", Line::Failure),
    ("FAIL\t", Line::Tally),
    ("FAIL [", Line::Failure),
    ("ERROR: test", Line::Failure),
    ("ERROR test", Line::Failure),
    ("not ok ", Line::Failure),
    ("(fail) ", Line::Failure),
    ("✔ Test run with", Line::TestsPassed),
    ("✘ Test run with", Line::Tally),
    ("** TEST FAILED", Line::Tally),
    ("** TEST SUCCEEDED", Line::TestsPassed),
    ("** BUILD FAILED", Line::Error),
    ("● Console", Line::Detail),
    ("● ", Line::Failure),
    ("rspec ./", Line::Failure),
    ("Failed! ", Line::Tally),
    ("FAILURES!", Line::Tally),
    ("Failed tasks:", Line::Error),
    ("error • ", Line::Error),
    ("test result: FAILED", Line::Tally),
    ("test result: ok", Line::TestsPassed),
    ("error: no such command", Line::NeverRan),
    ("error: unexpected argument", Line::NeverRan),
    ("error: could not find `Cargo.toml`", Line::NeverRan),
    ("error: no test target", Line::NeverRan),
    ("error: package ID specification", Line::NeverRan),
    ("error: Failed to spawn", Line::NeverRan),
    ("error: Justfile does not contain", Line::NeverRan),
    ("error: No justfile", Line::NeverRan),
    ("ERROR: file or directory not found", Line::NeverRan),
    ("ERROR: not found", Line::NeverRan),
    ("ERROR: usage", Line::NeverRan),
    ("go: cannot find main module", Line::NeverRan),
    ("go: go.mod file not found", Line::NeverRan),
    ("** (Mix) The task", Line::NeverRan),
    ("** (Mix) Could not find a Mix.Project", Line::NeverRan),
    ("No test files found", Line::NeverRan),
    ("No tests found", Line::NeverRan),
    ("Exit code 127", Line::NeverRan),
    ("Exit code 126", Line::NeverRan),
    ("Command timed out", Line::NeverRan),
    ("error[", Line::Error),
    ("error: ", Line::Error),
    ("[ERROR] ", Line::Error),
    ("BUILD FAILED", Line::Error),
    ("Build FAILED", Line::Error),
    ("Failed to compile", Line::Error),
    ("== Compilation error", Line::Error),
    ("** (CompileError)", Line::Error),
    ("Diff in ", Line::Error),
    ("Would reformat", Line::Error),
    ("make: *** No ", Line::NeverRan),
    ("make: *** ", Line::Error),
    ("--> ", Line::Detail),
    ("E   ", Line::Detail),
    ("left: ", Line::Detail),
    ("right: ", Line::Detail),
    ("Expected", Line::Detail),
    ("Received", Line::Detail),
    ("expected", Line::Detail),
    ("assertion ", Line::Detail),
    ("Failure/Error", Line::Detail),
    ("** (", Line::Detail),
    ("ok  \t", Line::TestsPassed),
    ("OK (", Line::TestsPassed),
    ("Passed! ", Line::TestsPassed),
    ("BUILD SUCCESS", Line::Passed),
    ("[INFO] BUILD SUCCESS", Line::Passed),
    ("All checks passed", Line::Passed),
    ("100% tests passed", Line::TestsPassed),
];

/// Phrases from the shell, or from a runner that was asked for something it does not have.
#[rustfmt::skip]
const NEVER_RAN: &[&str] = &[
    "command not found", ": not found", "Missing script", "No module named pytest", "cd: ", ":cd:",
    "no tests ran", "ENOENT: no such file or directory, open", "unrecognized arguments",
    "Cannot connect to the Docker daemon", "is not running", "No projects matched", "no task ",
];

/// How compilers and linters follow `file:line`.
const DIAGNOSTICS: &[&str] =
    &[": error", " - error", ": fatal error", "undefined reference", "[build failed]"];

/// A quick look, which spares most output the full reading.
pub fn may_tell_of_tests(output: &str) -> bool {
    let words = [" pass", " fail", "FAIL", "ok  \t", "Failures:", "\nOK"];
    words.iter().any(|word| memmem::find(output.as_bytes(), word.as_bytes()).is_some())
}

pub struct Report<'o> {
    output: &'o str,
    pub failed: bool,
    pub tests_failed: bool,
    pub passed: bool,
    pub tests_passed: bool,
    /// Whatever the program was, it counted tests as a runner does.
    pub has_test_summary: bool,
    pub never_ran: bool,
    /// The telling lines, in order.
    marked: Vec<(&'o str, Line)>,
}

impl<'o> Report<'o> {
    /// Where the same check `is_rerun` within the output, only its last run counts.
    pub fn of(output: &'o str, is_rerun: bool) -> Self {
        let lines = output.lines().map(|line| without_prefix(line.trim()));
        let marked: Vec<(&str, Line)> =
            lines.filter_map(|line| Some((line, classify(line)?))).collect();
        let last = |wanted: &[Line]| marked.iter().rposition(|(_, line)| wanted.contains(line));
        let last_failure = last(&[Line::Failure, Line::Tally]);
        let last_test_pass = last(&[Line::TestsPassed]);
        let last_pass = last(&[Line::Passed, Line::TestsPassed]);
        let last_error = last(&[Line::Error]);
        // Linters use the same crosses as test runners do.
        let is_named =
            |(text, line): &(&str, Line)| *line == Line::Failure && !text.starts_with(CROSSES);
        let has_tally = last(&[Line::Tally]).is_some();
        let is_sure = has_tally || marked.iter().any(is_named) || last_test_pass.is_none();
        let is_outdated = is_rerun && last_test_pass > last_failure;
        let tests_failed = last_failure.is_some() && is_sure && !is_outdated;
        Self {
            output,
            // Passing tests may log errors, and then their own summary has the last word.
            failed: tests_failed || last_error > last_pass,
            tests_failed,
            passed: last_pass.is_some(),
            tests_passed: last_test_pass.is_some(),
            has_test_summary: has_tally || last_test_pass.is_some() || marked.iter().any(is_named),
            never_ran: last(&[Line::NeverRan]).is_some(),
            marked,
        }
    }

    /// Whether it speaks of errors, though in no form that is known.
    pub fn sounds_bad(&self) -> bool {
        let is_bad = |line: &str| {
            let line = line.trim_start();
            ["error", "Error", "ERROR", "Failed"].iter().any(|word| line.starts_with(word))
        };
        self.output.lines().any(is_bad)
    }

    /// The lines that name the failure, in order; where none does, the last few.
    pub fn excerpt(&self) -> Vec<Masked> {
        let errors = if self.tests_failed { 0 } else { 5 };
        let mut chosen: Vec<usize> = Vec::new();
        for (wanted, most) in
            [(Line::Failure, 5), (Line::Error, errors), (Line::Tally, 1), (Line::Detail, 3)]
        {
            let limit = EXCERPT.min(chosen.len() + most);
            for (index, (text, line)) in self.marked.iter().enumerate() {
                if chosen.len() < limit
                    && *line == wanted
                    && chosen.iter().all(|&kept| self.marked[kept].0 != *text)
                {
                    chosen.push(index);
                }
            }
        }
        chosen.sort_unstable();
        let mut lines: Vec<&str> = chosen.into_iter().map(|index| self.marked[index].0).collect();
        if lines.is_empty() {
            lines = self
                .output
                .lines()
                .rev()
                .map(str::trim)
                .filter(|line| is_telling(line))
                .take(3)
                .collect();
            lines.reverse();
        }
        lines.iter().map(|line| Masked::line(line.trim_matches(['=', ' ']), 200)).collect()
    }
}

const CROSSES: [char; 5] = ['✖', '×', '✗', '✕', '✘'];

fn is_telling(line: &str) -> bool {
    line.contains(char::is_alphabetic) && !line.starts_with("Exit code") && !line.starts_with("> ")
}

/// Task runners put the task's name before each line, as `[test] ` or `api:test: `.
fn without_prefix(line: &str) -> &str {
    let Some((first, rest)) = line.split_once(' ') else { return line };
    let is_bracketed = first.starts_with('[') && first.ends_with(']');
    let is_task = first.contains(|c: char| c.is_ascii_lowercase())
        && (is_bracketed || [":test:", ":lint:", ":build:"].iter().any(|end| first.ends_with(end)));
    if is_task { rest.trim_start() } else { line }
}

fn classify(line: &str) -> Option<Line> {
    let first = *line.as_bytes().first()?;
    let line = &line[..line.floor_char_boundary(400)];
    if line.starts_with("[ERROR] ")
        && (line.contains("<<< ") || line.contains("Test."))
        && !line.contains("Tests run")
    {
        return Some(Line::Failure);
    }
    if let Some(said) = tally(line) {
        return Some(said);
    }
    if let Some(&(_, said)) =
        STARTS.iter().find(|(start, _)| start.as_bytes()[0] == first && line.starts_with(start))
    {
        return Some(said);
    }
    let numbered = line
        .split_once(") ")
        .filter(|(number, _)| number.len() < 4 && number.parse::<u16>().is_ok());
    Some(match line {
        "OK" | "PASS" => Line::TestsPassed,
        _ if line.ends_with(" FAILED")
            || line.contains(" FAILED  ")
            || line.ends_with("(Failed)") =>
        {
            Line::Failure
        }
        _ if line.contains(" FAILED in ")
            || line.ends_with("FAILED ***")
            || line.ends_with(" [E]") =>
        {
            Line::Failure
        }
        _ if line.ends_with("Some tests failed.") => Line::Tally,
        _ if line.ends_with("All tests passed!") => Line::TestsPassed,
        _ if line.ends_with("...Failed") => Line::Error,
        _ if line.contains(" › ") && line.contains(") [") => Line::Failure,
        _ if line.contains(" › ") && line.starts_with('[') => Line::Detail,
        _ if line.starts_with("Failed ") && line.ends_with("s]") => Line::Failure,
        _ if numbered
            .is_some_and(|(_, name)| name.starts_with("test ") || name.starts_with("doctest ")) =>
        {
            Line::Failure
        }
        _ if line.starts_with(CROSSES) => Line::Failure,
        _ if line.starts_with("Test Case '") && line.contains("' failed") => Line::Failure,
        _ if numbered.is_some() || (line.contains("#test_") && line.ends_with(':')) => Line::Detail,
        _ if !line.contains(':')
            && !line.contains("no tests")
            && !line.starts_with("Cannot")
            && !line.contains("failed]") =>
        {
            return None;
        }
        _ if NEVER_RAN.iter().any(|phrase| line.contains(phrase)) => Line::NeverRan,
        _ if DIAGNOSTICS.iter().any(|mark| line.contains(mark)) => Line::Error,
        _ if line.contains("Error: ")
            || line.contains("panicked at")
            || line.contains("  error  ") =>
        {
            Line::Detail
        }
        _ => located(line)?,
    })
}

/// `file.ext:12:5: message`, which from Go is always an error.
fn located(line: &str) -> Option<Line> {
    let (place, message) = line.split_once(": ")?;
    let (file, position) = place.split_once(':')?;
    let is_place = file.contains('.')
        && !file.contains(' ')
        && position.bytes().all(|b| b.is_ascii_digit() || b == b':');
    let is_aside = ["warning", "note", "in "].iter().any(|word| message.starts_with(word));
    let is_go_error = file.ends_with(".go") && position.contains(':');
    (is_place && !is_aside).then_some(if is_go_error { Line::Error } else { Line::Detail })
}

/// Reads summaries such as `2 failed, 5 passed`, `Failures: 0` and `# fail 1`.
fn tally(line: &str) -> Option<Line> {
    if !["ail", "ass", "rror", "ffense", "iagnostic"].iter().any(|part| line.contains(part))
        || line.len() > 160
    {
        return None;
    }
    let count = |word: &str| word.trim_start_matches('(').parse::<u32>().ok();
    let mut said = None;
    for part in line.split([',', ';', '|']) {
        let words: Vec<&str> = part.split_whitespace().collect();
        for (index, pair) in words.windows(2).enumerate() {
            // "attempt 2 failed" is not a summary, so the count opens its part or follows a label.
            let opens = index == 0
                || !words[index - 1].ends_with(char::is_alphabetic)
                || matches!(words[index - 1], "Tests" | "Found" | "with");
            let (number, noun) = match (count(pair[0]), count(pair[1])) {
                (Some(number), _) if opens => (number, pair[1].trim_end_matches(['.', ')'])),
                (_, Some(number)) if matches!(pair[0], "Failures:" | "Failed:" | "Errors:") => {
                    (number, "failed")
                }
                (_, Some(number)) if pair[0] == "fail" && words.len() == 3 => (number, "failed"),
                _ => continue,
            };
            let this = match noun {
                "failed" | "failing" | "failure" | "failures" | "fail" if number > 0 => Line::Tally,
                "error" | "errors" | "offense" | "offenses" | "diagnostic" | "diagnostics"
                    if number > 0 =>
                {
                    Line::Error
                }
                "passed" | "passing" | "pass" | "failed" | "fail" | "failures" => Line::TestsPassed,
                "errors" => Line::Passed,
                _ => continue,
            };
            said = if said > Some(this) { said } else { Some(this) };
        }
    }
    said
}
