//! A runner is a program that runs a check, such as `pytest` or `cargo clippy`. This recognises
//! runners in a command, and reads from their arguments how much each run covers.

use self::Kind::{Build, Format, Lint, Test, Types};
use super::scope::{Overlap, Scope};
use crate::shell::{self, Command, Script};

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
    (ANY, Lint, &["pre-commit", "prek"]),
    ("shell", Test, &["bats"]),
    ("shell", Lint, &["shellcheck"]),
];

/// Programs whose subcommand, target or script name says what kind of check they are.
const DRIVERS: &[(&str, &[&str])] = &[
    ("rust", &["cargo", "cross"]),
    ("go", &["go", "gofmt"]),
    ("python", &["ruff", "manage.py", "hatch", "poe", "black", "isort"]),
    ("js", &["npm", "pnpm", "yarn", "bun", "deno", "turbo", "nx", "ng", "next", "vite", "node"]),
    ("js", &["playwright", "biome", "prettier"]),
    ("jvm", &["mvn", "mvnw", "gradle", "gradlew", "sbt", "lein"]),
    ("ruby", &["rake", "rails"]),
    ("dotnet", &["dotnet"]),
    ("elixir", &["mix", "rebar3"]),
    ("c", &["cmake", "meson", "ninja"]),
    ("swift", &["swift", "xcodebuild"]),
    ("dart", &["dart", "flutter"]),
    ("zig", &["zig"]),
    (ANY, &["make", "gmake", "just", "task", "bazel", "mise", "moon", "composer", "mage"]),
];

/// The first word of a subcommand, target or script name.
const TARGETS: &[(Kind, &[&str])] = &[
    (Test, &["test", "tests", "t", "nextest", "spec", "e2e", "verify", "ci", "eunit", "precommit"]),
    (Types, &["typecheck", "type", "types", "tsc", "mypy", "pyright", "dialyzer"]),
    (Lint, &["lint", "clippy", "vet", "credo", "eslint", "analyze", "checkstyle"]),
    (Format, &["fmt", "format", "prettier"]),
    (Build, &["build", "compile", "package", "assemble", "all"]),
];

/// Options that narrow a run to what they name.
#[rustfmt::skip]
const SELECTORS: &[&str] = &[
    "-k", "-t", "-g", "-R", "-run", "--run", "--tests", "--filter", "--grep", "--only",
    "--testNamePattern", "--testPathPattern", "-Dtest", "--test-name-pattern",
];
/// Each use of one of these narrows a run further.
const LIMITS: &[&str] = &["-m", "--deselect", "--ignore", "--exclude", "--skip"];
const PACKAGE_OPTIONS: &[&str] = &["-p", "--package", "-pl", "--workspace", "-w", "-F"];
const DIR_OPTIONS: &[&str] = &["-C", "--prefix", "--dir", "--cwd"];
const NARROWING_FLAGS: &[&str] = &[
    "--lf",
    "--last-failed",
    "--failed",
    "--only-failures",
    "-short",
    "--onlyChanged",
    "--changed",
];
/// These make a run check what the usual one does not, so the usual one cannot clear it.
const WIDENING_FLAGS: &[&str] = &["-race", "--ignored", "--include-ignored"];
/// With one of these, the tests are only built.
const SKIPPING_FLAGS: &[&str] = &["--no-run", "-DskipTests"];
/// Other options that take a value.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-c", "-f", "-o", "--config", "--manifest-path", "--features", "--target", "--tb",
    "--reporter", "--format", "--color", "--project", "-D", "-W", "-A", "-n", "--configuration",
    "-s", "--cov",
];
/// Long options that take no value, so that a word after one is a test's name. After any other long
/// option it may be a value, and is not taken to narrow the run.
const SWITCHES: &[&str] = &["--release", "--nocapture", "--exact", "--verbose", "--quiet"];
/// Operands that limit nothing.
const EVERYTHING: &[&str] = &["", ".", "...", "run", "check", "discover", "test", "tests", "spec"];
/// With one of these a runner checks nothing.
#[rustfmt::skip]
const IDLE_FLAGS: &[&str] = &[
    "--help", "-h", "--version", "--collect-only", "--co", "--list", "--dry-run", "--watch",
    "--init",
];

