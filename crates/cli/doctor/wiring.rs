//! Whether each client will run each hook, once, and let the skill work unprompted.

use std::collections::{BTreeMap, BTreeSet};

use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::sys::settings::Settings;
use handoff_core::sys::{Environment, Result};
use handoff_core::text::wording::some_of;

use super::report::Report;
use crate::install::clients::Wiring;
use crate::install::hook::{self, Hook};
use crate::install::json::{Document, read_text};
use crate::install::permissions::{self, Permissions};
use crate::install::{self, Target, legacy, search_path, skill, wiring};

/// What one client's settings have of ours.
#[derive(Default)]
struct Found {
    /// Each with the file that it is in.
    hooks: Vec<(String, Hook)>,
    has_plugin: bool,
}

/// Returns the settings that a hook would have, which a client's own may add to.
pub fn check(env: &Environment, project: &Project, report: &mut Report) -> Settings {
    let mut variables = BTreeMap::new();
    let mut is_any_wired = false;
    for client in Client::all() {
        let targets =
            [Target::new(env, client, None), Target::new(env, client, Some(&project.root))];
        let found = read(env, project, &targets, &mut variables, report);
        let is_in_project = !targets[0].is_wired() && targets[1].is_wired();
        let target = &targets[usize::from(is_in_project)];
        if found.has_plugin || !found.hooks.is_empty() || target.is_wired() {
            is_any_wired = true;
            env.or_report(check_client(env, project, &targets, target, &found, report));
        } else if install::is_found(env, client) {
            report.note(
                format!("{} is on this machine, but is not wired", client.name),
                targets[0].command("install"),
            );
        }
    }
    if !is_any_wired {
        report.fault("The hooks are not wired into any client", "handoff install");
    }
    Settings::read(|name| variables.get(name).cloned().or_else(|| Environment::variable(name)))
}

fn read(
    env: &Environment,
    project: &Project,
    targets: &[Target; 2],
    variables: &mut BTreeMap<String, String>,
    report: &mut Report,
) -> Found {
    let installer = targets[0].installer;
    let mut found = Found {
        has_plugin: permissions::has_plugin(env, targets[0].client, Some(&project.root)),
        ..Found::default()
    };
    let mut paths = match (installer.wiring, installer.all_settings) {
        (Wiring::OwnFile(_), _) => Vec::new(),
        (_, Some(all)) => all(env, &project.root),
        _ => targets.iter().map(|target| target.settings.clone()).collect(),
    };
    paths.dedup();
    for path in paths {
        let Some(document) = env.or_report(Document::open(&path, installer.allows_comments)) else {
            continue;
        };
        for (name, value) in document.get(&["env"]).as_object().into_iter().flatten() {
            variables.extend(value.as_str().map(|value| (name.clone(), value.to_owned())));
        }
        let place = env.abbreviate(&path);
        let (ours, others): (Vec<_>, Vec<_>) =
            hook::hooks(&document).into_iter().partition(Hook::is_ours);
        if others.iter().any(|hook| legacy::is_shell_hook(env, &project.root, hook)) {
            let target = &targets[usize::from(path != targets[0].settings)];
            report.note(
                format!("A shell handoff hook is wired in {place}"),
                format!("{} --switch", target.command("install")),
            );
        }
        found.hooks.extend(ours.into_iter().map(|hook| (place.clone(), hook)));
    }
    found
}

fn check_client(
    env: &Environment,
    project: &Project,
    targets: &[Target; 2],
    target: &Target,
    found: &Found,
    report: &mut Report,
) -> Result<()> {
    let name = target.client.name;
    let install = target.command("install");
    match target.installer.wiring {
        Wiring::InSettings(_) => check_events(target, found, report)?,
        Wiring::OwnFile(text)
            if read_text(&target.settings)? == Some(wiring::for_this_system(text, target)?) =>
        {
            report.ok(format!("{name} is wired by {}", env.abbreviate(&target.settings)));
        }
        Wiring::OwnFile(_) => report.fault(
            format!("{name}: {} is not this release's", env.abbreviate(&target.settings)),
            &install,
        ),
    }
    if cfg!(windows)
        && target.project.is_some()
        && search_path::find("load-handoff", &Environment::search_path()).is_none()
    {
        let text = format!(
            "{name}: the project's hooks need load-handoff.exe on PATH, and npm's shim will not do"
        );
        report.fault(text, format!("add {} to Path", hook::binaries_dir()?.display()));
    }
    let with_skill = targets.iter().find(|target| target.skill.join("SKILL.md").is_file());
    match with_skill {
        _ if found.has_plugin => {}
        None => report.fault(format!("{name} has no handoff skill"), &install),
        Some(target) if skill::files(target).any(|(path, _)| !path.is_file()) => {
            report.note(
                format!("{name}: {} is not this release's skill", env.abbreviate(&target.skill)),
                target.command("install"),
            );
        }
        Some(_) => {}
    }
    for obstacle in (Permissions::of(target.client).obstacles)(env, &project.root)? {
        report.fault(obstacle.text, obstacle.fix.unwrap_or(&install));
    }
    Ok(())
}

fn check_events(target: &Target, found: &Found, report: &mut Report) -> Result<()> {
    let name = target.client.name;
    let places = found
        .hooks
        .iter()
        .map(|(place, _)| place.as_str())
        .chain(found.has_plugin.then_some("the plugin"));
    let places = Vec::from_iter(BTreeSet::from_iter(places)).join(" and ");
    let mut missing = Vec::new();
    let mut twice = Vec::new();
    for wanted in wiring::wanted(target)? {
        let at_event = found.hooks.iter().filter(|(_, hook)| hook.event == wanted.event);
        let commands = Vec::from_iter(at_event.map(|(_, hook)| &hook.command));
        let runs = if target.installer.repeats_hooks {
            commands.len()
        } else {
            BTreeSet::from_iter(commands).len()
        };
        match runs + usize::from(found.has_plugin) {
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
        let uninstall = target.command("uninstall");
        let fix = format!(
            "keep one: remove any that you wired by hand, then run `{uninstall}` and, for what is \
             then missing, `handoff install`"
        );
        report.fault(format!("{name}: {} wired twice, by {places}", some_of(&twice, 5)), fix);
    }
    if missing.is_empty() && twice.is_empty() {
        report.ok(format!("{name} is wired by {places}"));
    }
    Ok(())
}
