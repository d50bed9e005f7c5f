//! Deletes every copy of a record.

use std::path::PathBuf;

use super::Survey;
use crate::project::{Project, State};
use crate::records::{self, Handoff, Kind, Record, Snapshot, archive};
use crate::sys::{Environment, Result, disk, paths};

/// Returns the files that were deleted. A record may have been in any of the repository's stores.
pub fn forget(env: &Environment, survey: &Survey, record: &Record) -> Result<Vec<PathBuf>> {
    survey.project.make_store(env)?;
    // Its file may be gone by the time that the last store is searched.
    let document = if record.kind == Kind::Snapshot { None } else { Some(record.read()?) };
    let mut deleted = Vec::new();
    for project in survey.projects() {
        let _lock = project.store.lock()?;
        let all = records::all(env, project, true);
        let mut paths = match &document {
            None => snapshot_files(project, &all, record)?,
            Some(document) => document_files(env, project, &all, record, document)?,
        };
        paths.retain(|path| path.symlink_metadata().is_ok());
        if record.kind == Kind::Snapshot || !paths.is_empty() {
            State::update(&project.store, |state| state.forget(&record.key))?;
        }
        for path in paths {
            disk::remove(&path)?;
            deleted.push(path);
        }
        // Indexes hold titles, and marks hold conversation.
        for entry in disk::entries(&project.store.cache())? {
            disk::remove(&entry.path())?;
        }
    }
    deleted.dedup();
    Ok(deleted)
}

fn snapshot_files(project: &Project, all: &[Record], record: &Record) -> Result<Vec<PathBuf>> {
    // In version 1, later sessions of the same work carry its words.
    let heirs =
        all.iter().filter(|heir| heir.work.as_ref().is_some_and(|work| work.continues.is_some()));
    for heir in heirs {
        let mut heir = Snapshot::read(&heir.path)?;
        if heir.earlier.extract_if(.., |earlier| earlier.session == record.key).count() > 0 {
            heir.summary.title =
                handoff_transcript::Masked::line(heir.digest.request().unwrap_or_default(), 100);
            heir.write(&project.store)?;
        }
    }
    let path = records::snapshot::path(&project.store, &record.key);
    let summaries =
        all.iter().filter(|other| other.kind == Kind::Summary && other.session == record.session);
    Ok([path.with_extension("damaged"), path]
        .into_iter()
        .chain(summaries.map(|summary| summary.path.clone()))
        .collect())
}

fn document_files(
    env: &Environment,
    project: &Project,
    all: &[Record],
    record: &Record,
    later: &Handoff,
) -> Result<Vec<PathBuf>> {
    let is_own_store = record.place.store == project.store;
    let is_same = |other: &&Record| {
        other.path == record.path || (other.id == record.id && other.is_same_document(record))
    };
    let mut paths: Vec<PathBuf> =
        all.iter().filter(is_same).map(|other| other.path.clone()).collect();
    let thoughts = project.thoughts();
    if env.or_report(thoughts.current()).flatten().is_some_and(|current| paths.contains(&current)) {
        paths.push(thoughts.current_link()?);
    }

    // A copy may have been made under an earlier name, or of an earlier text.
    let filed = later.meta.time;
    for copy in disk::files(&project.store.archive(), |name| paths::is_markdown(name))? {
        let key = paths::file_name(&copy.path);
        let is_by_name =
            is_own_store && (key == record.key || archive::is_earlier_text(&key, &record.key));
        let is_of_another = !is_by_name
            && all.iter().any(|other| other.key == key && !other.is_archived() && !is_same(&other));
        let is_by_text = || {
            env.or_report(Handoff::read(&copy.path)).is_some_and(|copy| match copy.meta.time {
                Some(_) => copy.meta.time == filed,
                None => {
                    filed.is_none()
                        && copy.title() == later.title()
                        && !copy.is_replaced_by(&later.text())
                }
            })
        };
        if is_by_name || (!is_of_another && is_by_text()) {
            paths.push(copy.path);
        }
    }
    Ok(paths)
}
