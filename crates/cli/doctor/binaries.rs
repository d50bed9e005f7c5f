//! Whether the programs that the wiring names are there, belong together, and work.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use handoff_core::sys::Environment;
use handoff_core::sys::subprocess::{Errors, Running};
use serde_json::json;

use super::report::Report;
use crate::install::hook::{self, BINARIES};
use crate::install::search_path::{self, find};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PATIENCE: Duration = Duration::from_secs(10);
const REINSTALL: &str = "install all five binaries again, then run `handoff install`";

pub fn check(env: &Environment, report: &mut Report) {
    let own_dir = env.or_report(hook::binaries_dir()).unwrap_or_default();
    // The order of the wired command. Windows has no link, and a plugin has its own binaries.
    let link = env.data_dir().join("bin");
    let first = if link.symlink_metadata().is_ok() { link } else { own_dir.clone() };
    let hook_path =
        [vec![first], Environment::search_path(), vec![env.home.join(".cargo/bin")]].concat();
    let hooks: Vec<PathBuf> = BINARIES
        .iter()
        .filter_map(|name| match find(name, &hook_path) {
            Some(program) => is_current(env, name, &program, report).then_some(program),
            None => {
                report.fault(format!("{name} is missing, so its hook does nothing"), REINSTALL);
                None
            }
        })
        .collect();
    check_command(env, &own_dir, report);
    if let [load, save, _, _] = &hooks[..] {
        match round_trip(load, save) {
            Some(()) => report.ok("A session's work reached the next one in a temp project"),
            None => report.fault(
                "A session's work did not reach the next one in a temp project",
                format!("check that the temp directory is writable, or {REINSTALL}"),
            ),
        }
    }
}

fn check_command(env: &Environment, own_dir: &Path, report: &mut Report) {
    if let Some(cure) = search_path::cure(own_dir) {
        report.fault("handoff is not on PATH", cure);
    } else if let Some(program) = find("handoff", &Environment::search_path())
        && is_current(env, "handoff", &program, report)
    {
        report.ok(format!("handoff {VERSION} is on PATH"));
    }
}

fn is_current(env: &Environment, name: &str, program: &Path, report: &mut Report) -> bool {
    let mut command = Command::new(program);
    command.arg("--version");
    let said = Running::start(command, Errors::Dropped, PATIENCE)
        .and_then(Running::finish)
        .map(|finished| finished.output)
        .unwrap_or_default();
    let is_current = said.trim() == format!("{name} {VERSION}");
    if !is_current {
        let said = said.lines().next().unwrap_or("nothing");
        report.fault(
            format!(
                "{} does not match handoff {VERSION}: asked for its version, it says {said}",
                env.abbreviate(program)
            ),
            REINSTALL,
        );
    }
    is_current
}

/// Ends one session and starts another, in a home of their own.
fn round_trip(load: &Path, save: &Path) -> Option<()> {
    const PROMPT: &str = "Check that this sentence comes back";
    let home = tempfile::tempdir().ok()?;
    let transcript = home.path().join("first.jsonl");
    let payload = home.path().join("payload.json");
    // With fewer prompts the session would be a quick question, which is not loaded.
    let prompt = json!({ "type": "user", "message": { "content": PROMPT } });
    fs::write(&transcript, format!("{prompt}\n").repeat(3)).ok()?;
    let run = |program: &Path, sent: serde_json::Value| {
        fs::write(&payload, sent.to_string()).ok()?;
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("CLAUDE_HANDOFF_ROOT", home.path().join("store"))
            .env("HOME", home.path())
            .env("USERPROFILE", home.path())
            .current_dir(home.path());
        Running::start_with(
            command,
            fs::File::open(&payload).ok()?.into(),
            Errors::Dropped,
            PATIENCE,
        )?
        .finish()
    };
    run(save, json!({ "session_id": "first", "transcript_path": transcript.to_str()? }))?;
    run(load, json!({ "session_id": "second" }))?.output.contains(PROMPT).then_some(())
}
