//! One simple command, seen through the programs that only wrap it.

/// Programs that run their arguments: their own words, their options that take a value, and how
/// many operands (a container or an image) come before the command.
const WRAPPERS: &[(&[&str], &[&str], usize)] = &[
    (&["env"], &["-u", "-C"], 0),
    (&["time"], &["-f", "-o"], 0),
    (&["timeout"], &["-s", "-k"], 0),
    (&["gtimeout"], &["-s", "-k"], 0),
    (&["sudo"], &["-u"], 0),
    (&["nice"], &["-n"], 0),
    (&["nohup"], &[], 0),
    (&["rtk"], &[], 0),
    (&["exec"], &[], 0),
    (&["stdbuf"], &[], 0),
    (&["xvfb-run"], &[], 0),
    (&["cross-env"], &[], 0),
    (&["corepack"], &[], 0),
    (&["npx"], &["-p"], 0),
    (&["bunx"], &[], 0),
    (&["uvx"], &["--from", "--with"], 0),
    (&["npm", "exec"], &[], 0),
    (&["pnpm", "exec"], &[], 0),
    (&["pnpm", "dlx"], &[], 0),
    (&["uv", "run"], UV_OPTIONS, 0),
    (&["poetry", "run"], &[], 0),
    (&["pipenv", "run"], &[], 0),
    (&["pdm", "run"], &[], 0),
    (&["pixi", "run"], &["-e"], 0),
    (&["conda", "run"], &["-n"], 0),
    (&["bundle", "exec"], &[], 0),
    (&["coverage", "run"], &[], 0),
    (&["python"], &["-W", "-X"], 0),
    (&["docker", "compose", "exec"], CONTAINER_OPTIONS, 1),
    (&["docker", "compose", "run"], CONTAINER_OPTIONS, 1),
    (&["docker-compose", "exec"], CONTAINER_OPTIONS, 1),
    (&["docker-compose", "run"], CONTAINER_OPTIONS, 1),
    (&["docker", "exec"], CONTAINER_OPTIONS, 1),
    (&["docker", "run"], CONTAINER_OPTIONS, 1),
    (&["podman", "exec"], CONTAINER_OPTIONS, 1),
    (&["podman", "run"], CONTAINER_OPTIONS, 1),
];
const UV_OPTIONS: &[&str] =
    &["--with", "--python", "--extra", "--group", "--project", "--directory", "--package"];
const CONTAINER_OPTIONS: &[&str] = &["-e", "-v", "-w", "-u", "-p", "--name", "--env", "--network"];

const KEYWORDS: &[&str] = &["if", "then", "else", "do", "while", "until", "{", "!"];

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Then {
    #[default]
    End,
    And,
    Pipe,
    Background,
    /// `;`, `||` or a new line: whatever comes next decides the exit status.
    Regardless,
}

#[derive(Debug, Default)]
pub struct Command {
    /// Without variables and wrappers, and with the program's directory removed.
    pub words: Vec<String>,
    /// As it was typed, without redirections at its end.
    pub typed: String,
    /// The targets of `>` and `>>`.
    pub(super) redirects: Vec<String>,
    pub(super) has_heredoc: bool,
    /// How many brackets it stands in.
    pub(super) depth: usize,
    pub then: Then,
}

impl Command {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> + Clone {
        self.words.iter().skip(1).map(String::as_str)
    }

    /// The command that its first argument names.
    pub fn without_program(&self) -> Self {
        Self { words: self.words[1..].to_vec(), ..Self::default() }
    }

    /// Whether it is unlikely to be why a script failed. A `cd` that fails says so.
    pub(super) fn hardly_fails(&self) -> bool {
        matches!(
            self.program(),
            "cd" | "echo" | "printf" | "true" | "export" | "tail" | "head" | "tee" | "sleep"
        )
    }

    pub(super) fn is_redirected(&self) -> bool {
        !self.redirects.is_empty()
    }

    pub fn is_git(&self, verbs: &[&str]) -> bool {
        self.program() == "git" && self.arguments().take(5).any(|word| verbs.contains(&word))
    }

    /// Whether it only looks at things or moves them about. What such a command prints may quote a
    /// failure, but is never one.
    #[rustfmt::skip]
    pub fn is_plumbing(&self) -> bool {
        let is_cmdlet = self.program().split_once('-').is_some_and(|(verb, noun)| {
            noun == "Object" || matches!(verb, "Get" | "Set" | "Select" | "Out" | "Write")
        });
        is_cmdlet || matches!(
            self.program(),
            "" | "cd" | "pushd" | "popd" | "pwd" | "ls" | "cat" | "head" | "tail" | "less" | "nl"
                | "grep" | "egrep" | "rg" | "sed" | "awk" | "find" | "fd" | "tree" | "wc" | "sort"
                | "uniq" | "cut" | "tr" | "tee" | "xargs" | "jq" | "diff" | "stat" | "file" | "du"
                | "echo" | "printf" | "sleep" | "true" | "false" | "test" | "[" | "[[" | "which"
                | "command" | "type" | "date" | "mkdir" | "rm" | "cp" | "mv" | "touch" | "chmod"
                | "ln" | "ps" | "lsof" | "kill" | "pkill" | "wait" | "for" | "done" | "fi" | "}"
                | "break" | "continue" | "nc" | "ping" | "netstat" | "ss" | "pgrep" | "printenv"
                | "read" | "exit" | "set" | "export" | "source" | "." | "git" | "gh" | "glab"
                | "curl" | "wget" | "journalctl" | "handoff"
        )
    }

