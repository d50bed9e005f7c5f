//! Whether the programs that the wiring names are there, belong together, and work.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use handoff_core::Environment;
use handoff_core::subprocess::{Errors, Running};
use handoff_core::wording::shell_word;
use serde_json::json;

use super::Report;
use crate::install::data_dir;
use crate::install::wiring::BINARIES;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PATIENCE: Duration = Duration::from_secs(10);
const REINSTALL: &str = "install all five binaries again, then run `handoff install`";

pub fn check(env: &Environment, report: &mut Report) {
    // The order of the wired command.
    let hook_path = [
        vec![data_dir(env).join("bin")],
        env.search_path.clone(),
        vec![env.home.join(".cargo/bin")],
    ]
    .concat();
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
    match find("handoff", &env.search_path) {
        Some(program) if is_current(env, "handoff", &program, report) => {
            report.ok(format!("handoff {VERSION} is on PATH"))
        }
        Some(_) => {}
        None => {
            let dir = std::env::current_exe()
                .ok()
                .and_then(|program| Some(program.parent()?.display().to_string()))
                .unwrap_or_default();
            report.fault(
                "handoff is not on PATH",
                format!("add to your shell's profile: export PATH={}:\"$PATH\"", shell_word(&dir)),
            );
        }
    }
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

fn find(name: &str, dirs: &[PathBuf]) -> Option<PathBuf> {
    dirs.iter().map(|dir| dir.join(format!("{name}{EXE_SUFFIX}"))).find(|path| path.is_file())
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
    let (transcript, payload) = (home.path().join("first.jsonl"), home.path().join("payload.json"));
    fs::write(&transcript, json!({ "type": "user", "message": { "content": PROMPT } }).to_string())
        .ok()?;
    let run = |program: &Path, sent: serde_json::Value| {
        fs::write(&payload, sent.to_string()).ok()?;
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("CLAUDE_HANDOFF_ROOT", home.path().join("store"))
            .env("HOME", home.path())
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
