//! Deletes a record and every copy of it, and nothing else.

use std::collections::HashSet;
use std::path::PathBuf;

use handoff_transcript::timeline::{self, Seam};
use handoff_transcript::{Entry, Masked};

use super::drafts;
use super::survey::Survey;
use crate::project::{Project, Shelf, State, Store};
use crate::records::permit::{self, Permit};
use crate::records::{self, Handoff, Kind, Record, Snapshot, archive};
use crate::session::Session;
use crate::sys::{Environment, Result, disk, paths};

#[derive(Default)]
pub struct Forgotten {
    pub deleted: Vec<PathBuf>,
    /// The snapshots of forks, from which the copy of a session has been taken out.
    pub rewritten: Vec<PathBuf>,
}

/// A record may have been in any of the repository's stores.
pub fn forget(env: &Environment, survey: &Survey, record: &Record) -> Result<Forgotten> {
    survey.project.make_store(env)?;
    let mut forgotten = Forgotten::default();
    match record {
        Record::Snapshot(..) => forget_snapshot(env, survey, record, &mut forgotten)?,
        Record::Document(..) => forget_document(env, survey, record, &mut forgotten)?,
    }
    Ok(forgotten)
}

fn forget_snapshot(
    env: &Environment,
    survey: &Survey,
    record: &Record,
    forgotten: &mut Forgotten,
) -> Result<()> {
    // A damaged snapshot must be deleted too.
    let own = env.or_report(Snapshot::read(&record.path)).unwrap_or_default();
    let forked_at = own.header.activity.forked_at;
    let entries = own.digest.entries.iter().skip(own.digest.handed_down);
    let entries =
        Vec::from_iter(entries.filter(|entry| forked_at.is_none() || entry.at > forked_at));
    let times = permit::refuse(env, &record.key, entries.iter().copied())?;

    // The session may have been resumed in another repository.
    let mut stores = Store::all(env)?;
    stores.retain(|store| {
        store.shelf(Shelf::Sessions).join(paths::file_name(&record.path)).exists()
            && survey.projects().all(|own| own.store != *store)
    });
    let others = Vec::from_iter(stores.into_iter().map(|store| Project::of_store(env, store)));
    for project in survey.projects().chain(&others) {
        let _lock = project.store.lock()?;
        let all = records::all(env, project, true);
        for other in all.iter().filter(|other| other.key != record.key) {
            if is_checkpoint_of(other, record) {
                disk::remove(&other.path)?;
                forgotten.deleted.push(other.path.clone());
            } else if may_hold_a_copy(other, record)
                && take_out_copy(env, project, other, &entries, &times)?
            {
                forgotten.rewritten.push(other.path.clone());
                // What was written at the fork's compactions retells the copy.
                for checkpoint in all.iter().filter(|own| is_checkpoint_of(own, other)) {
                    disk::remove(&checkpoint.path)?;
                    forgotten.deleted.push(checkpoint.path.clone());
                }
            }
        }
        forgotten.deleted.extend(project.store.erase(&HashSet::from([&*record.key]))?);
    }
    forgotten.deleted.extend(drafts::remove(env, survey.project, record, None)?);
    Ok(())
}

/// Whether `other` was written at a compaction of the snapshot's session.
fn is_checkpoint_of(other: &Record, snapshot: &Record) -> bool {
    matches!(other.kind(), Kind::Checkpoint | Kind::Summary)
        && other.session == snapshot.session
        && other.thread == snapshot.thread
}

fn may_hold_a_copy(other: &Record, snapshot: &Record) -> bool {
    other.activity().is_some_and(|activity| {
        // A fork's parent has the same words, but they are its own.
        activity.forked_at > snapshot.activity().and_then(|own| own.forked_at)
            || (activity.continues.is_some() && other.thread == snapshot.thread)
    })
}

