//! What the client's own settings say about when it compacts and what the model may run unasked.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::client::Client;
use crate::hook::Call;
use crate::{Environment, disk};

/// Assumed where the client does not say. It is never shown to the user.
const USUAL_WINDOW: u64 = 200_000;
/// Claude Code uses no more of a larger window unless told to, and keeps some for the reply and the summary. With a 200k
/// model and no setting it goes on until the API refuses a request, so there this errs on the early side.
const DEFAULT_WINDOW: u64 = 400_000;
const REPLY_RESERVE: u64 = 20_000;
const SUMMARY_RESERVE: u64 = 13_000;

pub enum ClientSettings {
    /// From the least to the most binding.
    Claude(Vec<ClaudeFile>),
    /// The text of `config.toml`.
    Codex(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaudeFile {
    auto_compact_window: Value,
    permissions: Value,
}

/// The files that Claude Code reads for a session started in `dir`, from the least to the most binding.
pub fn claude_files(env: &Environment, dir: &Path) -> [PathBuf; 4] {
    let managed = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    let (user, managed) =
        (env.claude.config.join("settings.json"), Path::new(managed).join("managed-settings.json"));
    [user, dir.join(".claude/settings.json"), dir.join(".claude/settings.local.json"), managed]
}

impl ClientSettings {
    pub(super) fn read(call: &Call) -> Self {
        match call.client {
            Client::Codex => Self::codex(&call.env),
            _ => Self::claude(
                &call.env,
                &call.env.client_project.clone().unwrap_or_else(|| call.cwd()),
            ),
        }
    }

    pub fn claude(env: &Environment, dir: &Path) -> Self {
        Self::Claude(
            claude_files(env, dir).iter().filter_map(|path| disk::read_json(path)).collect(),
        )
    }

    fn codex(env: &Environment) -> Self {
        Self::Codex(
            String::from_utf8_lossy(
                &disk::read(&env.codex_home.join("config.toml"), 1 << 20).unwrap_or_default(),
            )
            .into_owned(),
        )
    }

    pub(super) fn compaction_point(&self, env: &Environment, window: Option<u64>) -> u64 {
        let window = window.unwrap_or(USUAL_WINDOW);
        match self {
            Self::Claude(files) => {
                let chosen = env.claude.compact_window.or_else(|| {
                    files.iter().rev().find_map(|file| file.auto_compact_window.as_u64())
                });
                let usable = window
                    .min(chosen.map_or(DEFAULT_WINDOW, |chosen| chosen.max(100_000)))
                    .saturating_sub(REPLY_RESERVE);
                let percent = env
                    .claude
                    .compact_percent
                    .filter(|percent| (0.1..=100.0).contains(percent))
                    .unwrap_or(100.0);
                usable
                    .saturating_sub(SUMMARY_RESERVE)
                    .min((usable as f64 * percent / 100.0) as u64)
                    .max(window / 100)
            }
            // It reports 95% of the model's window, and compacts at 90%.
            Self::Codex(config) => {
                let setting = |line: &str| {
                    line.strip_prefix("model_auto_compact_token_limit")?
                        .split(['=', '#'])
                        .nth(1)?
                        .trim()
                        .replace('_', "")
                        .parse()
                        .ok()
                };
                let top_level =
                    config.lines().map(str::trim).take_while(|line| !line.starts_with('['));
                top_level.filter_map(setting).fold(window.saturating_mul(90) / 95, u64::min)
            }
        }
    }

    /// Whether `handoff save` would run without a prompt that nobody may be there to answer.
    pub(super) fn can_file(&self, env: &Environment, mode: &str) -> bool {
        match self {
            _ if mode == "plan" => false,
            Self::Claude(_) if self.has_rule("deny", "save") || self.has_rule("ask", "save") => {
                false
            }
            Self::Claude(_) => {
                matches!(mode, "bypassPermissions" | "auto") || self.has_rule("allow", "save")
            }
            Self::Codex(config) => {
                config.contains("danger-full-access")
                    || config.replace("\\\\", "\\").contains(&*env.root.to_string_lossy())
            }
        }
    }

    /// Whether one of Claude Code's permission lists has a rule that covers `handoff VERB …`.
    pub fn has_rule(&self, list: &str, verb: &str) -> bool {
        let Self::Claude(files) = self else { return false };
        let covers = |rule: &str| {
            let prefix = rule
                .strip_prefix("Bash(")
                .and_then(|pattern| pattern.strip_suffix("*)"))
                .map(|prefix| prefix.replace(':', " "));
            rule == "Bash"
                || prefix.is_some_and(|prefix| format!("handoff {verb} ").starts_with(&prefix))
        };
        files
            .iter()
            .filter_map(|file| file.permissions[list].as_array())
            .flatten()
            .filter_map(Value::as_str)
            .any(covers)
    }
}
