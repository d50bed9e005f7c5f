//! A snapshot: what a session's transcript says, as the store keeps it.
//!
//! The file is two lines of JSON. The first is all that choosing needs, so a start reads the second only of the
//! snapshot that it loads.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use chrono::TimeDelta;
use handoff_transcript::{Digest, Words, text};
use serde::{Deserialize, Serialize};

use crate::client::Client;
use crate::disk::{self, Writing};
use crate::project::Project;
use crate::store::Store;
use crate::{Doing, Result, Time};

pub const LIFETIME: TimeDelta = TimeDelta::days(30);
const KEPT: usize = 50;
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub version: u32,
    pub session: String,
    pub client: Client,
    pub unattended: bool,
    pub title: String,
    pub branch: Option<String>,
    pub head: Option<String>,
    /// The last prompt or tool call, which gives a snapshot its age.
    pub active: Time,
    /// The last prompt that asked for something, and the last such prompt, edit or command.
    pub prompted: Option<Time>,
    pub worked: Option<Time>,
    /// The size of the transcript.
    pub length: u64,
    pub loose_ends: Vec<LooseEnd>,
    /// Some of its own uncommitted files, each with what HEAD had in its place.
    pub uncommitted: Vec<(String, Option<String>)>,
    /// The session whose work it carried on.
    pub continues: Option<String>,
}

/// A reason why a session counts as unfinished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LooseEnd {
    OpenTasks,
    FailingCheck,
    CutOff,
    Question,
    Plan,
    /// A merge, a rebase or the like.
    Operation,
    Uncommitted,
}

impl LooseEnd {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::OpenTasks => "open tasks",
            Self::FailingCheck => "a failing check",
            Self::CutOff => "cut off before its final reply",
            Self::Question => "an unanswered question",
            Self::Plan => "an approved plan not begun",
            Self::Operation => "a merge or rebase under way",
            Self::Uncommitted => "uncommitted edits",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    #[serde(skip)]
    pub summary: Summary,
    /// Its files are relative to the project, where they lie within it.
    pub digest: Digest,
    /// The words of the sessions that it continues, the oldest first.
    pub earlier: Vec<Earlier>,
    /// How many files had uncommitted changes, whoever made them, and how many of those were its own.
    pub changed: Option<usize>,
    pub own_changed: usize,
    pub operation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Earlier {
    pub session: String,
    pub active: Time,
    pub words: Vec<Words>,
}

pub fn path(store: &Store, session: &str) -> PathBuf {
    store.snapshots().join(crate::session::key(session) + ".jsonl")
}

fn files(store: &Store) -> Vec<(PathBuf, Time)> {
    disk::files(&store.snapshots(), |name| name.ends_with(".jsonl"))
}

fn open(path: &std::path::Path) -> Option<(Summary, impl BufRead + use<>)> {
    let mut lines = BufReader::with_capacity(2048, disk::open(path).ok()?);
    let mut first = String::new();
    io::Read::take(&mut lines, 1 << 20).read_line(&mut first).ok()?;
    Some((
        serde_json::from_str::<Summary>(&first)
            .ok()
            .filter(|summary| summary.version == VERSION)?,
        lines,
    ))
}

impl Summary {
    /// What `handoff resume` takes.
    pub fn id(&self) -> String {
        crate::fingerprint(&self.session, 7)
    }

    pub fn read(store: &Store, session: &str) -> Option<Self> {
        open(&path(store, session)).map(|(summary, _)| summary)
    }

    /// Those active after `since`, the newest first.
    pub fn all(store: &Store, since: Time) -> Vec<Self> {
        let recent = files(store).into_iter().take_while(|(_, active)| *active > since);
        recent.filter_map(|(path, _)| open(&path)).map(|(summary, _)| summary).collect()
    }

    /// The whole snapshot, under this summary of it.
    pub fn load(&self, store: &Store) -> Option<Snapshot> {
        Some(Snapshot { summary: self.clone(), ..Snapshot::read(store, &self.session)? })
    }
}

/// Drops the loose ends that have been tied since. An edit is still uncommitted while HEAD has what it had then, and the
/// file differs from that.
pub fn drop_tied_ends(project: &Project, summaries: &mut [Summary]) {
    let mut known: HashMap<String, (Option<String>, Option<bool>)> = HashMap::new();
    let mut is_uncommitted = |(file, then): &(String, Option<String>)| {
        let (Some(repo), path) = (project.repo(), project.root.join(file)) else { return false };
        let (now, differs) =
            known.entry(file.clone()).or_insert_with(|| (repo.committed(&path), None));
        now == then && *differs.get_or_insert_with(|| repo.differs(&path))
    };
    for summary in summaries {
        summary.loose_ends.retain(|end| match end {
            LooseEnd::Operation => project.repo().is_some_and(|repo| repo.operation().is_some()),
            LooseEnd::Uncommitted => summary.uncommitted.iter().any(&mut is_uncommitted),
            _ => true,
        });
    }
}

impl Snapshot {
    /// The first request of the work, which may have been made in an earlier session.
    pub fn title(&self) -> String {
        let goal =
            self.earlier.iter().flat_map(|earlier| &earlier.words).find(|words| words.is_request());
        text::safe_line(goal.map_or(self.digest.title(), |words| &words.text), 100)
    }

    pub fn read(store: &Store, session: &str) -> Option<Self> {
        let (summary, rest) = open(&path(store, session))?;
        Some(Self {
            summary,
            ..serde_json::from_slice(&disk::read_from(rest, 64 << 20).ok()?).ok()?
        })
    }

    /// For the holder of the store's lock. A writer that read less of the transcript than an earlier one loses.
    pub fn write(&self, store: &Store, now: Time) -> Result<()> {
        let (summary, path) = (
            Summary { version: VERSION, ..self.summary.clone() },
            path(store, &self.summary.session),
        );
        let stored = Summary::read(store, &summary.session);
        if stored
            .as_ref()
            .is_some_and(|stored| (stored.active, stored.length) > (summary.active, summary.length))
        {
            return Ok(());
        }
        let lines = serde_json::to_string(&summary)
            .and_then(|first| Ok(format!("{first}\n{}\n", serde_json::to_string(self)?)));
        disk::private_dir(&store.snapshots())?;
        Writing::private()
            .dated(summary.active)
            .write(&path, lines.map_err(io::Error::other).doing("write", &path)?)?;
        disk::sweep(&store.snapshots());
        let is_surplus = |index: usize, (other, active): &(PathBuf, Time)| {
            *other != path && (index >= KEPT || now - *active > LIFETIME)
        };
        files(store)
            .iter()
            .enumerate()
            .filter(|(index, file)| is_surplus(*index, file))
            .try_for_each(|(_, (path, _))| disk::remove(path))
    }
}
