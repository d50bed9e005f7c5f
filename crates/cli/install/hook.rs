//! The hooks in a client's settings file, and which of them run our binaries.

use std::path::PathBuf;

use handoff_core::sys::{IoContext, Result, paths};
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
    /// Whether it runs one of our binaries, however it was wired.
    pub fn is_ours(&self) -> bool {
        let bare = |word| str::trim_matches(word, ['"', '\'']).trim_end_matches(".exe");
        let words: Vec<&str> = self.command.split_whitespace().map(bare).collect();
        words.iter().enumerate().any(|(index, word)| {
            let mut parts = word.rsplit(['/', '\\']);
            let Some(binary) = parts.next().filter(|name| BINARIES.contains(name)) else {
                return false;
            };
            // Other tools have a subcommand or a script called `pre-compact`.
            match parts.next() {
                Some(dir) => binary != "pre-compact" || matches!(dir, "bin" | "release" | "debug"),
                None => index == 0 || words[index - 1] == "exec",
            }
        })
    }

    pub fn remove_from(&self, document: &mut Document, empties: &Empties) -> Result<()> {
        let group = self.group.to_string();
        let index = self.index.to_string();
        let path = ["hooks", &self.event, &group, "hooks", &index];
        document.remove(&path[..if self.is_alone { 3 } else { 5 }], empties)
    }
}

pub fn binaries_dir() -> Result<PathBuf> {
    let program = paths::canonical(&std::env::current_exe().context("find", "handoff".as_ref())?);
    Ok(program.parent().unwrap_or(&program).to_owned())
}

pub fn hooks(document: &Document) -> Vec<Hook> {
    listed(&document.get(&["hooks"]))
}

pub fn listed(events: &Value) -> Vec<Hook> {
    let mut found = Vec::new();
    for (event, groups) in events.as_object().into_iter().flatten() {
        for (group, entry) in groups.as_array().into_iter().flatten().enumerate() {
            let hooks = entry["hooks"].as_array().map_or(&[][..], Vec::as_slice);
            for (index, hook) in hooks.iter().enumerate() {
                let Some(command) = hook["command"].as_str().map(str::to_owned) else { continue };
                found.push(Hook {
                    event: event.clone(),
                    command,
                    group,
                    index,
                    is_alone: hooks.len() == 1,
                });
            }
        }
    }
    found
}

pub fn is_wired(document: &Document) -> bool {
    hooks(document).iter().any(Hook::is_ours)
}

pub fn remove_where(
    document: &mut Document,
    empties: &Empties,
    goes: impl Fn(&Hook) -> bool,
) -> Result<()> {
    while let Some(hook) = hooks(document).into_iter().rfind(&goes) {
        hook.remove_from(document, empties)?;
    }
    Ok(())
}
