//! OpenCode. It has no hooks, so our plugin calls the binaries as a client with hooks would.

use handoff_transcript::Format;

use super::{Cap, Clearing, Compaction, Drafts, Output, Profile, Terminal};

pub const PROFILE: Profile = Profile {
    key: "opencode",
    name: "OpenCode",
    skill: "/handoff",
    cap: Cap::ROOMY,
    format: Format::OPENCODE,
    output: Output::Nested,
    config_dir: |env| {
        env.path_variable("XDG_CONFIG_HOME").unwrap_or(env.home.join(".config")).join("opencode")
    },
    sent: |_, _| false,
    // The plugin sets both variables.
    session_variable: Some("HANDOFF_OPENCODE_SESSION"),
    launch_variable: None,
    shell_setup_variable: None,
    terminal: Terminal::Named("HANDOFF_OPENCODE_PID"),
    presence: |_, _| None,
    find_transcript: |_, _, _| None,
    filed_under: |_, _| None,
    // Its sessions are in a database.
    transcripts: |_| Vec::new(),
    reopen: "opencode --session ",
    clearing: Clearing::Unannounced,
    compaction: Compaction::Start,
    replaces_history_after_start: false,
    drops_context_on_resume: true,
    ends_late: false,
    hears_plain_output: false,
    can_reset: false,
    drafts: Drafts::Heredoc,
};
