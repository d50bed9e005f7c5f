//! GitHub Copilot CLI.

use std::path::PathBuf;

use handoff_transcript::Format;

use super::{Cap, Clearing, Compaction, Drafts, Output, Profile, Terminal, Transcript};
use crate::sys::{Environment, disk, paths};

pub const PROFILE: Profile = Profile {
    key: "copilot",
    name: "Copilot CLI",
    skill: "/handoff",
    cap: Cap::ROOMY,
    format: Format::COPILOT,
    output: Output::Flat,
    config_dir,
    // It also runs a project's Claude Code hooks, which must not brief it a second time.
    sent: |_, _| false,
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    launch_variable: None,
    shell_setup_variable: None,
    terminal: Terminal::Ancestor(&["copilot", "node"]),
    presence: |_, _| None,
    find_transcript: |env, session, _| {
        let path = config_dir(env).join("session-state").join(session).join("events.jsonl");
        path.is_file().then_some(path)
    },
    filed_under: |_, _| None,
    transcripts,
    reopen: "copilot --resume=",
    clearing: Clearing::Unannounced,
    compaction: Compaction::Warning,
    replaces_history_after_start: false,
    drops_context_on_resume: true,
    ends_late: false,
    hears_plain_output: false,
    can_reset: false,
    drafts: Drafts::Heredoc,
};

fn config_dir(env: &Environment) -> PathBuf {
    env.path_variable("COPILOT_HOME").unwrap_or_else(|| env.home.join(".copilot"))
}

fn transcripts(env: &Environment) -> Vec<Transcript> {
    let dir = config_dir(env).join("session-state");
    let files = disk::files_at_depth(env, &dir, 1, "events.jsonl").into_iter();
    files
        .filter_map(|path| Some(Transcript::new(&paths::file_name(path.parent()?), path)))
        .collect()
}
