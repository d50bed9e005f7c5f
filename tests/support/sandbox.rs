use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use handoff_core::sys::Environment;
use serde_json::{Value, json};

use super::Transcript;

pub struct Sandbox {
    _dir: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
    /// Runs everything at low priority, so that a crowd does not make other tests miss their
    /// deadlines.
    pub is_nice: bool,
}

/// A command with nothing in its environment but the sandbox's.
pub struct Run {
    pub command: Command,
    stdin: Vec<u8>,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// Those that cargo has just built, unless `HANDOFF_TEST_BINARIES` names an install to test
    /// instead.
    pub fn binaries() -> &'static Path {
        static INSTALLED: LazyLock<Option<String>> =
            LazyLock::new(|| Environment::variable("HANDOFF_TEST_BINARIES"));
        INSTALLED
            .as_ref()
            .map_or(Path::new(env!("CARGO_BIN_EXE_handoff")).parent().unwrap(), Path::new)
    }

    /// With a project that is a git repository on `main`, with one commit.
    pub fn new() -> Self {
        let sandbox = Self::without_git();
        sandbox.write("README.md", "demo\n");
        sandbox.sh("git init -q && git add -A && git commit -qm init");
        sandbox
    }

    pub fn without_git() -> Self {
        let dir = tempfile::Builder::new().prefix("h").tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let [home, project, temp] = ["home", "app", "tmp"].map(|name| root.join(name));
        [&home, &project, &temp].into_iter().for_each(|dir| fs::create_dir(dir).unwrap());
        fs::write(
            home.join(".gitconfig"),
            "[user]\nname=Dev\nemail=dev@example.com\n[init]\ndefaultBranch=main\n[gc]\nauto=0\n",
        )
        .unwrap();
        // Only the directories of the tools, so that no installed copy of the product is found.
        let outer = Environment::search_path();
        let tools = ["git", "node", "tmux"]
            .iter()
            .filter_map(|tool| outer.iter().find(|dir| dir.join(tool).is_file()));
        let path = [Self::binaries()]
            .into_iter()
            .chain(tools.map(PathBuf::as_path))
            .chain(["/usr/bin", "/bin"].map(Path::new));
        let path = std::env::join_paths(path).unwrap().into_string().unwrap();
        let variables = [
            ("HOME", home.to_str().unwrap()),
            ("TMPDIR", temp.to_str().unwrap()),
            ("PATH", &path),
            ("TZ", "UTC"),
            ("LANG", "C.UTF-8"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        let env = variables
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        Self { _dir: dir, root, home, project, env, is_nice: false }
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_str().unwrap().to_owned());
    }

    /// `path` is in the project, or in the home if it starts with `~/`.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        path.as_ref()
            .strip_prefix("~")
            .map_or_else(|_| self.project.join(&path), |rest| self.home.join(rest))
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn age(&self, path: impl AsRef<Path>, hours: u64) {
        fs::File::open(self.path(path))
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(hours * 3600))
            .unwrap();
    }

    /// Every file under `dir` with its contents, and every link with its target.
    pub fn tree(&self, dir: impl AsRef<Path>) -> BTreeMap<PathBuf, String> {
        let mut found = BTreeMap::new();
        for entry in fs::read_dir(self.path(dir)).into_iter().flatten().flatten() {
            let (path, kind) = (entry.path(), entry.file_type().unwrap());
            let contents = match fs::read_link(&path) {
                Ok(target) => format!("-> {}", target.display()),
                Err(_) if kind.is_file() => {
                    String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned()
                }
                Err(_) => String::new(),
            };
            if kind.is_dir() {
                found.extend(self.tree(&path));
            }
            found.insert(path, contents);
        }
        found
    }

    /// The text of every file that the product could have written.
    pub fn stored(&self) -> String {
        let places = ["~/.claude/handoff", "~/.local", "thoughts"];
        places.into_iter().flat_map(|dir| self.tree(dir).into_values()).collect()
    }

    /// Makes another repository beside the project, with a first commit of its own.
    pub fn repository(&self, name: &str) -> PathBuf {
        let made = format!("git init -q {name} && git -C {name} commit -q --allow-empty -m {name}");
        self.shell(&made).dir(&self.root).ok();
        self.root.join(name)
    }

    pub fn store(&self) -> PathBuf {
        self.handoff(&["path"]).ok().trim_end().into()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Run {
        let mut command =
            Command::new(if self.is_nice { "nice".as_ref() } else { program.as_ref() });
        command.args(self.is_nice.then_some(program));
        command.env_clear().envs(&self.env).current_dir(&self.project);
        Run { command, stdin: Vec::new() }
    }

    pub fn shell(&self, script: &str) -> Run {
        self.command("sh").args(&["-c", script])
    }

    pub fn sh(&self, script: &str) -> String {
        self.shell(script).ok()
    }

    pub fn handoff(&self, arguments: &[&str]) -> Run {
        self.command("handoff").args(arguments)
    }

    /// Files a handoff, and returns its path.
    pub fn save(&self, draft: &str) -> PathBuf {
        self.handoff(&["save"]).stdin(draft).ok().trim_end().into()
    }

    pub fn list(&self) -> Vec<Value> {
        serde_json::from_str(&self.handoff(&["list", "--json"]).ok()).unwrap()
    }

    /// The titles of the threads that `status` counts as unfinished.
    pub fn unfinished(&self) -> Vec<String> {
        let rows: Vec<Value> =
            serde_json::from_str(&self.handoff(&["status", "--json"]).ok()).unwrap();
        let unfinished = rows.iter().filter(|row| row["unfinished"] == true);
        unfinished.map(|row| row["title"].as_str().unwrap().to_owned()).collect()
    }

    pub fn transcript_path(&self, session: &str) -> PathBuf {
        self.home.join(format!(".claude/projects/app/{session}.jsonl"))
    }

    pub fn transcript(&self, session: &str) -> Transcript {
        Transcript::new(self.transcript_path(session), &self.project)
    }

    /// A hook, called as Claude Code calls it, with `fields` added to its payload.
    pub fn hook(&self, binary: &str, session: &str, fields: Value) -> Run {
        let mut payload = json!({ "session_id": session, "transcript_path": self.transcript_path(session), "cwd": self.project });
        payload.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
        self.command(binary)
            .env("CLAUDE_PROJECT_DIR", &self.project)
            .within(session)
            .stdin(payload.to_string())
    }

    pub fn start(&self, session: &str, source: &str) -> Run {
        self.hook(
            "load-handoff",
            session,
            json!({ "hook_event_name": "SessionStart", "source": source }),
        )
    }

    pub fn end(&self, session: &str, reason: &str) -> Run {
        self.hook(
            "save-handoff",
            session,
            json!({ "hook_event_name": "SessionEnd", "reason": reason }),
        )
    }

    /// Compacts `session`, and returns what its model is then given.
    pub fn compact(&self, session: &str) -> String {
        self.hook(
            "pre-compact",
            session,
            json!({ "hook_event_name": "PreCompact", "trigger": "auto" }),
        )
        .ok();
        self.start(session, "compact").context()
    }

    /// What the model of a new session is given.
    pub fn briefing(&self) -> String {
        self.command("load-handoff").stdin("{}").context()
    }
}

