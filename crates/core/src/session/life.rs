//! Whether a session is still running. Work that a running session has taken up is not given to
//! another, and a session that died without a snapshot needs one.

use chrono::TimeDelta;

use super::steps::Session;

/// Where its process is unknown, a session counts as running until it has been idle this long.
pub const IDLE: TimeDelta = TimeDelta::minutes(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    Running,
    Over,
    /// It has not ended, and its process cannot be seen.
    Unknown,
}

impl Session {
    /// `others` are the sessions that may have taken its place.
    pub fn life<'s>(&self, mut others: impl Iterator<Item = &'s Session>) -> Life {
        if self.run.ended.is_some() {
            return Life::Over;
        }
        let Some(process) = &self.run.process else { return Life::Unknown };
        // One process holds one session at a time, so a later one means that this one is over.
        if others.any(|other| {
            other.run.process == self.run.process && other.run.started > self.run.started
        }) {
            return Life::Over;
        }
        match process.is_alive() {
            Some(true) => Life::Running,
            Some(false) => Life::Over,
            None => Life::Unknown,
        }
    }
}
