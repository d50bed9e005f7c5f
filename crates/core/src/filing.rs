//! Everything that changes a project's handoffs on request. Each change is made under the store's lock.

use std::path::{Path, PathBuf};

use chrono::{Local, Utc};
use handoff_transcript::text;

use crate::disk::{self, Writing};
use crate::handoff::{self, Handoff, Meta};
use crate::lookup::Entry;
use crate::project::Project;
use crate::session::Session;
use crate::snapshot::{Snapshot, Summary};
use crate::store::{self, Done, Pin, State};
use crate::{Environment, Error, Result, Time, archive, catalog, markdown, watch};

const NOTES: &str = "Progress notes";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    /// The thoughts store if there is one, else the private one.
    Usual,
    Private,
    /// Goes with its session's snapshot, and never becomes current.
    Checkpoint,
}

pub struct Filed {
    pub path: PathBuf,
    pub destination: Destination,
    pub added_header: bool,
    /// What went wrong on the side. The handoff is filed all the same.
    pub faults: Vec<Error>,
}

/// Refuses what cannot be a handoff or a note, and anything that holds a credential.
pub fn gate(bytes: &[u8]) -> Result<&str> {
    let draft = str::from_utf8(bytes).ok().filter(|draft| !draft.contains('\0'));
    let draft = draft
        .ok_or_else(|| Error::refused("the draft is binary, or is text but not UTF-8", "save it as UTF-8 Markdown"))?;
    let cleaned = text::clean(draft);
    if handoff::split_header(&cleaned).1.trim().is_empty() {
        return Err(Error::refused("the draft is empty", "`handoff draft` prints a template to fill in"));
    }
    let hits = handoff_secrets::report(&cleaned);
    if hits.is_empty() { Ok(draft) } else { Err(Error::Secrets(hits)) }
}

pub fn save(env: &Environment, project: &Project, draft: &[u8], destination: Destination) -> Result<Filed> {
    let draft = gate(draft)?;
    let (body, title) = (handoff::split_header(draft).1, Handoff::parse(draft.as_bytes()).title());
    let session = env.calling_session();
    let destination = match destination {
        _ if session.is_some_and(|id| watch::awaits_checkpoint(env, id)) => Destination::Checkpoint,
        // With no session to go with, nothing would ever bring it back.
        Destination::Checkpoint if session.is_none() => Destination::Private,
        destination => destination,
    };
    let hashed = |file: String| handoff::hash(&project.root.join(&file)).map(|hash| (file, hash));
    let mut meta = Meta {
        time: None,
        session: session.map(crate::session::key),
        branch: project.branch(),
        head: project.repo().and_then(|repo| repo.head()),
        files: handoff::cited(body, &project.root).into_iter().filter_map(hashed).collect(),
    };

    let mut faults = Vec::new();
    let thoughts = project.thoughts();
    let mut shared = None;
    let lock = project.make_store().and_then(|store| store.lock());
    if destination == Destination::Usual && thoughts.exist() {
        let settled = thoughts.new_path(&title, env.now).and_then(|path| thoughts.settle_with_git(&path));
        let private_instead = |fault: Error| {
            Error::refused(format!("filed in the private store, because {fault}"), fault.hint().unwrap_or_default())
        };
        shared = settled.map_err(|fault| faults.push(private_instead(fault))).ok();
    }
    let lock = match lock {
        Err(fault) if shared.is_none() => return Err(fault),
        lock => lock.map_err(|fault| faults.push(fault)).ok(),
    };
    // Read under the lock, so that the order of the dates is the order of the saves.
    let now = Utc::now();
    meta.time = Some(now);
    let header = if shared == Some(true) { String::new() } else { format!("{}\n", handoff::SENSITIVE) };
    let contents = format!("{header}{}\n{body}", meta.comment());
    let path = match destination {
        _ if shared.is_some() => thoughts.new_path(&title, now)?,
        Destination::Checkpoint => {
            project.store.unused_path(&project.store.archive(), &format!("checkpoint-{}", store::minute(now)))
        }
        _ => project.store.new_path(now),
    };
    path.parent().map_or(Ok(()), disk::private_dir)?;
    if shared == Some(true) { Writing::like(&path) } else { Writing::private() }
        .dated(now)
        .exclusive()
        .write(&path, contents)?;
    if shared.is_some() {
        thoughts.point_to(&path).inspect_err(|_| drop(disk::remove(&path)))?;
    }
    if let Some(lock) = lock {
        faults.extend(record(env, project, &path, &meta, destination).err());
        drop(lock);
        let _ = archive::refresh(project);
    }
    Ok(Filed { path, destination, added_header: !header.is_empty() && !draft.contains(handoff::SENSITIVE), faults })
}

