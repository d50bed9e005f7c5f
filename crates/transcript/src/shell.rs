//! Enough of the shell's grammar to see which programs a command line runs. Nothing here is executed.

use std::mem;
use std::path::Path;

/// Programs that run their arguments, with the options of theirs that take a value.
const WRAPPERS: &[(&[&str], &[&str])] = &[
    (&["env"], &["-u", "-C"]),
    (&["time"], &["-f", "-o"]),
    (&["timeout"], &["-s", "-k"]),
    (&["gtimeout"], &["-s", "-k"]),
    (&["sudo"], &["-u"]),
    (&["nice"], &["-n"]),
    (&["nohup"], &[]),
    (&["exec"], &[]),
    (&["stdbuf"], &[]),
    (&["xvfb-run"], &[]),
    (&["cross-env"], &[]),
    (&["npx"], &["-p"]),
    (&["bunx"], &[]),
    (&["uvx"], &["--from", "--with"]),
    (&["npm", "exec"], &[]),
    (&["pnpm", "exec"], &[]),
    (&["pnpm", "dlx"], &[]),
    (
        &["uv", "run"],
        &["--with", "--python", "--extra", "--group", "--project", "--directory", "--package"],
    ),
    (&["poetry", "run"], &[]),
    (&["pipenv", "run"], &[]),
    (&["pdm", "run"], &[]),
    (&["pixi", "run"], &["-e"]),
    (&["conda", "run"], &["-n"]),
    (&["bundle", "exec"], &[]),
    (&["mise", "exec"], &[]),
    (&["coverage", "run"], &[]),
    (&["python"], &["-W", "-X"]),
];

/// A longer script is read no further.
const MAX_COMMANDS: usize = 500;

const KEYWORDS: &[&str] = &["if", "then", "else", "do", "while", "until", "{", "!"];

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Then {
    #[default]
    End,
    And,
    Pipe,
    /// `;`, `||`, `&` or a new line: whatever comes next decides the exit status.
    Regardless,
}

#[derive(Debug, Default)]
pub struct Command {
    /// Without variables and wrappers, and with the program's directory removed.
    pub words: Vec<String>,
    /// The targets of `>` and `>>`.
    redirects: Vec<String>,
    pub then: Then,
}

impl Command {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> + Clone {
        self.words.iter().skip(1).map(String::as_str)
    }

    pub fn is_redirected(&self) -> bool {
        !self.redirects.is_empty()
    }

    /// The files that it names and would change.
    fn writes(&self) -> impl Iterator<Item = &str> {
        let mut operands: Vec<&str> =
            self.arguments().filter(|word| !word.starts_with('-')).collect();
        let in_place = || {
            self.arguments().any(|word| {
                word.starts_with("-i") || word.starts_with("-pi") || word == "--in-place"
            })
        };
        let unwritten = match self.program() {
            "tee" | "touch" | "rm" | "mv" => 0,
            "sed" | "perl" if in_place() => 1,
            "git" if matches!(operands.first(), Some(&("mv" | "rm"))) => 1,
            "cp" => operands.len().saturating_sub(1),
            _ => operands.len(),
        };
        operands.drain(..unwritten.min(operands.len()));
        operands.into_iter().chain(self.redirects.iter().map(String::as_str))
    }

    fn unwrap(&mut self) {
        let is_assignment = |word: &str| {
            word.split_once('=').is_some_and(|(name, _)| {
                name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            })
        };
        // Each round removes a wrapper. Real commands have two or three.
        for _ in 0..8 {
            let prelude = self
                .words
                .iter()
                .take_while(|word| is_assignment(word) || KEYWORDS.contains(&word.as_str()));
            self.words.drain(..prelude.count());
            let Some(program) = self.words.first_mut() else { return };
            program.drain(..program.rfind('/').map_or(0, |slash| slash + 1));
            if program
                .strip_prefix("python")
                .is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit() || b == b'.'))
            {
                program.truncate("python".len());
            }
            let wraps = |(name, _): &&(&[&str], &[&str])| {
                self.words.iter().take(name.len()).eq(name.iter())
            };
            let Some((name, valued)) = WRAPPERS.iter().find(wraps) else { return };
            if self.words.get(1).is_some_and(|word| word == "-c" || word == "-") {
                return;
            }
            let mut skip = name.len();
            while let Some(word) = self
                .words
                .get(skip)
                .filter(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            {
                skip += 1 + usize::from(valued.contains(&word.as_str()));
            }
            self.words.drain(..skip.min(self.words.len()));
        }
    }
}

