//! Tells a runner that refused to start from one that ran and failed.

use crate::shell::Script;

/// What the shell or a runner says, in lower case, when it has nothing to work with.
#[rustfmt::skip]
const PHRASES: &[&str] = &[
    "usage: ", "command not found", "cd: ", ":cd:", "command timed out", "no module named pytest",
    "no tests ", "no test files", "no workspaces", "no projects", "no go files", "matched no packages",
    "no targets", "no library targets", "specify a project", "docker daemon", "is not running",
    "flag provided but",
];
/// A line with one of these words is a refusal, if it names an argument or a project's own file.
#[rustfmt::skip]
const DENIALS: &[&str] = &[
    "no", "not", "cannot", "can't", "couldn't", "unknown", "unrecognized", "unexpected", "invalid",
    "bad", "missing", "enoent",
];
#[rustfmt::skip]
const PROJECT_FILES: &[&str] = &[
    "cargo.toml", "package.json", "go.mod", "main module", "pom", "gemfile", "justfile", "mix.project",
    "configuration file", ".config.",
];

pub fn is_refusal(line: &str, script: &Script) -> bool {
    let line = line.to_lowercase();
    let mut words = line.split(|c: char| !c.is_alphabetic() && c != '\'');
    let mut arguments = script.programs().flat_map(|place| &script.commands[place].words);
    PHRASES.iter().any(|phrase| line.contains(phrase))
        || (words.any(|word| DENIALS.contains(&word))
            && (PROJECT_FILES.iter().any(|file| line.contains(file))
                || arguments.any(|argument| names(&line, &argument.to_lowercase()))))
}

/// A plain word such as `build` counts only in quotes or after a colon, where it cannot be prose.
fn names(line: &str, argument: &str) -> bool {
    let name = argument.split(['=', ':']).find(|part| !part.is_empty()).unwrap_or_default();
    let name = name.trim_start_matches("./").trim_end_matches(['.', '/']);
    let is_quoted = |mark| line.contains(&format!("{mark}{argument}{mark}"));
    ['\'', '"', '`'].into_iter().any(is_quoted)
        || line.ends_with(&format!(": {argument}"))
        || line.contains(&format!("'{}'", argument.trim_start_matches('-')))
        || (argument.contains(['-', '/', '.']) && name.len() > 1 && line.contains(name))
}