/// The bookkeeping for a handoff that has just been written.
fn record(env: &Environment, project: &Project, path: &Path, meta: &Meta, destination: Destination) -> Result<()> {
    let store = &project.store;
    if destination != Destination::Checkpoint {
        archive::copy(project, path)?;
        State::update(store, |state| {
            state.pin = None;
            state.done = state.done.filter(|done| done.newest < meta.time);
            state.latest.retain(|_, path| path.exists());
            state.latest.extend(meta.branch.clone().map(|branch| (branch, path.to_owned())));
        })?;
        store.prune(env.settings.keep)?;
    }
    [&store.dir, &store.archive(), path.parent().unwrap_or(path)].into_iter().for_each(disk::sweep);
    let Some(id) = env.calling_session() else { return Ok(()) };
    let mut session = Session::read(env, id).unwrap_or_else(|| Session::new(id, project, env.now));
    // With `--dir`, it may have filed for another project.
    if session.project == project.root {
        session.checkpoint = (destination == Destination::Checkpoint).then(|| path.to_owned());
        session.filed = if session.checkpoint.is_some() { session.filed } else { Some(path.to_owned()) };
        session.write(env)?;
    }
    watch::note_filing(env, &session)
}

/// Appends a dated line to the handoff at `path`.
pub fn note(env: &Environment, project: &Project, path: &Path, note: &str) -> Result<()> {
    if note.trim().is_empty() {
        return Err(Error::refused(
            "the note is empty",
            "say what has changed: handoff note \"Importer done; tests next\"",
        ));
    }
    let note = text::clean(gate(note.as_bytes())?.trim()).replace('\n', "\n  ");
    let lock = project.make_store()?.lock()?;
    let mut bytes = disk::read(path, handoff::MAX_FILE)?;
    let text = String::from_utf8_lossy(&bytes);
    let has_notes = markdown::headings(&text).last().is_some_and(|(.., heading)| heading == NOTES);
    let (gap, heading) = (
        if text.ends_with('\n') { "" } else { "\n" },
        if has_notes { String::new() } else { format!("\n## {NOTES}\n") },
    );
    let added = format!("{gap}{heading}- {}: {note}\n", env.now.with_timezone(&Local).format("%Y-%m-%d %H:%M"));
    let added = if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    bytes.extend(added.bytes());
    if bytes.len() as u64 > handoff::MAX_FILE {
        return Err(Error::refused(
            format!("the note would take the handoff over {} MB", handoff::MAX_FILE >> 20),
            "file a new handoff instead",
        ));
    }
    Writing::like(path).dated(Utc::now()).write(path, bytes)?;
    drop(lock);
    archive::keep(project, path)
}

/// Makes the handoff at `path` current and fresh.
pub fn pin(env: &Environment, project: &Project, path: &Path) -> Result<()> {
    let _lock = project.make_store()?.lock()?;
    let thoughts = project.thoughts();
    let is_in_thoughts = thoughts.real("handoffs").is_ok_and(|folder| path.starts_with(folder));
    if is_in_thoughts
        && catalog::pointed_to(project).ok().flatten().as_deref() != Some(path)
        && thoughts.settle_with_git(path).is_ok()
    {
        thoughts.point_to(path)?;
    }
    let pin = Pin {
        path: path.to_owned(),
        at: env.now,
        branch: project.branch(),
        current: catalog::pointed_to(project).ok().flatten(),
    };
    State::update(&project.store, |state| state.pin = Some(pin))
}

/// Retires every record there is. `newest` is the date of the newest handoff.
pub fn done(env: &Environment, project: &Project, newest: Option<Time>) -> Result<()> {
    let _lock = project.make_store()?.lock()?;
    State::update(&project.store, |state| (state.pin, state.done) = (None, Some(Done { at: env.now, newest })))
}

/// Deletes every copy of a record, and returns the paths that were deleted.
pub fn forget(project: &Project, entry: &Entry) -> Result<Vec<PathBuf>> {
    let store = if entry.store == project.store { project.make_store()? } else { &entry.store };
    let _lock = store.lock()?;
    State::update(store, |state| {
        state.forget(&entry.name);
        state.latest.retain(|_, path| *path != entry.path);
    })?;
    let mut paths = vec![entry.path.clone()];
    if entry.is_handoff() {
        paths.push(store.archive().join(&entry.name));
        let thoughts = project.thoughts();
        paths.extend(
            thoughts.current_link().ok().filter(|_| thoughts.current().ok().flatten().as_ref() == Some(&entry.path)),
        );
    } else {
        // Later sessions of the same work carry its words.
        let heirs = Summary::all(store, Time::MIN_UTC).into_iter().filter(|summary| summary.continues.is_some());
        for mut heir in heirs.filter_map(|summary| Snapshot::read(store, &summary.session)) {
            if heir.earlier.extract_if(.., |earlier| earlier.session == entry.name).count() > 0 {
                heir.summary.title = heir.title();
                heir.write(store, heir.summary.active)?;
            }
        }
    }
    let mut deleted = Vec::new();
    for path in paths.into_iter().filter(|path| path.symlink_metadata().is_ok()) {
        disk::remove(&path)?;
        deleted.push(path);
    }
    Ok(deleted)
}
