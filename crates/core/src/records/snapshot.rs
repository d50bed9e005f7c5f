//! A snapshot is what is kept of one session's transcript.
//!
//! It is two files. `KEY.jsonl` has two lines of JSON: the header, which is all that choosing a
//! thread needs, and the state of the work. `KEY.txt` has the timeline of what was said and done.

use handoff_transcript::{Digest, Masked};
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::client::Client;
use crate::id::{RecordId, SessionId, ThreadId};
use crate::sys::git::Position;
use handoff_transcript::stamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    #[serde(skip)]
    pub header: Header,
    /// Its paths are relative to the project, where they lie within it.
    pub digest: Digest,
    /// How many files had uncommitted changes, whoever made them, and how many were its own.
    pub changed: Option<usize>,
    pub own_changed: usize,
    pub operation: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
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
    pub activity: Activity,
}

/// What a session did, as far as choosing a thread depends on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub unattended: bool,
    /// Its first message, and the last prompt that asked for something. A fork repeats them.
    #[serde(with = "stamp")]
    pub opened: Option<Time>,
    #[serde(with = "stamp")]
    pub prompted: Option<Time>,
    pub loose_ends: Vec<LooseEnd>,
    /// Some of its own uncommitted files, each with what HEAD had in its place.
    pub uncommitted: Vec<(Masked, Option<String>)>,
    /// It was only a quick question.
    pub is_quick_question: bool,
    /// It edited no file and changed no task; it ran no check. What earlier sessions left then
    /// stands.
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
    /// When it was forked from another session, whose words it repeats.
    #[serde(with = "stamp")]
    pub forked_at: Option<Time>,
    /// Set if `handoff import` took it, and no hook has since.
    pub import: Option<Import>,
    /// In version 1, the session whose work it carried on.
    pub continues: Option<String>,
}

/// How old a session was when it was imported.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Import {
    Fresh,
    /// It can be found, shown and resumed, but is never offered.
    History,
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

impl Header {
    pub fn key(&self) -> String {
        self.session.snapshot_key(self.part)
    }

    pub fn id(&self) -> RecordId {
        RecordId::from_seed(&self.key())
    }
}
