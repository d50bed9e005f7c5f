//! Decides what a session is given. Polluted context is worse than none, so a record is given whole only when it is
//! most likely the work in hand; anything else gets a line that says how to ask for it.

use chrono::TimeDelta;

use crate::Time;
use crate::handoff::Handoff;
use crate::settings::Load;
use crate::snapshot::{LooseEnd, Summary};
use crate::store::Done;

/// How long the user is told of work that has gone stale.
pub const STALE_NOTICE: TimeDelta = TimeDelta::days(14);

#[derive(Clone, Debug, Default)]
pub struct Situation {
    pub now: Time,
    pub max_age: TimeDelta,
    pub load: Load,
    pub start: Start,
    pub branch: Option<String>,
    pub unattended: bool,
    /// The handoffs that could be current.
    pub handoffs: Vec<Handoff>,
    /// The newest first, with their loose ends as they are now.
    pub snapshots: Vec<Summary>,
    /// The ids of the other sessions that are still running.
    pub running: Vec<String>,
    pub done: Option<Done>,
}

#[derive(Clone, Debug, Default)]
pub enum Start {
    #[default]
    Startup,
    /// With the session that this terminal had before.
    Clear(Own),
    Compact(Own),
    /// The conversation is already there.
    Resume,
    /// `/clear` in a session of which nothing is known.
    Unknown,
}

/// A session whose context has just been thrown away.
#[derive(Clone, Debug, Default)]
pub struct Own {
    pub id: String,
    /// The handoff that it filed or was given.
    pub handoff: Option<Handoff>,
    /// When its terminal's first session started.
    pub opened: Time,
    /// It began with `/clear`, and nothing was said in it.
    pub just_cleared: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Choice<'a> {
    pub handoff: Option<&'a Handoff>,
    pub snapshot: Option<&'a Summary>,
    pub mentions: Vec<Mention<'a>>,
    /// For the user alone.
    pub stale: Option<Record<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    Handoff(&'a Handoff),
    Snapshot(&'a Summary),
}

/// A record that is named but not given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mention<'a> {
    pub record: Record<'a>,
    pub why: Why,
}

/// In the order in which they are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    /// `HANDOFF_LOAD=offer`.
    Offered,
    SomeoneElses,
    Running,
    Last,
    Unfinished,
}

pub fn choose(situation: &Situation) -> Choice<'_> {
    let mut choice = match &situation.start {
        _ if situation.load == Load::Off => Choice::default(),
        Start::Resume => Choice::default(),
        Start::Startup => situation.at_startup(),
        Start::Unknown => situation.with_handoff(situation.current()),
        Start::Clear(own) => situation.after_clear(own),
        Start::Compact(own) => Choice {
            handoff: own.handoff.as_ref().filter(|handoff| !situation.is_retired(handoff)),
            snapshot: situation.snapshots.iter().find(|snapshot| snapshot.session == own.id),
            ..Choice::default()
        },
    };
    if situation.load == Load::Offer {
        let bodies = choice
            .handoff
            .take()
            .map(Record::Handoff)
            .into_iter()
            .chain(choice.snapshot.take().map(Record::Snapshot));
        choice.mentions.splice(..0, bodies.map(|record| Mention { record, why: Why::Offered }));
    }
    choice
}

impl<'a> Choice<'a> {
    pub fn mentioned_snapshots(&self) -> impl Iterator<Item = &'a Summary> {
        self.mentions.iter().filter_map(|mention| match mention.record {
            Record::Snapshot(summary) => Some(summary),
            Record::Handoff(_) => None,
        })
    }
}

impl Situation {
    /// The snapshot that goes with `handoff` when the user asks for the work in hand, however old. Beside a fresh
    /// handoff, one that would only be mentioned counts if it is the one that the asking session was `told_of`.
    pub fn snapshot_on_request(
        &self,
        handoff: Option<&Handoff>,
        told_of: Option<&str>,
    ) -> Option<&Summary> {
        let is_news =
            |snapshot: &&Summary| handoff.is_none_or(|handoff| worked_after(snapshot, handoff));
        let news = || self.uncontinued().filter(is_news);
        let is_waiting = |snapshot: &&Summary| {
            !snapshot.loose_ends.is_empty()
                && self.is_this_branch(&snapshot.branch)
                && !self.running.contains(&snapshot.session)
        };
        let has_fresh_handoff = handoff.is_some_and(|handoff| self.is_fresh(handoff.dated()));
        let told = || news().find(|snapshot| told_of == Some(&snapshot.session));
        told()
            .or_else(|| news().find(is_waiting))
            .or_else(|| news().next().filter(|_| !has_fresh_handoff))
    }

    /// The snapshots in view whose work no later one has taken over.
    fn uncontinued(&self) -> impl Iterator<Item = &Summary> {
        let in_view = || self.snapshots.iter().filter(|snapshot| self.is_in_view(snapshot));
        in_view().filter(move |snapshot| {
            in_view().all(|later| later.continues.as_ref() != Some(&snapshot.session))
        })
    }

    /// The current handoff, however old: the newest, but among fresh ones this branch's first.
    pub fn current(&self) -> Option<&Handoff> {
        let rank = |handoff: &&Handoff| {
            let branch =
                handoff.resumed.as_ref().map_or(&handoff.meta.branch, |resumed| &resumed.branch);
            (self.is_fresh(handoff.dated()) && self.is_this_branch(branch), handoff.dated())
        };
        self.handoffs.iter().filter(|handoff| !self.is_retired(handoff)).max_by_key(rank)
    }

