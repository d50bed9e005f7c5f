//! Codex.

use std::path::{Path, PathBuf};

use handoff_transcript::Format;
use toml_edit::{Document, Item};

use super::{
    Cap, Checkpoints, Clearing, Compaction, Drafts, Output, Presence, Profile, Terminal,
    Transcript, Unit,
};
use crate::sys::{Environment, Error, Result, disk, paths};

pub const PROFILE: Profile = Profile {
    key: "codex",
    name: "Codex",
    skill: "$handoff",
    cap: Cap { limit: 10_000, unit: Unit::Bytes },
    format: Format::CODEX,
    output: Output::Nested,
    config_dir,
    sent: |transcript, has_key| has_key("turn_id") || transcript.starts_with("rollout-"),
    session_variable: Some("CODEX_SESSION_ID"),
    // Its hooks run in a daemon that has the environment of whichever terminal started it.
    launch_variable: None,
    shell_setup_variable: None,
    terminal: Terminal::InDirectory("codex"),
    presence,
    find_transcript: |_, _, _| None,
    filed_under: |_, _| None,
    transcripts,
    reopen: "codex resume ",
    clearing: Clearing::StartOnly,
    compaction: Compaction::Start,
    replaces_history_after_start: false,
    drops_context_on_resume: false,
    ends_late: true,
    hears_plain_output: false,
    can_reset: false,
    checkpoints: Some(Checkpoints {
        compaction_point,
        can_file: |env| Ok(Config::read(env)?.can_write(env)),
    }),
    drafts: Drafts::Heredoc,
};

fn config_dir(env: &Environment) -> PathBuf {
    env.path_variable("CODEX_HOME").unwrap_or_else(|| env.home.join(".codex"))
}

/// A rollout is `sessions/YEAR/MONTH/DAY/rollout-2027-01-28T14-30-00-ID.jsonl`, until it is archived.
fn transcripts(env: &Environment) -> Vec<Transcript> {
    let files = [("sessions", 3), ("archived_sessions", 0)].into_iter().flat_map(|(dir, depth)| {
        disk::files_at_depth(env, &config_dir(env).join(dir), depth, ".jsonl")
    });
    let id_start = "rollout-2027-01-28T14-30-00-".len();
    files
        .filter_map(|path| Some(Transcript::new(paths::stem(&path).get(id_start..)?, path)))
        .collect()
}

/// A rollout that cannot be read yet is reported when it is captured.
fn presence(_: &str, transcript: Option<&Path>) -> Option<Presence> {
    let is_unattended = Format::CODEX.opens_unattended(transcript?).ok()?;
    Some(if is_unattended { Presence::Script } else { Presence::Person })
}

/// It reports 95% of the model's window, and compacts at 90% unless it is told otherwise.
fn compaction_point(env: &Environment, window: u64) -> Result<u64> {
    let config = Config::read(env)?;
    let limit = config.setting("model_auto_compact_token_limit").and_then(Item::as_integer);
    let usual = window.saturating_mul(90) / 95;
    Ok(limit.map_or(usual, |limit| usual.min(limit.unsigned_abs())))
}

/// `config.toml`.
pub struct Config(pub Document<String>);

/// Where in the configuration the sandbox's writable paths are listed.
#[derive(PartialEq)]
pub enum Sandbox<'c> {
    Off,
    /// Nothing can be added to it.
    Fixed(&'c str),
    /// `sandbox_workspace_write.writable_roots`
    Roots,
    /// `permissions.NAME.filesystem`
    Profile(&'c str),
}

impl Config {
    pub fn path(env: &Environment) -> PathBuf {
        config_dir(env).join("config.toml")
    }

    pub fn read(env: &Environment) -> Result<Self> {
        let text = disk::if_present(disk::read_text(&Self::path(env), 8 << 20))?;
        Self::parse(&Self::path(env), text.unwrap_or_default())
    }

    pub fn parse(path: &Path, text: String) -> Result<Self> {
        Document::parse(text).map(Self).map_err(|error| {
            let place = error.to_string().lines().next().unwrap_or_default().to_owned();
            let problem =
                format!("could not parse {}: {place}: {}", path.display(), error.message());
            Error::refused(problem, "Codex cannot read it either; correct it and try again")
        })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.0.as_item(), |item, key| item.get(key))
    }

    /// A top-level setting, or the chosen profile's.
    fn setting(&self, key: &str) -> Option<&Item> {
        let profile = self.get(&["profile"]).and_then(Item::as_str);
        profile.and_then(|name| self.get(&["profiles", name, key])).or_else(|| self.get(&[key]))
    }

    pub fn sandbox(&self) -> Sandbox<'_> {
        let text = |key: &str| self.setting(key).and_then(Item::as_str);
        // `sandbox_mode` overrules `default_permissions`.
        match (text("sandbox_mode"), text("default_permissions")) {
            (Some("danger-full-access"), _) | (None, Some(":danger-full-access")) => Sandbox::Off,
            (Some(mode @ "read-only"), _) => Sandbox::Fixed(mode),
            (None, Some(name)) if name.starts_with(':') => Sandbox::Fixed(name),
            (None, Some(name)) => Sandbox::Profile(name),
            _ => Sandbox::Roots,
        }
    }

    /// Whether commands in the sandbox can write to the private store.
    pub fn can_write(&self, env: &Environment) -> bool {
        let holds_store =
            |path: &str| env.root.starts_with(env.resolve(path.as_ref())) && path != ".";
        match self.sandbox() {
            Sandbox::Off => true,
            Sandbox::Fixed(_) => false,
            Sandbox::Roots => {
                let roots = self
                    .get(&["sandbox_workspace_write", "writable_roots"])
                    .and_then(Item::as_array);
                roots.into_iter().flatten().filter_map(|root| root.as_str()).any(holds_store)
            }
            Sandbox::Profile(name) => {
                let parent = |name: &&str| self.get(&["permissions", name, "extends"])?.as_str();
                let profiles = std::iter::successors(Some(name), parent).take(8);
                let tables = profiles.filter_map(|name| {
                    self.get(&["permissions", name, "filesystem"])?.as_table_like()
                });
                let mut rules = tables.flat_map(|table| table.iter());
                rules.any(|(path, access)| access.as_str() == Some("write") && holds_store(path))
            }
        }
    }
}
