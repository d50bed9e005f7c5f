//! Whether each client will run each hook, once, and let the skill work unprompted.

use std::collections::{BTreeMap, BTreeSet};

use handoff_core::Environment;
use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::settings::Settings;
use handoff_core::watch::client::{ClientSettings, claude_files};
use handoff_core::wording::some_of;

use super::Report;
use crate::install::json::Document;
use crate::install::{Target, codex, legacy, wiring};

/// Returns the settings that a hook would have.
pub fn check(env: &Environment, project: &Project, report: &mut Report) -> Settings {
    let has_plugin = wiring::plugin_is_enabled(env, Some(&project.root));
    let mut variables = BTreeMap::new();
    let mut any_wired = false;
    for client in Client::ALL {
        let targets =
            [Target::new(env, client, None), Target::new(env, client, Some(&project.root))];
        let mut paths = if client == Client::Claude {
            claude_files(env, &project.root).to_vec()
        } else {
            targets.iter().map(|target| target.settings.clone()).collect()
        };
        paths.dedup();
        let mut hooks = Vec::new();
        for path in paths {
            let place = env.abbreviate(&path);
            let Ok(document) =
                Document::open(&path, client).inspect_err(|error| report.error(error))
            else {
                continue;
            };
            if document.get(&["disableAllHooks"]) == true {
                report.fault(format!("{place} disables all hooks"), "remove disableAllHooks");
            }
            variables.extend(
                document
                    .get(&["env"])
                    .as_object()
                    .filter(|_| client == Client::Claude)
                    .cloned()
                    .into_iter()
                    .flatten(),
            );
            let (ours, others): (Vec<_>, Vec<_>) =
                wiring::hooks(&document).into_iter().partition(|hook| hook.binary().is_some());
            if others.iter().any(|hook| legacy::is_shell_hook(env, &project.root, hook)) {
                let target = &targets[usize::from(path != targets[0].settings)];
                report.note(
                    format!("A shell handoff hook is wired in {place}"),
                    format!("{} --switch", target.command("install")),
                );
            }
            hooks.extend(ours.into_iter().map(|hook| (place.clone(), hook)));
        }
        let by_plugin = has_plugin && client == Client::Claude;
        if by_plugin || !hooks.is_empty() {
            any_wired = true;
            let target = &targets[usize::from(
                hooks
                    .first()
                    .is_some_and(|(place, _)| *place != env.abbreviate(&targets[0].settings)),
            )];
            check_events(target, &hooks, by_plugin, report);
            if !by_plugin && !targets.iter().any(|target| target.skill.join("SKILL.md").is_file()) {
                report.fault(
                    format!("{} has no handoff skill", client.name()),
                    target.command("install"),
                );
            }
            check_permissions(env, project, target, report);
        }
    }
    if !any_wired {
        report.fault("The hooks are not wired into any client", "handoff install");
    }
    Settings::read(|name| {
        variables
            .get(name)
            .and_then(|value| value.as_str())
            .map(str::to_owned)
            .or_else(|| Environment::variable(name))
    })
}

fn check_events(
    target: &Target,
    hooks: &[(String, wiring::Hook)],
    by_plugin: bool,
    report: &mut Report,
) {
    let name = target.client.name();
    let places: BTreeSet<&str> = hooks
        .iter()
        .map(|(place, _)| place.as_str())
        .chain(by_plugin.then_some("the plugin"))
        .collect();
    let places = Vec::from_iter(places).join(" and ");
    let (mut missing, mut twice) = (Vec::new(), Vec::new());
    for wanted in wiring::wanted(target.client) {
        let commands: Vec<&str> = hooks
            .iter()
            .filter(|(_, hook)| hook.event == wanted.event)
            .map(|(_, hook)| hook.command.as_str())
            .collect();
        // Only Codex runs the same command again for each file that has it.
        let runs = if target.client == Client::Codex {
            commands.len()
        } else {
            BTreeSet::from_iter(commands).len()
        };
        match runs + usize::from(by_plugin) {
            0 => missing.push(wanted.event),
            1 => {}
            _ => twice.push(wanted.event),
        }
    }
    if !missing.is_empty() {
        report.fault(
            format!("{name}: {} not wired", some_of(&missing, 5)),
            target.command("install"),
        );
    }
    if !twice.is_empty() {
        let fix = format!(
            "keep one: remove any that you wired by hand, then run `{}` and, for what is then missing, `handoff install`",
            target.command("uninstall")
        );
        report.fault(format!("{name}: {} wired twice, by {places}", some_of(&twice, 5)), fix);
    }
    if missing.is_empty() && twice.is_empty() {
        report.ok(format!("{name} is wired by {places}"));
    }
}

fn check_permissions(env: &Environment, project: &Project, target: &Target, report: &mut Report) {
    if target.client == Client::Codex && !codex::has_root(env) {
        report
            .fault("Codex's sandbox cannot write to the private store", target.command("install"));
    }
    if target.client == Client::Claude {
        let settings = ClientSettings::claude(env, &project.root);
        let verbs = || ["draft", "save", "resume", "note", "done"].into_iter();
        let missing: Vec<_> = verbs().filter(|verb| !settings.has_rule("allow", verb)).collect();
        let overruled: Vec<_> = verbs()
            .filter(|verb| settings.has_rule("ask", verb) || settings.has_rule("deny", verb))
            .collect();
        if !missing.is_empty() {
            report.fault(
                format!("Claude Code has no permission rule for handoff {}", missing.join(", ")),
                target.command("install"),
            );
        } else if !overruled.is_empty() {
            report.note(
                format!("An ask or deny rule covers handoff {}", overruled.join(", ")),
                "narrow it, or no handoff is asked for before a compaction",
            );
        }
    }
}
