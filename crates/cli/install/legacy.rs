//! The two shell tools that did this job: the `load-handoff.sh` and `save-handoff.sh` hooks with their `/handoff`
//! command, and the skill built on `handoff-path.sh`. Their handoffs need no moving; only their wiring is replaced.

use std::path::{Path, PathBuf};

use chrono::Local;
use handoff_core::client::Client;
use handoff_core::{Environment, Result, disk};

use super::json::{Document, Empties};
use super::receipt::Receipts;
use super::wiring::{self, Hook};
use super::{Plan, Target, data_dir, skill};

pub fn is_shell_hook(env: &Environment, project: &Path, hook: &Hook) -> bool {
    let is_theirs = |word: &str| {
        let path = word
            .replace(['"', '\'', '{', '}'], "")
            .replace("$HOME", "~")
            .replace("$CLAUDE_PROJECT_DIR", &project.to_string_lossy());
        let reads_the_store = || {
            let script = disk::read(&env.resolve(path.as_ref()), 1 << 20).unwrap_or_default();
            ["claude-handoff-", "handoff-path.sh"]
                .iter()
                .any(|mark| String::from_utf8_lossy(&script).contains(mark))
        };
        let is_named = ["load-handoff.sh", "save-handoff.sh"]
            .iter()
            .any(|name| Path::new(&path).ends_with(name));
        is_named
            || path.contains("skills/handoff/")
            || (hook.event == "SessionStart" && path.ends_with(".sh") && reads_the_store())
    };
    hook.command.split_whitespace().any(is_theirs)
}

/// Reports the shell tools, or plans their replacement. Returns whether a skill that is not ours stays in the way.
pub(super) fn deal_with(
    env: &Environment,
    target: &Target,
    switch: bool,
    receipts: &Receipts,
    document: &mut Document,
    plan: &mut Plan,
) -> Result<bool> {
    let project = target.project.as_deref().unwrap_or(&env.cwd);
    let shell_hook = |document: &Document| {
        wiring::hooks(document).into_iter().rfind(|hook| is_shell_hook(env, project, hook))
    };
    let command = target.settings.with_file_name("commands").join("handoff.md");
    let is_foreign = skill::is_foreign(&target.skill, receipts);
    let in_the_way: Vec<PathBuf> = [
        (is_foreign, target.skill.clone()),
        (target.client == Client::Claude && command.is_file(), command),
    ]
    .into_iter()
    .filter_map(|(is_there, path)| is_there.then_some(path))
    .collect();
    let how = |target: &Target| {
        format!(
            "`{} --switch` replaces it and keeps a backup; your handoffs stay where they are.",
            target.command("install")
        )
    };

    let other = Target::new(env, target.client, target.project.is_none().then_some(project));
    if other.settings != target.settings
        && Document::open(&other.settings, other.client)
            .is_ok_and(|other| shell_hook(&other).is_some())
    {
        plan.remarks.push(format!(
            "A shell handoff hook is wired in {}. {}",
            env.abbreviate(&other.settings),
            how(&other)
        ));
    }
    if !switch {
        if shell_hook(document).is_some() {
            plan.remarks.push(format!(
                "A shell handoff hook is still wired in {}, so handoffs would load twice. {}",
                env.abbreviate(&target.settings),
                how(target)
            ));
        }
        plan.remarks.extend(in_the_way.iter().map(|path| {
            format!("{} is not ours, so it is left as it is. {}", env.abbreviate(path), how(target))
        }));
        return Ok(is_foreign);
    }

    let stamp = env.now.with_timezone(&Local).format("%Y-%m-%d-%H%M%S%.3f");
    if shell_hook(document).is_some() {
        plan.edit(
            &data_dir(env).join(format!("backups/{stamp}/settings.json")),
            None,
            document.original().map(str::to_owned),
        );
    }
    while let Some(hook) = shell_hook(document) {
        hook.remove_from(document, &Empties::new())?;
    }
    // Beside `skills/` and `commands/`: on the same disk, but where the client does not look.
    let backup = |path: &Path| {
        Some(
            path.parent()?
                .with_file_name(format!("handoff-backup-{stamp}"))
                .join(path.file_name()?),
        )
    };
    plan.moves.extend(in_the_way.into_iter().filter_map(|path| backup(&path).map(|to| (path, to))));
    Ok(false)
}
