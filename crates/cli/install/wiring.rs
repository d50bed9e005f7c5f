//! The hooks in `hooks/`, and how to find them in a client's settings.
//!
//! On Linux and macOS a command is the same text for every user and scope. So a client runs it once
//! however many files have it, and a committed file names nobody's home and does nothing for a
//! teammate without the binaries.

use std::path::PathBuf;

use handoff_core::sys::{IoContext, Result, paths};
use serde_json::{Value, json};

use super::Target;
use super::clients::{Launcher, Wiring};
use super::json::{Document, Empties};
use super::receipt::Receipt;

pub const BINARIES: [&str; 4] = ["load-handoff", "save-handoff", "pre-compact", "watch-context"];

/// How the command of every release starts.
const SHIPPED: &str = "PATH=\"$HOME/.local/share/handoff/bin:";
/// Stands in a file of ours for the directory of the binaries, which only Windows needs.
const BINARIES_DIR: &str = "BINARIES_ON_WINDOWS";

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

    fn was_installed(&self, receipt: &Receipt) -> bool {
        self.command.starts_with(SHIPPED) || receipt.commands.contains(&self.command)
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

/// What goes before a binary's name on Windows. A project's settings name nobody's directory.
fn windows_prefix(target: &Target) -> Result<String> {
    Ok(if cfg!(windows) && target.project.is_none() {
        format!("{}\\", binaries_dir()?.display())
    } else {
        String::new()
    })
}

pub fn for_this_system(text: &str, target: &Target) -> Result<String> {
    let mut prefix = windows_prefix(target)?;
    if target.installer.on_windows == Launcher::PowerShell {
        prefix = in_powershell_quotes(&prefix);
    }
    Ok(text.replace(BINARIES_DIR, json!(prefix).to_string().trim_matches('"')))
}

/// The groups of hooks that the client should have, by event.
fn source(target: &Target) -> Result<Value> {
    let Wiring::InSettings(text) = target.installer.wiring else { return Ok(Value::Null) };
    let mut events = serde_json::from_str::<Value>(text).unwrap_or_default()["hooks"].take();
    let prefix = windows_prefix(target)?;
    if cfg!(windows)
        && let Some(events) = events.as_object_mut()
    {
        for groups in events.values_mut() {
            for_windows(&mut groups[0]["hooks"][0], &prefix, target.installer.on_windows);
        }
    }
    Ok(events)
}

fn for_windows(hook: &mut Value, prefix: &str, shell: Launcher) {
    let call = hook["command"]
        .as_str()
        .and_then(|command| command.rsplit("exec ").next())
        .unwrap_or_default();
    let (binary, arguments) = call.split_at(call.find(' ').unwrap_or(call.len()));
    let program = format!("{prefix}{binary}.exe");
    hook["command"] = json!(match shell {
        Launcher::Direct => program,
        Launcher::PowerShell => format!("& '{}'{arguments}", in_powershell_quotes(&program)),
    });
    if shell == Launcher::Direct {
        hook["args"] = json!([]);
    }
}

/// PowerShell takes the typographic apostrophes for quotes too. Each is escaped by a second one.
fn in_powershell_quotes(text: &str) -> String {
    let times = |c: char| if matches!(c, '\'' | '‘' | '’' | '‚' | '‛') { 2 } else { 1 };
    text.chars().flat_map(|c| std::iter::repeat_n(c, times(c))).collect()
}

pub fn wanted(target: &Target) -> Result<Vec<Hook>> {
    Ok(listed(&source(target)?))
}

pub fn hooks(document: &Document) -> Vec<Hook> {
    listed(&document.get(&["hooks"]))
}

fn listed(events: &Value) -> Vec<Hook> {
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

/// Takes out what an earlier release wrote and this one does not, and adds ours to each event that
/// has none. Hooks that are right stay where they are: Codex forgets its trust in one that moves.
pub fn bring_up_to_date(
    document: &mut Document,
    target: &Target,
    receipt: &mut Receipt,
) -> Result<()> {
    let source = source(target)?;
    let wanted = listed(&source);
    let is_wanted = |hook: &Hook| {
        wanted.iter().any(|wanted| wanted.event == hook.event && wanted.command == hook.command)
    };
    remove_where(document, &receipt.empty, |hook| hook.was_installed(receipt) && !is_wanted(hook))?;
    let present = hooks(document);
    for hook in &wanted {
        if !present.iter().any(|present| present.event == hook.event && present.is_ours()) {
            document.push(&["hooks", &hook.event], &source[&hook.event][0], &mut receipt.empty)?;
        }
    }
    receipt.commands = wanted.into_iter().map(|hook| hook.command).collect();
    Ok(())
}

pub fn remove(document: &mut Document, target: &Target, receipt: &Receipt) -> Result<()> {
    let wanted = wanted(target)?;
    let is_wanted = |hook: &Hook| wanted.iter().any(|wanted| wanted.command == hook.command);
    remove_where(document, &receipt.empty, |hook| hook.was_installed(receipt) || is_wanted(hook))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_command_needs_no_posix_shell() {
        let command = |shell| {
            let mut hook = json!({ "command": "PATH=x; exec load-handoff --client c" });
            for_windows(&mut hook, r"C:\O'B\", shell);
            hook
        };
        assert_eq!(
            command(Launcher::Direct),
            json!({ "command": r"C:\O'B\load-handoff.exe", "args": [] })
        );
        assert_eq!(in_powershell_quotes("O’B"), "O’’B");
        assert_eq!(
            command(Launcher::PowerShell)["command"],
            r"& 'C:\O''B\load-handoff.exe' --client c"
        );
    }
}
