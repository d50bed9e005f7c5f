//! A snapshot: what a session's transcript says, as the store keeps it.
//!
//! The file is two lines of JSON. The first is all that choosing needs.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use handoff_transcript::{Digest, Masked, Reply, Stage, Words};
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::client::Client;
use crate::id::{RecordId, SessionId, ThreadId};
use crate::project::Store;
use crate::sys::disk::{self, Writing};
use crate::sys::git::Position;
use crate::sys::{Error, IoContext, Result};

const VERSION: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub version: u32,
    pub session: SessionId,
    /// Which of its session's snapshots it is.
    pub part: usize,
    pub thread: Option<ThreadId>,
    pub client: Client,
    pub title: Masked,
    #[serde(flatten)]
    pub position: Position,
    /// The last prompt or tool call, which gives a snapshot its age.
    pub active: Time,
    /// The last request, edit or command.
    pub worked: Option<Time>,
    /// The size of the transcript.
    pub length: u64,
    #[serde(flatten)]
    pub work: Work,
}

/// What a session did, as far as choosing a thread depends on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub unattended: bool,
    /// Its first message, and the last prompt that asked for something. A fork repeats them.
    pub opened: Option<Time>,
    pub prompted: Option<Time>,
    pub loose_ends: Vec<LooseEnd>,
    /// Some of its own uncommitted files, each with what HEAD had in its place.
    pub uncommitted: Vec<(Masked, Option<String>)>,
    /// It was only a passing question.
    pub is_passing: bool,
    /// It left files and tasks, or the checks, as earlier sessions had them.
    pub changed_nothing: bool,
    pub checked_nothing: bool,
    /// How many of its turns had edits, and how many of those came after its open failures.
    pub editing_turns: usize,
    pub failure_age: usize,
    /// The same for its task list, if it kept one.
    pub tasks_age: Option<usize>,
    /// The branch on which it last edited a file or saw a check fail, and when.
    pub worked_on: Option<(String, Time)>,
    /// It left no edit or commit on the branch on which it ended.
    pub only_visited: bool,
    /// The name that the user gave it.
    pub name: Option<Masked>,
    /// In version 1, the session whose work it carried on.
    pub continues: Option<String>,
}

/// A reason why work counts as unfinished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LooseEnd {
    OpenTasks,
    FailingCheck,
    CutOff,
    UsageLimit,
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
            Self::FailingCheck => "a check that last failed",
            Self::CutOff => "cut off before its final reply",
            Self::UsageLimit => "stopped by a usage limit",
            Self::Question => "an unanswered question",
            Self::Plan => "a plan not begun",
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
    /// Its paths are relative to the project, where they lie within it.
    pub digest: Digest,
    /// Words from before it, the oldest first. Only version 1 stored any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Earlier>,
    /// How many files had uncommitted changes, whoever made them, and how many were its own.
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

pub fn path(store: &Store, key: &str) -> PathBuf {
    store.snapshots().join(format!("{key}.jsonl"))
}

/// Where the last reading of a session's transcript stopped.
pub fn mark_path(store: &Store, session: &SessionId) -> PathBuf {
    store.cache().join(format!("{session}.mark"))
}

impl Summary {
    pub fn key(&self) -> String {
        self.session.snapshot_key(self.part)
    }

    pub fn id(&self) -> RecordId {
        RecordId::from_seed(&self.key())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_line(&mut BufReader::with_capacity(2048, disk::open(path)?), path)
    }

    fn read_line(lines: &mut impl BufRead, path: &Path) -> Result<Self> {
        let mut line = Vec::new();
        lines.take(1 << 20).read_until(b'\n', &mut line).context("read", path)?;
        let summary: Self =
            serde_json::from_slice(&line).map_err(|error| Error::bad_json(path, &error))?;
        if !(1..=VERSION).contains(&summary.version) {
            let problem =
                format!("{} is of a format that this release does not know", path.display());
            return Err(Error::refused(problem, "update handoff"));
        }
        Ok(summary)
    }
}

impl Snapshot {
    pub fn read(path: &Path) -> Result<Self> {
        let mut lines = BufReader::new(disk::open(path)?);
        let summary = Summary::read_line(&mut lines, path)?;
        let rest = disk::read_from(lines, 64 << 20).context("read", path)?;
        let damaged = |error| Error::bad_json(path, &error);
        let mut snapshot = Self { summary, ..serde_json::from_slice(&rest).map_err(damaged)? };
        if snapshot.summary.version == 1 {
            snapshot.digest.replies =
                version_1_replies(&rest, &snapshot.digest).map_err(damaged)?;
        }
        Ok(snapshot)
    }

    /// All that was said and done, an item to a line.
    pub fn all_text(&self) -> String {
        let digest = &self.digest;
        let words = self.earlier.iter().flat_map(|earlier| &earlier.words).chain(&digest.words);
        let mut texts =
            Vec::from_iter(words.flat_map(|words| words.about.iter().chain([&words.text])));
        texts.extend(digest.replies.iter().map(|reply| &reply.text));
        texts.extend(digest.tasks.iter().map(|task| &task.subject));
        texts.extend(
            digest.checks.iter().flat_map(|check| [&check.command].into_iter().chain(&check.lines)),
        );
        texts.extend(digest.commits.iter().map(|commit| &commit.subject));
        texts.extend(digest.plan.iter().map(|plan| &plan.text));
        texts.extend(digest.runs.iter().map(|run| &run.command));
        texts.extend(digest.files.iter().chain(&digest.links).chain(&digest.last_calls));
        let commits = digest.commits.iter().map(|commit| &*commit.id);
        Vec::from_iter(texts.into_iter().map(|text| &**text).chain(commits)).join("\n")
    }

    /// For the holder of the store's lock.
    pub fn write(&self, store: &Store) -> Result<()> {
        let path = path(store, &self.summary.key());
        let summary = Summary { version: VERSION, ..self.summary.clone() };
        let mut bytes = Vec::with_capacity(1 << 20);
        write_line(&mut bytes, &summary).context("write", &path)?;
        write_line(&mut bytes, self).context("write", &path)?;
        Writing::private().dated(summary.active).write(&path, bytes)
    }
}

fn write_line(bytes: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *bytes, value)?;
    bytes.push(b'\n');
    Ok(())
}

/// Version 1 kept only the last reply, and any later one to a background notice.
fn version_1_replies(json: &[u8], digest: &Digest) -> serde_json::Result<Vec<Reply>> {
    #[derive(Deserialize)]
    struct Old {
        digest: Last,
    }
    #[derive(Deserialize)]
    struct Last {
        reply: Option<Masked>,
        afterword: Option<Masked>,
    }
    let Last { reply, afterword } = serde_json::from_slice::<Old>(json)?.digest;
    let stages = [(reply, Stage::Final), (afterword, Stage::AfterNotice)];
    let replies = stages.into_iter().filter_map(|(text, stage)| {
        Some(Reply { text: text?, stage, order: usize::MAX, at: digest.active })
    });
    Ok(replies.collect())
}
