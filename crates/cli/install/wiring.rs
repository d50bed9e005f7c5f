//! The hooks and permission rules in `hooks/`, and how to find them in a client's settings.
//!
//! The command is the same text for every user and scope. So a client runs it once however many files have it, and a
//! committed file names nobody's home and does nothing for a teammate without the binaries.

use std::path::Path;

use handoff_core::client::Client;
use handoff_core::watch::client::claude_files;
use handoff_core::{Environment, Result};
use serde_json::Value;

use super::json::{Document, Empties};

pub const BINARIES: [&str; 4] = ["load-handoff", "save-handoff", "pre-compact", "watch-context"];

/// One hook in a settings file.
pub struct Hook {
    pub event: String,
    pub command: String,
    group: usize,
    index: usize,
    is_alone: bool,
}

impl Hook {
    /// Which of our binaries it runs, however it was wired.
    pub fn binary(&self) -> Option<&'static str> {
        let words: Vec<&str> = self
            .command
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '\'']).trim_end_matches(".exe"))
            .collect();
        let program = |(index, word): (usize, &&str)| {
            let mut parts = word.rsplit(['/', '\\']);
            let binary = parts
                .next()
                .and_then(|name| BINARIES.into_iter().find(|binary| *binary == name))?;
            // Other tools have a subcommand or a script called `pre-compact`.
            let is_ours = match parts.next() {
                Some(dir) => binary != "pre-compact" || matches!(dir, "bin" | "release" | "debug"),
                None => index == 0 || words[index - 1] == "exec",
            };
            is_ours.then_some(binary)
        };
        words.iter().enumerate().find_map(program)
    }

    pub fn remove_from(&self, document: &mut Document, empties: &Empties) -> Result<()> {
        let (group, index) = (self.group.to_string(), self.index.to_string());
        let path = ["hooks", &self.event, &group, "hooks", &index];
        document.remove(&path[..if self.is_alone { 3 } else { 5 }], empties)
    }
}

fn source(client: Client) -> Value {
    let text = match client {
        Client::Claude => include_str!("../../../hooks/hooks.json"),
        Client::Codex => include_str!("../../../hooks/codex.json"),
        Client::Gemini => include_str!("../../../hooks/gemini.json"),
    };
    serde_json::from_str::<Value>(text).unwrap_or_default()["hooks"].take()
}

pub fn rules() -> Vec<Value> {
    let mut source: Value =
        serde_json::from_str(include_str!("../../../hooks/permissions.json")).unwrap_or_default();
    serde_json::from_value(source["permissions"]["allow"].take()).unwrap_or_default()
}

/// The hooks that `client` should have.
pub fn wanted(client: Client) -> Vec<Hook> {
    listed(&source(client))
}

pub fn hooks(document: &Document) -> Vec<Hook> {
    listed(&document.get(&["hooks"]))
}

fn listed(events: &Value) -> Vec<Hook> {
    let mut found = Vec::new();
    for (event, groups) in events.as_object().into_iter().flatten() {
        for (group, entry) in groups.as_array().into_iter().flatten().enumerate() {
            let hooks = entry["hooks"].as_array().map_or(&[][..], Vec::as_slice);
            let hook = |(index, hook): (usize, &Value)| {
                Some(Hook {
                    event: event.clone(),
                    command: hook["command"].as_str()?.to_owned(),
                    group,
                    index,
                    is_alone: hooks.len() == 1,
                })
            };
            found.extend(hooks.iter().enumerate().filter_map(hook));
        }
    }
    found
}

pub fn is_wired(document: &Document) -> bool {
    hooks(document).iter().any(|hook| hook.binary().is_some())
}

/// Adds ours to each event that has none, at the end: Codex forgets its trust in a hook that moves.
pub fn add_hooks(document: &mut Document, client: Client, empties: &mut Empties) -> Result<()> {
    let (present, source) = (hooks(document), source(client));
    let mut missing = wanted(client).into_iter().filter(|wanted| {
        !present.iter().any(|hook| hook.event == wanted.event && hook.binary().is_some())
    });
    missing.try_for_each(|wanted| {
        document.push(&["hooks", &wanted.event], &source[&wanted.event][0], empties)
    })
}

pub fn allowed(document: &Document) -> Vec<Value> {
    serde_json::from_value(document.get(&["permissions", "allow"])).unwrap_or_default()
}

pub fn has_rules(document: &Document) -> bool {
    let present = allowed(document);
    rules().iter().all(|rule| present.contains(rule))
}

pub fn add_rules(document: &mut Document, empties: &mut Empties) -> Result<()> {
    let present = allowed(document);
    rules()
        .iter()
        .filter(|rule| !present.contains(rule))
        .try_for_each(|rule| document.push(&["permissions", "allow"], rule, empties))
}

/// Removes our hooks, and those of our rules that are not among the user's `own`.
pub fn remove(
    document: &mut Document,
    client: Client,
    own: &[Value],
    empties: &Empties,
) -> Result<()> {
    let ours: Vec<Value> = rules()
        .into_iter()
        .filter(|rule| client == Client::Claude && !own.contains(rule))
        .collect();
    for (index, _) in
        allowed(document).iter().enumerate().rev().filter(|(_, rule)| ours.contains(rule))
    {
        document.remove(&["permissions", "allow", &index.to_string()], empties)?;
    }
    let wanted = wanted(client);
    while let Some(hook) = hooks(document)
        .into_iter()
        .rfind(|hook| wanted.iter().any(|wanted| wanted.command == hook.command))
    {
        hook.remove_from(document, empties)?;
    }
    Ok(())
}

/// For the user, or in `project`.
pub fn plugin_is_enabled(env: &Environment, project: Option<&Path>) -> bool {
    let [user, shared, local, managed] = claude_files(env, project.unwrap_or(&env.cwd));
    let files = [managed]
        .into_iter()
        .chain([local, shared].into_iter().filter(|_| project.is_some()))
        .chain([user]);
    files
        .filter_map(|path| {
            Document::open(&path, Client::Claude)
                .ok()?
                .get(&["enabledPlugins", "handoff@handoff"])
                .as_bool()
        })
        .next()
        .unwrap_or(false)
}