/// Rewrites the snapshot `heir` without what it repeats of `entries`. Returns whether it had any.
fn take_out_copy(
    env: &Environment,
    project: &Project,
    heir: &Record,
    entries: &[&Entry],
    times: &HashSet<i64>,
) -> Result<bool> {
    let Snapshot { mut header, mut digest, .. } = Snapshot::read(&heir.path)?;
    let until = permit::copied_until(&digest.entries, times);
    let mut own = digest.entries.split_off(digest.handed_down);
    let before = digest.entries.len() + own.len();
    own.retain(|entry| until.is_none() || entry.at > until);
    digest.entries.retain(|copy| entries.iter().all(|entry| entry.text != copy.text));
    digest.handed_down = digest.entries.len();
    digest.entries.append(&mut own);
    if digest.entries.len() == before {
        return Ok(false);
    }
    if until.is_some() {
        digest = digest.only_after(until);
        header.activity.name = None;
        header.activity.uncommitted.clear();
    }
    let request = digest.words().find(|words| words.is_request());
    header.title = Masked::line(request.map_or("", |words| &words.text), 100);
    let (timeline, permit) =
        (timeline::write(&digest.entries), Permit::to_rewrite(&project.store, heir.key.clone()));
    Snapshot { header, digest, ..Snapshot::default() }.write(
        &permit,
        &timeline,
        &Seam::default(),
    )?;
    if let Some(mut session) = heir.session.as_ref().and_then(|id| Session::read(env, id)) {
        session.update(env, |session| session.skip_until(until))?;
        session.mark_open(env, project)?;
    }
    Ok(true)
}

fn forget_document(
    env: &Environment,
    survey: &Survey,
    record: &Record,
    forgotten: &mut Forgotten,
) -> Result<()> {
    let handoff = record.read()?;
    for project in survey.projects() {
        let _lock = project.store.lock()?;
        let mut copies = copies_of(env, project, record, &handoff)?;
        copies.sort_unstable();
        copies.dedup();
        if !copies.is_empty() {
            State::update(&project.store, |state| state.forget(&record.key))?;
        }
        for path in copies {
            disk::remove(&path)?;
            disk::remove_older(
                path.parent().unwrap_or(&path),
                chrono::Utc::now(),
                disk::is_temporary,
            )?;
            forgotten.deleted.push(path);
        }
        project.store.erase(&HashSet::new())?;
    }
    forgotten.deleted.extend(drafts::remove(env, survey.project, record, Some(&handoff))?);
    Ok(())
}

/// The files in one project that are this document: itself, `CURRENT.md` if that points to it, and
/// its archived copies, also under an earlier name or with an earlier state of its text.
fn copies_of(
    env: &Environment,
    project: &Project,
    record: &Record,
    handoff: &Handoff,
) -> Result<Vec<PathBuf>> {
    let shelf = project.store.shelf(Shelf::Archive);
    if record.origin.store == project.store && !record.path.starts_with(&shelf) {
        // The copy under its name may be of the job that was in that file before.
        archive::set_aside_if_replaced(
            env,
            &project.store,
            &shelf.join(&record.key),
            &handoff.text(),
        )?;
    }
    let all = records::all(env, project, true);
    let (same, others): (Vec<&Record>, Vec<&Record>) = all.iter().partition(|other| {
        other.path == record.path || (other.id == record.id && other.is_same_document(record))
    });
    let mut copies = Vec::from_iter(same.iter().map(|other| other.path.clone()));
    let thoughts = project.thoughts();
    if env.or_report(thoughts.current()).flatten().is_some_and(|current| copies.contains(&current))
    {
        copies.push(thoughts.current_link()?);
    }
    for copy in disk::files(&shelf, |name| paths::is_markdown(name))? {
        let key = paths::file_name(&copy.path);
        let is_its_own = record.origin.store == project.store && key == record.key;
        let is_anothers = others.iter().any(|other| other.key == key && !other.is_archived());
        let text = (!is_its_own && !is_anothers).then(|| env.or_report(Handoff::read(&copy.path)));
        if is_its_own || text.flatten().is_some_and(|text| text.is_earlier_state_of(handoff)) {
            copies.push(copy.path);
        }
    }
    Ok(copies)
}
