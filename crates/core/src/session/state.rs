//! What is remembered of a session between the calls of its hooks. None of it is conversation.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cycle::Cycle;
use super::link::ThreadLink;
use crate::Time;
use crate::client::Client;
use crate::id::{SessionId, ThreadId};
use crate::sys::paths;
use crate::sys::process::Process;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionState {
    pub id: SessionId,
    pub client: Client,
    /// `None` until a hook or a command has needed it.
    pub home: Option<Home>,
    #[serde(with = "paths::optional")]
    pub transcript: Option<PathBuf>,
    /// Whether a person is at the keyboard, if the client says.
    pub attended: Option<bool>,
    /// It has run with `HANDOFF_SNAPSHOTS=off`.
    pub declines_snapshots: bool,
    /// It is a fork of a session that must not be stored. No summary of it is saved, since that
    /// would retell the other session.
    pub repeats_unkept: bool,
    pub run: Run,
    pub part: Part,
    pub last_capture: Option<Capture>,
    /// A briefing that the client could not take when it was due.
    pub deferred: Option<DeferredBriefing>,
    pub cycle: Cycle,
    /// The last compaction was a reset, so the client's summary is not saved.
    pub was_reset: bool,
}

/// The project that a session works in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Home {
    #[serde(with = "paths")]
    pub root: PathBuf,
    /// The directory that the client was started in.
    #[serde(with = "paths")]
    pub launch: PathBuf,
    /// The identity of the root folder, which tells it from a later one at the same path.
    pub folder: Option<String>,
    /// The clone that it is in. A worktree may be gone by the time its session is captured.
    pub clone: Option<String>,
}

/// A session's time in one client process. Resuming the session begins another run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub process: Option<Process>,
    pub started: Time,
    pub began: Beginning,
    pub ended: Option<Ending>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Beginning {
    #[default]
    Startup,
    Clear,
    Fork,
    Resume,
    /// A large conversation was resumed after its prompt cache had expired.
    ColdResume,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub at: Time,
    pub by_clear: bool,
}

/// The stretch of a session that is on one thread, and has one snapshot. A session begins another
/// part when it turns to other work, as it does after `handoff done`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    pub number: usize,
    /// What the transcript has up to this time belongs to earlier parts.
    pub since: Option<Time>,
    /// When the client said that the session is a fork.
    pub forked_at: Option<Time>,
    /// The thread whose briefing the session was given.
    pub offered: Option<ThreadLink>,
    /// The thread that its terminal had before `/clear`.
    pub cleared_from: Option<ThreadId>,
    pub membership: Membership,
    /// When it last filed a handoff.
    pub filed_at: Option<Time>,
}

/// Which thread a part is on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Membership {
    /// It has done nothing yet, or has only asked a quick question.
    #[default]
    Idle,
    /// It has work of its own, which is a new thread.
    Own,
    /// So far it has only added a note to this thread, or edited the thread's only file. An edit
    /// of anything else ends that.
    Tentative(ThreadLink),
    Joined(ThreadLink),
}

/// What the last snapshot of a session found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Capture {
    /// `None` if the snapshot has to be taken again, because the session's thread has changed.
    pub transcript_size: Option<u64>,
    /// The last prompt or tool call.
    pub active: Option<Time>,
    pub asked_git: bool,
    pub has_prompts: bool,
    pub hit_usage_limit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeferredBriefing {
    AfterClear,
    AfterResume,
    AfterCompaction,
}

impl SessionState {
    pub fn snapshot_key(&self) -> String {
        self.id.snapshot_key(self.part.number)
    }

    pub fn joined(&self) -> Option<&ThreadLink> {
        if let Membership::Joined(link) = &self.part.membership { Some(link) } else { None }
    }

    /// The thread that its snapshot belongs to.
    pub fn thread(&self) -> ThreadId {
        match &self.part.membership {
            Membership::Tentative(link) | Membership::Joined(link) => link.thread.clone(),
            Membership::Idle | Membership::Own => self.own_thread(),
        }
    }

    /// The thread that it starts, if it joins no other.
    pub fn own_thread(&self) -> ThreadId {
        ThreadId::started_by(&self.snapshot_key())
    }

    /// The thread that it is working on. A quick question is on none.
    pub fn thread_in_hand(&self) -> Option<ThreadId> {
        (self.part.membership != Membership::Idle).then(|| self.thread())
    }

    pub fn offered_thread(&self) -> Option<ThreadId> {
        self.part.offered.as_ref().map(|link| link.thread.clone())
    }

    /// Whether the last snapshot was taken of a transcript of this size.
    pub fn is_captured_at(&self, size: u64) -> bool {
        self.last_capture.as_ref().is_some_and(|capture| capture.transcript_size == Some(size))
    }

    /// Whether the last snapshot was taken without waiting for `git status`.
    pub fn was_captured_without_git(&self) -> bool {
        self.last_capture.as_ref().is_some_and(|capture| !capture.asked_git)
    }

    /// Its last prompt or tool call, as of the last snapshot.
    pub fn active(&self) -> Option<Time> {
        self.last_capture.as_ref()?.active
    }
}