#[derive(Debug, Default)]
pub struct Script {
    pub source: String,
    pub commands: Vec<Command>,
    /// It runs a check or makes a commit.
    pub has_telling_output: bool,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        let mut commands = Vec::new();
        for command in split(source) {
            let is_shell = matches!(command.program(), "sh" | "bash" | "zsh");
            match &command.words[..] {
                [_, flag, inner, ..]
                    if is_shell && flag.starts_with('-') && flag.ends_with('c') =>
                {
                    commands.extend(split(inner));
                    commands
                        .last_mut()
                        .into_iter()
                        .for_each(|last: &mut Command| last.then = command.then);
                }
                _ => commands.push(command),
            }
        }
        let script = Self { source: source.to_owned(), commands, has_telling_output: false };
        Self { has_telling_output: crate::checks::runs_any(&script) || script.commits(), ..script }
    }

    pub fn runs_handoff(&self, verb: &str) -> bool {
        self.commands.iter().any(|command| {
            command.program() == "handoff" && command.arguments().next() == Some(verb)
        })
    }

    pub fn only_runs_handoff(&self) -> bool {
        let is_ours = |command: &Command| {
            command.words.iter().take(2).any(|word| word.ends_with("handoff-path.sh"))
        };
        self.commands
            .iter()
            .all(|command| matches!(command.program(), "handoff" | "cd") || is_ours(command))
    }

    pub fn commits(&self) -> bool {
        let commits = |word: &str| matches!(word, "commit" | "cherry-pick" | "revert");
        self.commands
            .iter()
            .any(|command| command.program() == "git" && command.arguments().any(commits))
    }

    /// The paths that it would change, when started in `cwd`.
    pub fn writes(&self, cwd: &str) -> Vec<String> {
        let mut dir = Path::new(cwd).to_owned();
        let mut paths = Vec::new();
        for command in &self.commands {
            if command.program() == "cd" {
                dir.extend(command.arguments().next());
            }
            let is_literal = |word: &&str| {
                !word.is_empty() && word.len() < 256 && !word.contains(['$', '*', '\n', '`'])
            };
            let files =
                command.writes().filter(is_literal).filter(|word| !word.starts_with("/dev/"));
            paths.extend(files.map(|file| dir.join(file).to_string_lossy().into_owned()));
        }
        paths
    }
}

/// What the word being read is for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Argument,
    Output,
    Ignored,
    Delimiter,
}

#[derive(Default)]
struct Splitter {
    done: Vec<Command>,
    command: Command,
    word: Option<String>,
    role: Role,
    heredocs: Vec<String>,
}

impl Splitter {
    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match mem::take(&mut self.role) {
            Role::Argument => self.command.words.push(word),
            Role::Output => self.command.redirects.push(word),
            Role::Delimiter => self.heredocs.push(word),
            Role::Ignored => {}
        }
    }

    fn end_command(&mut self, then: Then) {
        self.end_word();
        let mut command = mem::take(&mut self.command);
        command.unwrap();
        match self.done.last_mut() {
            _ if !command.words.is_empty() || command.is_redirected() => {
                self.done.push(Command { then, ..command })
            }
            Some(last) if last.then == Then::End => last.then = then,
            _ => {}
        }
    }

    /// Starts a redirection. Digits just before it name a stream, as in `2>`.
    fn redirect(&mut self, role: Role) {
        let stream = self.word.take_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        self.end_word();
        self.role = if stream.is_some_and(|stream| stream == "2") { Role::Ignored } else { role };
    }
}

