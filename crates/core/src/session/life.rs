//! Whether a session is still going.

use chrono::TimeDelta;

use super::Session;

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
        if self.ended.is_some() {
            return Life::Over;
        }
        let Some(process) = &self.process else { return Life::Unknown };
        // One process holds one session at a time, so a later one means that this one is over.
        if others.any(|other| other.process == self.process && other.started > self.started) {
            return Life::Over;
        }
        match process.is_alive() {
            Some(true) => Life::Running,
            Some(false) => Life::Over,
            None => Life::Unknown,
        }
    }
}
