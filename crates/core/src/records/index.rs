//! A cache of the recent records, so that a start does not read every one.
//!
//! No writer has to keep it up to date. It says what it was made from, and is made again when any
//! of that has changed, or when it cannot be read.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::{Record, listing};
use crate::Time;
use crate::project::Project;
use crate::sys::disk;
use crate::sys::{Environment, paths};

/// How far back a start looks, unless records are fresh for longer.
pub const RECENT: TimeDelta = TimeDelta::days(90);
/// A file can change twice within one tick of its clock, so what is newer is not cached.
const TICK: TimeDelta = TimeDelta::milliseconds(20);

#[derive(Default, Serialize, Deserialize)]
struct Index {
    release: String,
    max_age_seconds: i64,
    sources: Vec<Source>,
    /// The commit at which git was asked about the records, if it was.
    head: Option<String>,
    /// Each with the stamp of its file.
    records: Vec<(Stamp, Record)>,
}

#[derive(Serialize, Deserialize)]
struct Source(#[serde(with = "paths")] PathBuf, Stamp);

/// When a file last changed, in nanoseconds, and its size. Both are zero if there is no file.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Stamp(i64, u64);

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self(disk::touched(file).timestamp_nanos_opt().unwrap_or_default(), file.len())
    }

    fn at(path: &Path) -> Self {
        path.symlink_metadata().map(|file| Self::of(&file)).unwrap_or_default()
    }
}

/// The recent records of `project`. `is_here` says that it is the project in hand.
pub fn recent(env: &Environment, project: &Project, is_here: bool) -> Vec<Record> {
    let mut records = recent_handoffs(env, project);
    records.extend(snapshots(env, project));
    listing::placed(env, project, is_here, records)
}

pub fn recent_handoffs(env: &Environment, project: &Project) -> Vec<Record> {
    cached(env, project, "handoffs.index", |_| {
        let horizon = env.now.checked_sub_signed(RECENT.max(env.settings.max_age));
        let found = listing::handoffs(env, project, horizon.unwrap_or(Time::MIN_UTC));
        Index {
            sources: found.looked_at.into_iter().map(source).collect(),
            head: found.asked_git.then(|| project.position().head.unwrap_or_default()),
            records: found.records.into_iter().map(|record| (Stamp::default(), record)).collect(),
            ..Index::default()
        }
    })
}

/// Snapshots are replaced, never edited, so their directory's stamp stands for all of them.
fn snapshots(env: &Environment, project: &Project) -> Vec<Record> {
    cached(env, project, "snapshots.index", |stale| {
        let sources = vec![source(project.store.snapshots())];
        let mut known: HashMap<PathBuf, (Stamp, Record)> =
            stale.records.into_iter().map(|entry| (entry.1.path.clone(), entry)).collect();
        let mut records = Vec::new();
        for file in listing::snapshot_files(env, &project.store) {
            let stamp = Stamp::of(&file.metadata);
            let unchanged = known.remove(&file.path).filter(|(then, _)| *then == stamp);
            let entry = unchanged
                .or_else(|| Some((stamp, listing::read_from_session(env, project, &file)?)));
            records.extend(entry);
        }
        Index { sources, records, ..Index::default() }
    })
}

fn source(path: PathBuf) -> Source {
    let stamp = Stamp::at(&path);
    Source(path, stamp)
}

fn cached(
    env: &Environment,
    project: &Project,
    name: &str,
    list: impl FnOnce(Index) -> Index,
) -> Vec<Record> {
    let path = project.store.cache().join(name);
    let release = env!("CARGO_PKG_VERSION").to_owned();
    let max_age_seconds = env.settings.max_age.num_seconds();
    let mut index = match disk::read(&path, 64 << 20)
        .map(|bytes| postcard::from_bytes::<Index>(&bytes))
    {
        Ok(Ok(index)) if index.release == release && index.max_age_seconds == max_age_seconds => {
            index
        }
        _ => Index::default(),
    };
    if !index.is_current(project) {
        let settled = (Utc::now() - TICK).timestamp_nanos_opt().unwrap_or_default();
        let faults_before = env.fault_count();
        index = Index { release, max_age_seconds, ..list(index) };
        // What could not be read must be reported again the next time.
        let is_sound = env.fault_count() == faults_before;
        if is_sound
            && index.sources.iter().all(|source| source.1.0 < settled)
            && project.store.dir.is_dir()
            && let Ok(bytes) = postcard::to_stdvec(&index)
        {
            // In a sandbox the store is read-only, and then the records are just listed each time.
            let _ = disk::write_cache(&path, &bytes);
        }
    }
    index.records.into_iter().map(|(_, record)| record).collect()
}

impl Index {
    fn is_current(&self, project: &Project) -> bool {
        !self.sources.is_empty()
            && self.sources.iter().all(|Source(path, stamp)| Stamp::at(path) == *stamp)
            && self
                .head
                .as_ref()
                .is_none_or(|head| *head == project.position().head.unwrap_or_default())
    }
}
