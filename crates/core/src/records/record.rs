//! A [`Record`] describes one stored handoff or snapshot without its text: its id, title, time and
//! thread. Records are listed, indexed and grouped into threads, and only the chosen ones are read
//! in full.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::handoff::{Handoff, Kind};
use super::snapshot::{Activity, Header, Import};
use crate::Time;
use crate::id::{RecordId, SessionId, ThreadId};
use crate::project::{Shelf, Store};
use crate::sys::git::Position;
use crate::sys::{Result, disk, paths};

/// Stands for the branch of work that was done on none.
pub const DETACHED: &str = "HEAD";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    /// A Markdown file: a handoff, a checkpoint, a client's summary or a thread's notes.
    Document(Label, Document),
    Snapshot(Label, Activity),
}

/// What every record has. A record derefs to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub id: RecordId,
    /// Unique within its store: the name of a handoff's archived copy, or of a snapshot's file.
    pub key: String,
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
    /// The thread that it names. A handoff that was made by hand names none.
    pub thread: Option<ThreadId>,
    #[serde(skip)]
    pub origin: Arc<Origin>,
}

/// What only a record in Markdown has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub kind: Kind,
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
    /// It came from `handoff share`, so it has the conversation in it.
    pub stands_alone: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
pub struct Origin {
    pub root: PathBuf,
    pub store: Store,
    /// The text from which that project's ids are hashed.
    pub seed: String,
    /// It is the project in hand, or a worktree of it that is gone.
    pub is_here: bool,
}

impl Deref for Record {
    type Target = Label;

    fn deref(&self) -> &Label {
        let (Self::Document(label, _) | Self::Snapshot(label, _)) = self;
        label
    }
}

impl DerefMut for Record {
    fn deref_mut(&mut self) -> &mut Label {
        let (Self::Document(label, _) | Self::Snapshot(label, _)) = self;
        label
    }
}

impl Record {
    pub fn of_snapshot(header: &Header, path: &Path) -> Self {
        let label = Label {
            id: header.id(),
            key: header.key(),
            path: path.to_owned(),
            title: header.title.to_string(),
            time: header.active,
            position: header.position.clone(),
            session: Some(header.session.clone()),
            thread: header.thread.clone(),
            origin: Arc::default(),
        };
        Self::Snapshot(label, header.activity.clone())
    }

    pub fn kind(&self) -> Kind {
        self.document().map_or(Kind::Snapshot, |document| document.kind)
    }

    pub fn document(&self) -> Option<&Document> {
        if let Self::Document(_, document) = self { Some(document) } else { None }
    }

    pub fn activity(&self) -> Option<&Activity> {
        if let Self::Snapshot(_, activity) = self { Some(activity) } else { None }
    }

    /// The branch that it belongs to. With none, it belongs to any.
    pub fn branch(&self) -> Option<&str> {
        let is_detached = self.kind() == Kind::Snapshot && self.position.head.is_some();
        self.position.branch.as_deref().or(is_detached.then_some(DETACHED))
    }

    /// When a handoff was filed. Unlike `time`, a later note does not move this, since a note does
    /// not describe the work done meanwhile.
    pub fn written(&self) -> Time {
        let filed = self.document().and_then(|document| document.filed);
        filed.map_or(self.time, |filed| filed.min(self.time))
    }

    /// Where a document is now. One that was pruned after it was listed is in the archive.
    pub fn present_path(&self) -> PathBuf {
        let copy = self.origin.store.shelf(Shelf::Archive).join(&self.key);
        if !self.path.exists() && copy.exists() { copy } else { self.path.clone() }
    }

    pub fn read(&self) -> Result<Handoff> {
        match disk::if_present(Handoff::read(&self.path))? {
            Some(handoff) => Ok(handoff),
            None => Handoff::read(&self.present_path()),
        }
    }

    pub fn author(&self) -> &Author {
        self.document().map_or(&Author::User, |document| &document.author)
    }

    /// Whether it was no longer fresh when it was imported.
    pub fn is_history(&self) -> bool {
        self.activity().is_some_and(|activity| activity.import == Some(Import::History))
    }

    pub fn is_archived(&self) -> bool {
        self.document().is_some_and(|document| document.is_archived)
    }

    pub fn pointed(&self) -> Option<Time> {
        self.document()?.pointed
    }

    /// Whether two documents are one that was renamed, moved or copied.
    pub fn is_same_document(&self, other: &Self) -> bool {
        let (Some(this), Some(that)) = (self.document(), other.document()) else { return false };
        match (this.filed, that.filed) {
            (None, None) => this.sum == that.sum,
            _ => this.filed == that.filed && self.session == other.session,
        }
    }
}
