//! What the user has decided about a project's records, and the one fault that only a hook can see.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::disk::{self, Writing};
use crate::handoff::Resumed;
use crate::{Result, Time, fingerprint};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub pin: Option<Pin>,
    pub done: Option<Done>,
    /// The last handoff filed on each branch.
    pub latest: BTreeMap<String, PathBuf>,
    /// The last transcript in which nothing was understood, unless one has been since.
    pub unrecognised: Option<PathBuf>,
    /// Hashes of the names that `forget` deleted.
    forgotten: BTreeSet<String>,
}

/// The handoff that `resume` made current.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub path: PathBuf,
    pub resumed: Resumed,
    /// What `CURRENT.md` pointed to then. Repointing it by hand is a later decision.
    pub current: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Done {
    pub at: Time,
    /// The date of the newest handoff then. Files are dated by another clock than `at`, perhaps on another machine.
    pub newest: Option<Time>,
}

impl State {
    pub fn read(store: &Store) -> Self {
        disk::read_json(&store.dir.join("state.json")).unwrap_or_default()
    }

    /// For the holder of the store's lock.
    pub fn update(store: &Store, change: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::read(store);
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            Ok(())
        } else {
            Writing::private().json(&store.dir.join("state.json"), &after)
        }
    }

    pub fn forget(&mut self, name: &str) {
        self.forgotten.insert(fingerprint(name, 16));
    }

    pub fn has_forgotten(&self, name: &str) -> bool {
        !self.forgotten.is_empty() && self.forgotten.contains(&fingerprint(name, 16))
    }
}
