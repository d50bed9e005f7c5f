//! A sandbox whose clients talk to the mock, and terminals in which to use them.

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use handoff_core::sys::Environment;
use handoff_core::text::wording::shell_word;
use serde_json::{Value, json};

use crate::mock::{Kind, Mock, Step};
use crate::support::{Run, Sandbox};

const KEY: &str = "a-dummy-key-that-only-the-mock-sees";

pub const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };

/// Where the clients are installed. They are never run with a way out to a network.
pub fn modules() -> PathBuf {
    let routes = std::fs::read_to_string("/proc/net/route").unwrap_or_default();
    let clients =
        Environment::variable("HANDOFF_TEST_CLIENTS").filter(|_| routes.lines().count() <= 1);
    PathBuf::from(clients.expect("run these through tests/clients/run.sh")).join("node_modules")
}

pub struct Rig {
    pub sandbox: Sandbox,
    pub mock: Mock,
}

impl Rig {
    /// With handoff installed in Claude Code, whose settings start as `settings`.
    pub fn new(settings: Value) -> Self {
        let rig = Self::bare(settings);
        rig.sandbox.handoff(&["install"]).ok();
        rig
    }

    pub fn bare(mut settings: Value) -> Self {
        let modules = modules();
        let (mut sandbox, mock) = (Sandbox::new(), Mock::start());
        let claude = modules.join(format!("@anthropic-ai/claude-code-linux-{ARCH}"));
        sandbox.set(
            "PATH",
            format!(
                "{}:{}:{}",
                claude.display(),
                sandbox.env["PATH"],
                modules.join(".bin").display()
            ),
        );
        sandbox.set("CLAUDE_CODE_TMPDIR", sandbox.env["TMPDIR"].clone());
        for (name, value) in [
            ("TERM", "xterm-256color"),
            ("SHELL", "/bin/bash"),
            ("ANTHROPIC_API_KEY", KEY),
            ("ANTHROPIC_BASE_URL", &mock.url),
            ("GEMINI_API_KEY", KEY),
            ("GOOGLE_GEMINI_BASE_URL", &mock.url),
            ("MOCK_KEY", KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ] {
            sandbox.set(name, value);
        }
        let trusted =
            json!({ sandbox.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } });
        let keys = json!({ "approved": [KEY[KEY.len() - 20..]], "rejected": [] });
        sandbox.write("~/.claude.json", json!({ "hasCompletedOnboarding": true, "theme": "dark", "customApiKeyResponses": keys, "projects": trusted }).to_string());
        settings["permissions"]["defaultMode"] = "default".into();
        sandbox.write("~/.claude/settings.json", format!("{settings:#}"));
        Self { sandbox, mock }
    }

    /// Takes the built binaries off the PATH.
    pub fn hide_binaries(&mut self) {
        let binaries = format!(":{}:", Sandbox::binaries().display());
        self.sandbox.set("PATH", self.sandbox.env["PATH"].replace(&binaries, ":"));
    }

    /// An interactive Claude Code, ready for a prompt.
    pub fn claude(&self) -> Terminal<'_> {
        self.claude_with("")
    }

    pub fn claude_with(&self, arguments: &str) -> Terminal<'_> {
        let terminal = self.terminal(&format!("claude {arguments}"));
        terminal.wait_for("❯");
        sleep(Duration::from_millis(1000));
        if terminal.screen().contains("auto mode your default") {
            terminal.press("Escape");
        }
        terminal
    }

    pub fn terminal(&self, command: &str) -> Terminal<'_> {
        let terminal = Terminal {
            rig: self,
            socket: self.sandbox.root.join(format!("tmux{}", fastrand::u16(..))),
        };
        let variables: Vec<String> = self
            .sandbox
            .env
            .iter()
            .map(|(name, value)| format!("{name}={}", shell_word(value)))
            .collect();
        let launch = format!(
            "echo $$ > {}.pid; exec env -i {} {command}",
            terminal.socket.display(),
            variables.join(" ")
        );
        terminal
            .tmux(&[
                "new-session",
                "-d",
                "-x",
                "170",
                "-y",
                "200",
                &format!("sh -c {}; echo THE CLIENT HAS EXITED; sleep 600", shell_word(&launch)),
            ])
            .ok();
        terminal
    }
}

pub struct Terminal<'r> {
    rig: &'r Rig,
    socket: PathBuf,
}

impl Terminal<'_> {
    fn tmux(&self, arguments: &[&str]) -> Run {
        self.rig
            .sandbox
            .command("tmux")
            .args(&["-u", "-f", "/dev/null", "-S", self.socket.to_str().unwrap()])
            .args(arguments)
    }

    pub fn screen(&self) -> String {
        let screen = self.tmux(&["capture-pane", "-p", "-J", "-S", "-2000"]).ok();
        screen
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[track_caller]
    pub fn wait(&self, what: &str, is_so: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(90);
        while !is_so() {
            let screen = self.screen();
            assert!(
                !screen.contains("Do you want to "),
                "the client asked for permission:\n{screen}"
            );
            assert!(Instant::now() < deadline, "gave up waiting for {what}:\n{screen}");
            sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    pub fn wait_for(&self, phrase: &str) {
        self.wait(phrase, || self.screen().contains(phrase));
    }

    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]).ok();
        sleep(Duration::from_millis(300));
    }

    pub fn enter(&self, line: &str) {
        self.tmux(&["send-keys", "-l", line]).ok();
        self.wait_for(line);
        sleep(Duration::from_millis(400));
        self.press("Enter");
    }

    /// Types a prompt, waits until the model has played `steps` and the client is idle, and returns
    /// the first request.
    #[track_caller]
    pub fn say(&self, prompt: &str, steps: impl IntoIterator<Item = Step>) -> String {
        let mock = &self.rig.mock;
        let before = mock.requests(Kind::Main).len();
        mock.script(steps);
        self.enter(prompt);
        self.wait("the model's replies", || {
            mock.requests(Kind::Main).len() > before && mock.is_played()
        });
        self.settle();
        mock.requests(Kind::Main).swap_remove(before)
    }

    /// Waits until the screen has stood still for a while. A busy client animates it.
    pub fn settle(&self) {
        self.wait("a still screen", || {
            let before = self.screen();
            sleep(Duration::from_millis(1000));
            before == self.screen() && !before.contains("esc to interrupt")
        });
    }

    /// Clears the conversation, and waits until the next session has started.
    pub fn clear(&self) {
        let notes = || {
            self.rig
                .sandbox
                .tree("~/.claude/handoff/.sessions")
                .keys()
                .filter(|path| path.extension().is_some_and(|end| end == "json"))
                .count()
        };
        let before = notes();
        self.enter("/clear");
        self.wait("the next session", || notes() > before);
        self.settle();
    }

    pub fn exit(self, command: &str) {
        self.enter(command);
        self.wait_for("THE CLIENT HAS EXITED");
    }

    pub fn kill(self) {
        self.rig.sandbox.sh(&format!(
            "p=$(cat {}.pid); kill -KILL $p $(ps -o pid= --ppid $p); true",
            self.socket.display()
        ));
        self.wait_for("THE CLIENT HAS EXITED");
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]).output();
    }
}