    /// Whether all that it prints is source code or the names of files. A log is neither.
    pub(super) fn only_shows_files(&self) -> bool {
        match self.program() {
            "git" => self.is_git(&["diff", "show", "log", "grep", "blame", "status"]),
            "gh" | "glab" | "curl" | "wget" | "journalctl" | "nc" | "ping" => false,
            "tail" if self.arguments().any(|word| word.contains(['/', '.'])) => false,
            _ => self.is_plumbing() && !self.arguments().any(|word| word.contains(".log")),
        }
    }

    pub(super) fn sets_environment(&self) -> bool {
        matches!(self.program(), "export" | "source" | ".")
            && self.typed.len() <= 120
            && !self.typed.contains("$(")
    }

    /// Whether a later session might want to run it again.
    pub fn is_worth_repeating(&self) -> bool {
        let asks_a_service = matches!(self.program(), "gh" | "glab" | "curl");
        let is_inline_script = self.typed.contains('\n')
            || self.has_heredoc
            || self.arguments().next().is_some_and(|flag| matches!(flag, "-c" | "-e"));
        (asks_a_service || !self.is_plumbing()) && !is_inline_script && self.typed.len() <= 300
    }

    /// Whether it is one of these verbs of a forge's command, such as `gh pr create`.
    pub fn is_forge(&self, verbs: &[&str]) -> bool {
        matches!(self.program(), "gh" | "glab")
            && self.arguments().nth(1).is_some_and(|verb| verbs.contains(&verb))
    }

    /// Whether it may put a failure right without naming a file, as an install or a fixer does.
    pub fn repairs(&self) -> bool {
        let mends = ["install", "add", "sync", "generate", "tidy", "--fix", "--write", "-w"];
        self.is_git(&[
            "checkout", "switch", "restore", "reset", "apply", "merge", "pull", "rebase", "stash",
        ]) || (!self.is_plumbing() && self.arguments().any(|word| mends.contains(&word)))
    }

    /// The file that it prints.
    pub fn reads(&self) -> Option<&str> {
        let prints =
            matches!(self.program(), "cat" | "head" | "tail" | "nl" | "sed" | "Get-Content");
        let is_path = |word: &&str| word.contains('.') && !word.contains([' ', '*', '$', ',']);
        if prints { self.arguments().last().filter(is_path) } else { None }
    }

    /// The script that it hands to another shell.
    pub(super) fn inner_script(&self) -> Option<&str> {
        let [_, flag, inner, ..] = &self.words[..] else { return None };
        let is_shell = matches!(self.program(), "sh" | "bash" | "zsh");
        (is_shell && flag.starts_with('-') && flag.ends_with('c')).then_some(inner)
    }

    /// The files that it names and would change.
    pub(super) fn writes(&self) -> impl Iterator<Item = &str> {
        let operands = self.arguments().filter(|word| !word.starts_with('-'));
        let unwritten = match self.program() {
            "tee" | "touch" | "rm" | "mv" => 0,
            "sed" | "perl" if self.arguments().any(is_in_place) => 1,
            "git" if matches!(self.arguments().next(), Some("mv" | "rm")) => 1,
            "cp" => operands.clone().count().saturating_sub(1),
            _ => usize::MAX,
        };
        operands.skip(unwritten).chain(self.redirects.iter().map(String::as_str))
    }

    /// Removes variables and wrappers from the front of its words.
    pub(super) fn unwrap(&mut self) {
        if !self.words.is_empty() && self.words.iter().all(|word| is_assignment(word)) {
            return self.words.insert(0, "export".into());
        }
        // Each round removes a wrapper. Real commands have two or three.
        for _ in 0..8 {
            let is_prelude =
                |word: &&String| is_assignment(word) || KEYWORDS.contains(&word.as_str());
            self.words.drain(..self.words.iter().take_while(is_prelude).count());
            let Some(program) = self.words.first_mut() else { return };
            program.drain(..program.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
            if let Some(ending) =
                [".exe", ".cmd", ".bat"].iter().find(|own| program.ends_with(*own))
            {
                program.truncate(program.len() - ending.len());
            }
            if let Some(version) = program.strip_prefix("python")
                && version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            {
                program.truncate("python".len());
            }
            let Some(length) = self.wrapper_length() else { return };
            self.words.drain(..length);
        }
    }

    /// How many words at its front belong to a wrapper.
    fn wrapper_length(&self) -> Option<usize> {
        let words = &self.words;
        let second = words.get(1).map(String::as_str)?;
        if self.is_plumbing() || matches!(second, "-c" | "-") {
            return None;
        }
        // Version managers, secret managers and kubectl all say `TOOL exec … -- COMMAND`.
        if matches!(second, "exec" | "x" | "develop")
            && let Some(dashes) = words.iter().position(|word| word == "--")
            && !matches!(self.program(), "npm" | "pnpm" | "bundle" | "docker")
        {
            return Some(dashes + 1).filter(|&length| length < words.len());
        }
        if matches!(self.program(), "sh" | "bash") && !second.starts_with('-') {
            return Some(1);
        }
        let (name, valued, operands) =
            WRAPPERS.iter().find(|(name, ..)| words.iter().take(name.len()).eq(name.iter()))?;
        let mut length = name.len();
        while let Some(word) = words.get(length)
            && word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        {
            length += if valued.contains(&word.as_str()) { 2 } else { 1 };
        }
        Some(length + operands).filter(|&length| length < words.len())
    }
}

/// An option with which `sed` or `perl` rewrites its files.
fn is_in_place(word: &str) -> bool {
    word.starts_with("-i") || word.starts_with("-pi") || word == "--in-place"
}

fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}
