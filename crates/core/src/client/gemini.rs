//! Gemini CLI.

use handoff_transcript::Format;

use super::{Cap, Clearing, Compaction, Drafts, Output, Profile, Terminal};

pub const PROFILE: Profile = Profile {
    key: "gemini",
    name: "Gemini CLI",
    skill: "/handoff",
    cap: Cap::ROOMY,
    format: Format::GEMINI,
    output: Output::Nested,
    config_dir: |env| {
        env.path_variable("GEMINI_CLI_HOME").unwrap_or(env.home.clone()).join(".gemini")
    },
    sent: |transcript, has_key| has_key("timestamp") && transcript.starts_with("session-"),
    session_variable: None,
    launch_variable: Some("GEMINI_PROJECT_DIR"),
    shell_setup_variable: None,
    terminal: Terminal::Ancestor(&["node", "bun", "gemini"]),
    presence: |_, _| None,
    find_transcript: |_, _, _| None,
    filed_under: |_, _| None,
    clearing: Clearing::EndThenStart,
    // PreCompress runs before every request, so it says nothing.
    compaction: Compaction::Transcript,
    drops_context_after_clear: true,
    ends_late: false,
    hears_plain_output: false,
    can_reset: false,
    checkpoints: None,
    // A heredoc always needs approval.
    drafts: Drafts::TempFile,
};
