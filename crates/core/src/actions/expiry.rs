//! Deletes the snapshots that are older than `HANDOFF_RETAIN`, in every store. Handoffs never
//! expire.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use chrono::TimeDelta;

use super::survey::{Audience, Depth, Survey};
use crate::project::{Holding, Project, Shelf, Store, snapshot_key_of};
use crate::records::{self, Record, archive};
use crate::session;
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Result, paths};

/// How many snapshots of unattended runs, such as `claude -p`, a project keeps.
const UNATTENDED_KEPT: usize = 50;
/// How long one session's end spends on other projects. The rest wait for the next.
const BUDGET: Duration = Duration::from_millis(200);
/// For how long caches, drafts and the states of sessions are kept.
const LEFTOVERS_KEPT_FOR: TimeDelta = TimeDelta::days(30);

/// For the end of a session. Each store gets a full round once a day.
pub fn tidy(env: &Environment, project: &Project, was_unattended: bool) -> Result<()> {
    if was_unattended {
        let mut runs = records::all(env, project, true);
        runs.retain(|record| record.activity().is_some_and(|activity| activity.unattended));
        runs.sort_unstable_by_key(|record| std::cmp::Reverse(record.time));
        erase(&project.store, runs.iter().skip(UNATTENDED_KEPT))?;
    }
    if is_due(env, &stamp_of(&project.store)) {
        tidy_repository(env, project)?;
    } else {
        archive::refresh(env, project, records::recent_handoffs(env, project).iter())?;
    }
    let stamp = env.root.join(".tidied");
    if is_due(env, &stamp) && tidy_other_stores(env)? {
        session::remove_older(env, env.now - LEFTOVERS_KEPT_FOR)?;
        disk::remove_older(&env.drafts_dir(), env.now - LEFTOVERS_KEPT_FOR, |_| true)?;
        Writing::private().unflushed().write(&stamp, "")?;
    }
    Ok(())
}

fn stamp_of(store: &Store) -> std::path::PathBuf {
    store.shelf(Shelf::Cache).join("tidied")
}

fn is_due(env: &Environment, stamp: &Path) -> bool {
    !stamp.metadata().is_ok_and(|file| (env.now - disk::modified(&file)).abs() < TimeDelta::days(1))
}

/// Reaches the projects that are gone, or never opened. Returns whether it got through all of them.
fn tidy_other_stores(env: &Environment) -> Result<bool> {
    let began = Instant::now();
    let stores = Store::all(env)?;
    // Nothing is deleted from a store whose owner is not known.
    let owned = stores.into_iter().filter(|store| !store.is_unclaimed());
    let owned = Vec::from_iter(owned.filter_map(|store| Some((store.owner().ok()??, store))));
    let members: HashSet<&String> =
        owned.iter().flat_map(|(owner, _)| &owner.members).flatten().collect();
    for (_, store) in owned.iter().filter(|(_, store)| !members.contains(&store.name())) {
        if began.elapsed() > BUDGET {
            return Ok(false);
        }
        if is_due(env, &stamp_of(store)) {
            env.or_report(tidy_repository(env, &Project::of_store(env, store.clone())));
        }
    }
    Ok(true)
}

/// A thread may have records in several of a repository's stores, so they are tidied together.
fn tidy_repository(env: &Environment, project: &Project) -> Result<()> {
    let survey = Survey::as_stored(env, project);
    let threads = survey.stored_threads(Depth::All, Audience::Everyone);
    for project in survey.projects().filter(|project| project.store.exists()) {
        let store = &project.store;
        let kept_for = project.retention(env);
        let expired = threads.iter().filter(|thread| !thread.is_fresh(env.now, kept_for));
        erase(store, expired.flat_map(|thread| &thread.records))?;
        sweep(env, project)?;
        let records = threads.iter().flat_map(|thread| &thread.records);
        archive::refresh(env, project, records.filter(|record| record.origin.store == *store))?;
        records::drop_recent(store)?;
        Writing::private().unflushed().write(&stamp_of(store), "")?;
    }
    Ok(())
}

/// Deletes the snapshots that an import stored, and that no hook has taken since. Returns how many.
pub fn erase_imported(env: &Environment, project: &Project) -> Result<usize> {
    let mut imported = records::all(env, project, false);
    imported.retain(|record| record.activity().is_some_and(|own| own.import.is_some()));
    erase(&project.store, imported.iter()).map(|()| imported.len())
}

/// Deletes those of `records` that are conversation in this store.
fn erase<'r>(store: &Store, records: impl Iterator<Item = &'r Record>) -> Result<()> {
    let shelves = Shelf::ALL.into_iter().filter(|shelf| shelf.holds() == Holding::Conversation);
    let shelves = Vec::from_iter(shelves.map(|shelf| store.shelf(shelf)));
    let records = records.filter(|record| shelves.iter().any(|dir| record.path.starts_with(dir)));
    let names = Vec::from_iter(records.map(|record| paths::file_name(&record.path)));
    if !names.is_empty() {
        let _lock = store.lock()?;
        store.erase(&names.iter().map(|name| snapshot_key_of(name)).collect())?;
    }
    Ok(())
}

/// Removes old caches, and what killed writers left behind.
fn sweep(env: &Environment, project: &Project) -> Result<()> {
    let store = &project.store;
    disk::remove_older(&store.shelf(Shelf::Cache), env.now - LEFTOVERS_KEPT_FOR, |_| true)?;
    let _lock = store.lock()?;
    let sessions = store.shelf(Shelf::Sessions);
    let has_no_header = |name: &str| {
        name.ends_with(".txt") && !sessions.join(name).with_extension("jsonl").exists()
    };
    disk::remove_older(&sessions, env.now - LEFTOVERS_KEPT_FOR, has_no_header)?;
    let thoughts = project.thoughts().dir;
    let in_project = [thoughts.join("handoffs"), thoughts].into_iter().filter(|_| !project.is_gone);
    for dir in Shelf::ALL.map(|shelf| store.shelf(shelf)).into_iter().chain(in_project) {
        disk::remove_older(&dir, env.now - TimeDelta::hours(1), disk::is_temporary)?;
    }
    Ok(())
}
