//! The programs that count as checks, and what each run of one covers.

use self::Kind::{Build, Format, Lint, Test, Types};
use crate::shell::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Test,
    Build,
    Lint,
    Types,
    Format,
}

/// A task runner may stand for any language.
const ANY: &str = "";

/// Programs that are one kind of check, whatever their arguments.
const TOOLS: &[(&str, Kind, &[&str])] = &[
    ("python", Test, &["pytest", "py.test", "unittest", "tox", "nox", "nose2"]),
    ("python", Types, &["mypy", "pyright", "basedpyright", "ty", "pyrefly"]),
    ("python", Lint, &["flake8", "pylint"]),
    ("js", Test, &["jest", "vitest", "mocha", "ava"]),
    ("js", Types, &["tsc", "vue-tsc", "tsgo", "svelte-check"]),
    ("js", Lint, &["eslint", "oxlint", "stylelint"]),
    ("go", Test, &["gotestsum"]),
    ("go", Lint, &["golangci-lint", "staticcheck"]),
    ("ruby", Test, &["rspec"]),
    ("ruby", Lint, &["rubocop", "standardrb"]),
    ("jvm", Build, &["javac", "kotlinc"]),
    ("dotnet", Build, &["msbuild"]),
    ("c", Test, &["ctest"]),
    ("c", Build, &["gcc", "g++", "cc", "c++", "clang", "clang++"]),
    ("php", Test, &["phpunit", "pest"]),
    ("php", Types, &["phpstan"]),
    ("shell", Test, &["bats"]),
    ("shell", Lint, &["shellcheck"]),
];

/// Programs whose subcommand, target or script name says what kind of check they are.
const DRIVERS: &[(&str, &[&str])] = &[
    ("rust", &["cargo", "cross"]),
    ("go", &["go"]),
    ("python", &["ruff", "manage.py", "hatch", "poe"]),
    (
        "js",
        &[
            "npm",
            "pnpm",
            "yarn",
            "bun",
            "deno",
            "turbo",
            "nx",
            "ng",
            "next",
            "vite",
            "playwright",
            "biome",
            "node",
        ],
    ),
    ("jvm", &["mvn", "mvnw", "gradle", "gradlew", "sbt", "lein"]),
    ("ruby", &["rake", "rails"]),
    ("dotnet", &["dotnet"]),
    ("elixir", &["mix", "rebar3"]),
    ("c", &["cmake", "meson", "ninja"]),
    ("swift", &["swift", "xcodebuild"]),
    ("dart", &["dart", "flutter"]),
    ("zig", &["zig"]),
    (ANY, &["make", "gmake", "just", "task", "bazel"]),
];

/// The first word of a subcommand, target or script name.
const TARGETS: &[(Kind, &[&str])] = &[
    (Test, &["test", "tests", "t", "nextest", "spec", "e2e", "verify", "ci", "eunit", "precommit"]),
    (Types, &["typecheck", "type", "types", "tsc", "mypy", "pyright", "dialyzer"]),
    (Lint, &["lint", "clippy", "vet", "credo", "eslint", "analyze", "checkstyle"]),
    (Build, &["build", "compile", "package", "assemble", "all"]),
];

/// Options that narrow a run to what they name.
const SELECTORS: &[&str] = &[
    "-k",
    "-m",
    "-p",
    "-t",
    "-g",
    "-R",
    "-run",
    "--run",
    "--test",
    "--tests",
    "--package",
    "--filter",
    "--grep",
    "--only",
    "--bin",
    "--testNamePattern",
    "--testPathPattern",
    "-Dtest",
    "-pl",
    "--workspace",
];
const NARROWING_FLAGS: &[&str] =
    &["--lib", "--doc", "--lf", "--last-failed", "--failed", "--only-failures"];
