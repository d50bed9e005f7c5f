//! Codex.

use std::path::{Path, PathBuf};

use handoff_transcript::Format;

use super::{
    Cap, Clearing, Compaction, Drafts, Output, Presence, Profile, Terminal, Transcript, Unit,
};
use crate::sys::{Environment, disk, paths};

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
    drafts: Drafts::Heredoc,
};

fn config_dir(env: &Environment) -> PathBuf {
    env.path_variable("CODEX_HOME").unwrap_or_else(|| env.home.join(".codex"))
}

/// A rollout is `sessions/YEAR/MONTH/DAY/rollout-2027-01-28T14-30-00-ID.jsonl`, until it is
/// archived.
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
