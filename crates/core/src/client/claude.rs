//! Claude Code.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use handoff_transcript::Format;
use serde_json::Value;

use super::{
    Cap, Clearing, Compaction, Drafts, Output, Presence, Profile, Terminal, Transcript, Unit,
};
use crate::sys::{Environment, disk, paths};

/// It compacts this many tokens short of its window, and takes no smaller window than the least.
pub const RESERVE: u64 = 33_000;
pub const LEAST_WINDOW: u64 = 100_000;

const SESSION: &str = "CLAUDE_CODE_SESSION_ID";

pub const PROFILE: Profile = Profile {
    key: "claude",
    name: "Claude Code",
    skill: "/handoff",
    cap: Cap { limit: 10_000, unit: Unit::Utf16 },
    format: Format::CLAUDE,
    output: Output::Nested,
    config_dir,
    // Cursor and Copilot can run the hooks in Claude Code's settings, but read no such output.
    sent: |_, has_key| {
        !["conversation_id", "cursor_version", "sessionId", "timestamp"].into_iter().any(has_key)
    },
    session_variable: Some(SESSION),
    launch_variable: Some("CLAUDE_PROJECT_DIR"),
    shell_setup_variable: Some("CLAUDE_ENV_FILE"),
    terminal: Terminal::Named("CLAUDE_PID"),
    presence,
    find_transcript,
    filed_under,
    transcripts,
    reopen: "claude --resume ",
    clearing: Clearing::EndThenStart,
    compaction: Compaction::Start,
    replaces_history_after_start: false,
    drops_context_on_resume: false,
    ends_late: false,
    hears_plain_output: true,
    can_reset: true,
    // Braces or unusual spaces in a heredoc raise a dialog, whatever the rules allow.
    drafts: Drafts::OwnDirectory,
};

fn config_dir(env: &Environment) -> PathBuf {
    env.path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home.join(".claude"))
}

fn presence(session: &str, _: Option<&Path>) -> Option<Presence> {
    let variable = Environment::variable;
    if variable(SESSION)? != session {
        return None;
    }
    // A background session says that it is unattended even while the user types in it.
    if variable("CLAUDE_CODE_SESSION_ATTENDED")? != "0" {
        return Some(Presence::Person);
    }
    let is_interactive = variable("CLAUDE_CODE_ENTRYPOINT").as_deref() == Some("cli");
    Some(match (is_interactive, variable("CLAUDE_JOB_DIR")) {
        (true, Some(_)) => Presence::Person,
        (true, None) => Presence::Helper,
        (false, _) => Presence::Script,
    })
}

/// The transcript moves to a sibling folder when its session enters a worktree or runs `/cd`.
fn find_transcript(env: &Environment, session: &str, last: Option<&Path>) -> Option<PathBuf> {
    let standard = (config_dir(env).join("projects"), format!("{session}.jsonl").into());
    let beside = last
        .and_then(|path| Some((path.parent()?.parent()?.to_owned(), path.file_name()?.to_owned())));
    let mut places = Vec::from_iter(beside);
    if !places.contains(&standard) {
        places.push(standard);
    }
    places.into_iter().find_map(|(projects, name)| {
        let folders = fs::read_dir(projects).ok()?.flatten().take(5000);
        folders.map(|folder| folder.path().join(&name)).find(|path| path.is_file())
    })
}

/// A transcript's folder is its directory's path with a dash for all but letters and digits.
fn filed_under(transcript: &Path, cwd: &Path) -> Option<PathBuf> {
    let folder = transcript.parent()?.file_name()?.to_str()?;
    let is_named = |dir: &&Path| {
        dir.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-") == folder
    };
    cwd.ancestors().find(is_named).map(Path::to_owned)
}

pub fn managed_dir() -> PathBuf {
    PathBuf::from(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    })
}

/// The files that it reads for a session in the project, from the least to the most binding.
pub fn settings_files(env: &Environment, root: &Path) -> Vec<PathBuf> {
    let managed = managed_dir();
    let project = root.join(".claude");
    let drop_ins =
        env.or_report(disk::entries(&managed.join("managed-settings.d"))).unwrap_or_default();
    let mut drop_ins = Vec::from_iter(drop_ins.iter().map(|entry| entry.path()));
    drop_ins.retain(|path| paths::file_name(path).ends_with(".json"));
    drop_ins.sort_unstable();
    let mut files = vec![
        config_dir(env).join("settings.json"),
        project.join("settings.json"),
        project.join("settings.local.json"),
        managed.join("managed-settings.json"),
    ];
    files.dedup();
    files.append(&mut drop_ins);
    files
}

/// Those of the files that can be parsed, the most binding first. `doctor` reports the others.
pub fn settings(env: &Environment, root: &Path) -> Vec<Value> {
    settings_files(env, root).iter().rev().filter_map(|path| disk::read_json(path).ok()?).collect()
}

/// The value that these settings give a hook's variable.
pub fn variable(settings: &[Value], name: &str) -> Option<String> {
    let value = settings.iter().map(|file| &file["env"][name]).find(|value| !value.is_null())?;
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// For how long it is set to keep its own transcripts.
pub fn cleanup_period(settings: &[Value]) -> Option<TimeDelta> {
    let days = settings.iter().find_map(|file| file["cleanupPeriodDays"].as_i64());
    TimeDelta::try_days(days?)
}

fn transcripts(env: &Environment) -> Vec<Transcript> {
    let files = disk::files_at_depth(env, &config_dir(env).join("projects"), 1, ".jsonl");
    let named = files.into_iter().map(|path| Transcript::new(&paths::stem(&path), path));
    // Older clients put the transcripts of subagents beside those of sessions.
    named.filter(|transcript| !transcript.session.starts_with("agent-")).collect()
}
