//! Gemini CLI's sandbox. On macOS it denies writes outside the project, and hooks inherit that.

use std::path::Path;

use handoff_core::client::Client;
use handoff_core::sys::{Environment, Result};
use serde_json::Value;

use super::clients::Obstacle;
use super::job::{Job, ListEntry};
use super::json::Document;
use super::target::Target;

const WRITABLE: &[&str] = &["tools", "sandboxAllowedPaths"];

fn is_sandboxed(document: &Document) -> bool {
    let setting = document.get(&["tools", "sandbox"]);
    match Environment::variable("GEMINI_SANDBOX") {
        Some(value) => !matches!(&*value, "0" | "false"),
        None => !matches!(setting, Value::Null | Value::Bool(false)) && setting["enabled"] != false,
    }
}

/// It takes only a full path, which has no place in a project's settings.
fn entries(job: &Job) -> Vec<ListEntry> {
    let store = job.env.root.display().to_string();
    Vec::from_iter(job.target.project.is_none().then_some((WRITABLE, store)))
}

pub fn allow(job: &mut Job, document: &mut Document) -> Result<()> {
    // `gemini --sandbox` turns it on for one run.
    if !cfg!(target_os = "macos") && !is_sandboxed(document) {
        return Ok(());
    }
    job.plan.dirs.push(job.env.root.clone());
    job.add_entries(document, entries(job))
}

pub fn disallow(job: &mut Job, document: &mut Document) -> Result<()> {
    job.remove_entries(document, entries(job))
}

pub fn obstacles(env: &Environment, root: &Path) -> Result<Vec<Obstacle>> {
    let targets = Client::from_key("gemini")
        .into_iter()
        .flat_map(|client| [None, Some(root)].map(|project| Target::new(env, client, project)));
    let documents = Vec::from_iter(targets.filter_map(|target| target.open().ok()));
    let settings = documents.iter().map(|document| document.get(&["tools", "sandbox"]));
    let mut commands = settings.chain(Environment::variable("GEMINI_SANDBOX").map(Value::from));
    if commands
        .any(|own| ["docker", "podman"].iter().any(|name| own == *name || own["command"] == *name))
    {
        let text =
            "Gemini CLI runs in a container, which has neither the hooks nor the store".into();
        return Ok(vec![Obstacle {
            text,
            fix: Some("turn off tools.sandbox, or on macOS use sandbox-exec"),
        }]);
    }
    let mut writable = documents.iter().flat_map(|document| document.strings(WRITABLE));
    if !documents.iter().any(is_sandboxed) || writable.any(|dir| env.root.starts_with(dir)) {
        return Ok(Vec::new());
    }
    let text = format!(
        "Gemini CLI's sandbox cannot write to the private store: tools.sandboxAllowedPaths lacks {}",
        env.root.display()
    );
    Ok(vec![Obstacle { text, fix: Some("add it there, in ~/.gemini/settings.json") }])
}
