//! Claude Code's permission rules, its sandbox, its plugin and its policies.

use std::path::{Path, PathBuf};

use handoff_core::client::claude::{managed_dir, settings_files};
use handoff_core::sys::{Environment, Result};

use super::clients::Obstacle;
use super::job::{Job, ListEntry};
use super::json::Document;
use super::rules::{released_rules, shipped_rules};

const ALLOW: &[&str] = &["permissions", "allow"];
const WRITABLE: &[&str] = &["sandbox", "filesystem", "allowWrite"];
const PLUGIN_SKILL: &str = "Skill(handoff:handoff)";
/// Each setting that can turn something of ours off, and what.
const POLICIES: [(&str, &str); 4] = [
    ("disableAllHooks", "disables all hooks"),
    ("allowManagedHooksOnly", "lets only managed hooks run, so ours do not"),
    ("allowManagedModsOnly", "lets only managed mods run, so HANDOFF_RESET_AT does nothing"),
    (
        "allowManagedPermissionRulesOnly",
        "counts only managed permission rules, so `handoff` will prompt",
    ),
];

/// Settings files with their paths, from the least to the most binding.
type Documents = [(PathBuf, Document)];

pub fn has_released_rules(document: &Document) -> bool {
    let present = document.strings(ALLOW);
    released_rules().iter().all(|rule| present.contains(rule))
}

fn entries(env: &Environment, is_for_project: bool) -> Vec<ListEntry> {
    let mut rules = shipped_rules();
    if cfg!(windows) {
        let commands = shipped_rules()
            .into_iter()
            .filter_map(|rule| Some(format!("PowerShell{}", rule.strip_prefix("Bash")?)));
        rules.extend(commands);
    }
    let spelled = |dir: &Path| env.abbreviate(dir).replace('\\', "/");
    // A project's settings are everyone's, so they name the usual store.
    let store = if is_for_project { "~/.claude/handoff".to_owned() } else { spelled(&env.root) };
    let writable = [store, spelled(&env.drafts_dir())].map(|dir| (WRITABLE, dir));
    rules.into_iter().map(|rule| (ALLOW, rule)).chain(writable).collect()
}

pub fn allow(job: &mut Job, document: &mut Document) -> Result<()> {
    // The sandbox can allow only a directory that exists.
    job.plan.dirs.extend([job.env.root.clone(), job.env.drafts_dir()]);
    job.add_entries(document, entries(job.env, job.target.project.is_some()))
}

pub fn disallow(job: &mut Job, document: &mut Document) -> Result<()> {
    job.remove_entries(document, entries(job.env, job.target.project.is_some()))
}

/// Those of the files that can be parsed. `doctor` reports the others.
fn documents(env: &Environment, root: &Path) -> Vec<(PathBuf, Document)> {
    let open = |path: PathBuf| Some((path.clone(), Document::open(&path, false).ok()?));
    settings_files(env, root).into_iter().filter_map(open).collect()
}

/// From any marketplace: for the user, or in `project`.
pub fn has_plugin(env: &Environment, project: Option<&Path>) -> bool {
    documents(env, project.unwrap_or(&env.data_dir()))
        .iter()
        .rev()
        .find_map(|(_, document)| enables_plugin(document))
        .unwrap_or(false)
}

/// `None` if these settings do not mention the plugin.
fn enables_plugin(document: &Document) -> Option<bool> {
    let plugins = document.get(&["enabledPlugins"]);
    let ours = plugins.as_object()?.iter().filter(|(name, _)| name.starts_with("handoff@"));
    ours.map(|(_, is_on)| *is_on == true).max()
}

pub fn obstacles(env: &Environment, root: &Path) -> Result<Vec<Obstacle>> {
    let documents = documents(env, root);
    let mut obstacles = policies(env, &documents);
    obstacles.extend(rule_obstacles(&documents, has_plugin(env, Some(root))));
    let is_sandboxed = last_switch(&documents, &["sandbox", "enabled"]).is_some_and(|(_, on)| on);
    let writable = joined_list(&documents, WRITABLE);
    let can_write = writable.iter().any(|dir| env.root.starts_with(env.resolve(dir.as_ref())));
    if is_sandboxed && !can_write {
        let text = "Claude Code's sandbox cannot write to the private store".to_owned();
        obstacles.push(Obstacle { text, fix: None });
    }
    Ok(obstacles)
}

/// The most binding file that sets a switch, and to what.
fn last_switch<'d>(documents: &'d Documents, key: &[&str]) -> Option<(&'d Path, bool)> {
    documents
        .iter()
        .rev()
        .find_map(|(path, document)| Some((&**path, document.get(key).as_bool()?)))
}

fn joined_list(documents: &Documents, list: &[&str]) -> Vec<String> {
    documents.iter().flat_map(|(_, document)| document.strings(list)).collect()
}

fn policies(env: &Environment, documents: &Documents) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    for (key, effect) in POLICIES {
        // Only an administrator can set any but the first.
        if let Some((path, true)) = last_switch(documents, &[key])
            && (key == "disableAllHooks" || path.starts_with(managed_dir()))
        {
            let text = format!("{} {effect} ({key})", env.abbreviate(path));
            let fix = Some("remove that setting, or ask whoever manages it");
            obstacles.push(Obstacle { text, fix });
        }
    }
    obstacles
}

fn rule_obstacles(documents: &Documents, has_plugin: bool) -> Vec<Obstacle> {
    let allowing = joined_list(documents, ALLOW);
    let mut overruling = joined_list(documents, &["permissions", "ask"]);
    overruling.extend(joined_list(documents, &["permissions", "deny"]));

    let mut missing = shipped_rules();
    missing.retain(|wanted| wanted != PLUGIN_SKILL || has_plugin);
    let mut overruled = missing.clone();
    missing.retain(|wanted| !allowing.iter().any(|rule| covers(rule, wanted)));
    overruled.retain(|wanted| overruling.iter().any(|rule| covers(rule, wanted)));

    let mut obstacles = Vec::new();
    if !missing.is_empty() {
        let text = format!("Claude Code has no permission rule for {}", missing.join(", "));
        obstacles.push(Obstacle { text, fix: None });
    }
    if !overruled.is_empty() {
        let text = format!("An ask or deny rule covers {}", overruled.join(", "));
        obstacles.push(Obstacle { text, fix: Some("narrow it, or those commands will prompt") });
    }
    obstacles
}

/// `Bash`, `Bash(handoff:*)` and `Bash(handoff *)` all cover `Bash(handoff save:*)`.
fn covers(rule: &str, wanted: &str) -> bool {
    let prefix = rule.strip_suffix("*)").map(|prefix| prefix.replace(':', " "));
    let is_whole_tool = wanted.strip_prefix(rule).is_some_and(|rest| rest.starts_with('('));
    rule == wanted
        || is_whole_tool
        || prefix.is_some_and(|prefix| wanted.replace(':', " ").starts_with(&prefix))
}
