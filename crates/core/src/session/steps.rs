//! The steps by which a session's state changes. Other modules can read the state, but can change
//! it only through these.

use std::ops::Deref;
use std::path::PathBuf;

use super::cycle::Cycle;
use super::link::ThreadLink;
use super::state::{
    Beginning, Capture, DeferredBriefing, Ending, Home, Membership, Part, Run, SessionState,
};
use crate::Time;
use crate::client::Client;
use crate::id::{SessionId, ThreadId};
use crate::project::Project;
use crate::sys::git::Checkout;
use crate::sys::process::Process;

/// One conversation with an agent, from its start to `/clear` or its exit.
#[derive(Clone, Debug, PartialEq)]
pub struct Session(pub(super) SessionState);

impl Deref for Session {
    type Target = SessionState;

    fn deref(&self) -> &SessionState {
        &self.0
    }
}

impl Session {
    pub fn new(id: SessionId, client: Client, now: Time) -> Self {
        let run = Run { started: now, ..Run::default() };
        Self(SessionState { id, client, run, ..SessionState::default() })
    }

    /// Takes in what a hook's call says of the session. What it does not say stays as it was.
    pub fn identify(
        &mut self,
        client: Client,
        transcript: Option<PathBuf>,
        attended: Option<bool>,
    ) {
        self.0.client = client;
        self.0.transcript = transcript.or(self.0.transcript.take());
        self.0.attended = attended.or(self.attended);
    }

    /// This cannot be undone. A later run with snapshots on would store what was said in this one.
    pub fn decline_snapshots(&mut self) {
        self.0.declines_snapshots = true;
    }

    /// Notes its project. Its threads do not go with it into another repository.
    pub fn settle_in(&mut self, project: &Project) {
        if let Some(home) = &self.home {
            if home.root == project.root {
                return;
            }
            let before = home.root.ancestors().find_map(Checkout::at);
            let is_same_repository = before
                .zip(project.checkout.as_ref())
                .is_some_and(|(before, now)| before.common_dir == now.common_dir);
            if home.root.exists() && !is_same_repository {
                self.0.part =
                    Part { number: self.part.number, since: self.part.since, ..Part::default() };
            }
        }
        self.move_into(project);
        self.require_capture();
    }

    /// Notes where the client has been started for this run.
    pub fn move_into(&mut self, project: &Project) {
        if !project.is_gone || self.home.is_none() {
            self.0.home = Some(Home {
                root: project.root.clone(),
                launch: project.launch.clone(),
                folder: crate::sys::disk::identity(&project.root),
                clone: project.position().clone,
            });
        }
    }

    pub fn begin(&mut self, began: Beginning, process: Option<Process>, now: Time) {
        self.0.run = Run { process, started: now, began, ended: None };
        if began == Beginning::Fork {
            self.0.part.forked_at = Some(now);
        }
    }

    pub fn end(&mut self, ending: Ending) {
        self.0.run.ended = Some(ending);
    }

    /// Notes the thread whose briefing it has been given.
    pub fn offer(&mut self, link: ThreadLink) {
        self.0.part.offered = Some(link);
    }

    /// Notes the thread that its terminal had before `/clear`.
    pub fn follow_clear(&mut self, thread: Option<ThreadId>) {
        self.0.part.cleared_from = thread;
    }

    /// Puts it on a thread. It stays there until it begins another part.
    pub fn join(&mut self, link: ThreadLink) {
        if self.thread_in_hand().as_ref() != Some(&link.thread) {
            self.require_capture();
        }
        self.0.part.membership = Membership::Joined(link);
    }

    pub fn join_tentatively(&mut self, link: ThreadLink) {
        self.require_capture();
        self.set_membership(Membership::Tentative(link));
    }

    pub fn file_handoff(&mut self, link: ThreadLink, now: Time) {
        self.join(link);
        self.0.part.filed_at = Some(now);
        self.0.cycle.set_checkpoint(None);
    }

    /// Sets its membership to what its transcript has `shown`, unless it has already joined a
    /// thread.
    pub fn set_membership(&mut self, shown: Membership) {
        match (&self.part.membership, &shown) {
            (Membership::Joined(_), _) | (_, Membership::Idle) => {}
            _ => self.0.part.membership = shown,
        }
    }

