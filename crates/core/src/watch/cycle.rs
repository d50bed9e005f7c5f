//! What has been said since the last compaction. Hooks run in parallel, so it is read and changed under a lock.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use handoff_transcript::usage::{self, Usage};
use serde::{Deserialize, Serialize};

use crate::{Doing, Environment, Result, Time, disk, session};

/// The file always has this size, so one write replaces all of it and a killed hook cannot leave it empty.
const SIZE: usize = 256;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cycle {
    /// Counts before this point in the transcript belong to an earlier cycle.
    pub floor: u64,
    /// How far the transcript has been searched for a compaction.
    searched: u64,
    pub reminded: bool,
    pub asked: bool,
    /// The transcript's size when the model was asked, until it files something or the turn ends.
    pub awaits: Option<u64>,
    /// When a handoff was last filed, and at how many tokens.
    pub filed: Option<(Time, Option<u64>)>,
}

impl From<u64> for Cycle {
    fn from(floor: u64) -> Self {
        Self { floor, searched: floor, ..Self::default() }
    }
}

impl Cycle {
    /// Starts over if the transcript shows a compaction that no hook reported.
    pub fn advance(&mut self, transcript: &Path, usage: &Usage) {
        let has_history =
            self.reminded || self.asked || self.filed.is_some_and(|(_, tokens)| tokens.is_some());
        if has_history
            && usage::compacted_within(transcript, self.searched..usage.offset).unwrap_or(false)
        {
            *self = Self::default();
        }
        self.searched = self.searched.max(usage.offset);
    }
}

fn path(env: &Environment, id: &str) -> PathBuf {
    session::dir(env).join(session::key(id) + ".cycle")
}

pub fn update<T>(env: &Environment, id: &str, change: impl FnOnce(&mut Cycle) -> T) -> Result<T> {
    let path = path(env, id);
    let lock = || disk::lock(&path, Duration::from_millis(500));
    let mut file = lock().or_else(|error| {
        if error.is_missing() {
            disk::private_dir(&session::dir(env)).and_then(|()| lock())
        } else {
            Err(error)
        }
    })?;
    let mut bytes = [b' '; SIZE];
    let _length = file.read(&mut bytes).doing("read", &path)?;
    let before: Cycle = serde_json::from_slice(&bytes).unwrap_or_default();
    let mut after = before.clone();
    let outcome = change(&mut after);
    if after != before {
        let text = format!("{:SIZE$}", serde_json::to_string(&after).unwrap_or_default());
        file.rewind().and_then(|()| file.write_all(text.as_bytes())).doing("write", &path)?;
    }
    Ok(outcome)
}

/// Like [`update`], but only if anything has been noted.
pub fn amend<T>(env: &Environment, id: &str, change: impl FnOnce(&mut Cycle) -> T) -> Option<T> {
    path(env, id).exists().then(|| update(env, id, change).ok()).flatten()
}
