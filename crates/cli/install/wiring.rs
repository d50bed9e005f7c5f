//! Adds our hooks to a client's settings, and takes them out again. They come from the files in
//! `hooks/`.
//!
//! On Linux and macOS a command is the same text for every user and scope. So a client runs it once
//! however many files have it, and a committed file names nobody's home and does nothing for a
//! teammate without the binaries.

use handoff_core::sys::Result;
use serde_json::{Value, json};

use super::Target;
use super::clients::{Launcher, Wiring};
use super::hook::{Hook, binaries_dir, hooks, listed, remove_where};
use super::json::Document;
use super::receipt::Receipt;

/// How the command of every release starts.
const SHIPPED: &str = "PATH=\"$HOME/.local/share/handoff/bin:";
/// Stands in a file of ours for the directory of the binaries, which only Windows needs.
const BINARIES_DIR: &str = "BINARIES_ON_WINDOWS";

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
    remove_where(document, &receipt.empty, |hook| {
        was_installed(hook, receipt) && !is_wanted(hook)
    })?;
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
    remove_where(document, &receipt.empty, |hook| was_installed(hook, receipt) || is_wanted(hook))
}

fn was_installed(hook: &Hook, receipt: &Receipt) -> bool {
    hook.command.starts_with(SHIPPED) || receipt.commands.contains(&hook.command)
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
