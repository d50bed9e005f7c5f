//! What is failing now, by name, with no crying wolf.

use handoff_transcript::{Check, Outcome};

use crate::support::Sandbox;

/// A command, its exit status and its output.
type Ran<'a> = (&'a str, u8, &'a str);

fn checks(sandbox: &Sandbox, runs: &[Ran]) -> Vec<Check> {
    let mut transcript = sandbox.transcript(&fastrand::u64(..).to_string());
    transcript.user("Check it");
    for (command, code, output) in runs {
        transcript.bash(command, *code, output);
    }
    transcript.digest().checks
}

#[rustfmt::skip]
const FAILURES: &[(&str, &str, &str)] = &[
    ("cargo test --workspace", "running 2 tests\ntest a::ok ... ok\ntest a::sums ... FAILED\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored", "a::sums"),
    ("cargo nextest run", "        FAIL [   0.004s] app a::sums\n     Summary [   0.005s] 2 tests run: 1 passed, 1 failed", "a::sums"),
    ("cargo clippy", "error[E0308]: mismatched types\n --> src/a.rs:3:5\nerror: could not compile `app`", "src/a.rs:3:5"),
    ("go test ./...", "--- FAIL: TestSums (0.00s)\n    a_test.go:9: got 1\nFAIL\nFAIL\texample.com/app\t0.002s", "TestSums"),
    ("go build ./...", "# example.com/app\n./a.go:5:2: undefined: sums", "undefined: sums"),
    ("uv run pytest -q", "FAILED tests/test_a.py::test_sums - assert 1 == 2\n1 failed, 3 passed in 0.02s", "test_sums"),
    ("python3 -m unittest", "FAIL: test_sums (test_a.A.test_sums)\nRan 2 tests in 0.001s\n\nFAILED (failures=1)", "test_sums"),
    ("mypy src", "src/a.py:3: error: Incompatible return value type\nFound 1 error in 1 file", "src/a.py:3"),
    ("ruff check .", "src/a.py:1:8: F401 [*] `os` imported but unused\nFound 1 error.", "F401"),
    ("npx jest", "FAIL src/a.test.js\n  ● totals › sums\n\nTests:       1 failed, 1 passed, 2 total", "totals › sums"),
    ("pnpm test", " FAIL  src/a.test.ts > totals > sums\n      Tests  1 failed | 1 passed (2)", "totals > sums"),
    ("npx mocha", "  1 passing (4ms)\n  1 failing\n\n  1) totals sums:\n     AssertionError: 1 == 2", "totals sums"),
    ("node --test", "not ok 1 - sums\n# pass 1\n# fail 1", "sums"),
    ("npm run typecheck", "src/a.ts(3,5): error TS2322: Type 'string' is not assignable", "TS2322"),
    ("./mvnw -q test", "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n[ERROR]   TotalsTest.sums:9 expected: <2> but was: <1>", "TotalsTest.sums"),
    ("./gradlew test", "TotalsTest > sums() FAILED\n2 tests completed, 1 failed\nBUILD FAILED in 1s", "sums()"),
    ("bundle exec rspec", "2 examples, 1 failure\n\nrspec ./spec/a_spec.rb:4 # Totals sums", "Totals sums"),
    ("bin/rails test", "Failure:\nTotalsTest#test_sums [test/a_test.rb:5]:\n2 runs, 2 assertions, 1 failures, 0 errors", "test_sums"),
    ("dotnet test", "  Failed App.Totals.Sums [3 ms]\nFailed!  - Failed:     1, Passed:     1, Skipped:     0", "Totals.Sums"),
    ("mix test", "  1) test sums (TotalsTest)\n     test/a_test.exs:4\n2 tests, 1 failure", "sums (TotalsTest)"),
    ("ctest", "50% tests passed, 1 tests failed out of 2\nThe following tests FAILED:\n\t  2 - sums (Failed)", "sums"),
    ("make -j4", "a.c:3:5: error: 'sums' undeclared\nmake: *** [Makefile:2: a.o] Error 1", "'sums' undeclared"),
    ("just test", "FAILED tests/test_a.py::test_sums\nerror: Recipe `test` failed on line 2", "test_sums"),
];

