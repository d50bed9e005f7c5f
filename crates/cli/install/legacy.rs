//! The two shell tools that did this job: the `load-handoff.sh` and `save-handoff.sh` hooks with
//! their `/handoff` command, and the skill built on `handoff-path.sh`. Their handoffs need no
//! moving; only their wiring is replaced.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use chrono::Local;
use handoff_core::sys::{Environment, Result, disk};

use super::hook::{self, Hook};
use super::job::Job;
use super::json::{Document, Empties};
use super::{Target, skill};

pub fn is_shell_hook(env: &Environment, project: &Path, hook: &Hook) -> bool {
    hook.command.split_whitespace().any(|word| {
        let bare = word.replace(['"', '\'', '{', '}'], "");
        let path =
            bare.replace("$HOME", "~").replace("$CLAUDE_PROJECT_DIR", &project.to_string_lossy());
        let is_named = ["load-handoff.sh", "save-handoff.sh"]
            .iter()
            .any(|name| Path::new(&path).ends_with(name));
        let may_load = hook.event == "SessionStart" && path.ends_with(".sh");
        is_named
            || path.contains("skills/handoff/")
            || (may_load && reads_the_store(&env.resolve(path.as_ref())))
    })
}

/// A script that cannot be read is taken to be some other tool's.
fn reads_the_store(script: &Path) -> bool {
    let text = disk::read_text(script, 1 << 20).unwrap_or_default();
    text.contains("claude-handoff-") || text.contains("handoff-path.sh")
}

fn how_to_switch(target: &Target) -> String {
    format!(
        "`{} --switch` replaces it and keeps a backup; your handoffs stay where they are.",
        target.command("install")
    )
}

fn stamp(env: &Environment) -> impl Display {
    env.now.with_timezone(&Local).format("%Y-%m-%d-%H%M%S%.3f")
}

/// Reports the shell hooks, or plans their removal.
pub(super) fn deal_with_hooks(job: &mut Job, switch: bool, document: &mut Document) -> Result<()> {
    let env = job.env;
    let target = job.target;
    let project = target.project.as_deref().unwrap_or(&env.cwd);
    let is_theirs = |hook: &Hook| is_shell_hook(env, project, hook);
    let has_theirs = |document: &Document| hook::hooks(document).iter().any(is_theirs);

    let other = Target::new(env, target.client, target.project.is_none().then_some(project));
    if other.settings != target.settings && other.open().is_ok_and(|document| has_theirs(&document))
    {
        let place = env.abbreviate(&other.settings);
        job.plan
            .remarks
            .push(format!("A shell handoff hook is wired in {place}. {}", how_to_switch(&other)));
    }
    if !has_theirs(document) {
        return Ok(());
    }
    if !switch {
        let place = env.abbreviate(&target.settings);
        let how = how_to_switch(target);
        job.plan.remarks.push(format!(
            "A shell handoff hook is still wired in {place}, so handoffs would load twice. {how}"
        ));
        return Ok(());
    }
    let backup = env.data_dir().join(format!("backups/{}/settings.json", stamp(env)));
    job.plan.edit(&backup, None, document.original().map(str::to_owned));
    hook::remove_where(document, &Empties::new(), is_theirs)
}

/// Reports a skill or a command that is not ours, or plans its move. Says whether the skill stays.
pub(super) fn deal_with_skill(job: &mut Job, switch: bool) -> Result<bool> {
    let env = job.env;
    let target = job.target;
    let is_foreign = skill::is_foreign(job)?;
    let command = target.settings.with_file_name("commands").join("handoff.md");
    let has_command = target.installer.has_own_skills && command.is_file();
    let in_the_way: Vec<PathBuf> = is_foreign
        .then(|| target.skill.clone())
        .into_iter()
        .chain(has_command.then_some(command))
        .collect();
    for path in in_the_way {
        // Beside `skills/` and `commands/`: on the same disk, but where the client does not look.
        let backups =
            path.parent().unwrap_or(&path).with_file_name(format!("handoff-backup-{}", stamp(env)));
        if switch {
            job.plan.moves.push((path.clone(), backups.join(path.file_name().unwrap_or_default())));
        } else {
            job.plan.remarks.push(format!(
                "{} is not ours, so it is left as it is. {}",
                env.abbreviate(&path),
                how_to_switch(target)
            ));
        }
    }
    Ok(is_foreign && !switch)
}
