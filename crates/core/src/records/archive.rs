//! The private copy of every handoff, which outlives `git clean`, a removed worktree and pruning.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::handoff::{self, Handoff};
use super::key;
use super::listing::CHECKPOINT_PREFIX;
use super::record::Record;
use crate::project::{Project, Shelf, Store, minute};
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, IoContext, Result, paths};
use crate::{Time, text};

/// Copying a large collection for the first time is spread over several calls.
const BUDGET: Duration = Duration::from_millis(150);

/// A new name for a checkpoint that was filed on purpose.
pub fn checkpoint_path(env: &Environment, store: &Store, now: Time) -> PathBuf {
    let stem = format!("{CHECKPOINT_PREFIX}{}", minute(now));
    store.unused_path(env, &store.shelf(Shelf::Archive), &stem)
}

/// Copies a handoff that has just been filed. The caller holds the lock.
pub fn copy_new(env: &Environment, project: &Project, original: &Path) -> Result<()> {
    // After a power cut the original is there, and the copy is made again.
    let writing = Writing::private().unflushed();
    copy_with(env, &project.store, original, &key::of_path(project, original), writing)
}

/// Copies one handoff, masked, since a person may have edited it. The caller holds the lock.
pub fn copy(env: &Environment, store: &Store, original: &Path, key: &str) -> Result<()> {
    copy_with(env, store, original, key, Writing::private())
}

fn copy_with(
    env: &Environment,
    store: &Store,
    original: &Path,
    key: &str,
    writing: Writing,
) -> Result<()> {
    let target = store.shelf(Shelf::Archive).join(key);
    if target == original {
        return Ok(());
    }
    let changed = disk::modified(&original.metadata().context("read", original)?);
    let file = disk::read_text(original, handoff::MAX_FILE)?;
    let cleaned = text::clean(&file);
    let masked = handoff_secrets::mask(&cleaned);
    set_aside_if_replaced(env, store, &target, &masked)?;
    writing.dated(changed).write(&target, if masked == cleaned { &file } else { &*masked })
}

/// A `HANDOFF.md` is written anew for each job. The copy of the last one stays, under a dated name.
pub fn set_aside_if_replaced(
    env: &Environment,
    store: &Store,
    copy: &Path,
    later: &str,
) -> Result<()> {
    let Some(file) = disk::if_present(copy.metadata().context("read", copy))? else {
        return Ok(());
    };
    let earlier = env.or_report(Handoff::read(copy));
    if earlier.is_some_and(|earlier| !earlier.is_replaced_by(later)) {
        return Ok(());
    }
    let name = paths::stem(copy);
    let stem = format!("{name}-{}", minute(disk::modified(&file)));
    disk::rename(copy, &store.unused_path(env, &store.shelf(Shelf::Archive), &stem))
}

/// Brings the copies of a project's `records` up to date, unless another writer is busy.
pub fn refresh<'r>(
    env: &Environment,
    project: &Project,
    records: impl Iterator<Item = &'r Record>,
) -> Result<()> {
    let mut behind: Vec<&Record> = records
        .filter(|record| record.document().is_some_and(|document| document.needs_copy))
        .collect();
    if behind.is_empty() {
        return Ok(());
    }
    behind.sort_unstable_by_key(|record| std::cmp::Reverse(record.time));
    let store = project.make_store(env)?;
    let _lock = store.lock_within(Duration::from_secs(1))?;
    let began = Instant::now();
    for record in behind.into_iter().take_while(|_| began.elapsed() < BUDGET) {
        env.or_report(disk::if_present(copy(env, store, &record.path, &record.key)));
    }
    Ok(())
}

/// Leaves only the newest `keep` private handoffs outside the archive. The caller holds the lock.
pub fn prune(env: &Environment, store: &Store, keep: usize) -> Result<()> {
    for file in store.handoffs()?.iter().skip(keep) {
        copy(env, store, &file.path, &paths::file_name(&file.path))?;
        disk::remove(&file.path)?;
    }
    Ok(())
}