impl Run {
    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        self.stdin = input.as_ref().to_vec();
        self
    }

    /// As run by that session's client or agent.
    pub fn within(self, session: &str) -> Self {
        self.env("CLAUDE_CODE_SESSION_ID", session)
    }

    pub fn pid(self, pid: u32) -> Self {
        self.env("CLAUDE_PID", pid.to_string())
    }

    /// Starts it and sends its input, leaving stdin open.
    pub fn spawn_open(mut self) -> Child {
        let mut child = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // It may refuse its input before it has read all of it.
        let _ = child.stdin.as_mut().unwrap().write_all(&self.stdin);
        child
    }

    pub fn spawn(self) -> Child {
        let mut child = self.spawn_open();
        child.stdin.take();
        child
    }

    pub fn output(self) -> Output {
        Output::of(self.spawn())
    }

    /// Its stdout, once it has succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        self.output().ok()
    }

    /// Its stderr, once it has failed with this code.
    #[track_caller]
    pub fn fails(self, code: i32) -> String {
        let output = self.output();
        assert_eq!(output.code, Some(code), "{output:#?}");
        output.stderr
    }

    /// What a hook tells the model, and what it tells the user.
    #[track_caller]
    pub fn told(self) -> (String, String) {
        let stdout = self.ok();
        let answer: Value =
            if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() };
        [&answer["hookSpecificOutput"]["additionalContext"], &answer["systemMessage"]]
            .map(|text| text.as_str().unwrap_or_default().to_owned())
            .into()
    }

    #[track_caller]
    pub fn context(self) -> String {
        self.told().0
    }
}

impl Output {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }
}
