//! What is remembered about a session under its id. None of it is conversation.
//!
//! The files are kept beside the stores, not in one, because their first job is to say which
//! project a session belongs to. [`Session::update`] is the only way to change one.

mod caller;
mod life;
mod whereabouts;

use std::path::PathBuf;
use std::time::Duration;

pub use caller::Caller;
pub use life::{IDLE, Life};
use serde::{Deserialize, Serialize};
pub use whereabouts::{is_real, project_of};

use crate::client::Client;
use crate::project::{Project, Store};
use crate::sys::disk::{self, Writing};
use crate::sys::git::Checkout;
use crate::sys::process::Process;
use crate::sys::{Environment, Error, Result, paths};
use crate::{Time, text};

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    /// Empty until a hook or a command has needed it.
    #[serde(with = "paths")]
    pub project: PathBuf,
    /// The directory that the client was started in.
    #[serde(with = "paths")]
    pub launch: PathBuf,
    pub client: Client,
    #[serde(with = "paths::optional")]
    pub transcript: Option<PathBuf>,
    pub process: Option<Process>,
    pub attended: Option<bool>,
    /// Its client has `HANDOFF_SNAPSHOTS=off`.
    pub declines_snapshots: bool,

    pub started: Time,
    pub began_by_clear: bool,
    pub began_by_fork: bool,
    pub ended: Option<Time>,
    pub ended_by_clear: bool,

    /// Whether the user has said anything in it.
    pub spoken_to: bool,
    /// The size of the transcript when it was last captured.
    pub captured: Option<u64>,
    /// Its last prompt or tool call, as of then.
    pub active: Option<Time>,
    /// That capture was only a glance, taken while it was running.
    pub glanced: bool,

    /// The thread that it was given whole, and may take up.
    pub offered: Option<Tie>,
    /// The thread that it has taken up, resumed or filed a handoff in.
    pub joined: Option<Tie>,
    /// The thread that its terminal had before `/clear`.
    pub cleared_from: Option<String>,
    /// Its work is more than a passing question.
    pub has_own_work: bool,
    /// Each time that it turns to other work, it starts another snapshot, from that moment.
    pub part: usize,
    pub part_since: Option<Time>,
    pub filed_at: Option<Time>,

    /// A briefing that the client could not take when it was due.
    pub owed: Option<Owed>,
    pub cycle: Cycle,
    /// The last compaction followed a checkpoint, so its summary is of a stub.
    pub was_reset: bool,
}

/// A session's tie to a thread, with what tells whether later work is still that thread's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tie {
    pub thread: String,
    /// A hash of the thread's title.
    pub title: String,
    pub branch: Option<String>,
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owed {
    AfterClear,
    AfterCompaction,
}

/// What has happened since the last compaction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cycle {
    /// Counts before this point in the transcript belong to an earlier cycle.
    pub floor: u64,
    /// How far the transcript has been searched for a compaction.
    pub searched: u64,
    pub reminded: bool,
    pub asked: bool,
    /// The transcript's size when the model was asked, until it files something or its turn ends.
    pub awaits: Option<u64>,
    /// When a handoff was last filed, and at how many tokens.
    pub filed: Option<(Time, Option<u64>)>,
    /// The id of the checkpoint for the coming compaction.
    pub checkpoint: Option<String>,
    /// The mod has begun a reset.
    pub is_resetting: bool,
}

impl Tie {
    pub fn new(thread: &str, title: &str, branch: Option<String>) -> Self {
        Self { thread: thread.to_owned(), title: title_hash(title), branch, files: Vec::new() }
    }

    pub fn has_title(&self, title: &str) -> bool {
        self.title == title_hash(title)
    }
}

fn title_hash(title: &str) -> String {
    text::fingerprint(text::dashed(title), 8)
}

impl Cycle {
    /// Whether a compaction would change anything in it.
    pub fn has_history(&self) -> bool {
        self.reminded || self.asked || self.filed.is_some()
    }

    /// Whether the coming compaction is a reset whose handoff has been filed.
    pub fn is_reset(&self) -> bool {
        self.is_resetting && self.checkpoint.is_some()
    }

    pub fn starting_at(offset: u64) -> Self {
        Self { floor: offset, searched: offset, ..Self::default() }
    }
}

/// A session's id as a file name. Ids come from outside, so an unusual one is hashed.
pub fn key(id: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    if (1..=64).contains(&id.len()) && id.bytes().all(is_plain) {
        return id.to_owned();
    }
    text::fingerprint(id, 32)
}

/// The key of one of a session's snapshots.
pub fn part_key(session: &str, part: usize) -> String {
    if part == 0 { key(session) } else { format!("{}.{part}", key(session)) }
}

/// The id of the thread that a snapshot with this key opens.
pub fn thread_opened_by(part_key: &str) -> String {
    text::fingerprint(format!("thread {part_key}"), 7)
}

