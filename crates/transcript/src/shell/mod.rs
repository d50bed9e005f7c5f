//! A script is a command line that a model gave its shell, split into simple commands. From it we
//! learn which programs ran, in which directory, and which files they wrote. Nothing here is
//! executed.

mod command;
mod lexer;

use std::borrow::Cow;
use std::path::Path;

pub use command::{Command, Then};

/// A finished shell command.
pub struct Execution<'a> {
    pub script: &'a Script,
    pub cwd: &'a str,
    /// Its exit status, where the transcript has it.
    pub code: Option<i64>,
    pub output: &'a str,
}

impl Execution<'_> {
    pub fn succeeded(&self) -> Option<bool> {
        self.code.map(|code| code == 0)
    }

    /// Whether the script succeeded, and could not have if the command at `index` had failed.
    pub fn vouches_for(&self, index: usize) -> bool {
        let mut rest = self.script.commands[index..].iter().map(|command| command.then);
        self.succeeded() == Some(true)
            && matches!(rest.next(), Some(Then::And | Then::End))
            && rest.all(|then| matches!(then, Then::And | Then::Pipe | Then::End))
    }

    /// If the script failed, the places of the commands whose status that may be.
    pub fn possible_causes(&self) -> Vec<usize> {
        if self.succeeded() != Some(false) {
            return Vec::new();
        }
        let commands = self.script.commands.iter().enumerate().rev();
        let last_chain =
            commands.take_while(|(_, own)| matches!(own.then, Then::And | Then::Pipe | Then::End));
        let causes = last_chain.filter(|(_, own)| own.then != Then::Pipe && !own.hardly_fails());
        let mut causes = Vec::from_iter(causes.map(|(index, _)| index));
        causes.reverse();
        causes
    }
}

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        let mut commands: Vec<Command> = Vec::new();
        for command in lexer::split(source) {
            let Some(inner) = command.inner_script() else {
                commands.push(command);
                continue;
            };
            for mut part in lexer::split(inner) {
                if part.then == Then::End {
                    part.then = command.then;
                }
                // Within a container, the inner command alone would not run.
                if !command.typed.starts_with(command.program()) {
                    part.typed.clone_from(&command.typed);
                }
                commands.push(part);
            }
        }
        Self { commands }
    }

    /// The places of the commands that do more than look at things or move them about.
    pub fn programs(&self) -> impl Iterator<Item = usize> {
        (0..self.commands.len()).filter(|&index| !self.commands[index].is_plumbing())
    }

    /// False of a command that is left in the background, or that runs while the work is stashed.
    pub fn tells_the_state_of(&self, index: usize) -> bool {
        let (before, after) = self.commands.split_at(index);
        let is_waited_for = after.iter().any(|command| command.program() == "wait");
        (is_waited_for || after[0].then != Then::Background)
            && (stashes(before).is_multiple_of(2) || stashes(after) == 0)
    }

    /// Whether a pipe may have dropped the end of what the command at `index` printed.
    pub fn is_filtered(&self, index: usize) -> bool {
        let mut pipe =
            self.commands[index..].windows(2).take_while(|pair| pair[0].then == Then::Pipe);
        pipe.any(|pair| {
            matches!(pair[1].program(), "head" | "grep" | "rg" | "egrep" | "sed" | "awk")
        })
    }

    /// Whether its output is more than the contents of the project's files.
    pub fn has_telling_output(&self) -> bool {
        self.commits() || !self.commands.iter().all(Command::only_shows_files)
    }

    pub fn only_runs_handoff(&self) -> bool {
        let is_helper = |word: &String| word.ends_with("handoff-path.sh");
        self.commands.iter().all(|command| {
            matches!(command.program(), "handoff" | "cd")
                || command.words.iter().take(2).any(is_helper)
        })
    }

    /// The place of its first `git commit`.
    pub fn first_commit(&self) -> Option<usize> {
        self.commands.iter().position(|command| command.is_git(&["commit"]))
    }

    /// Whether it commits in another repository than the one in which it starts.
    pub fn commits_elsewhere(&self, cwd: &str) -> bool {
        let Some(index) = self.first_commit() else {
            return false;
        };
        let named =
            self.commands[index].arguments().take(2).skip_while(|word| *word != "-C").nth(1);
        let dir = join(&self.dir(index, cwd), named.unwrap_or("."));
        let cwd = join(cwd, "");
        let [dir, cwd] = [&dir, &cwd].map(Path::new);
        !dir.starts_with(cwd)
            && !cwd.starts_with(dir)
            && !dir.to_string_lossy().starts_with(['~', '$'])
    }

    pub fn commits(&self) -> bool {
        self.commands.iter().any(|command| command.is_git(&["commit", "cherry-pick", "revert"]))
    }

    /// The command at `index` as it was typed, after the lines that set up its environment.
    pub fn typed(&self, index: usize) -> String {
        let setup = self.commands[..index].iter().filter(|command| command.sets_environment());
        let parts: Vec<&str> = setup.chain([&self.commands[index]]).map(|c| &*c.typed).collect();
        parts.join(" && ")
    }

    /// The directory in which the command at `index` runs, if the script starts in `cwd`.
    pub fn dir(&self, index: usize, cwd: &str) -> String {
        let mut dir = join(cwd, "");
        let mut outside_brackets = Vec::new();
        for (position, command) in self.commands[..=index].iter().enumerate() {
            outside_brackets.truncate(command.depth + 1);
            if outside_brackets.len() > command.depth {
                dir = outside_brackets.pop().unwrap_or(dir);
            }
            outside_brackets.resize(command.depth, dir.clone());
            if position < index && matches!(command.program(), "cd" | "pushd" | "Set-Location") {
                dir = join(
                    &dir,
                    command
                        .arguments()
                        .find(|word| *word == "-" || !word.starts_with('-'))
                        .unwrap_or("~"),
                );
            }
        }
        dir
    }

    /// The paths that it would change, when started in `cwd`.
    pub fn writes(&self, cwd: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for (index, command) in self.commands.iter().enumerate() {
            for file in command.writes().filter(|file| is_project_file(file)) {
                paths.push(join(&self.dir(index, cwd), file));
            }
        }
        paths
    }
}

