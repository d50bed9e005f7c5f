//! Deletes what has had its time. Handoffs never expire.

use chrono::TimeDelta;

use super::{Audience, Survey};
use crate::project::Project;
use crate::records::{self, Kind, Record, archive};
use crate::session;
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Result};
use crate::thread::freshness::KEPT_FOR;

/// How many snapshots of unattended runs a project keeps.
const UNATTENDED_KEPT: usize = 50;

/// For the end of a session. The full round is made once a day.
pub fn tidy(env: &Environment, project: &Project, was_unattended: bool) -> Result<()> {
    let store = &project.store;
    if was_unattended {
        let mut runs = records::recent(env, project, true);
        runs.retain(|record| record.work.as_ref().is_some_and(|work| work.unattended));
        runs.sort_by_key(|record| std::cmp::Reverse(record.time));
        runs.iter().skip(UNATTENDED_KEPT).try_for_each(remove)?;
    }
    let stamp = store.cache().join("tidied");
    if stamp
        .metadata()
        .is_ok_and(|file| (env.now - disk::modified(&file)).abs() < TimeDelta::days(1))
    {
        return archive::refresh(env, project, records::recent_handoffs(env, project).iter());
    }
    let mut survey = Survey::of_one(env, project);
    survey.siblings = project.siblings(env);
    let threads = survey.all_threads(Audience::Everyone);
    let kept_for = KEPT_FOR.max(env.settings.max_age);
    let expired = threads
        .iter()
        .filter(|thread| !thread.is_fresh(env.now, kept_for))
        .flat_map(|thread| &thread.records);
    expired
        .filter(|record| matches!(record.kind, Kind::Snapshot | Kind::Summary))
        .try_for_each(remove)?;

    let limit = env.now - KEPT_FOR;
    disk::remove_older(&session::dir(env), limit, |name| name != ".lock")?;
    disk::remove_older(&store.cache(), limit, |_| true)?;
    disk::remove_older(&env.drafts_dir(), limit, |_| true)?;
    let thoughts = project.thoughts().dir;
    for dir in [
        &store.dir,
        &store.archive(),
        &store.snapshots(),
        &store.cache(),
        &thoughts.join("handoffs"),
        &thoughts,
    ] {
        disk::remove_older(dir, env.now - TimeDelta::hours(1), disk::is_temporary)?;
    }
    let own = threads
        .iter()
        .flat_map(|thread| &thread.records)
        .filter(|record| record.place.store == *store);
    archive::refresh(env, project, own)?;
    if store.dir.is_dir() { Writing::private().unflushed().write(&stamp, "") } else { Ok(()) }
}

fn remove(record: &Record) -> Result<()> {
    if let Some(session) = &record.session {
        disk::remove(&records::snapshot::mark_path(&record.place.store, session))?;
    }
    disk::remove(&record.path)
}