/// Programs that print other programs' logs, or run a script that was typed inline.
const NOT_RUNNERS: &[&str] = &["docker", "kubectl", "tmux", "python", "node", "perl", "unzip"];

#[derive(Clone, Debug, PartialEq)]
pub struct Runner {
    language: &'static str,
    /// The name of a linter or a type checker. Each has its own rules, so none stands for another.
    tool: Option<String>,
    pub kind: Kind,
    scope: Scope,
}

/// A runner, with its place in a script.
pub type Placed = (usize, Runner);

impl Runner {
    /// The commands of a script that are known by name to be checks.
    pub fn all_in(script: &Script, cwd: &str) -> Vec<Placed> {
        let runner =
            |index| Some((index, Self::of(&script.commands[index], script.dir(index, cwd))?));
        script.programs().filter_map(runner).collect()
    }

    /// The known runners and `true`. If there are none, the last program and `false`: its output
    /// may yet show that it ran tests.
    pub fn known_or_guessed_in(script: &Script, cwd: &str) -> (Vec<Placed>, bool) {
        let known = Self::all_in(script, cwd);
        if !known.is_empty() {
            return (known, true);
        }
        let Some(last) = script.programs().last() else { return (known, false) };
        let guessed = Self::unknown(&script.commands[last], script.dir(last, cwd));
        (Vec::from_iter(guessed.map(|runner| (last, runner))), false)
    }

    fn of(command: &Command, dir: String) -> Option<Self> {
        let program = command.program();
        if command.arguments().any(|word| IDLE_FLAGS.contains(&word)) {
            return None;
        }
        // These run a tool of the project by its name, as in `pnpm tsc`.
        let is_package_manager = matches!(program, "pnpm" | "yarn" | "bun");
        if is_package_manager && command.arguments().next().is_some_and(is_js_tool) {
            return Self::of(&command.without_program(), dir);
        }
        let tool = TOOLS.iter().find(|(.., programs)| programs.contains(&program));
        let driver = DRIVERS.iter().find(|(_, programs)| programs.contains(&program));
        let own_script =
            program.strip_suffix(".sh").and_then(|name| words_of(name).find_map(kind_named));
        if tool.is_none() && driver.is_none() && own_script.is_none() {
            return None;
        }
        let mut arguments = Arguments::read(command, dir);
        let (language, kind) = match (tool, driver) {
            (Some(&(language, kind, _)), _) => (language, kind),
            (_, Some(&(language, _))) => (language, arguments.take_target(command)?),
            _ => (ANY, own_script?),
        };
        arguments.scope.suites.extend(program.strip_suffix(".sh").and_then(part_named_by));
        let tool = tool.filter(|_| kind != Test && kind != Build).map(|_| program.to_owned());
        Some(Self { language, tool, kind, scope: arguments.into_scope() })
    }

    fn unknown(command: &Command, dir: String) -> Option<Self> {
        let is_inline = command.arguments().any(|word| matches!(word, "-c" | "-e" | "-" | "logs"));
        if is_inline && NOT_RUNNERS.contains(&command.program()) {
            return None;
        }
        let mut arguments = Arguments::read(command, dir);
        // An unknown program's operands may be its subcommands, so only its paths count.
        arguments.operands.retain(|operand| is_path(operand));
        let mut scope = arguments.into_scope();
        // Only a name such as `run_tests` or `ci` says that it stands for the other runners.
        let mut words = command.words.iter().flat_map(|word| words_of(word));
        if !words.any(|word| kind_named(word) == Some(Test)) {
            scope.suites.push(command.program().to_owned());
        }
        Some(Self { language: ANY, tool: None, kind: Test, scope })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let is_same_tool = self.tool.is_none() || other.tool.is_none() || self.tool == other.tool;
        self.kind == other.kind && self.shares_language(other) && is_same_tool
    }

