//! An event is one thing that happened in a session, such as a prompt or an edit. Each client's
//! reader turns its own rows into these, so that all later code is the same for every client.

use crate::Time;
use crate::checks::Check;
use crate::digest::{Commit, Plan, Run, TaskChange};
use crate::entry::{Entry, Voice};
use crate::masked::Masked;

pub enum Event {
    Said {
        text: Masked,
        voice: Voice,
        about: Option<String>,
    },
    /// Something other than the user gave the model a turn.
    Notice,
    Replied {
        text: Masked,
        is_final: bool,
    },
    /// The model called a tool.
    Called,
    /// What the client wrote to sum up the session for a user who had been away.
    Recapped(Masked),
    /// The turn stopped before its final reply.
    Interrupted,
    /// The request to the model failed, which ends the turn.
    Failed {
        by_usage_limit: bool,
    },
    Edited(String),
    /// Only the file system can confirm it.
    MayHaveEdited(String),
    /// A file that was read.
    Looked(Masked),
    /// A shell command, which ran until the event's time.
    Ran {
        from: Option<Time>,
        changes_things: bool,
        commits_quietly: bool,
    },
    /// Text that is not stored, but may show a value to be a credential.
    Overheard(String),
    /// Something for the timeline alone.
    Noted(Entry),
    /// A command that worked, and that a later session may want to run again.
    Repeatable(Run),
    Checked(Check),
    Committed(Commit),
    /// The address of a pull request or an issue that the session opened, or only looked at.
    OpenedTicket(Masked),
    SawTicket(Masked),
    Tasks(TaskChange),
    Planned(Plan),
}

impl Event {
    /// Whether it is an edit or a failed check, which makes the branch one that was worked on.
    pub fn is_work(&self) -> bool {
        match self {
            Self::Checked(check) => check.is_failure(),
            event => matches!(event, Self::Edited(_)),
        }
    }
}
