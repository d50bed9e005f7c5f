//! What is stored: handoffs, which are written on purpose, and snapshots, which are not.

pub mod archive;
mod dating;
pub mod handoff;
mod index;
mod key;
mod listing;
pub mod snapshot;

use std::path::PathBuf;
use std::rc::Rc;

pub use handoff::{Handoff, Meta};
pub use index::{RECENT, recent, recent_handoffs};
pub use listing::all;
use serde::{Deserialize, Serialize};
pub use snapshot::{LooseEnd, Snapshot, Summary};

use crate::Time;
use crate::id::{RecordId, SessionId, ThreadId};
use crate::project::Store;
use crate::sys::git::Position;
use crate::sys::paths;
use crate::sys::{Result, disk};

/// Stands for the branch of work that was done on none.
pub const DETACHED: &str = "HEAD";

/// All that can be said of a record without reading it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// What the user types to name it.
    pub id: RecordId,
    /// Unique within its store: the name of a handoff's archived copy, or of a snapshot's file.
    pub key: String,
    pub kind: Kind,
    #[serde(with = "paths")]
    pub path: PathBuf,
    /// Empty for a snapshot of a session that asked for nothing of its own.
    pub title: String,
    /// When its text last changed, or its session was last active.
    #[serde(with = "chrono::serde::ts_nanoseconds")]
    pub time: Time,
    /// Where the work tree stood when it was made.
    pub position: Position,
    pub session: Option<SessionId>,
    /// The thread that it names. Older records and those made by hand name none.
    pub thread: Option<ThreadId>,
    pub document: Option<Document>,
    pub work: Option<snapshot::Work>,
    #[serde(skip)]
    pub place: Rc<Place>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Handoff,
    /// A handoff that a model wrote because its context was about to go.
    Checkpoint,
    /// What the client wrote when it compacted.
    Summary,
    /// Notes on a thread that has no handoff to hold them.
    Notes,
    Snapshot,
}

/// What only a record in Markdown has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    /// When `handoff save` wrote it. That stays with it through renames and edits.
    pub filed: Option<Time>,
    /// A hash of its text.
    pub sum: String,
    pub author: Author,
    /// Only its archived copy is left.
    pub is_archived: bool,
    /// Git does not have it, and the archive does not have it as it is now.
    pub needs_copy: bool,
    pub is_committed: bool,
    /// When `CURRENT.md` was pointed to it, if that is where it points.
    pub pointed: Option<Time>,
    /// When its thread was closed, if the file itself says so.
    pub done: Option<Time>,
    /// It came from `handoff share`, so it tells all that happened before it.
    pub stands_alone: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    #[default]
    User,
    /// Whoever committed it.
    Other(String),
    /// Git could not be asked.
    Unknown,
}

/// The project that a record belongs to.
#[derive(Debug, Default, PartialEq)]
pub struct Place {
    pub root: PathBuf,
    pub store: Store,
    /// What ids are made from there.
    pub seed: String,
    /// It is the project in hand, or a worktree of it that is gone.
    pub is_here: bool,
}

impl Record {
    /// The branch that it belongs to. With none, it belongs to any.
    pub fn branch(&self) -> Option<&str> {
        let is_detached = self.kind == Kind::Snapshot && self.position.head.is_some();
        self.position.branch.as_deref().or(is_detached.then_some(DETACHED))
    }

    /// The time up to which a handoff describes the work. A note adds a line, not a description.
    pub fn written(&self) -> Time {
        let filed = self.document.as_ref().and_then(|document| document.filed);
        filed.map_or(self.time, |filed| filed.min(self.time))
    }

    /// Reads a document. One that was pruned after it was listed is in the archive.
    pub fn read(&self) -> Result<Handoff> {
        let copy = self.place.store.archive().join(&self.key);
        match disk::if_present(Handoff::read(&self.path))? {
            Some(handoff) => Ok(handoff),
            None => Handoff::read(if copy.exists() { &copy } else { &self.path }),
        }
    }

    pub fn author(&self) -> &Author {
        self.document.as_ref().map_or(&Author::User, |document| &document.author)
    }

    pub fn is_archived(&self) -> bool {
        self.document.as_ref().is_some_and(|document| document.is_archived)
    }

    pub fn pointed(&self) -> Option<Time> {
        self.document.as_ref()?.pointed
    }

    /// Whether two documents are one that was renamed, moved or copied.
    pub fn is_same_document(&self, other: &Self) -> bool {
        let (Some(this), Some(that)) = (&self.document, &other.document) else { return false };
        match (this.filed, that.filed) {
            (None, None) => this.sum == that.sum,
            _ => this.filed == that.filed && self.session == other.session,
        }
    }
}
