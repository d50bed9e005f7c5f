//! Indexes of a project's records, so that nothing has to read every one.
//!
//! An index says what it was made from, and is made again when any of that has changed or when it
//! is damaged. So it can be deleted at any time. A session's start reads only the indexes of recent
//! work, which keeps it as quick after a year as on the first day.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::{listing, older};
use crate::Time;
use crate::id::ThreadId;
use crate::project::{Project, Shelf, Store};
use crate::sys::{Environment, Result, disk, paths};

/// How far back a start looks for handoffs, and for snapshots, unless they are fresh for longer.
const RECENT_HANDOFFS: TimeDelta = TimeDelta::days(90);
const RECENT_SNAPSHOTS: TimeDelta = TimeDelta::days(15);
/// A file can change twice within one tick of its clock, so what is newer is not cached.
const TICK: TimeDelta = TimeDelta::milliseconds(20);
const RECENT_SNAPSHOTS_FILE: &str = "recent-snapshots.index";

#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// The release, the settings and the folders for which it was made.
    made_for: String,
    sources: Vec<Dependency>,
    /// The commit at which git was asked about the records, if it was.
    head: Option<String>,
    /// The ids of the threads that were left out as too old, with a space after each.
    left_out: String,
    /// Each with the stamp of its file.
    records: Vec<(FileStamp, Record)>,
}

