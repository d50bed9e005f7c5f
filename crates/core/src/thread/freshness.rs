//! The 24-hour check. The content of a stale thread is never loaded unasked.

use chrono::TimeDelta;

use super::model::Thread;
use crate::Time;

/// For how long a thread is still named at a start.
pub const NAMED_FOR: TimeDelta = TimeDelta::days(14);

/// `max_age` is 24 hours, unless `HANDOFF_MAX_AGE` says otherwise.
pub fn is_fresh(time: Time, now: Time, max_age: TimeDelta) -> bool {
    now - time < max_age
}

impl Thread {
    pub fn is_fresh(&self, now: Time, max_age: TimeDelta) -> bool {
        is_fresh(self.active, now, max_age)
    }
}
