//! Reads a runner's output, since a pipe hides its exit status.

/// How many lines of a failure are kept.
const EXCERPT: usize = 8;

/// What a line of output says, from the least to the most worth keeping.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Line {
    Passed,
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
    ("● Console", Line::Detail),
    ("● ", Line::Failure),
    ("rspec ./", Line::Failure),
    ("Failed! ", Line::Tally),
    ("test result: FAILED", Line::Tally),
    ("test result: ok", Line::Passed),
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
    ("ok  \t", Line::Passed),
    ("OK (", Line::Passed),
    ("Passed! ", Line::Passed),
    ("BUILD SUCCESS", Line::Passed),
    ("[INFO] BUILD SUCCESS", Line::Passed),
    ("All checks passed", Line::Passed),
    ("100% tests passed", Line::Passed),
];

/// Phrases from the shell, or from a runner that was asked for something it does not have.
const NEVER_RAN: &[&str] = &[
    "command not found",
    ": not found",
    "Missing script",
    "No module named pytest",
    "cd: ",
    ":cd:",
    "no tests ran",
    "ENOENT: no such file or directory, open",
    "unrecognized arguments",
];

/// How compilers and linters follow `file:line`.
const DIAGNOSTICS: &[&str] =
    &[": error", " - error", ": fatal error", "undefined reference", "[build failed]"];

#[derive(Default)]
pub struct Reading {
    pub failed: bool,
    pub tests_failed: bool,
    pub passed: bool,
    pub never_ran: bool,
    /// The telling lines, by number.
    marked: Vec<(usize, Line)>,
}

impl Reading {
    pub fn of(output: &str) -> Self {
        let marked: Vec<(usize, Line)> = output
            .lines()
            .enumerate()
            .filter_map(|(number, line)| Some((number, classify(line.trim())?)))
            .collect();
        let last = |wanted: &[Line]| marked.iter().rposition(|(_, line)| wanted.contains(line));
        let tests_failed = last(&[Line::Failure, Line::Tally]).is_some();
        let passed = last(&[Line::Passed]);
        // Passing tests may log errors, and then their own summary has the last word.
        let failed = tests_failed || last(&[Line::Error]) > passed;
        Self {
            failed,
            tests_failed,
            passed: passed.is_some(),
            never_ran: last(&[Line::NeverRan]).is_some(),
            marked,
        }
    }

    /// The lines that name the failure, in order; where none does, the last few.
    pub fn excerpt(&self, output: &str) -> Vec<String> {
        let lines: Vec<&str> = output.lines().map(str::trim).collect();
        let mut chosen: Vec<usize> = Vec::new();
        let errors = if self.tests_failed { 0 } else { 5 };
        for (wanted, most) in
            [(Line::Failure, 5), (Line::Error, errors), (Line::Tally, 1), (Line::Detail, 3)]
        {
            let mut numbers =
                self.marked.iter().filter(|(_, line)| *line == wanted).map(|(number, _)| *number);
            for _ in 0..most.min(EXCERPT - chosen.len()) {
                let is_new =
                    |&number: &usize| chosen.iter().all(|&kept| lines[kept] != lines[number]);
                let next = numbers.by_ref().take(200).find(is_new);
                chosen.extend(next);
            }
        }
        if !self.failed {
            let is_telling = |&number: &usize| {
                lines[number].contains(char::is_alphabetic)
                    && !["Exit code", "> "].iter().any(|start| lines[number].starts_with(start))
            };
            chosen.extend((0..lines.len()).rev().filter(is_telling).take(3));
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen.into_iter().map(|number| lines[number].trim_matches(['=', ' ']).to_owned()).collect()
    }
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
        "OK" | "PASS" => Line::Passed,
        _ if line.ends_with(" FAILED")
            || line.contains(" FAILED  ")
            || line.ends_with("(Failed)") =>
        {
            Line::Failure
        }
        _ if line.starts_with("Failed ") && line.ends_with("s]") => Line::Failure,
        _ if numbered
            .is_some_and(|(_, name)| name.starts_with("test ") || name.starts_with("doctest ")) =>
        {
            Line::Failure
        }
        _ if line.starts_with(['✖', '×', '✗', '✕']) => Line::Failure,
        _ if numbered.is_some() || (line.contains("#test_") && line.ends_with(':')) => Line::Detail,
        _ if !line.contains(':') && !line.contains("no tests") && !line.contains("failed]") => {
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
                || matches!(words[index - 1], "Tests" | "Found");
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
                "passed" | "passing" | "pass" | "failed" | "failures" | "errors" => Line::Passed,
                _ => continue,
            };
            said = if said > Some(this) { said } else { Some(this) };
        }
    }
    said
}