#[test]
fn each_runners_failure_is_named_even_behind_a_pipe_and_cleared_by_a_pass() {
    let sandbox = Sandbox::without_git();
    for &(command, output, name) in FAILURES {
        let piped = format!("cd app && CI=1 timeout 60 {command} 2>&1 | tail -20");
        for run in [(command, 1, output), (&piped, 0, output)] {
            let found = checks(&sandbox, &[run]);
            assert!(
                matches!(&found[..], [check] if check.outcome == Outcome::Failing && check.lines.iter().any(|line| line.contains(name))),
                "{run:?}: {found:?}"
            );
            assert!(
                checks(&sandbox, &[run, (command, 0, "")])
                    .iter()
                    .all(|check| check.outcome == Outcome::Passed),
                "{run:?}"
            );
        }
    }
}

#[rustfmt::skip]
#[test]
fn only_what_is_failing_now_is_failing() {
    let sandbox = Sandbox::without_git();
    let failed = ("pytest", 1, "FAILED tests/test_a.py::test_sums");
    let (edit, narrower) = (("sed -i s/a/b/ a.py", 0, ""), ("pytest tests/test_a.py::test_sums", 0, "1 passed"));
    let from_root = format!("pytest {}", sandbox.path("a.py").display());
    let cases: &[(&str, &[Ran], Option<Outcome>)] = &[
        ("not a runner", &[("grep -r FAILED .", 1, ""), ("cat log", 0, "test a ... FAILED"), ("ls missing", 2, "No such file")], None),
        ("not installed", &[("pytest", 127, "bash: pytest: command not found")], None),
        ("mistyped", &[("npm run test", 1, "npm error Missing script: \"test\""), ("cargo test -p nope", 101, "error: package ID specification `nope` did not match")], None),
        ("the command after it failed", &[("cargo test && git push", 1, "test result: ok. 3 passed; 0 failed\nfatal: no remote")], Some(Outcome::Unclear)),
        ("passing tests that log errors", &[("pytest | tail", 0, "error: expected in this test\n3 passed in 0.1s")], None),
        ("fixed by another spelling", &[failed, ("uv run python -m pytest -x tests/", 0, "4 passed")], None),
        ("fixed behind make", &[failed, ("make test", 0, "4 passed")], None),
        ("a build fixed by passing tests", &[("cargo build", 101, "error[E0308]: mismatched types"), ("cargo test", 0, "")], None),
        ("the same file from the root", &[("pytest a.py", 1, "1 failed"), (&from_root, 0, "")], None),
        ("a narrower pass after an edit", &[failed, edit, narrower], Some(Outcome::NotRerunInFull)),
        ("browser tests are another suite", &[failed, ("make e2e", 0, "5 passed"), ("npm run test:e2e", 0, "5 passed")], Some(Outcome::Failing)),
        ("one browser test of the suite", &[("npx playwright test", 1, "1 failed"), ("npx playwright test -g login", 0, "1 passed")], Some(Outcome::Failing)),
        ("the whole browser suite", &[("npx playwright test -g login", 1, "1 failed"), edit, ("npx playwright test", 0, "9 passed")], None),
        ("one test of a script's suite", &[("npm run test:unit", 1, "1 failed"), ("npm run test:unit -- -t sums", 0, "1 passed")], Some(Outcome::Failing)),
        ("one test of a target", &[("cargo test --lib", 101, "1 failed"), ("cargo test --lib sums", 0, "1 passed")], Some(Outcome::Failing)),
        ("the whole target", &[("cargo test --lib sums", 101, "1 failed"), ("cargo test --lib --test it", 0, "9 passed")], None),
        ("one target of two", &[("cargo test --lib --test it", 101, "1 failed"), ("cargo test --lib", 0, "4 passed")], Some(Outcome::Failing)),
        ("one more test left out", &[("pytest --deselect a", 1, "1 failed"), ("pytest --deselect a --deselect b", 0, "3 passed")], Some(Outcome::Failing)),
        ("a part of the browser tests", &[("npm run test:e2e", 1, "1 failed"), ("npm run test:e2e:smoke", 0, "1 passed")], Some(Outcome::Failing)),
        ("the browser tests by their script", &[("npx playwright test", 1, "1 failed"), ("npm run test:e2e", 0, "9 passed")], None),
        ("another browser", &[("npx playwright test --project=firefox", 1, "1 failed"), ("npx playwright test --project=chromium", 0, "9 passed")], Some(Outcome::Failing)),
        ("another target of that name", &[("cargo test --test app", 101, "1 failed"), ("cargo test --bin app", 0, "1 passed")], Some(Outcome::Failing)),
        ("the value of an unknown option", &[("go test ./...", 1, "--- FAIL: TestA"), ("go test -timeout 30s ./...", 0, "ok  \ta\t1s")], None),
        ("a name after a switch", &[("cargo test", 101, "1 failed"), ("cargo test --release sums", 0, "1 passed")], Some(Outcome::Failing)),
        ("an option's other name", &[("npx mocha -g sums", 1, "1 failing"), ("npx mocha --grep sums", 0, "1 passing")], None),
        ("a narrower pass with no edit", &[failed, narrower], Some(Outcome::Failing)),
        ("the suite after an edit", &[("go test -race -run Sums ./a/...", 1, "--- FAIL: TestSums"), edit, ("mise run test | tail", 0, "ok  \ta\t1s")], Some(Outcome::NotRerunInFull)),
        ("a quiet run after an edit", &[failed, edit, ("pytest | grep FAILED", 1, "")], Some(Outcome::Unclear)),
        ("a quiet run with no edit", &[failed, ("pytest | grep -c x", 0, "")], Some(Outcome::Failing)),
        ("a pass that head may have cut off", &[("cargo test | head", 0, "test result: ok. 3 passed; 0 failed")], Some(Outcome::Unclear)),
        ("a wrong directory", &[("go test ./a/...", 1, "directory prefix a does not contain main module\nFAIL\t./a/... [setup failed]")], None),
        ("a wrong flag", &[("golangci-lint run --quick", 3, "Error: unknown flag: --quick"), ("pytest --fast", 4, "ERROR: usage: pytest\npytest: error: unrecognized arguments: --fast")], None),
        ("a usage error that a test printed", &[("pytest", 1, "usage: app\nFAILED tests/test_cli.py::test_flags\n1 failed")], Some(Outcome::Failing)),
        ("a listing", &[("jobs list | head", 0, "● 7f2 the upload failed\n2 failed, 5 queued")], None),
        ("warnings", &[("npx eslint . | tail", 0, "✖ 3 problems (0 errors, 3 warnings)")], None),
        ("tests that pass and an error status", &[("npx jest --coverage && echo fine", 1, "threshold not met\nTests: 5 passed, 5 total")], Some(Outcome::Failing)),
        ("a build after tests", &[("make -j test", 2, "1 failed"), ("make", 0, "")], Some(Outcome::Failing)),
        ("a build whose tests failed", &[("make all", 2, "1 failed"), ("make", 0, "")], Some(Outcome::Failing)),
        ("the program after the build", &[("cargo build && ./app", 1, "no such account")], Some(Outcome::Unclear)),
        ("another linter's pass in the same call", &[("ruff check . ; mypy src", 0, "Found 1 error.\nSuccess: no issues found")], Some(Outcome::Failing)),
        ("another linter's pass", &[("npx eslint src", 1, "✖ 1 problem (1 error, 0 warnings)"), ("npx stylelint src", 0, "")], Some(Outcome::Failing)),
        ("a script for a part of the tests", &[failed, ("./smoke-test.sh", 0, "")], Some(Outcome::Failing)),
        ("another folder's tests", &[("python -m unittest", 1, "FAILED (failures=1)"), ("python -m unittest discover -s other", 0, "OK")], Some(Outcome::Failing)),
        ("half of a chain", &[("tsc && eslint .", 1, "1 error"), ("tsc", 0, "")], Some(Outcome::Failing)),
        ("both halves of a chain", &[("tsc && eslint .", 1, "1 error"), ("tsc", 0, ""), ("eslint .", 0, "")], None),
        ("a crash after a pass", &[("cargo test | tail", 0, "test result: ok. 4 passed; 0 failed\nerror: test failed, to rerun pass `--test it`")], Some(Outcome::Failing)),
        ("a bare verdict", &[("go test ./... | tail -2", 0, "ok  \ta\t1s\nFAIL")], Some(Outcome::Failing)),
        ("an echoed status", &[("jest; echo exit=$?", 0, "Tests: 5 passed\nexit=1")], Some(Outcome::Unclear)),
        ("errors that were fixed", &[("ruff check --fix | tail", 0, "Found 3 errors (3 fixed, 0 remaining).")], Some(Outcome::Unclear)),
        ("a test named after a failure", &[("mocha | tail", 0, "✔ marks it as FAILED\n12 passing")], None),
        ("a timeout", &[("pytest", 0, ""), ("timeout 9 pytest", 124, "")], Some(Outcome::Unclear)),
        ("on stashed work", &[("git stash; pytest; git stash pop", 0, "1 failed")], None),
        ("after a stash", &[("git stash && git pull && git stash pop && pytest", 1, "1 failed")], Some(Outcome::Failing)),
        ("a count of something else", &[("python import.py", 1, "120 ok, 3 failed")], None),
        ("a pass of another kind", &[failed, ("ruff check .", 0, "All checks passed!")], Some(Outcome::Failing)),
        ("a pass in another language", &[failed, ("cargo test", 0, "")], Some(Outcome::Failing)),
    ];
    for (case, runs, expected) in cases {
        assert_eq!(checks(&sandbox, runs).iter().map(|check| check.outcome).find(|&outcome| outcome != Outcome::Passed), *expected, "{case}");
    }
}