/// Other options that take a value.
const VALUED: &[&str] = &[
    "-C",
    "-c",
    "-f",
    "-o",
    "-j",
    "--prefix",
    "--dir",
    "--cwd",
    "--config",
    "--manifest-path",
    "--features",
    "--target",
    "--tb",
    "--reporter",
    "--format",
    "--color",
    "--project",
    "-D",
    "-W",
    "-A",
    "-n",
    "--configuration",
    "-s",
];
/// Operands that limit nothing.
const EVERYTHING: &[&str] = &["", ".", "...", "run", "check", "discover", "test", "tests", "spec"];
/// With one of these a runner checks nothing.
const IDLE_FLAGS: &[&str] = &[
    "--help",
    "-h",
    "--version",
    "--collect-only",
    "--co",
    "--list",
    "--dry-run",
    "--watch",
    "--init",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Runner {
    language: &'static str,
    pub kind: Kind,
    /// The files, packages and names that it was limited to. None means everything.
    scope: Vec<String>,
}

impl Runner {
    pub fn of(command: &Command) -> Option<Self> {
        let program = command.program();
        // The commonest by far, which need not be looked for in the tables.
        if matches!(program, "cd" | "git" | "ls" | "grep" | "head" | "tail" | "echo" | "cat") {
            return None;
        }
        let is_check_flag =
            |word: &str| matches!(word, "--check" | "--check-formatted" | "--verify-no-changes");
        let (language, kind) =
            match TOOLS.iter().find(|(_, _, programs)| programs.contains(&program)) {
                Some(&(language, kind, _)) => (language, Some(kind)),
                None if matches!(program, "black" | "isort") => ("python", None),
                None if program == "prettier" => ("js", None),
                None => (DRIVERS.iter().find(|(_, programs)| programs.contains(&program))?.0, None),
            };
        if command.arguments().any(|word| IDLE_FLAGS.contains(&word)) {
            return None;
        }
        let (mut operands, mut scope) = read_arguments(command);
        let kind = match kind {
            Some(kind) => kind,
            None if command.arguments().any(is_check_flag) => {
                operands.retain(|word| !matches!(*word, "fmt" | "format"));
                Format
            }
            None => driven_kind(command, &mut operands, &mut scope)?,
        };

        let paths = operands.into_iter().map(|word| {
            word.trim_start_matches("./").trim_end_matches("/...").trim_end_matches('/')
        });
        scope.extend(paths.map(str::to_owned));
        Some(Self { language, kind, scope })
    }

    pub fn relative_to(mut self, cwd: &str) -> Self {
        self.scope.iter_mut().for_each(|path| *path = super::relative(path, cwd).to_owned());
        self.scope.retain(|path| path != cwd && !EVERYTHING.contains(&path.as_str()));
        self
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.shares_language(other)
    }

    /// Whether passing this means that `other` would pass: tests and linters need code that builds.
    pub fn implies(&self, other: &Self) -> bool {
        let builds =
            self.kind == Test || (self.kind == Lint && matches!(self.language, "rust" | "go"));
        let type_checks = self.kind == Build && other.kind == Types && self.language == "js";
        self.shares_language(other)
            && ((builds && other.kind == Build && other.language != "js") || type_checks)
    }

    /// Whether this ran at least what `other` did.
    pub fn covers(&self, other: &Self) -> bool {
        let within = |narrow: &String, wide: &String| {
            narrow
                .strip_prefix(wide)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']))
        };
        let is_covered = |narrow| self.scope.iter().any(|wide| within(narrow, wide));
        let adds_no_limit =
            self.scope.iter().all(|wide| other.scope.iter().any(|narrow| within(narrow, wide)));
        let is_filter = |word: &String| word.starts_with('-');
        let lists_more = !other.scope.is_empty()
            && other.scope.iter().all(is_covered)
            && !self.scope.iter().any(is_filter);
        let drops_files =
            other.scope.iter().any(|narrow| narrow.contains('/') && !is_covered(narrow));
        self.scope.is_empty() || (adds_no_limit && !drops_files) || lists_more
    }

    fn shares_language(&self, other: &Self) -> bool {
        self.language == other.language || self.language == ANY || other.language == ANY
    }
}

/// The operands, and the options that narrow the run.
fn read_arguments(command: &Command) -> (Vec<&str>, Vec<String>) {
    let (mut operands, mut selected) = (Vec::new(), Vec::new());
    let mut words = command.arguments().peekable();
    while let Some(word) = words.next() {
        let (option, attached) =
            word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        let is_switch = matches!(
            (command.program(), word),
            ("node", "--test") | ("cargo", "--workspace") | ("pytest" | "make", "-s")
        );
        let mut value = || attached.or_else(|| words.next_if(|next| !next.starts_with('-')));
        match word {
            _ if is_switch => {}
            _ if SELECTORS.contains(&option) => {
                selected.extend(value().map(|value| format!("{option} {value}")))
            }
            _ if NARROWING_FLAGS.contains(&word) => selected.push(word.to_owned()),
            _ if VALUED.contains(&option) => drop(value()),
            _ if attached.is_some()
                || word.starts_with(['-', '+'])
                || word.bytes().all(|b| b.is_ascii_digit()) => {}
            _ => operands.push(word),
        }
    }
    (operands, selected)
}

/// Takes the target from `operands`, leaving what it applies to.
fn driven_kind(
    command: &Command,
    operands: &mut Vec<&str>,
    scope: &mut Vec<String>,
) -> Option<Kind> {
    let program = command.program();
    let has = |flag: &str| command.arguments().any(|word| word == flag);
    let runs_scripts =
        matches!(program, "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "hatch" | "deno" | "nx");
    let prelude = |word: &&&str| {
        **word == "clean" || (runs_scripts && matches!(**word, "run" | "run-script" | "task"))
    };
    operands.drain(..operands.iter().take_while(prelude).count());
    match (program, operands.first().copied()) {
        ("node", _) => return has("--test").then_some(Test),
        ("cmake", _) => {
            operands.clear();
            return has("--build").then_some(Build);
        }
        ("make" | "gmake" | "ninja", None) => return Some(Build),
        ("npm", Some("ci")) | (_, None) => return None,
        _ => {}
    }
    let target = operands.remove(0);
    // Gradle writes `:module:test`; scripts write `test:unit`.
    let name = if target.starts_with(':') { target.rsplit(':').next()? } else { target };
    let first = name.split(|c: char| !c.is_ascii_lowercase() && !c.is_ascii_digit()).next()?;
    let kind = match (program, first) {
        ("cargo", "check") | ("mvn" | "mvnw", "install") => Build,
        ("make" | "gmake" | "gradle" | "gradlew", "check") => Test,
        (_, "check") if name.contains("type") => Types,
        (_, "check") => Lint,
        (_, "vitest" | "jest" | "pytest") => Test,
        _ => TARGETS.iter().find(|(_, names)| names.contains(&first))?.0,
    };
    if name.contains("watch") {
        return None;
    }
    if kind == Test && (name != first || name != target) {
        scope.push(target.to_owned());
    }
    Some(if kind == Test && has("-DskipTests") { Build } else { kind })
}