/// How many of these commands are a `git stash`.
fn stashes(part: &[Command]) -> usize {
    part.iter().filter(|own| own.is_git(&["stash"])).count()
}

fn is_project_file(word: &str) -> bool {
    let is_literal = !word.is_empty() && word.len() < 256 && !word.contains(['$', '*', '\n', '`']);
    is_literal && !word.starts_with("/dev/") && !word.ends_with(".log")
}

/// `path` as seen from `dir`, without `.` and `..`, by text alone.
pub fn join(dir: &str, path: &str) -> String {
    let dir = with_drive(dir, false);
    let path = with_drive(path, has_drive(&dir));
    let is_absolute = path.starts_with(['/', '~', '$']) || has_drive(&path);
    let mut joined = if is_absolute { String::new() } else { dir.into_owned() };
    if path.starts_with('/') {
        joined.push('/');
    }
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && !joined.is_empty() && !joined.ends_with("..") {
            joined.truncate(joined.rfind(['/', '\\']).unwrap_or(0));
            continue;
        }
        if !joined.is_empty() && !joined.ends_with('/') {
            joined.push('/');
        }
        joined.push_str(part);
    }
    joined
}

pub fn has_drive(path: &str) -> bool {
    path.get(1..2) == Some(":") && path.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// `D:/src` for `d:\src`, and on Windows for Git Bash's `/d/src`, and the like of WSL and Cygwin.
fn with_drive(path: &str, is_on_windows: bool) -> Cow<'_, str> {
    let mounted = ["/mnt/", "/cygdrive/", "/"].iter().find_map(|root| path.strip_prefix(root));
    let (letter, rest) = match mounted.and_then(|rest| rest.split_at_checked(1)) {
        _ if has_drive(path) => (&path[..1], &path[2..]),
        Some((letter, rest)) if is_on_windows && (rest.is_empty() || rest.starts_with('/')) => {
            (letter, rest)
        }
        _ => return path.into(),
    };
    format!("{}:{}", letter.to_uppercase(), rest.replace('\\', "/").trim_end_matches('/')).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(source: &str) -> Vec<String> {
        Script::parse(source).commands.iter().map(|command| command.words.join(" ")).collect()
    }

    #[test]
    fn programs_are_seen_through_wrappers_quotes_and_heredocs() {
        let wrapped = "cd a && CI=1 timeout 60s uv run python3 -m pytest -x 2>&1 | tail -5";
        assert_eq!(programs(wrapped), ["cd a", "pytest -x", "tail -5"]);
        assert_eq!(programs("TOKEN=[REDACTED credential] pytest"), ["pytest"]);
        assert_eq!(programs("bash -lc './node_modules/.bin/jest'"), ["jest"]);
        assert_eq!(programs("docker compose exec -T web pytest -q"), ["pytest -q"]);
        assert_eq!(programs("fnm exec --using=24 -- pnpm test"), ["pnpm test"]);
        let heredoc = "cat > a.md <<'EOF'\ncargo test\nEOF\necho 'npm test; x' # make";
        assert_eq!(programs(heredoc), ["cat", "echo npm test; x"]);
    }

    #[test]
    fn a_command_keeps_its_spelling_its_setup_and_its_directory() {
        let script = Script::parse(
            ". venv/bin/activate; (cd web; ls) && cd api && A=1 pytest -k 'a b' 2>&1",
        );
        let last = script.commands.len() - 1;
        assert_eq!(script.typed(last), ". venv/bin/activate && A=1 pytest -k 'a b'");
        assert_eq!(script.dir(last, "/p"), "/p/api");
        assert_eq!(script.dir(2, "/p"), "/p/web");
    }

    #[test]
    fn written_paths_follow_cd() {
        let source = "sed -i 's/a/b/' x.rs && cd web && echo 1 >> y.js 2>/dev/null; cp a ../b";
        assert_eq!(Script::parse(source).writes("/p"), ["/p/x.rs", "/p/web/y.js", "/p/b"]);
    }
}
