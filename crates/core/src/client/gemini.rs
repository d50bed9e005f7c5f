//! Gemini CLI.

use std::path::{Path, PathBuf};

use handoff_transcript::Format;

use super::{Cap, Clearing, Compaction, Drafts, Output, Profile, Terminal, Transcript};
use crate::sys::{Environment, disk, paths};

pub const PROFILE: Profile = Profile {
    key: "gemini",
    name: "Gemini CLI",
    skill: "/handoff",
    cap: Cap::ROOMY,
    format: Format::GEMINI,
    output: Output::Nested,
    config_dir,
    sent: |transcript, has_key| has_key("timestamp") && transcript.starts_with("session-"),
    session_variable: None,
    launch_variable: Some("GEMINI_PROJECT_DIR"),
    shell_setup_variable: None,
    terminal: Terminal::Ancestor(&["node", "bun", "gemini"]),
    presence: |_, _| None,
    find_transcript: |_, _, _| None,
    filed_under: |_, _| None,
    transcripts,
    reopen: "gemini --resume ",
    clearing: Clearing::EndThenStart,
    // PreCompress runs before every request, so it says nothing.
    compaction: Compaction::Transcript,
    replaces_history_after_start: true,
    drops_context_on_resume: true,
    ends_late: false,
    hears_plain_output: false,
    can_reset: false,
    // A heredoc always needs approval.
    drafts: Drafts::TempFile,
};

fn config_dir(env: &Environment) -> PathBuf {
    env.path_variable("GEMINI_CLI_HOME").unwrap_or(env.home.clone()).join(".gemini")
}

/// Each is `tmp/PROJECT/chats/session-….jsonl`, and `tmp/PROJECT/.project_root` has the path.
fn transcripts(env: &Environment) -> Vec<Transcript> {
    let files = disk::files_at_depth(env, &config_dir(env).join("tmp"), 2, "").into_iter();
    let chats = files.filter(|path| paths::file_name(path).starts_with("session-"));
    let described = chats.map(|path| {
        let root = disk::read_text(&path.with_file_name("../.project_root"), 1 << 16).ok();
        let session = session_in(&path).unwrap_or_else(|| paths::stem(&path));
        Transcript { cwd: root.map(|root| root.trim().into()), ..Transcript::new(&session, path) }
    });
    described.collect()
}

/// A transcript opens with its session's id.
fn session_in(path: &Path) -> Option<String> {
    let opening = disk::read_start(path, 200).ok()?;
    Some(opening.split_once("\"sessionId\":")?.1.split('"').nth(1)?.to_owned())
}
