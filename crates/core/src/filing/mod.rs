//! Everything that changes a project's handoffs on request. Each change is made under the store's lock.

mod save;

use std::path::{Path, PathBuf};

use chrono::Utc;
use handoff_transcript::text;
pub use save::{Destination, Filed, save};

use crate::disk::{self, Writing};
use crate::handoff::Resumed;
use crate::lookup::Entry;
use crate::project::Project;
use crate::snapshot::{Snapshot, Summary};
use crate::store::{Done, Pin, State};
use crate::wording::date;
use crate::{Environment, Error, Result, Time, archive, catalog, handoff, markdown};

const NOTES: &str = "Progress notes";

/// Refuses what cannot be a handoff or a note, and anything that holds a credential.
fn gate(bytes: &[u8]) -> Result<&str> {
    let draft = str::from_utf8(bytes).ok().filter(|draft| !draft.contains('\0'));
    let draft = draft.ok_or_else(|| {
        Error::refused("the draft is binary, or is text but not UTF-8", "save it as UTF-8 Markdown")
    })?;
    let cleaned = text::clean(draft);
    if handoff::split_header(&cleaned).1.trim().is_empty() {
        return Err(Error::refused(
            "the draft is empty",
            "`handoff draft` prints a template to fill in",
        ));
    }
    let hits = handoff_secrets::report(&cleaned);
    if hits.is_empty() { Ok(draft) } else { Err(Error::Secrets(hits)) }
}

/// Appends a dated line to the handoff at `path`, and checks off the list item that has the words in `tick`.
pub fn note(
    env: &Environment,
    project: &Project,
    path: &Path,
    note: &str,
    tick: Option<&str>,
) -> Result<()> {
    if note.trim().is_empty() {
        return Err(Error::refused(
            "the note is empty",
            "say what has changed: handoff note \"Importer done; tests next\"",
        ));
    }
    let note = text::clean(gate(note.as_bytes())?.trim()).replace('\n', "\n  ");
    let lock = project.make_store()?.lock()?;
    let mut bytes = disk::read(path, handoff::MAX_FILE)?;
    tick.map_or(Ok(()), |words| check_off(&mut bytes, words))?;
    let text = String::from_utf8_lossy(&bytes);
    let has_notes = markdown::headings(&text).last().is_some_and(|(.., heading)| heading == NOTES);
    let (gap, heading) = (
        if text.ends_with('\n') { "" } else { "\n" },
        if has_notes { String::new() } else { format!("\n## {NOTES}\n") },
    );
    let added = format!("{gap}{heading}- {}: {note}\n", date(env.now));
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

fn check_off(bytes: &mut Vec<u8>, words: &str) -> Result<()> {
    let (mut open, mut start) = (Vec::new(), 0);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let item = str::from_utf8(line)
            .ok()
            .filter(|line| line.to_lowercase().contains(&words.to_lowercase()))
            .and_then(markdown::list_item);
        open.extend(
            item.filter(|item| !item.starts_with("[x]"))
                .map(|item| (start + line.len() - item.len(), item.starts_with("[ ] "))),
        );
        start += line.len();
    }
    let [(at, has_box)] = open[..] else {
        return Err(Error::refused(
            format!("{} open items have \"{words}\" in them", open.len()),
            "give words that only one list item has",
        ));
    };
    bytes.splice(at..at + if has_box { "[ ] ".len() } else { 0 }, *b"[x] ");
    Ok(())
}

/// Makes the handoff at `path` current and fresh.
pub fn pin(env: &Environment, project: &Project, path: &Path) -> Result<()> {
    archive::keep(project, path)?;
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
        resumed: Resumed {
            at: env.now,
            branch: project.branch(),
            session: env.calling_session().map(crate::session::key),
        },
        current: catalog::pointed_to(project).ok().flatten(),
    };
    State::update(&project.store, |state| state.pin = Some(pin))
}

/// Retires every record there is. `newest` is the date of the newest handoff.
pub fn done(env: &Environment, project: &Project, newest: Option<Time>) -> Result<()> {
    let _lock = project.make_store()?.lock()?;
    State::update(&project.store, |state| {
        (state.pin, state.done) = (None, Some(Done { at: env.now, newest }))
    })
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
            thoughts
                .current_link()
                .ok()
                .filter(|_| thoughts.current().ok().flatten().as_ref() == Some(&entry.path)),
        );
    } else {
        // Later sessions of the same work carry its words.
        let heirs = Summary::all(store, Time::MIN_UTC)
            .into_iter()
            .filter(|summary| summary.continues.is_some());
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
