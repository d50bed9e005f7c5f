//! The private copy of every handoff, which outlives `git clean`, a removed worktree and pruning.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use handoff_transcript::text;

use crate::disk::{self, Writing};
use crate::handoff::Handoff;
use crate::project::Project;
use crate::{Doing, Result, Time, catalog, handoff, store};

/// Copying a large collection for the first time is spread over several calls.
const BUDGET: Duration = Duration::from_millis(150);

/// The name of a handoff's copy: its file name, after those of the folders that tell it from others.
pub fn name(project: &Project, path: &Path) -> String {
    let is_private = path.starts_with(project.store.dir.parent().unwrap_or(&project.store.dir));
    let within = path.strip_prefix(&project.root).ok().filter(|_| !is_private);
    let mut parts: Vec<_> =
        within.unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
    let start = match parts.iter().rposition(|part| part == "handoffs").filter(|_| !is_private) {
        Some(folder) if folder > 0 && parts[folder - 1] == "shared" => {
            parts.remove(folder);
            folder - 1
        }
        Some(folder) => folder + 1,
        None if within.is_some() => 0,
        None => parts.len().saturating_sub(1),
    };
    parts[start..].join("--")
}

pub fn path(project: &Project, original: &Path) -> PathBuf {
    project.store.archive().join(name(project, original))
}

/// Copies one handoff, masked, since a person may have edited it. For the holder of the store's lock.
pub(crate) fn copy(project: &Project, original: &Path) -> Result<()> {
    let target = path(project, original);
    let changed = disk::modified(&original.metadata().doing("read", original)?);
    let bytes = disk::read(original, handoff::MAX_FILE)?;
    if target == original || bytes.trim_ascii().is_empty() {
        return Ok(());
    }
    let decoded = text::decode(&bytes);
    let cleaned = text::clean(&decoded);
    let masked = handoff_secrets::mask(&cleaned);
    disk::private_dir(&project.store.archive())?;
    set_aside_if_unrelated(project, &target, &masked)?;
    Writing::private()
        .dated(changed)
        .write(&target, if masked == cleaned { &bytes } else { masked.as_bytes() })
}

/// A `HANDOFF.md` is written anew for each job. If most of the copy's lines are gone, it is another handoff, and stays.
fn set_aside_if_unrelated(project: &Project, copy: &Path, text: &str) -> Result<()> {
    let Ok(old) = Handoff::read(copy) else { return Ok(()) };
    let (old_text, lines) = (old.text(), HashSet::<&str>::from_iter(text.lines()));
    let (kept, gone): (Vec<_>, Vec<_>) = old_text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .partition(|line| lines.contains(line));
    if gone.concat().len() > kept.concat().len() {
        let stem = format!(
            "{}-{}",
            copy.file_stem().unwrap_or_default().display(),
            store::minute(old.changed)
        );
        fs::rename(copy, project.store.unused_path(&project.store.archive(), &stem))
            .doing("archive", copy)?;
    }
    Ok(())
}

/// Brings one handoff's copy up to date, unless another writer is busy.
pub(crate) fn keep(project: &Project, original: &Path) -> Result<()> {
    let date = |path: &Path| path.metadata().ok().map(|metadata| disk::modified(&metadata));
    if date(original).is_some_and(|changed| {
        is_behind(project, original, changed, date(&path(project, original)))
    }) {
        let _lock = project.make_store()?.lock_within(BUDGET)?;
        copy(project, original)?;
    }
    Ok(())
}

/// Brings every copy up to date, the newest first.
pub fn refresh(project: &Project) -> Result<()> {
    let mut originals = catalog::in_tree(project);
    originals.extend(project.store.handoffs());
    if originals.is_empty() {
        return Ok(());
    }
    let copies: HashMap<PathBuf, Time> =
        disk::files(&project.store.archive(), |_| true).into_iter().collect();
    originals.sort_by_key(|&(_, changed)| std::cmp::Reverse(changed));
    let began = Instant::now();
    let behind = originals.iter().filter(|(original, changed)| {
        is_behind(project, original, *changed, copies.get(&path(project, original)).copied())
    });
    let results = behind
        .take_while(|_| began.elapsed() < BUDGET)
        .map(|(original, _)| keep(project, original));
    results.fold(Ok(()), Result::and)
}

/// One that was never filed needs a copy only if it lies in the tree and git does not have it.
fn is_behind(project: &Project, original: &Path, changed: Time, copied: Option<Time>) -> bool {
    let is_at_risk = || {
        original.starts_with(&project.root)
            && project.repo().is_none_or(|repo| repo.committed(original).is_none())
    };
    copied.map_or_else(is_at_risk, |copied| copied != changed)
}