pub fn dir(env: &Environment) -> PathBuf {
    env.root.join(".sessions")
}

fn path(env: &Environment, id: &str) -> PathBuf {
    dir(env).join(key(id) + ".json")
}

impl Session {
    pub fn new(id: &str, client: Client, now: Time) -> Self {
        Self { id: key(id), client, started: now, ..Self::default() }
    }

    /// `None` for a session that is unknown, or whose file is reported as unreadable.
    pub fn read(env: &Environment, id: &str) -> Option<Self> {
        env.or_report(disk::read_json(&path(env, id)))?
    }

    /// Applies `change` to the session as it is stored now, and makes `self` the result. Hooks and
    /// commands of one session run in parallel, so that is done under a lock.
    pub fn update<T>(
        &mut self,
        env: &Environment,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let _lock = disk::lock(&dir(env).join(".lock"), LOCK_PATIENCE)?;
        let path = path(env, &self.id);
        let stored: Option<Self> = match disk::read_json(&path) {
            Err(damage @ Error::Damaged { .. }) => {
                env.report(damage);
                disk::rename(&path, &path.with_extension("damaged"))?;
                None
            }
            stored => stored?,
        };
        if let Some(stored) = &stored {
            self.clone_from(stored);
        }
        let outcome = change(self);
        if stored.as_ref() != Some(self) {
            Writing::private().unflushed().json(&path, self)?;
        }
        Ok(outcome)
    }

    pub fn snapshot_key(&self) -> String {
        part_key(&self.id, self.part)
    }

    /// The thread that its snapshot belongs to: the one that it has joined, or else its own.
    pub fn thread(&self) -> String {
        match &self.joined {
            Some(tie) => tie.thread.clone(),
            None => thread_opened_by(&self.snapshot_key()),
        }
    }

    /// The thread that it is working on. A passing question is on none.
    pub fn thread_in_hand(&self) -> Option<String> {
        (self.joined.is_some() || self.has_own_work).then(|| self.thread())
    }

    pub fn join(&mut self, tie: Tie) {
        if tie.thread != self.thread() || !self.has_own_work {
            // Its snapshot has to say so.
            self.captured = None;
        }
        self.joined = Some(tie);
    }

    /// Notes its project. Threads do not go with it into another repository.
    pub fn settle_in(&mut self, project: &Project) {
        if self.project == project.root {
            return;
        }
        let before = self
            .project
            .ancestors()
            .filter(|dir| dir.is_absolute())
            .find_map(Checkout::at)
            .map(|checkout| checkout.common_dir);
        let is_same_repository = before.is_some()
            && before.as_ref() == project.checkout.as_ref().map(|checkout| &checkout.common_dir);
        if self.project.exists() && !is_same_repository {
            self.joined = None;
            self.offered = None;
            self.cleared_from = None;
        }
        self.project.clone_from(&project.root);
        self.launch.clone_from(&project.launch);
        self.captured = None;
    }

    /// Leaves its thread. What it does after `since` goes into a new snapshot.
    pub fn begin_part(&mut self, since: Time) {
        self.part += 1;
        self.part_since = Some(since);
        self.joined = None;
        self.offered = None;
        self.cleared_from = None;
        self.has_own_work = false;
        self.began_by_fork = false;
        self.filed_at = None;
        self.captured = None;
    }

    /// Notes in the project's store that it may come to have something to capture.
    pub fn mark_open(&self, env: &Environment, project: &Project) -> Result<()> {
        disk::touch(&project.make_store(env)?.open_sessions().join(&self.id)).map(|_| ())
    }

    pub fn mark_closed(&self, store: &Store) -> Result<()> {
        disk::remove(&store.open_sessions().join(&self.id))
    }

    /// The sessions that are marked open in `store`, other than `own`.
    pub fn open_in(env: &Environment, store: &Store, own: Option<&str>) -> Vec<Self> {
        let mut sessions = Vec::new();
        for marker in env.or_report(disk::entries(&store.open_sessions())).unwrap_or_default() {
            let id = marker.file_name().to_string_lossy().into_owned();
            if own == Some(&id) {
                continue;
            }
            match env.or_report(disk::read_json(&path(env, &id))) {
                Some(Some(session)) => sessions.push(session),
                // Its file has expired.
                Some(None) => env.or_report(disk::remove(&marker.path())).unwrap_or_default(),
                None => {}
            }
        }
        sessions
    }

    /// Where the transcript is now.
    pub fn find_transcript(&self, env: &Environment) -> Option<PathBuf> {
        let last = self.transcript.as_deref();
        match last.filter(|path| path.exists()) {
            Some(path) => Some(path.to_owned()),
            None => (self.client.find_transcript)(env, &self.id, last),
        }
    }
}
