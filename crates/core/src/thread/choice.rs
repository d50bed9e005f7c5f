//! What a starting session is given. This is a pure function of its arguments.
//!
//! | Start | Whole | On the card |
//! |---|---|---|
//! | New | The first that may load, and is not running | Other unfinished ones |
//! | Clear | One that appeared by hand, or its own if left mid-work | Its own, and others |
//! | Clear after a cold resume | Its own, however old or finished | Other unfinished ones |
//! | Clear, terminal unknown | | As for a new session |
//! | Compaction | Its own | |
//! | Resume | The one that it had, if that is open | |
//! | Nothing | | |
//!
//! A thread may load if it is open, fresh, unfinished, the user's, and of this branch and worktree.
//! Where none does, the last finished one is on the card too.

use chrono::TimeDelta;

use super::freshness::NAMED_FOR;
use super::model::Thread;
use crate::Time;
use crate::id::{SessionId, ThreadId};
use crate::records::{Author, LooseEnd};
use crate::sys::settings::Load;

const MOST_ON_CARD: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    New,
    /// With the terminal's thread, and the time after which a handoff by hand is meant for it.
    Clear {
        thread: Option<ThreadId>,
        since: Time,
    },
    ClearOfUnknownTerminal,
    /// The user has done as we suggested, and cleared this session right after resuming it.
    ClearOfColdResume(SessionId),
    Compaction {
        thread: ThreadId,
    },
    /// The client has dropped the briefing of this thread from the conversation.
    Resume {
        thread: ThreadId,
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
        Start::Clear { thread, since } => situation.after_clear(thread.as_ref(), *since),
        Start::ClearOfColdResume(session) => situation.after_cold_resume(session),
        Start::ClearOfUnknownTerminal => situation.new_session().only_named(),
        Start::Compaction { thread } => {
            Choice { whole: situation.find(thread), ..Choice::default() }
        }
        Start::Resume { thread } => Choice {
            whole: situation.find(thread).filter(|own| own.is_open()),
            ..Choice::default()
        },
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
        let mut card = self.others_unfinished(&[whole]);
        if whole.is_none() {
            card.extend(self.recent().find(|thread| !thread.is_unfinished()));
            self.put_nearest_first(&mut card);
        }
        Choice { whole, beside: None, card }
    }

    fn after_clear(&self, thread: Option<&ThreadId>, since: Time) -> Choice<'t> {
        let own = thread.and_then(|id| self.find(id)).filter(|thread| thread.is_open());
        let by_hand = self.threads.iter().find(|thread| self.has_appeared_by_hand(thread, since));
        let whole = by_hand.or(own.filter(|own| self.is_fresh(own) && is_mid_work(own)));
        let beside = own.filter(|own| {
            by_hand.is_some_and(|by_hand| by_hand.id != own.id) && self.is_fresh(own)
        });
        let mut card = Vec::from_iter(own.filter(|_| whole.is_none()));
        card.extend(self.others_unfinished(&[whole, own]));
        card.truncate(MOST_ON_CARD);
        Choice { whole, beside, card }
    }

    fn after_cold_resume(&self, session: &SessionId) -> Choice<'t> {
        let records = self
            .threads
            .iter()
            .flat_map(|thread| thread.records.iter().map(move |record| (record, thread)));
        let own = records.filter(|(record, _)| record.session.as_ref() == Some(session));
        let whole = own
            .max_by_key(|(record, thread)| (!thread.is_quick_question(), record.time))
            .map(|(_, thread)| thread);
        Choice { whole, beside: None, card: self.others_unfinished(&[whole]) }
    }

    /// The open threads that are recent enough to be named.
    fn recent(&self) -> impl Iterator<Item = &'t Thread> {
        let named_for = NAMED_FOR.max(self.max_age);
        self.threads
            .iter()
            .filter(move |thread| thread.is_open() && thread.is_fresh(self.now, named_for))
    }

    fn others_unfinished(&self, told: &[Option<&Thread>]) -> Vec<&'t Thread> {
        let mut card = Vec::from_iter(self.recent().filter(|thread| {
            thread.is_unfinished() && told.iter().flatten().all(|told| told.id != thread.id)
        }));
        self.put_nearest_first(&mut card);
        card
    }

    /// Puts the threads of this branch and worktree first, so that others cannot push them off the
    /// card.
    fn put_nearest_first(&self, card: &mut Vec<&Thread>) {
        card.sort_by_key(|thread| std::cmp::Reverse((self.is_at_hand(thread), thread.rank)));
        card.truncate(MOST_ON_CARD);
    }

    fn has_appeared_by_hand(&self, thread: &Thread, since: Time) -> bool {
        let handoff = thread.handoff().filter(|handoff| handoff.session.is_none());
        handoff.is_some_and(|handoff| handoff.written() > since)
            && self.may_load(thread)
            && !thread.is_running
    }

    fn find(&self, id: &ThreadId) -> Option<&'t Thread> {
        self.threads.iter().find(|thread| thread.id == *id)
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

/// Whether the user who clears this thread most likely wants to carry on with it.
fn is_mid_work(thread: &Thread) -> bool {
    use LooseEnd::{CutOff, FailingCheck, OpenTasks, UsageLimit};
    let is_interrupted = thread
        .loose_ends
        .iter()
        .any(|end| matches!(end, OpenTasks | FailingCheck | CutOff | UsageLimit));
    thread.is_unfinished() && (thread.is_handed_off() || is_interrupted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thread(name: &str, end: LooseEnd) -> Thread {
        let (id, title, records) = (
            ThreadId::from_seed(name),
            name.into(),
            vec![crate::records::Record::Snapshot(Default::default(), Default::default())],
        );
        Thread { id, title, records, is_here: true, loose_ends: vec![end], ..Thread::default() }
    }

    /// The title of what loads, and those on the card.
    fn given(start: Start, threads: &[Thread]) -> (Option<&str>, Vec<&str>) {
        let (now, max_age) = (Time::default(), TimeDelta::days(1));
        let choice =
            choose(&Situation { start, threads, branch: None, now, max_age, load: Load::Auto });
        (choice.whole.map(|own| &*own.title), choice.card.iter().map(|own| &*own.title).collect())
    }

    #[test]
    fn clear_gives_its_own_thread_only_mid_work_and_names_the_others() {
        let threads =
            [thread("failing", LooseEnd::FailingCheck), thread("edited", LooseEnd::Uncommitted)];
        let clear =
            |own| Start::Clear { thread: Some(ThreadId::from_seed(own)), since: Time::default() };
        assert_eq!(given(clear("failing"), &threads), (Some("failing"), vec!["edited"]));
        assert_eq!(given(clear("edited"), &threads), (None, vec!["edited", "failing"]));
    }

    #[test]
    fn a_thread_whose_branch_is_gone_is_only_named() {
        let threads = [Thread { has_lost_branch: true, ..thread("merged", LooseEnd::OpenTasks) }];
        assert_eq!(given(Start::New, &threads), (None, vec!["merged"]));
    }
}