    fn at_startup(&self) -> Choice<'_> {
        let mut choice = self.with_handoff(self.current());
        let mut mentioned = Vec::new();
        for snapshot in self.uncontinued().filter(|snapshot| self.is_fresh(snapshot.active)) {
            let is_news = choice.handoff.is_none_or(|handoff| worked_after(snapshot, handoff));
            if !is_news && choice.handoff.is_some_and(|handoff| is_by(handoff, &snapshot.session)) {
                continue;
            }
            if self.running.contains(&snapshot.session) {
                mentioned.push((Why::Running, snapshot));
            } else if snapshot.loose_ends.is_empty() {
                let is_last = is_news && mentioned.iter().all(|(why, _)| *why != Why::Last);
                mentioned.extend(is_last.then_some((Why::Last, snapshot)));
            } else if is_news && choice.snapshot.is_none() && self.is_this_branch(&snapshot.branch)
            {
                choice.snapshot = Some(snapshot);
            } else {
                mentioned.push((Why::Unfinished, snapshot));
            }
        }
        mentioned.retain(|(why, _)| *why != Why::Last || choice.snapshot.is_none());
        mentioned.sort_by_key(|(why, _)| *why);
        choice.mentions.extend(
            mentioned
                .into_iter()
                .map(|(why, snapshot)| Mention { record: Record::Snapshot(snapshot), why }),
        );

        let stale = self.uncontinued().find(|snapshot| !self.is_fresh(snapshot.active));
        let stale = stale.filter(|snapshot| {
            !snapshot.loose_ends.is_empty() && self.now - snapshot.active < STALE_NOTICE
        });
        let loads_nothing = choice.handoff.is_none() && choice.snapshot.is_none();
        choice.stale = choice.stale.or(stale.map(Record::Snapshot)).filter(|_| loads_nothing);
        choice
    }

    fn after_clear<'a>(&'a self, own: &'a Own) -> Choice<'a> {
        if own.just_cleared {
            return Choice::default();
        }
        let is_anothers_since = |handoff: &Handoff| {
            let (at, session) = handoff.last_taken_up();
            session.is_some_and(|session| session != own.id) && at > own.opened
        };
        let current = self.current().filter(|handoff| !is_anothers_since(handoff));
        let its_own = own
            .handoff
            .as_ref()
            .filter(|handoff| !self.is_retired(handoff) && self.is_fresh(handoff.dated()));
        let mut choice = self.with_handoff(
            current.filter(|current| self.is_fresh(current.dated())).or(its_own).or(current),
        );

        let is_news = |snapshot: &Summary| {
            choice.handoff.is_none_or(|handoff| worked_after(snapshot, handoff))
        };
        let is_wanted = |snapshot: &&Summary| {
            self.is_in_view(snapshot) && self.is_fresh(snapshot.active) && is_news(snapshot)
        };
        // Clearing after a finished turn usually means a new subject, so lesser loose ends do not count.
        let is_pressing = |end: &LooseEnd| {
            matches!(end, LooseEnd::OpenTasks | LooseEnd::FailingCheck | LooseEnd::CutOff)
        };
        match self.snapshots.iter().find(|snapshot| snapshot.session == own.id).filter(is_wanted) {
            Some(snapshot) if snapshot.loose_ends.iter().any(is_pressing) => {
                (choice.snapshot, choice.stale) = (Some(snapshot), None)
            }
            Some(snapshot) => {
                choice.mentions.push(Mention { record: Record::Snapshot(snapshot), why: Why::Last })
            }
            None => {}
        }
        choice
    }

    /// Gives `handoff`, names it, or tells the user that it is stale.
    fn with_handoff<'a>(&self, handoff: Option<&'a Handoff>) -> Choice<'a> {
        let mut choice = Choice::default();
        let Some(handoff) = handoff else { return choice };
        let record = Record::Handoff(handoff);
        let has_moved_on = |snapshot: &Summary| {
            let is_running =
                is_by(handoff, &snapshot.session) && self.running.contains(&snapshot.session);
            is_running && snapshot.prompted > Some(handoff.written())
        };
        if !self.is_fresh(handoff.dated()) {
            choice.stale = (self.now - handoff.dated() < STALE_NOTICE).then_some(record);
        } else if handoff.resumed.is_none() && handoff.committer.is_some() {
            choice.mentions.push(Mention { record, why: Why::SomeoneElses });
        } else if handoff.resumed.is_none() && self.snapshots.iter().any(has_moved_on) {
            choice.mentions.push(Mention { record, why: Why::Running });
        } else {
            choice.handoff = Some(handoff);
        }
        choice
    }

    pub fn is_fresh(&self, time: Time) -> bool {
        self.now - time < self.max_age
    }

    /// A record that names no branch belongs to any.
    fn is_this_branch(&self, branch: &Option<String>) -> bool {
        branch.is_none() || self.branch.is_none() || *branch == self.branch
    }

    fn is_retired(&self, handoff: &Handoff) -> bool {
        let is_revived =
            |done: Done| handoff.resumed.as_ref().is_some_and(|resumed| resumed.at > done.at);
        self.done.is_some_and(|done| Some(handoff.changed) <= done.newest && !is_revived(done))
    }

    /// Whether it is of this session's kind, and has not been retired.
    fn is_in_view(&self, snapshot: &Summary) -> bool {
        snapshot.unattended == self.unattended
            && self.done.is_none_or(|done| snapshot.worked.unwrap_or(snapshot.active) > done.at)
    }
}

fn is_by(handoff: &Handoff, session: &str) -> bool {
    handoff.meta.session.as_deref() == Some(session)
}

fn worked_after(snapshot: &Summary, handoff: &Handoff) -> bool {
    snapshot.worked.unwrap_or(snapshot.active) > handoff.last_taken_up().0
}
