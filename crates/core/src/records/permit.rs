//! Whether a session's conversation may be stored. Every write to a shelf that holds conversation
//! needs a [`Permit`], so `HANDOFF_SNAPSHOTS=off` and `forget` hold for every kind of file.
//!
//! The sessions that are not to be stored are listed for good, and for all projects, as files that
//! are named after hashes of their ids. Such a file has the times of its messages,
//! by which the copy of them in a fork is known.

use std::collections::HashSet;
use std::path::PathBuf;

use handoff_transcript::Entry;

use crate::id::SessionId;
use crate::project::{Project, Shelf, State, Store, UNKEPT_SESSIONS};
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Result};
use crate::{Time, text};

/// Permission to write the files of one snapshot.
pub struct Permit<'s> {
    store: &'s Store,
    key: String,
    writing: Writing,
}

impl<'s> Permit<'s> {
    /// `None` if this part of the session, which began at `started`, is not to be stored.
    pub fn ask(
        env: &Environment,
        project: &'s Project,
        session: &SessionId,
        part: usize,
        started: Option<Time>,
    ) -> Option<Self> {
        let key = session.snapshot_key(part);
        // Version 2 listed what was forgotten in each store's own state.
        let mut stores = project.sibling_stores(env);
        stores.push(project.store.clone());
        let is_refused_by_a_store = stores.iter().any(|store| {
            let state = State::read(env, store);
            state.has_forgotten(&key)
                || state.unknown_until.is_some_and(|until| started <= Some(until))
        });
        let is_unkept = !env.settings.snapshots
            || is_refused_by_a_store
            || is_declined(env, session)
            || is_refused(env, &key);
        (!is_unkept).then(|| Self::to_rewrite(&project.store, key))
    }

    /// For taking something out of a snapshot that is stored already.
    pub fn to_rewrite(store: &'s Store, key: String) -> Self {
        Self { store, key, writing: Writing::private() }
    }

    pub fn unflushed(self) -> Self {
        Self { writing: self.writing.unflushed(), ..self }
    }

    pub fn path(&self, extension: &str) -> PathBuf {
        self.store.shelf(Shelf::Sessions).join(format!("{}.{extension}", self.key))
    }

    pub fn writing(&self) -> Writing {
        self.writing.clone()
    }
}

fn entry(env: &Environment, name: &str) -> PathBuf {
    env.root.join(UNKEPT_SESSIONS).join(text::fingerprint(name, 16))
}

fn declined(session: &SessionId) -> String {
    format!("{session} declined")
}

pub fn is_declined(env: &Environment, session: &SessionId) -> bool {
    entry(env, &declined(session)).exists()
}

/// Whether the snapshot with this key is listed as never to be stored.
pub fn is_refused(env: &Environment, key: &str) -> bool {
    entry(env, key).exists()
}

/// Whether the snapshot with this id was forgotten.
pub fn was_forgotten(env: &Environment, id: &str) -> bool {
    // A record's id and the name in the list are two lengths of one hash.
    let listed = disk::entries(&env.root.join(UNKEPT_SESSIONS)).unwrap_or_default();
    listed.iter().any(|entry| entry.file_name().to_string_lossy().starts_with(id))
}

/// Lists a session that has run with `HANDOFF_SNAPSHOTS=off`.
pub fn decline(env: &Environment, session: &SessionId) -> Result<()> {
    disk::touch(&entry(env, &declined(session))).map(drop)
}

/// Lists a snapshot as never to be stored, and adds the times of `entries` to what is listed for
/// it. Returns all of those times.
pub fn refuse<'e>(
    env: &Environment,
    key: &str,
    entries: impl Iterator<Item = &'e Entry>,
) -> Result<HashSet<i64>> {
    let path = entry(env, key);
    let listed: Option<HashSet<i64>> = env.or_report(disk::read_json(&path)).flatten();
    let mut times = listed.clone().unwrap_or_default();
    times.extend(entries.filter_map(|entry| Some(entry.at?.timestamp_millis())));
    if listed.as_ref() != Some(&times) {
        Writing::private().json(&path, &times)?;
        disk::flush_name(&path);
    }
    Ok(times)
}

/// The times, in milliseconds, of the entries of every snapshot that is not to be stored.
pub fn forgotten_times(env: &Environment) -> Result<HashSet<i64>> {
    let mut times = HashSet::new();
    for file in disk::files(&env.root.join(UNKEPT_SESSIONS), |name| !disk::is_temporary(name))? {
        if file.metadata.len() > 0 {
            times.extend(
                env.or_report(disk::read_json::<Vec<i64>>(&file.path))
                    .flatten()
                    .unwrap_or_default(),
            );
        }
    }
    Ok(times)
}

/// The time up to which `entries` repeat a forgotten session, as those of its fork do.
pub fn copied_until(entries: &[Entry], forgotten: &HashSet<i64>) -> Option<Time> {
    let mut copied = entries
        .iter()
        .filter(|entry| entry.at.is_some_and(|at| forgotten.contains(&at.timestamp_millis())));
    // One reply or command of another session may well fall in the same millisecond.
    copied.clone().find(|entry| entry.voice().is_some())?;
    copied.next_back()?.at
}
