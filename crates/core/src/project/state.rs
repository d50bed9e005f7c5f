//! A store's `state.json` has what the user has decided: which threads are done, which were
//! resumed, and which records were forgotten. None of that can be worked out from the records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::shelf::Shelf;
use super::store::{PREFIX, Store, minute};
use crate::id::{RecordId, ThreadId};
use crate::sys::disk::{self, Writing};
use crate::sys::git::Position;
use crate::sys::{Environment, Result};
use crate::{Time, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// When each thread was last closed, and last resumed, in this project.
    pub closed: BTreeMap<ThreadId, Time>,
    pub resumed: BTreeMap<ThreadId, Resumed>,
    /// The last transcript in which nothing was understood, unless one has been since.
    pub unrecognised: Option<String>,
    /// The user has been told of that.
    pub told_unrecognised: bool,
    /// The user has been told that the repository cannot be opened.
    pub told_unopened: bool,
    /// Hashes of the keys that `forget` deleted.
    forgotten: BTreeSet<String>,
    /// Version 1 closed all of a project's work at once, and resumed one handoff at a time.
    done: Option<AllDone>,
    pub pin: Option<Pin>,
    /// The file is damaged. Whatever is older than it may have been closed or forgotten.
    #[serde(skip)]
    pub unknown_until: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resumed {
    pub at: Time,
    #[serde(flatten)]
    pub position: Position,
    /// The id of the handoff that was asked for, which may not be its thread's newest.
    pub handoff: Option<RecordId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub path: PathBuf,
    pub resumed: Resumed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct AllDone {
    at: Time,
    /// The date of the newest handoff then, which may have come from another clock.
    newest: Option<Time>,
}

fn path(store: &Store) -> PathBuf {
    store.shelf(Shelf::Top).join("state.json")
}

impl State {
    pub fn read(env: &Environment, store: &Store) -> Self {
        match env.or_report(disk::read_json(&path(store))) {
            Some(state) => state.unwrap_or_default(),
            None => {
                let written = path(store).metadata().map_or(env.now, |file| disk::modified(&file));
                // A file's clock is coarser than a transcript's.
                Self {
                    unknown_until: Some(written + chrono::TimeDelta::milliseconds(20)),
                    ..Self::default()
                }
            }
        }
    }

    /// The caller holds the store's lock. A damaged file is an error, and stays as it is.
    pub fn update(store: &Store, change: impl FnOnce(&mut Self)) -> Result<()> {
        let before: Self = disk::read_json(&path(store))?.unwrap_or_default();
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            Writing::private().json(&path(store), &after)?;
            disk::flush_name(&path(store));
        }
        Ok(())
    }

    /// The time up to which every record of this project counts as closed.
    pub fn all_closed(&self) -> Option<Time> {
        self.done.map(|done| done.newest.unwrap_or(done.at).max(done.at)).max(self.unknown_until)
    }

    /// Takes in the decisions that were made in another store.
    pub(super) fn merge(&mut self, other: Self) {
        self.closed = other.closed.into_iter().chain(self.closed.clone()).collect();
        self.resumed = other.resumed.into_iter().chain(self.resumed.clone()).collect();
        self.forgotten.extend(other.forgotten);
        self.done = self.done.or(other.done);
    }

    pub fn forget(&mut self, key: &str) {
        self.forgotten.insert(text::fingerprint(key, 16));
    }

    pub fn has_forgotten_any(&self) -> bool {
        !self.forgotten.is_empty()
    }

    pub fn has_forgotten(&self, key: &str) -> bool {
        self.has_forgotten_any() && self.forgotten.contains(&text::fingerprint(key, 16))
    }
}

impl Store {
    /// A path in `dir` under a name that no handoff of this project has ever had.
    pub fn unused_path(&self, env: &Environment, dir: &Path, stem: &str) -> PathBuf {
        let state = State::read(env, self);
        let dirs = [dir, &self.shelf(Shelf::Archive), &self.shelf(Shelf::Top)];
        let mut name = format!("{stem}.md");
        for number in 2.. {
            let is_taken = dirs.iter().any(|dir| dir.join(&name).symlink_metadata().is_ok());
            if !is_taken && !state.has_forgotten(&name) {
                break;
            }
            name = format!("{stem}-{number}.md");
        }
        dir.join(name)
    }

    pub fn new_handoff_path(&self, env: &Environment, now: Time) -> PathBuf {
        self.unused_path(env, &self.shelf(Shelf::Top), &format!("{PREFIX}{}", minute(now)))
    }
}
