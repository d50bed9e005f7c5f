//! A thread follows its branch through renames, and is finished once that branch is gone. This is
//! what lets merged work close itself, without `handoff done`.

use super::model::Thread;
use crate::Time;
use crate::records::{Kind, Record};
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
        let mut fate = branches.fate(position, time);
        // Looking at somebody's branch, and deleting it afterwards, finishes nothing.
        if fate == Fate::Finished
            && resumed.is_none()
            && latest.activity().is_some_and(|work| work.only_visited)
            && let Some((position, time)) = self.last_work()
        {
            fate = branches.fate(&position, time);
        }
        match fate {
            Fate::Alive(name) => self.branch = Some(name),
            Fate::Finished if is_by_hand && is_newer_than_branch(latest, position, branches) => {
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
        let Some((position, time)) = self.last_work() else { return false };
        let mut written = self.handoff().into_iter().chain(self.newest(Kind::Notes));
        position.branch != self.branch
            && branches.fate(&position, time) == Fate::Finished
            && !written.any(|record| is_newer_than_branch(record, &position, branches))
    }

    /// Where and when the thread last had an edit, a failing check, a handoff or a `resume`.
    fn last_work(&self) -> Option<(Position, Time)> {
        let filed = self.handoff().filter(|handoff| handoff.session.is_some());
        let filed = filed.map(|handoff| (handoff.position.clone(), handoff.written()));
        let resumed = self.resumed.clone().map(|resumed| (resumed.position, resumed.at));
        let edited = self.records.iter().find_map(|record| {
            let (branch, time) = record.activity()?.worked_on.clone()?;
            Some((Position { branch: Some(branch), head: None, ..record.position.clone() }, time))
        });
        [filed, resumed, edited].into_iter().flatten().max_by_key(|(_, time)| *time)
    }
}

/// Whether a handoff or a note was written after HEAD last left the branch. A committed file is
/// dated by git, and its merge would make it seem so.
fn is_newer_than_branch(record: &Record, position: &Position, branches: &Branches) -> bool {
    let left = position.branch.as_ref().and_then(|name| branches.last_visit(name));
    record.document().is_some_and(|document| !document.is_committed)
        && left.is_some_and(|left| record.time.timestamp() > left.timestamp())
}