    /// Whether passing this means that `other` would pass: tests need code that builds.
    pub fn implies(&self, other: &Self) -> bool {
        let compiles =
            self.kind == Test || (self.kind == Lint && matches!(self.language, "rust" | "go"));
        let builds = compiles && other.kind == Build && other.language != "js";
        let type_checks = self.kind == Build && other.kind == Types && self.language == "js";
        self.shares_language(other) && (builds || type_checks)
    }

    pub fn overlap(&self, earlier: &Self) -> Overlap {
        match self.scope.overlap(&earlier.scope) {
            // Any test that ran had to be built first.
            Overlap::Part if self.kind != earlier.kind => Overlap::Whole,
            overlap => overlap,
        }
    }

    fn shares_language(&self, other: &Self) -> bool {
        self.language == other.language || self.language == ANY || other.language == ANY
    }
}

fn is_js_tool(name: &str) -> bool {
    matches!(name, "playwright" | "biome" | "prettier" | "turbo" | "nx")
        || TOOLS.iter().any(|(language, _, programs)| *language == "js" && programs.contains(&name))
}

fn is_path(operand: &str) -> bool {
    operand.contains(['/', '\\', '.'])
}

fn words_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(['-', '_', '.', ':', '/']).filter(|word| !word.is_empty())
}

/// `lint:docs` and `smoke-test` stand for a part of the checks, and `run-tests` for all of them.
fn part_named_by(name: &str) -> Option<String> {
    let is_general = |word| matches!(word, "run" | "check" | "fix") || kind_named(word).is_some();
    (!words_of(name).all(is_general)).then(|| name.to_owned())
}

fn kind_named(word: &str) -> Option<Kind> {
    TARGETS.iter().find(|(_, names)| names.contains(&word)).map(|(kind, _)| *kind)
}

struct Arguments<'c> {
    operands: Vec<&'c str>,
    /// The words that follow an unknown long option.
    maybe_values: Vec<&'c str>,
    scope: Scope,
}

impl<'c> Arguments<'c> {
    fn read(command: &'c Command, dir: String) -> Self {
        let (mut operands, mut maybe_values) = (Vec::new(), Vec::new());
        let mut scope = Scope { dir, ..Scope::default() };
        let mut words = command.arguments().peekable();
        while let Some(word) = words.next() {
            let attached = word.split_once('=').map(|(_, value)| value);
            let option = word.split('=').next().unwrap_or(word);
            let mut value = || {
                attached
                    .or_else(|| words.next_if(|next| !next.starts_with('-')))
                    .unwrap_or_default()
            };
            match (command.program(), option) {
                ("node", "--test" | "--run")
                | ("vitest", "--run")
                | ("cargo", "--workspace")
                | ("pytest" | "make" | "unittest", "-s") => {}
                ("pytest", "-p") => drop(value()),
                ("pnpm" | "turbo" | "bun", "--filter") | ("yarn", "workspace") => {
                    scope.packages.push(value().to_owned())
                }
                ("gradle" | "gradlew", "-x")
                | ("playwright" | "vitest", "--project")
                | ("rails", "-n") => scope.limits.push(format!("{option} {}", value())),
                ("nx", "-t" | "--target" | "--targets") => operands.push(value()),
                (_, "--test" | "--bin") => scope.targets.push(format!("{option} {}", value())),
                (_, "--lib" | "--doc" | "--bins" | "--examples") => {
                    scope.targets.push(option.to_owned())
                }
                (_, "-tags") => scope.extras.push(format!("{option} {}", value())),
                _ if PACKAGE_OPTIONS.contains(&option) => scope.packages.push(value().to_owned()),
                _ if DIR_OPTIONS.contains(&option) => scope.dir = shell::join(&scope.dir, value()),
                _ if SELECTORS.contains(&option) => scope.names.push(value().to_owned()),
                _ if LIMITS.contains(&option) => scope.limits.push(format!("{option} {}", value())),
                _ if NARROWING_FLAGS.contains(&word) => scope.limits.push(word.to_owned()),
                _ if WIDENING_FLAGS.contains(&option) => scope.extras.push(option.to_owned()),
                _ if VALUED.contains(&option) => drop(value()),
                _ if attached.is_some() || SWITCHES.contains(&word) => {}
                _ if word.starts_with(['-', '+']) => {
                    maybe_values.extend(words.peek().filter(|_| word.len() > 2))
                }
                _ if word.bytes().all(|byte| byte.is_ascii_digit()) => {}
                _ => operands.push(word),
            }
        }
        Self { operands, maybe_values, scope }
    }