#[rustfmt::skip]
#[test]
fn a_runner_that_refuses_to_start_is_told_from_one_that_fails() {
    let sandbox = Sandbox::without_git();
    let has_failed = |command, output| !checks(&sandbox, &[(command, 1, output)]).is_empty();
    for (command, output) in [
        ("cargo test --features serd", "error: the package 'a' does not contain this feature: serd"),
        ("cargo test --lib", "error: no library targets found in package `a`"),
        ("cargo build --bin foo", "error: no bin target named `foo`"),
        ("cargo build", "error: could not find `Cargo.toml` in `/a` or any parent directory"),
        ("mypy scr", "mypy: can't read file 'scr': No such file or directory"),
        ("make tests", "make: *** No rule to make target 'tests'.  Stop."),
        ("make", "make: *** No targets specified and no makefile found.  Stop."),
        ("go test ./biling", "stat /a/biling: directory not found\nFAIL\t./biling [setup failed]\nFAIL"),
        ("go test -quick", "flag provided but not defined: -quick"),
        ("npm test", "npm error enoent Could not read package.json"),
        ("npm test -w api", "npm error No workspaces found:"),
        ("npx eslint .", "Oops!\n\nESLint couldn't find an eslint.config.js file."),
        ("npx jest a", "No tests found, exiting with code 1"),
        ("cd web && npm test", "bash: cd: web: No such file or directory"),
        ("python -m pytest", "/usr/bin/python: No module named pytest"),
        ("docker compose exec web pytest", "service \"web\" is not running"),
    ] {
        assert!(!has_failed(command, output), "{command}");
    }
    for (command, output) in [
        ("make", "make: *** No rule to make target 'util.h', needed by 'main.o'.  Stop."),
        ("npm run build", "Failed to compile.\nModule not found: see '/a/package.json'"),
        ("npm run build", "The build could not resolve its entry"),
        ("npm test", "AssertionError: expected 'usage: a' to equal 'ok'"),
        ("cargo clippy", "error: unused\n3 |   bail!(\"usage: a\");\nerror: could not compile `a`"),
    ] {
        assert!(has_failed(command, output), "{command}");
    }
}

#[test]
fn a_chain_is_quoted_with_no_operator_that_was_not_typed() {
    let found = checks(&Sandbox::without_git(), &[("tsc | tail; eslint .", 1, "1 error")]);
    assert_eq!(&*found[0].command, "tsc … eslint .");
}