#[derive(Serialize, Deserialize)]
struct Dependency(#[serde(with = "paths")] PathBuf, FileStamp);

/// When a file last changed, in nanoseconds, and its size. Both are zero if there is no file.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct FileStamp(i64, u64);

impl FileStamp {
    fn of(file: &Metadata) -> Self {
        Self(disk::touched(file).timestamp_nanos_opt().unwrap_or_default(), file.len())
    }

    fn at(path: &Path) -> Self {
        path.symlink_metadata().map(|file| Self::of(&file)).unwrap_or_default()
    }
}

impl Dependency {
    fn on(path: PathBuf) -> Self {
        let stamp = FileStamp::at(&path);
        Self(path, stamp)
    }
}

/// Every record of `project`. `is_here` says that it is the project in hand.
pub fn all(env: &Environment, project: &Project, is_here: bool) -> Vec<Record> {
    let mut records = handoffs_since(env, project, "handoffs.index", Time::MIN_UTC);
    records.extend(all_snapshots(env, project));
    listing::placed(env, project, is_here, records)
}

/// The records of the recent threads, and of those in `wanted`.
pub fn recent(
    env: &Environment,
    project: &Project,
    is_here: bool,
    wanted: &[ThreadId],
) -> Vec<Record> {
    let since = before_now(env, RECENT_SNAPSHOTS);
    let mut records = recent_handoffs(env, project);
    let written = records.iter().filter(|record| record.time > since);
    let wanted = HashSet::from_iter(written.flat_map(|record| &record.thread).chain(wanted));
    let snapshots = cached(env, project, RECENT_SNAPSHOTS_FILE, &wanted, |_| {
        let sources = vec![Dependency::on(project.store.shelf(Shelf::Sessions))];
        let all = all_snapshots(env, project);
        let recent = all.iter().filter(|record| record.time > since && !record.is_history());
        let mut kept: HashSet<ThreadId> =
            recent.filter_map(|record| record.thread.clone()).collect();
        kept.extend(wanted.iter().map(|&id| id.clone()));
        let mut index = Index { sources, ..Index::default() };
        for record in all {
            match record.thread.as_ref().filter(|id| !kept.contains(id)) {
                Some(id) => index.left_out.extend([id, " "]),
                None => index.records.push((FileStamp::default(), record)),
            }
        }
        index
    });
    records.extend(snapshots);
    listing::placed(env, project, is_here, records)
}

pub fn recent_handoffs(env: &Environment, project: &Project) -> Vec<Record> {
    handoffs_since(env, project, "recent-handoffs.index", before_now(env, RECENT_HANDOFFS))
}

fn before_now(env: &Environment, span: TimeDelta) -> Time {
    env.now.checked_sub_signed(span.max(env.settings.max_age)).unwrap_or(Time::MIN_UTC)
}

fn handoffs_since(env: &Environment, project: &Project, name: &str, since: Time) -> Vec<Record> {
    cached(env, project, name, &HashSet::new(), |_| {
        let found = listing::handoffs(env, project, since);
        Index {
            sources: found.looked_at.into_iter().map(Dependency::on).collect(),
            head: found.asked_git.then(|| project.position().head.unwrap_or_default()),
            records: found
                .records
                .into_iter()
                .map(|record| (FileStamp::default(), record))
                .collect(),
            ..Index::default()
        }
    })
}

/// A snapshot's header is replaced, never edited, so its folder's stamp stands for all of them.
fn all_snapshots(env: &Environment, project: &Project) -> Vec<Record> {
    let mut records = cached(env, project, "snapshots.index", &HashSet::new(), |stale| {
        let sources = vec![Dependency::on(project.store.shelf(Shelf::Sessions))];
        let mut known: HashMap<PathBuf, (FileStamp, Record)> =
            stale.records.into_iter().map(|entry| (entry.1.path.clone(), entry)).collect();
        let mut records = Vec::new();
        for file in listing::session_files(env, &project.store) {
            let stamp = FileStamp::of(&file.metadata);
            let unchanged = known.remove(&file.path).filter(|(then, _)| *then == stamp);
            records.extend(
                unchanged.or_else(|| Some((stamp, listing::read_listed(env, project, &file)?))),
            );
        }
        Index { sources, records, ..Index::default() }
    });
    older::name_threads(&mut records);
    records
}

/// Runs `write`, which stores `record`, and puts that in the index of recent snapshots. Otherwise
/// each start would have to list every snapshot again. The caller holds the lock.
pub fn with_snapshot(
    store: &Store,
    record: Record,
    write: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let path = store.shelf(Shelf::Cache).join(RECENT_SNAPSHOTS_FILE);
    let index = Index::read(&path).filter(Index::has_current_sources);
    write()?;
    let is_known = |index: &Index| record.thread.as_ref().is_some_and(|id| !index.leaves_out(id));
    let Some(mut index) = index.filter(is_known) else { return disk::remove(&path) };
    index.sources = vec![Dependency::on(store.shelf(Shelf::Sessions))];
    index.records.retain(|(_, other)| other.key != record.key);
    index.records.push((FileStamp::default(), record));
    index.write(&path);
    Ok(())
}

/// Makes the next start leave out the threads that have grown old.
pub fn drop_recent(store: &Store) -> Result<()> {
    disk::remove(&store.shelf(Shelf::Cache).join(RECENT_SNAPSHOTS_FILE))
}

/// The records in the index called `name`. If that is out of date, `make` is given it to make anew.
fn cached(
    env: &Environment,
    project: &Project,
    name: &str,
    wanted: &HashSet<&ThreadId>,
    make: impl FnOnce(Index) -> Index,
) -> Vec<Record> {
    let path = project.store.shelf(Shelf::Cache).join(name);
    let made_for = (env!("CARGO_PKG_VERSION"), env.settings.max_age, &path, &project.root);
    let made_for = format!("{made_for:?}");
    let stored = Index::read(&path).filter(|index| index.made_for == made_for);
    let mut index = stored.unwrap_or_default();
    let is_current = index.has_current_sources()
        && index
            .head
            .as_ref()
            .is_none_or(|head| *head == project.position().head.unwrap_or_default())
        && !wanted.iter().any(|id| index.leaves_out(id));
    if !is_current {
        let settled = (Utc::now() - TICK).timestamp_nanos_opt().unwrap_or_default();
        let faults_before = env.fault_count();
        index = Index { made_for, ..make(index) };
        // What could not be read must be reported again the next time.
        if env.fault_count() == faults_before
            && index.sources.iter().all(|Dependency(_, stamp)| stamp.0 < settled)
            && project.store.exists()
        {
            index.write(&path);
            // Something may have been forgotten meanwhile, and must not live on here.
            if !index.has_current_sources() {
                env.or_report(disk::remove(&path));
            }
        }
    }
    index.records.into_iter().map(|(_, record)| record).collect()
}

impl Index {
    fn read(path: &Path) -> Option<Self> {
        postcard::from_bytes(&disk::read_cache(path)?).ok()
    }

    fn write(&self, path: &Path) {
        // In a sandbox the store is read-only, and then the records are just listed each time.
        if let Ok(bytes) = postcard::to_stdvec(self) {
            let _ = disk::write_cache(path, bytes);
        }
    }

    fn has_current_sources(&self) -> bool {
        !self.sources.is_empty()
            && self.sources.iter().all(|Dependency(path, stamp)| FileStamp::at(path) == *stamp)
    }

    fn leaves_out(&self, thread: &ThreadId) -> bool {
        self.left_out.contains(&format!("{thread} "))
    }
}