    /// Takes the subcommand or script name from the operands, leaving what it applies to.
    fn take_target(&mut self, command: &Command) -> Option<Kind> {
        let program = command.program();
        let has = |flag: &str| command.arguments().any(|word| word == flag);
        let runs_programs = matches!(program, "cargo" | "go" | "dotnet" | "swift" | "dart" | "zig");
        let is_prelude = |word: &&&str| match **word {
            "clean" | "run-many" | "affected" => true,
            "run" | "run-script" | "task" | "exec" | "r" => !runs_programs,
            _ => false,
        };
        self.operands.drain(..self.operands.iter().take_while(is_prelude).count());
        match (program, self.operands.first().copied()) {
            ("node", _) if !has("--run") => return has("--test").then_some(Test),
            ("black" | "isort" | "prettier" | "gofmt", _) => return Some(Format),
            ("cmake", _) => {
                self.operands.clear();
                return has("--build").then_some(Build);
            }
            ("make" | "gmake" | "ninja", None) => return Some(Build),
            ("npm", Some("ci")) | (_, None) => return None,
            _ => {}
        }
        let target = self.operands.remove(0);
        // Gradle writes `:module:test`; scripts write `test:unit`.
        let name = if target.starts_with(':') { target.rsplit(':').next()? } else { target };
        let first = name.split(|c: char| !c.is_ascii_lowercase() && !c.is_ascii_digit()).next()?;
        let kind = match (program, first) {
            _ if name.contains("watch") => return None,
            ("cargo", "check") | ("mvn" | "mvnw", "install") => Build,
            ("make" | "gmake" | "gradle" | "gradlew", "check") => Test,
            (_, "check") if name.contains("type") => Types,
            (_, "check") => Lint,
            (_, "vitest" | "jest" | "pytest") => Test,
            _ => kind_named(first)?,
        };
        self.scope.suites.extend(part_named_by(target).filter(|_| first != target));
        // Browser tests are a suite of their own, which neither clears nor is cleared by others.
        if program == "playwright" || name.contains("e2e") {
            self.scope.extras.push("e2e".to_owned());
            self.scope.limits.push("e2e".to_owned());
        }
        Some(if kind == Test && SKIPPING_FLAGS.iter().any(|flag| has(flag)) { Build } else { kind })
    }

    fn into_scope(mut self) -> Scope {
        for operand in self.operands {
            // Bazel names the workspace's root `//`.
            let operand =
                operand.trim_start_matches("//").trim_end_matches("/...").trim_end_matches('/');
            if EVERYTHING.contains(&operand.trim_start_matches("./")) {
                continue;
            }
            if is_path(operand) {
                self.scope.paths.push(shell::join(&self.scope.dir, operand));
            } else if !self.maybe_values.contains(&operand) {
                self.scope.names.push(operand.to_owned());
            }
        }
        self.scope
    }
}
