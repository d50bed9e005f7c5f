//! A thread follows its branch through renames, and is finished once that branch is gone. This is
//! what lets merged work close itself, without `handoff done`.

use super::model::Thread;
use crate::Time;
use crate::records::Record;
use crate::sys::git::{Branches, Fate, Position};

impl Thread {
    /// Brings `branch` and `has_lost_branch` up to date.
    pub fn follow_branch(&mut self, branches: &Branches) {
        let Some(latest) = self.latest() else { return };
        let resumed = self.resumed.as_ref().filter(|resumed| resumed.at > latest.time);
        let (position, time) = match resumed {
            Some(resumed) => (&resumed.position, resumed.at),
            None => (&latest.position, latest.written()),
        };
        let is_by_hand = resumed.is_none() && latest.session.is_none();
        match branches.fate(position, time) {
            Fate::Alive(name) => self.branch = Some(name),
            Fate::Finished if is_by_hand && names_a_bygone_branch(latest, branches) => {
                self.branch = None;
            }
            Fate::Finished => self.has_lost_branch = true,
            // A branch with no commits has no reflog, so its renaming leaves no trace.
            Fate::NeverHere if is_by_hand || position.head.is_none() => self.branch = None,
            Fate::NeverHere | Fate::Unknown => {}
        }
    }

    /// Whether the work was done on a branch that is now gone, though the thread has moved on. A
    /// session that merges its own branch ends on `main`.
    pub fn has_left_lost_branch(&self, branches: &Branches) -> bool {
        let filed = self.handoff().filter(|handoff| handoff.session.is_some());
        let filed = filed.map(|handoff| (handoff.position.clone(), handoff.written()));
        let edited = self.records.iter().find_map(last_edit);
        let resumed = self.resumed.as_ref().map(|resumed| resumed.at);
        let last_work = filed.into_iter().chain(edited).max_by_key(|(_, time)| *time);
        last_work.is_some_and(|(position, time)| {
            Some(time) > resumed
                && position.branch != self.branch
                && branches.fate(&position, time) == Fate::Finished
        })
    }
}

/// Where and when a snapshot's session last changed anything, if it did.
fn last_edit(record: &Record) -> Option<(Position, Time)> {
    let work = record.work.as_ref().filter(|work| !work.changed_nothing)?;
    Some(match work.edited_on.clone() {
        Some((branch, time)) => {
            (Position { branch: Some(branch), head: None, ..record.position.clone() }, time)
        }
        None => (record.position.clone(), record.time),
    })
}

/// Whether a handoff was written after its branch was last used, as when its front matter was
/// copied from an older one.
fn names_a_bygone_branch(handoff: &Record, branches: &Branches) -> bool {
    let left = handoff.branch().and_then(|name| branches.last_visit(name));
    left.is_some_and(|left| handoff.written().timestamp() > left.timestamp())
}
