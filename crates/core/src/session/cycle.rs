//! A cycle is the stretch of a session from one compaction to the next. In each, the user is
//! reminded of `/handoff` at most once, and the model is asked for a checkpoint at most once.

use chrono::TimeDelta;
use handoff_transcript::Usage;
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::id::RecordId;

/// A handoff covers the work until the context has grown by this much, or for this long.
const COVERED_TOKENS: u64 = 20_000;
const COVERED_TIME: TimeDelta = TimeDelta::minutes(10);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cycle {
    /// Token counts before this byte of the transcript belong to an earlier cycle.
    floor: u64,
    /// How far the transcript has been searched for a compaction.
    searched: u64,
    reminded: bool,
    request: Request,
    /// When a handoff was last filed, and at how many tokens.
    filed: Option<(Time, Option<u64>)>,
    /// The checkpoint for the coming compaction.
    checkpoint: Option<RecordId>,
    is_resetting: bool,
}

/// Our request to the model for a checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    #[default]
    NotMade,
    /// It was made when the transcript had this size.
    Waiting(u64),
    Over,
}

impl Cycle {
    pub fn starting_at(offset: u64) -> Self {
        Self { floor: offset, searched: offset, ..Self::default() }
    }

    /// Whether a compaction would change anything in it.
    pub fn has_history(&self) -> bool {
        self.reminded || self.request != Request::NotMade || self.filed.is_some()
    }

    pub fn searched(&self) -> u64 {
        self.searched
    }

    pub fn mark_searched(&mut self, offset: u64) {
        self.searched = self.searched.max(offset);
    }

    /// Whether `usage` was counted in this cycle, and no recent handoff covers the work.
    pub fn needs_handoff(&self, usage: &Usage, now: Time) -> bool {
        let is_covered = match self.filed {
            Some((_, Some(tokens))) => usage.tokens < tokens + COVERED_TOKENS,
            Some((at, None)) => now - at < COVERED_TIME,
            None => false,
        };
        usage.offset >= self.floor && !is_covered
    }

    /// Returns false if the user has been reminded already.
    pub fn remind(&mut self) -> bool {
        !std::mem::replace(&mut self.reminded, true)
    }

    /// Returns false if the model has been asked already.
    pub fn ask(&mut self, transcript_size: u64) -> bool {
        let is_first = self.request == Request::NotMade;
        if is_first {
            self.request = Request::Waiting(transcript_size);
        }
        is_first
    }

    /// The transcript's size when the model was asked, while its answer is still expected.
    pub fn waiting_since(&self) -> Option<u64> {
        if let Request::Waiting(size) = self.request { Some(size) } else { None }
    }

    pub fn stop_waiting(&mut self) {
        if self.waiting_since().is_some() {
            self.request = Request::Over;
        }
    }

    /// Notes that a handoff or a checkpoint has been filed, or is being written.
    pub fn mark_filed(&mut self, now: Time, usage: Option<Usage>) {
        let usage = usage.filter(|usage| usage.offset >= self.floor);
        if !self.has_history() {
            self.mark_searched(usage.map_or(0, |usage| usage.offset));
        }
        self.filed = Some((now, usage.map(|usage| usage.tokens)));
        self.stop_waiting();
    }

    pub fn checkpoint(&self) -> Option<&RecordId> {
        self.checkpoint.as_ref()
    }

    pub fn set_checkpoint(&mut self, checkpoint: Option<RecordId>) {
        self.checkpoint = checkpoint;
    }

    pub fn begin_reset(&mut self) {
        self.is_resetting = true;
        self.checkpoint = None;
    }

    pub fn has_begun_reset(&self) -> bool {
        self.is_resetting
    }

    /// Whether the coming compaction is a reset whose checkpoint has been filed.
    pub fn is_reset(&self) -> bool {
        self.is_resetting && self.checkpoint.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(tokens: u64, offset: u64) -> Usage {
        Usage { tokens, window: None, offset }
    }

    #[test]
    fn the_model_is_asked_once_whether_or_not_it_answers() {
        let mut cycle = Cycle::default();
        assert!(cycle.ask(500));
        assert_eq!(cycle.waiting_since(), Some(500));
        cycle.stop_waiting();
        assert!(!cycle.ask(900));
        assert_eq!(cycle.waiting_since(), None);
    }

    #[test]
    fn a_handoff_covers_the_next_twenty_thousand_tokens() {
        let now = Time::default();
        let mut cycle = Cycle::starting_at(100);
        assert!(!cycle.needs_handoff(&usage(90_000, 50), now));
        cycle.mark_filed(now, Some(usage(70_000, 200)));
        assert!(!cycle.needs_handoff(&usage(89_000, 300), now));
        assert!(cycle.needs_handoff(&usage(90_000, 400), now));
    }

    #[test]
    fn a_reset_needs_a_checkpoint_of_its_own() {
        let mut cycle = Cycle::default();
        cycle.set_checkpoint(Some(RecordId::from_seed("earlier")));
        cycle.begin_reset();
        assert!(!cycle.is_reset());
        cycle.set_checkpoint(Some(RecordId::from_seed("own")));
        assert!(cycle.is_reset());
    }
}
