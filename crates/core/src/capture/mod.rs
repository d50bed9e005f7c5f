//! Takes snapshots: a transcript's digest, checked against git, and put on its thread.

mod files;
mod membership;
pub mod recovery;
mod snapshot;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handoff_transcript::Reading;

use crate::id::SessionId;
use crate::project::{Project, State};
use crate::records::{self, Snapshot};
use crate::session::{Capture, Membership, Session, ThreadLink};
use crate::sys::disk;
use crate::sys::git::command::Status;
use crate::sys::{Environment, IoContext, Result};

/// How long catching up waits for another writer.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

const SHORT_TRANSCRIPT: u64 = 4 << 20;

/// Takes any number of snapshots in one project, with one `git status` between them.
pub struct Capturer<'a> {
    env: &'a Environment,
    project: &'a Project,
    status: Cell<Option<Status>>,
    dirty: OnceCell<Option<BTreeSet<PathBuf>>>,
}

/// When a capture happens, which decides how far the repository now speaks for the session.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Live,
    Later,
    /// The session is still running, and is not worth waiting for `git status`.
    Glance,
    /// The transcript may have nothing to do with this project.
    Elsewhere,
}

impl<'a> Capturer<'a> {
    pub fn new(env: &'a Environment, project: &'a Project) -> Self {
        Self { env, project, status: Cell::new(None), dirty: OnceCell::new() }
    }

    /// The files with uncommitted changes, if git says in time.
    pub fn dirty(&self) -> Option<&BTreeSet<PathBuf>> {
        self.ask_git();
        self.dirty.get_or_init(|| self.status.take()?.finish()).as_ref()
    }

    /// Git works while the transcript is being read.
    fn ask_git(&self) {
        if self.dirty.get().is_none() {
            let start =
                || self.project.checkout.as_ref().map(|checkout| Status::start(&checkout.top));
            self.status.set(self.status.take().or_else(start));
        }
    }

    /// The snapshot of any transcript. Nothing is stored.
    pub fn view(&self, session: &Session, transcript: &Path, moment: Moment) -> Result<Snapshot> {
        self.take(session, transcript, moment, &[]).map(|(snapshot, _)| snapshot)
    }

    /// Brings the session's snapshot up to date, and settles which thread the session is on.
    /// Returns the snapshot, even one that is not stored, if there is any work in it.
    pub fn save(&self, session: &mut Session, moment: Moment) -> Result<Option<Snapshot>> {
        let env = self.env;
        let store = &self.project.store;
        let Some(transcript) = session.find_transcript(env) else { return Ok(None) };
        let mark_path = records::snapshot::mark_path(store, &session.id);
        let mark = env.or_report(disk::if_present(disk::read(&mark_path, 64 << 20))).flatten();
        let (mut snapshot, mark) =
            self.take(session, &transcript, moment, &mark.unwrap_or_default())?;
        let tie = membership::tie(env, self.project, session, &snapshot.digest);
        let has_words = snapshot.digest.has_words();

        self.project.make_store(env)?;
        let _lock =
            if moment == Moment::Live { store.lock() } else { store.lock_within(LOCK_PATIENCE) }?;
        // The session may have filed a handoff, or turned to other work, in the meantime.
        let mut now = Session::read(env, &session.id).unwrap_or_else(|| session.clone());
        if now.part.number != session.part.number {
            *session = now;
            return Ok(None);
        }
        let is_tied = tie.is_some() || now.joined().is_some();
        let work = &mut snapshot.summary.work;
        let is_work = has_words || (is_tied && !work.changed_nothing);
        work.is_passing &= !is_tied;
        let untied = if is_work && !work.is_passing { Membership::Own } else { Membership::Idle };
        let membership = tie.unwrap_or(untied);
        now.weigh(membership.clone());
        snapshot.summary.thread = Some(now.thread());

        let state = State::read(env, store);
        if is_work && self.may_keep(&now, &snapshot, &state) {
            self.keep(&now, &mut snapshot, mark)?;
        }
        if (has_words && state.unrecognised.is_some()) || snapshot.digest.unrecognised {
            env.or_report(State::update(store, |state| {
                state.unrecognised = (!has_words).then(|| transcript.display().to_string());
                state.told_unrecognised &= !has_words;
            }));
        }
        let capture = Capture {
            transcript_size: Some(snapshot.summary.length),
            active: snapshot.digest.active,
            asked_git: moment != Moment::Glance,
            has_prompts: has_words,
            hit_usage_limit: snapshot.digest.hit_usage_limit,
        };
        session.update(env, |session| {
            session.weigh(membership);
            session.record_capture(capture, transcript);
        })?;
        // A background session holds the thread even before it has a transcript of its own.
        if let Some((heir, thread)) =
            snapshot.digest.continued_in.as_ref().zip(session.thread_in_hand())
        {
            let link = ThreadLink::new(thread, self.project.position().branch);
            Session::new(SessionId::new(heir), session.client, env.now).update(env, |heir| {
                if heir.part.number == 0 {
                    heir.weigh(Membership::Joined(link));
                }
            })?;
        }
        Ok(is_work.then_some(snapshot))
    }

    /// Whoever is catching up may not have the settings that the session's own client has.
    fn may_keep(&self, session: &Session, snapshot: &Snapshot, state: &State) -> bool {
        let may_be_forgotten =
            state.unknown_until.is_some() && snapshot.digest.started <= state.unknown_until;
        self.env.settings.snapshots
            && !session.declines_snapshots
            && !may_be_forgotten
            && !state.has_forgotten(&session.snapshot_key())
    }

    fn keep(
        &self,
        session: &Session,
        snapshot: &mut Snapshot,
        mark: Option<Vec<u8>>,
    ) -> Result<()> {
        let store = &self.project.store;
        let path = records::snapshot::path(store, &session.snapshot_key());
        match disk::if_present(records::Summary::read(&path)) {
            Ok(Some(before)) if before.work.continues.is_some() => {
                // What version 1 handed down to this session is in no transcript of its own.
                snapshot.earlier = Snapshot::read(&path)?.earlier;
                snapshot.summary.work.continues = before.work.continues;
                snapshot.summary.work.is_passing = false;
                snapshot.summary.thread.take_if(|_| session.joined().is_none());
            }
            Ok(_) => {}
            Err(damage) => {
                self.env.report(damage);
                disk::rename(&path, &path.with_extension("damaged"))?;
            }
        }
        snapshot.write(store)?;
        // Most sessions that end are never resumed, and a short one is as quickly read afresh.
        let is_worth_a_mark =
            session.run.ended.is_none() || snapshot.summary.length > SHORT_TRANSCRIPT;
        if is_worth_a_mark && let Some(mark) = mark {
            disk::write_cache(&records::snapshot::mark_path(store, &session.id), &mark)?;
        }
        Ok(())
    }

    fn take(
        &self,
        session: &Session,
        transcript: &Path,
        moment: Moment,
        mark: &[u8],
    ) -> Result<(Snapshot, Option<Vec<u8>>)> {
        let file = transcript.metadata().context("read", transcript)?;
        let asks_git = !matches!(moment, Moment::Glance | Moment::Elsewhere);
        if asks_git {
            self.ask_git();
        }
        let reading = session.client.format.read(transcript, session.part.since, mark);
        let Reading { digest, mark } = reading.context("read", transcript)?;
        let dirty = asks_git.then(|| self.dirty()).flatten();
        let scene = snapshot::Scene { env: self.env, project: self.project, moment, dirty };
        Ok((scene.snapshot(session, digest, &file), mark))
    }
}