    /// Leaves its thread. What it does after `since` goes into a new snapshot.
    pub fn begin_part(&mut self, since: Time) {
        self.0.part = Part { number: self.part.number + 1, since: Some(since), ..Part::default() };
        self.require_capture();
    }

    /// Lets go of a thread that has been closed.
    pub fn leave(&mut self, closed: &ThreadId, now: Time) {
        if self.thread() == *closed {
            self.begin_part(now);
        }
        self.0.part.offered.take_if(|link| link.thread == *closed);
        self.0.part.cleared_from.take_if(|thread| thread == closed);
    }

    /// What its transcript has up to `time` is a copy of a session that is not to be stored.
    pub fn skip_until(&mut self, time: Option<Time>) {
        self.0.part.since = self.part.since.max(time);
        self.0.repeats_unkept |= time.is_some();
        self.require_capture();
    }

    pub fn record_capture(&mut self, capture: Capture, transcript: PathBuf) {
        self.0.last_capture = Some(capture);
        self.0.transcript = Some(transcript);
    }

    /// Its snapshot has to be taken again, though its transcript may not have changed.
    pub fn require_capture(&mut self) {
        if let Some(capture) = &mut self.0.last_capture {
            capture.transcript_size = None;
        }
    }

    pub fn defer(&mut self, briefing: Option<DeferredBriefing>) {
        self.0.deferred = briefing;
    }

    pub fn take_deferred(&mut self) -> Option<DeferredBriefing> {
        self.0.deferred.take()
    }

    /// The cycle is changed only through its own methods.
    pub fn cycle_mut(&mut self) -> &mut Cycle {
        &mut self.0.cycle
    }

    /// The context has been compacted, when the transcript had this size.
    pub fn begin_cycle(&mut self, transcript_size: u64) {
        self.0.was_reset = self.cycle.is_reset();
        self.0.cycle = Cycle::starting_at(transcript_size);
        self.0.deferred = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captured() -> Session {
        let mut session = Session::new(SessionId::new("s"), Client::default(), Time::default());
        session
            .record_capture(Capture { transcript_size: Some(9), ..Capture::default() }, "t".into());
        session
    }

    fn link(seed: &str) -> ThreadLink {
        ThreadLink::new(ThreadId::from_seed(seed), None)
    }

    #[test]
    fn a_tentative_tie_can_be_undone_and_a_firm_one_cannot() {
        let mut session = captured();
        session.set_membership(Membership::Tentative(link("given")));
        assert_eq!(session.thread_in_hand(), Some(link("given").thread));
        session.set_membership(Membership::Own);
        assert_eq!(session.thread(), session.own_thread());
        session.join(link("given"));
        session.set_membership(Membership::Own);
        assert_eq!(session.thread(), link("given").thread);
    }

    #[test]
    fn joining_another_thread_calls_for_a_new_snapshot() {
        let mut session = captured();
        session.set_membership(Membership::Own);
        session.join(ThreadLink::new(session.own_thread(), None));
        assert!(session.is_captured_at(9));
        session.join(link("other"));
        assert!(!session.is_captured_at(9));
    }

    #[test]
    fn work_after_done_is_a_new_part_with_no_ties() {
        let mut session = captured();
        session.begin(Beginning::Fork, None, Time::default());
        session.offer(link("given"));
        session.join(link("given"));
        session.leave(&link("unrelated").thread, Time::default());
        assert_eq!(session.snapshot_key(), "s");
        session.leave(&link("given").thread, Time::default());
        assert_eq!(session.snapshot_key(), "s.1");
        assert_eq!((session.thread_in_hand(), session.offered_thread()), (None, None));
        assert_eq!(session.part.forked_at, None);
    }

    #[test]
    fn resuming_begins_a_run_and_keeps_the_thread() {
        let mut session = captured();
        session.join(link("given"));
        session.end(Ending { at: Time::default(), by_clear: true });
        session.begin(Beginning::Resume, None, Time::default());
        assert_eq!((session.run.ended, session.thread()), (None, link("given").thread));
    }
}
