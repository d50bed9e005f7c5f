//! What a starting session is given. This is a pure function of its arguments.
//!
//! | Start | Whole | On the card |
//! |---|---|---|
//! | New | The first that may load, and is not running | Other unfinished ones |
//! | Clear | One that appeared by hand, or its own if left mid-work | Otherwise its own |
//! | Clear, terminal unknown | | As for a new session |
//! | Compaction | Its own | |
//! | Nothing | | |
//!
//! A thread may load if it is open, fresh, unfinished, the user's, and of this branch and worktree.
//! Where none does, the last finished one is on the card too.

use chrono::TimeDelta;

use super::Thread;
use super::freshness::NAMED_FOR;
use crate::Time;
use crate::records::{Author, LooseEnd};
use crate::sys::settings::Load;

const MOST_ON_CARD: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    New,
    /// With the terminal's thread, and the time after which a handoff by hand is meant for it.
    Clear {
        thread: Option<String>,
        since: Time,
    },
    ClearOfUnknownTerminal,
    Compaction {
        thread: String,
    },
    /// The conversation is already there, or the user has just cleared it twice.
    Nothing,
}

pub struct Situation<'t> {
    pub start: Start,
    /// The highest ranked first.
    pub threads: &'t [Thread],
    pub branch: Option<String>,
    pub now: Time,
    pub max_age: TimeDelta,
    pub load: Load,
}

#[derive(Debug, Default, PartialEq)]
pub struct Choice<'t> {
    pub whole: Option<&'t Thread>,
    /// The terminal's own thread, where a handoff by hand has taken its place.
    pub beside: Option<&'t Thread>,
    pub card: Vec<&'t Thread>,
}

pub fn choose<'t>(situation: &Situation<'t>) -> Choice<'t> {
    let choice = match &situation.start {
        _ if situation.load == Load::Off => Choice::default(),
        Start::New => situation.new_session(),
        Start::Clear { thread, since } => situation.after_clear(thread.as_deref(), *since),
        Start::ClearOfUnknownTerminal => situation.new_session().only_named(),
        Start::Compaction { thread } => {
            Choice { whole: situation.find(thread), ..Choice::default() }
        }
        Start::Nothing => Choice::default(),
    };
    if situation.load == Load::Offer { choice.only_named() } else { choice }
}

impl Choice<'_> {
    fn only_named(self) -> Self {
        let card = self.whole.into_iter().chain(self.card).take(MOST_ON_CARD).collect();
        Self { card, ..Self::default() }
    }
}

impl<'t> Situation<'t> {
    fn new_session(&self) -> Choice<'t> {
        let whole = self.threads.iter().find(|thread| self.may_load(thread) && !thread.is_running);
        let is_recent = |thread: &&Thread| thread.is_fresh(self.now, NAMED_FOR.max(self.max_age));
        let others = || {
            let open = self.threads.iter().filter(is_recent).filter(|thread| thread.is_open());
            open.filter(|thread| whole.is_none_or(|whole| whole.id != thread.id))
        };
        let mut card: Vec<&Thread> = others().filter(|thread| thread.is_unfinished()).collect();
        if whole.is_none() {
            card.extend(others().find(|thread| !thread.is_unfinished()));
        }
        // Busy branches elsewhere must not push this one's work off the card.
        card.sort_by_key(|thread| std::cmp::Reverse((self.is_at_hand(thread), thread.rank)));
        card.truncate(MOST_ON_CARD);
        Choice { whole, beside: None, card }
    }

    fn after_clear(&self, thread: Option<&str>, since: Time) -> Choice<'t> {
        let own = thread.and_then(|id| self.find(id)).filter(|thread| thread.is_open());
        let appeared_by_hand = |thread: &&Thread| {
            let handoff = thread.handoff().filter(|handoff| handoff.session.is_none());
            handoff.is_some_and(|handoff| handoff.written() > since)
                && self.may_load(thread)
                && !thread.is_running
        };
        if let Some(by_hand) = self.threads.iter().find(appeared_by_hand) {
            let beside = own.filter(|own| own.id != by_hand.id && self.is_fresh(own));
            return Choice { whole: Some(by_hand), beside, card: Vec::new() };
        }
        let is_mid_work =
            |end| matches!(end, &LooseEnd::OpenTasks | &LooseEnd::FailingCheck | &LooseEnd::CutOff);
        match own {
            Some(own)
                if self.is_fresh(own)
                    && (own.is_handed_off() || own.loose_ends.iter().any(is_mid_work)) =>
            {
                Choice { whole: Some(own), ..Choice::default() }
            }
            _ => Choice { card: Vec::from_iter(own), ..Choice::default() },
        }
    }

    fn find(&self, id: &str) -> Option<&'t Thread> {
        self.threads.iter().find(|thread| thread.id == id)
    }

    fn is_fresh(&self, thread: &Thread) -> bool {
        thread.is_fresh(self.now, self.max_age)
    }

    fn is_at_hand(&self, thread: &Thread) -> bool {
        thread.is_here && (thread.branch.is_none() || thread.branch == self.branch)
    }

    fn may_load(&self, thread: &Thread) -> bool {
        thread.is_open()
            && thread.is_unfinished()
            && thread.author == Author::User
            && self.is_fresh(thread)
            && self.is_at_hand(thread)
    }
}
