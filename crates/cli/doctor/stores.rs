//! Whether records can be written and found.

use std::path::Path;

use handoff_core::project::link::{self, LinkStatus};
use handoff_core::project::{PREFIX, Project, Shelf, State, handoffs_in};
use handoff_core::sys::settings::FOREVER;
use handoff_core::sys::{Environment, disk};
use handoff_core::text::wording::{count, shell_word};

use super::report::Report;

pub fn check(env: &Environment, project: &Project, report: &mut Report) {
    check_private_store(env, project, report);
    check_earlier_stores(env, project, report);
    check_thoughts(env, project, report);
    check_link(project, report);
    check_sources(env, project, report);
    check_temp_directory(env, report);
}

fn check_private_store(env: &Environment, project: &Project, report: &mut Report) {
    let top = project.store.shelf(Shelf::Top);
    let store = env.abbreviate(&top);
    let written = try_writing(&top);
    match &written {
        Ok(None) => report.ok(format!("The private store is {store}")),
        Ok(Some(refusal)) => report.note(
            format!("The disk of {store} cannot flush ({refusal}), so a power cut may take the last save"),
            "set CLAUDE_HANDOFF_ROOT to a folder on a local disk",
        ),
        Err(fault) => report.fault(
            format!("The private store {store} is not writable: {fault}"),
            "correct its permissions, free some space, or set CLAUDE_HANDOFF_ROOT",
        ),
    }
    let archive = project.store.shelf(Shelf::Archive);
    if written.is_ok()
        && let Err(fault) = try_writing(&archive)
    {
        let text = format!("The archive {} is not writable: {fault}", env.abbreviate(&archive));
        report.fault(text, "make it a directory that you can write to");
    }
    let retention = env.settings.retain.unwrap_or_else(|| project.retention(env));
    report.ok(match retention {
        FOREVER => "Snapshots are kept for ever (HANDOFF_RETAIN)".to_owned(),
        span => format!(
            "Snapshots are kept for {} (HANDOFF_RETAIN)",
            count(span.num_days() as usize, "day")
        ),
    });
}

fn check_earlier_stores(env: &Environment, project: &Project, report: &mut Report) {
    for earlier in env.or_report(project.earlier_stores(env)).unwrap_or_default() {
        let why = earlier.why_set_aside(env);
        if earlier.is_unclaimed() {
            report.error(&why);
        } else {
            report.note(why.to_string(), why.hint());
        }
    }
}

fn check_thoughts(env: &Environment, project: &Project, report: &mut Report) {
    let thoughts = project.thoughts();
    if thoughts.exist() {
        match thoughts.real("handoffs").map(|dir| try_writing(&dir)) {
            Ok(Ok(_)) => report.ok(format!(
                "Handoffs are filed in thoughts/, {}",
                if env.or_report(thoughts.are_shared()) == Some(true) {
                    "and shared through git"
                } else {
                    "out of git"
                }
            )),
            Ok(Err(fault)) => report.fault(
                format!("thoughts/handoffs is not writable: {fault}"),
                "correct its permissions, or free some space",
            ),
            Err(error) => report.error(&error),
        }
    }
    if thoughts.current().is_ok_and(|target| target.is_some_and(|target| !target.exists())) {
        report.fault(
            "thoughts/CURRENT.md is a broken link",
            "remove it, or repoint it with `handoff resume NAME`",
        );
    }
}

fn check_link(project: &Project, report: &mut Report) {
    match link::status(project) {
        LinkStatus::Unlinked => {}
        LinkStatus::Linked => report.ok(".claude/handoff links to the private store"),
        LinkStatus::Broken => {
            report.fault(".claude/handoff is a broken link, or is gone", "handoff link")
        }
        LinkStatus::Exposed => {
            report.fault("git does not ignore the link .claude/handoff", "handoff link")
        }
        LinkStatus::Blocked => report.fault(
            "A real file is in place of the link .claude/handoff",
            "move it away, or run `handoff link --remove`",
        ),
    }
}

/// Whether what a snapshot is taken from can be read: the transcript and the repository.
fn check_sources(env: &Environment, project: &Project, report: &mut Report) {
    if let Some(transcript) = State::read(env, &project.store).unrecognised {
        let text = format!(
            "The last transcript was not understood, so it left no snapshot: {}",
            env.abbreviate(transcript.as_ref())
        );
        report.fault(text, "update handoff; the client's format may have changed");
    }
    if let Some(Err(error)) = project.checkout.as_ref().map(|checkout| checkout.repo()) {
        report.error(&error);
    }
}

/// The first versions of the shell skill left their handoffs there.
fn check_temp_directory(env: &Environment, report: &mut Report) {
    let temp = std::env::temp_dir();
    let unscoped = env.or_report(handoffs_in(&temp)).unwrap_or_default().len();
    if unscoped > 0 {
        let fix = format!(
            "file each where it belongs: handoff save --dir PROJECT {}/{PREFIX}….md",
            shell_word(temp.to_string_lossy().trim_end_matches('/'))
        );
        report.note(
            format!(
                "{} in the temp directory, belonging to no project",
                count(unscoped, "old handoff")
            ),
            fix,
        );
    }
}

/// Tries the directory, or the one in which it would be made. Returns the disk's refusal to flush.
fn try_writing(dir: &Path) -> std::io::Result<Option<std::io::Error>> {
    let existing = dir.ancestors().find(|dir| dir.symlink_metadata().is_ok()).unwrap_or(dir);
    let mut file = tempfile::tempfile_in(existing).map_err(|error| error.kind())?;
    std::io::Write::write_all(&mut file, b"handoff")?;
    Ok(file.sync_all().err().filter(disk::is_unsupported))
}
