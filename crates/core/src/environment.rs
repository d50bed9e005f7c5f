//! Every environment variable that the product reads, and the clock.
#![expect(clippy::disallowed_methods, reason = "this is the one place")]

use std::env;
use std::path::{Path, PathBuf};

use crate::Time;
use crate::settings::Settings;

#[derive(Clone, Debug)]
pub struct Environment {
    pub now: Time,
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// Where the private stores are.
    pub root: PathBuf,
    pub settings: Settings,
    pub temp: PathBuf,
    /// `--dir`, and then `HANDOFF_PROJECT_DIR`.
    pub dir_flag: Option<PathBuf>,
    pub named_project: Option<PathBuf>,
    /// Where the client was started.
    pub client_project: Option<PathBuf>,
    pub claude: Claude,
    pub codex_home: PathBuf,
    pub codex_session: Option<String>,
    pub search_path: Vec<PathBuf>,
}

/// What Claude Code tells its hooks and its shell.
#[derive(Clone, Debug)]
pub struct Claude {
    pub config: PathBuf,
    pub session: Option<String>,
    pub pid: Option<u32>,
    pub attended: Option<bool>,
    /// A script that its shell runs before each command.
    pub env_file: Option<PathBuf>,
    pub compact_window: Option<u64>,
    pub compact_percent: Option<f64>,
}

impl Environment {
    pub fn read() -> Self {
        let text = Self::variable;
        let cwd = env::current_dir().unwrap_or_default();
        let home = dirs::home_dir().unwrap_or_else(|| cwd.clone());
        // A client's settings pass `~` on as it is.
        let path = |name: &str| {
            let value = env::var_os(name).filter(|value| !value.is_empty())?;
            Some(cwd.join(expand(Path::new(&value), &home)))
        };
        Self {
            now: chrono::Utc::now(),
            root: path("CLAUDE_HANDOFF_ROOT").unwrap_or_else(|| home.join(".claude/handoff")),
            settings: Settings::read(text),
            temp: env::temp_dir(),
            dir_flag: None,
            named_project: path("HANDOFF_PROJECT_DIR"),
            client_project: path("CLAUDE_PROJECT_DIR"),
            claude: Claude {
                config: path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude")),
                session: text("CLAUDE_CODE_SESSION_ID"),
                pid: text("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
                attended: text("CLAUDE_CODE_SESSION_ATTENDED").map(|value| value != "0"),
                env_file: path("CLAUDE_ENV_FILE"),
                compact_window: text("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
                    .and_then(|tokens| tokens.parse().ok()),
                compact_percent: text("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
                    .and_then(|percent| percent.parse().ok()),
            },
            codex_home: path("CODEX_HOME").unwrap_or_else(|| home.join(".codex")),
            codex_session: text("CODEX_SESSION_ID"),
            search_path: env::var_os("PATH")
                .map(|path| env::split_paths(&path).collect())
                .unwrap_or_default(),
            home,
            cwd,
        }
    }

    pub fn variable(name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| !value.trim().is_empty())
    }

    /// The session whose agent is running this command.
    pub fn calling_session(&self) -> Option<&str> {
        self.codex_session.as_deref().or(self.claude.session.as_deref())
    }

    /// `path` as an absolute path, with `~` expanded.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.cwd.join(expand(path, &self.home))
    }

    /// `path` as a person would write it.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) if self.home.parent().is_some() => {
                Path::new("~").join(rest).display().to_string()
            }
            _ => path.display().to_string(),
        }
    }
}

fn expand(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| home.join(rest))
}

/// The names of the variables that would point `git` at another repository, index or configuration.
pub(crate) fn git_overrides() -> impl Iterator<Item = std::ffi::OsString> {
    let kept = [
        "GIT_CONFIG_GLOBAL",
        "GIT_CONFIG_SYSTEM",
        "GIT_CONFIG_NOSYSTEM",
        "GIT_EXEC_PATH",
        "GIT_AUTHOR_EMAIL",
    ];
    let overrides = move |name: &str| name.starts_with("GIT_") && !kept.contains(&name);
    env::vars_os().map(|(name, _)| name).filter(move |name| name.to_str().is_some_and(overrides))
}