fn split(source: &str) -> Vec<Command> {
    let mut splitter = Splitter::default();
    let mut rest = source;
    while let Some(&first) = rest.as_bytes().first().filter(|_| splitter.done.len() < MAX_COMMANDS)
    {
        let mut length = 1;
        match (first, rest.as_bytes().get(1)) {
            (b' ' | b'\t' | b'\r', _) => splitter.end_word(),
            (b'\\', Some(b'\n')) => length = 2,
            (b'#', _) if splitter.word.is_none() => length = rest.find('\n').unwrap_or(rest.len()),
            (b'\n', _) => {
                splitter.end_command(Then::Regardless);
                for delimiter in splitter.heredocs.drain(..) {
                    for line in rest[length..].split_inclusive('\n') {
                        length += line.len();
                        if line.trim() == delimiter.trim_start_matches('-') {
                            break;
                        }
                    }
                }
            }
            (b'&', Some(b'>')) => splitter.end_word(),
            (b'&' | b'|' | b';' | b'(' | b')', next) => {
                let doubled = matches!(first, b'&' | b'|') && matches!(next, Some(b'&' | b'|'));
                length += usize::from(doubled);
                splitter.end_command(match (first, next) {
                    (b'&', Some(b'&')) => Then::And,
                    (b'|', next) if next != Some(&b'|') => Then::Pipe,
                    (b'(' | b')', _) => Then::End,
                    _ => Then::Regardless,
                });
            }
            (b'<' | b'>', next) => {
                length += usize::from(matches!(next, Some(b'<' | b'>' | b'&')));
                splitter.redirect(match (first, next) {
                    (b'<', Some(b'<')) => Role::Delimiter,
                    (b'<', _) | (_, Some(b'&')) => Role::Ignored,
                    _ => Role::Output,
                });
            }
            _ => {
                let (text, taken) = word_part(rest);
                splitter.word.get_or_insert_default().push_str(text);
                length = taken;
            }
        }
        rest = &rest[length..];
    }
    splitter.end_command(Then::End);
    splitter.done.last_mut().into_iter().for_each(|last| last.then = Then::End);
    splitter.done
}

/// The next stretch of a word without its quoting, and how many bytes it takes up.
fn word_part(rest: &str) -> (&str, usize) {
    let bytes = rest.as_bytes();
    let quoted = |close: Option<usize>| {
        close.map_or((&rest[1..], rest.len()), |close| (&rest[1..close], close + 1))
    };
    match bytes[0] {
        b'\'' => quoted(rest[1..].find('\'').map(|at| at + 1)),
        b'"' => {
            let is_escaped = |at: usize| {
                bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
            };
            // A commit message is usually a heredoc inside the quotes, and may hold quotes of its own.
            let from =
                if rest.starts_with("\"$(cat <<") { rest.find("\n)\"").unwrap_or(1) } else { 1 };
            quoted(
                memchr::memchr_iter(b'"', &bytes[from..])
                    .map(|at| at + from)
                    .find(|&at| !is_escaped(at)),
            )
        }
        b'\\' => {
            let end = rest.ceil_char_boundary(2.min(rest.len()));
            (&rest[1..end], end)
        }
        _ => {
            let is_special = |byte: &u8| {
                matches!(
                    byte,
                    b' ' | b'\t'
                        | b'\r'
                        | b'\n'
                        | b'&'
                        | b'|'
                        | b';'
                        | b'('
                        | b')'
                        | b'<'
                        | b'>'
                        | b'\''
                        | b'"'
                        | b'\\'
                )
            };
            let end = bytes.iter().position(is_special).unwrap_or(rest.len());
            (&rest[..end], end)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(source: &str) -> Vec<String> {
        Script::parse(source).commands.iter().map(|command| command.words.join(" ")).collect()
    }

    #[test]
    fn programs_are_seen_through_wrappers_quotes_and_heredocs() {
        assert_eq!(
            programs("cd a && CI=1 timeout 60s uv run python3 -m pytest -x 2>&1 | tail -5"),
            ["cd a", "pytest -x", "tail -5"]
        );
        assert_eq!(programs("bash -lc './node_modules/.bin/jest'"), ["jest"]);
        assert_eq!(
            programs("cat > a.md <<'EOF'\ncargo test\nEOF\necho 'npm test; x' # make"),
            ["cat", "echo npm test; x"]
        );
    }

    #[test]
    fn written_paths_follow_cd() {
        let script = Script::parse(
            "sed -i 's/a/b/' x.rs && cd web && echo 1 >> y.js 2>/dev/null; cp a b; sed -n 1p z",
        );
        assert_eq!(script.writes("/p"), ["/p/x.rs", "/p/web/y.js", "/p/web/b"]);
    }
}
