//! A [`Thread`] is one piece of work, with its records and what has been worked out from them: its
//! title, its branch, and whether it is finished.

use std::path::PathBuf;

use crate::Time;
use crate::id::{RecordId, SessionId, ThreadId};
use crate::project::Resumed;
use crate::records::{Author, Kind, LooseEnd, Record};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub id: ThreadId,
    pub title: String,
    /// The newest first.
    pub records: Vec<Record>,
    /// The id of the handoff that counts.
    pub handoff: Option<RecordId>,
    /// With none, it belongs to any branch.
    pub branch: Option<String>,
    /// The root of the project in which it was last worked on, and whether that is this one.
    pub dir: PathBuf,
    pub is_here: bool,
    /// Its last activity, which gives it its age.
    pub active: Time,
    /// Orders threads. Pointing `CURRENT.md` to a handoff raises this, but makes it no younger.
    pub rank: Time,
    /// The last `handoff resume`, unless the thread has been closed since.
    pub resumed: Option<Resumed>,
    /// It was closed with `handoff done`.
    pub is_done: bool,
    /// Its branch was deleted or has lost its upstream, which finishes it.
    pub has_lost_branch: bool,
    pub loose_ends: Vec<LooseEnd>,
    /// Someone else's, if they committed it and the user has not taken it up.
    pub author: Author,
    /// Another session that is still running has taken it up.
    pub is_running: bool,
}

impl Thread {
    pub fn handoff(&self) -> Option<&Record> {
        self.records.iter().find(|record| Some(&record.id) == self.handoff.as_ref())
    }

    /// The newest record that says where the work is. A handoff that was passed over does not.
    pub fn latest(&self) -> Option<&Record> {
        self.records.iter().find(|record| {
            record.kind() != Kind::Handoff || Some(&record.id) == self.handoff.as_ref()
        })
    }

    pub fn newest(&self, kind: Kind) -> Option<&Record> {
        self.records.iter().find(|record| record.kind() == kind)
    }

    /// Whether it is only a quick question, which can be searched but is not offered as work.
    pub fn is_quick_question(&self) -> bool {
        self.records
            .iter()
            .all(|record| record.activity().is_some_and(|work| work.is_quick_question))
    }

    pub fn is_open(&self) -> bool {
        let is_history = self.resumed.is_none() && self.records.iter().all(Record::is_history);
        !self.is_done && !self.is_quick_question() && !is_history
    }

    /// Whether it has a handoff or notes, which say that the work is to be carried on.
    pub fn is_handed_off(&self) -> bool {
        self.handoff.is_some() || self.newest(Kind::Notes).is_some()
    }

    pub fn is_unfinished(&self) -> bool {
        !self.has_lost_branch && (self.is_handed_off() || !self.loose_ends.is_empty())
    }

    /// Whether all of its records are those of one session.
    pub fn is_only_of(&self, session: &SessionId) -> bool {
        self.records.iter().all(|record| record.session.as_ref() == Some(session))
    }
}
