//! Brings a session's snapshot up to date: reads its transcript, settles its thread, and stores it.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::TimeDelta;
use handoff_transcript::Reading;
use handoff_transcript::timeline::{self, Seam};

use super::membership;
use super::snapshot::{Moment, Surroundings};
use crate::Time;
use crate::id::SessionId;
use crate::project::{Project, Shelf, State};
use crate::records::permit::{self, Permit};
use crate::records::{self, Header, Import, Record, Snapshot, older};
use crate::session::{Capture, Membership, Session, ThreadLink};
use crate::sys::git::command::GitStatus;
use crate::sys::{Environment, IoContext, Result, disk};
use crate::thread::freshness::is_fresh;
use handoff_transcript::Digest;

/// How long catching up waits for another writer.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
/// A transcript of up to this size is as quickly read afresh as from a bookmark.
const SHORT_TRANSCRIPT: u64 = 4 << 20;

/// Takes any number of snapshots in one project, with one `git status` between them.
pub struct Capturer<'a> {
    env: &'a Environment,
    project: &'a Project,
    status: Cell<Option<GitStatus>>,
    dirty: OnceCell<Option<BTreeSet<PathBuf>>>,
}

/// A snapshot that has not been stored yet.
struct Taken {
    snapshot: Snapshot,
    timeline: String,
    seam: Seam,
    bookmark: Option<Vec<u8>>,
}

/// `None` if the conversation of this session, which began at `started`, is not to be stored.
pub fn permit_for<'p>(
    env: &Environment,
    project: &'p Project,
    session: &Session,
    started: Option<Time>,
) -> Option<Permit<'p>> {
    let permit = Permit::ask(env, project, &session.id, session.part.number, started);
    permit.filter(|_| !session.declines_snapshots)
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
                || self.project.checkout.as_ref().map(|checkout| GitStatus::start(&checkout.top));
            self.status.set(self.status.take().or_else(start));
        }
    }

    /// The snapshot of any transcript. Nothing is stored.
    pub fn view(&self, session: &Session, transcript: &Path, moment: Moment) -> Result<Snapshot> {
        Ok(self.take(session, transcript, moment, &[])?.snapshot)
    }

    /// Stores the snapshot of a session that no hook has seen. Returns false if it is not to be
    /// stored, or if a hook or another import has stored as much meanwhile.
    pub fn import(&self, session: &Session, file: &Metadata, reading: Reading) -> Result<bool> {
        let (env, project) = (self.env, self.project);
        let Reading { digest, timeline, seam, .. } = reading;
        let active = digest.active.unwrap_or(disk::modified(file));
        let (import, moment, dirty) = match is_fresh(active, env.now, env.settings.max_age) {
            true => (Import::Fresh, Moment::AfterEnd, self.dirty()),
            false => (Import::History, Moment::WithoutGit, None),
        };
        // A fork's file is made after the messages that it copies, and before its own.
        let opened = digest.opened.map(|opened| opened + TimeDelta::seconds(2));
        let made = disk::born(file).filter(|&made| Some(made) > opened && made < active);
        let forked_at = digest.copied_until.or(made);
        let mut snapshot =
            Surroundings { env, project, moment, dirty }.snapshot(session, digest, file);
        snapshot.header.thread = Some(session.thread());
        snapshot.header.activity.import = Some(import);
        snapshot.header.activity.forked_at = forked_at;

        let _lock = project.store.lock()?;
        let Some(permit) = permit_for(env, project, session, snapshot.digest.started) else {
            return Ok(false);
        };
        let path = permit.path("jsonl");
        if !records::is_open_to_import(&path, file.len()) {
            return Ok(false);
        }
        disk::set_aside_if_damaged(env, &path, disk::if_present(Header::read(&path)))?;
        // After a power cut the transcript is still there, and the next import mends the snapshot.
        snapshot.write(&permit.unflushed(), &timeline, &seam).map(|()| true)
    }

    /// Brings the session's snapshot up to date, and settles which thread the session is on.
    /// Returns the snapshot, even one that is not stored, if there is any work in it.
    pub fn save(&self, session: &mut Session, moment: Moment) -> Result<Option<Snapshot>> {
        let (env, store) = (self.env, &self.project.store);
        let Some(transcript) = session.find_transcript(env) else { return Ok(None) };
        let mut taken = self.take_own(session, &transcript, moment)?;
        let earlier =
            membership::with_earlier_thread(env, self.project, session, &taken.snapshot.digest);

        self.project.make_store(env)?;
        let _lock = if moment == Moment::InSession {
            store.lock()
        } else {
            store.lock_within(LOCK_PATIENCE)
        }?;
        // The session may have filed a handoff, or turned to other work, in the meantime.
        let mut now = Session::read(env, &session.id).unwrap_or_else(|| session.clone());
        if now.part.number != session.part.number {
            *session = now;
            return Ok(None);
        }
        let membership =
            self.settle_and_store(&mut now, &mut taken, earlier, &transcript, moment)?;
        let is_work = membership.is_some();
        self.store_whether_understood(&taken.snapshot, &transcript);
        self.remember(
            session,
            &taken.snapshot,
            membership.unwrap_or_default(),
            transcript,
            moment,
        )?;
        self.pass_thread_to_background(session, &taken.snapshot.digest)?;
        Ok(is_work.then_some(taken.snapshot))
    }

    /// Puts the snapshot on its thread, and stores it if that is allowed. Returns `None` if there
    /// is no work in it. The caller holds the store's lock.
    fn settle_and_store(
        &self,
        session: &mut Session,
        taken: &mut Taken,
        earlier: Option<Membership>,
        transcript: &Path,
        moment: Moment,
    ) -> Result<Option<Membership>> {
        let permit = permit_for(self.env, self.project, session, taken.snapshot.digest.started);
        if permit.as_ref().is_some_and(|permit| is_overtaken(taken, permit, transcript)) {
            *taken = self.take(session, transcript, moment, &[])?;
        }
        let Some(membership) = membership::settle(session, &mut taken.snapshot, earlier) else {
            return Ok(None);
        };
        if let Some(permit) = permit {
            self.store(session, taken, &permit)?;
        } else {
            // A fork repeats these entries, and is to leave them out too.
            let entries = taken.snapshot.digest.entries.iter();
            let own = entries.filter(|entry| entry.at > session.part.forked_at);
            permit::refuse(self.env, &session.snapshot_key(), own)?;
        }
        Ok(Some(membership))
    }

    /// Reads from the bookmark, and leaves out what a fork repeats of a forgotten session.
    fn take_own(&self, session: &mut Session, transcript: &Path, moment: Moment) -> Result<Taken> {
        let bookmark = disk::read_cache(&self.bookmark_path(session)).unwrap_or_default();
        let taken = self.take(session, transcript, moment, &bookmark)?;
        let digest = &taken.snapshot.digest;
        if session.part.forked_at.is_some() || digest.forked_from.is_some() {
            let forgotten = permit::forgotten_times(self.env)?;
            if let Some(until) = permit::copied_until(&digest.entries, &forgotten) {
                session.update(self.env, |session| session.skip_until(Some(until)))?;
                return self.take(session, transcript, moment, &[]);
            }
        }
        Ok(taken)
    }

    fn take(
        &self,
        session: &Session,
        transcript: &Path,
        moment: Moment,
        bookmark: &[u8],
    ) -> Result<Taken> {
        let file = transcript.metadata().context("read", transcript)?;
        let asks_git = matches!(moment, Moment::InSession | Moment::AfterEnd);
        if asks_git {
            self.ask_git();
        }
        let reading = session.client.format.read(transcript, session.part.since, bookmark);
        let Reading { digest, timeline, seam, bookmark, .. } =
            reading.context("read", transcript)?;
        // The repository is opened now, while `git status` is still running, and kept for later.
        let _opened = asks_git.then(|| self.project.repo());
        let dirty = asks_git.then(|| self.dirty()).flatten();
        let scene = Surroundings { env: self.env, project: self.project, moment, dirty };
        Ok(Taken { snapshot: scene.snapshot(session, digest, &file), timeline, seam, bookmark })
    }

    fn store(&self, session: &Session, taken: &mut Taken, permit: &Permit) -> Result<()> {
        let path = permit.path("jsonl");
        let before =
            disk::set_aside_if_damaged(self.env, &path, disk::if_present(Header::read(&path)))?;
        // A session that was only opened and closed again is still one that was imported.
        let untouched =
            before.as_ref().filter(|before| before.active == taken.snapshot.header.active);
        taken.snapshot.header.activity.import = untouched.and_then(|before| before.activity.import);
        if before.is_some_and(|before| before.activity.continues.is_some()) {
            older::keep_handed_down(Snapshot::read(&path)?, &mut taken.snapshot);
            taken.timeline = timeline::write(&taken.snapshot.digest.entries);
            taken.bookmark = None;
        }
        let Taken { snapshot, timeline, seam, bookmark } = taken;
        let record = Record::of_snapshot(&snapshot.header, &path);
        records::with_snapshot(&self.project.store, record, || {
            snapshot.write(permit, timeline, seam)
        })?;
        // Most sessions that end are never resumed.
        let is_worth_a_bookmark =
            session.run.ended.is_none() || snapshot.header.length > SHORT_TRANSCRIPT;
        match bookmark.take().filter(|_| is_worth_a_bookmark) {
            Some(bookmark) => disk::write_cache(&self.bookmark_path(session), bookmark),
            None => disk::remove(&self.bookmark_path(session)),
        }
    }

    /// Where the last reading of the session's transcript stopped.
    fn bookmark_path(&self, session: &Session) -> PathBuf {
        self.project.store.shelf(Shelf::Cache).join(format!("{}.mark", session.id))
    }

    /// Notes a transcript in which nothing was understood, so that the next start can say so.
    fn store_whether_understood(&self, snapshot: &Snapshot, transcript: &Path) {
        let (store, digest) = (&self.project.store, &snapshot.digest);
        let has_words = digest.has_words();
        if digest.unrecognised || (has_words && State::read(self.env, store).unrecognised.is_some())
        {
            self.env.or_report(State::update(store, |state| {
                state.unrecognised = (!has_words).then(|| transcript.display().to_string());
                state.told_unrecognised &= !has_words;
            }));
        }
    }

    /// Writes into the session's state what the capture has found.
    fn remember(
        &self,
        session: &mut Session,
        snapshot: &Snapshot,
        membership: Membership,
        transcript: PathBuf,
        moment: Moment,
    ) -> Result<()> {
        let digest = &snapshot.digest;
        let capture = Capture {
            transcript_size: Some(snapshot.header.length),
            active: digest.active,
            asked_git: moment != Moment::WhileRunning,
            has_prompts: digest.has_words(),
            hit_usage_limit: digest.hit_usage_limit,
        };
        session.update(self.env, |session| {
            session.set_membership(membership);
            session.record_capture(capture, transcript);
        })
    }

    /// A background session holds the thread even before it has a transcript of its own.
    fn pass_thread_to_background(&self, session: &Session, digest: &Digest) -> Result<()> {
        let Some((heir, thread)) = digest.continued_in.as_ref().zip(session.thread_in_hand())
        else {
            return Ok(());
        };
        let link = ThreadLink::new(thread, self.project.position().branch);
        Session::new(SessionId::new(heir), session.client, self.env.now).update(self.env, |heir| {
            if heir.part.number == 0 {
                heir.set_membership(Membership::Joined(link));
            }
        })
    }
}

/// Whether what is stored no longer fits this reading: its timeline is not the one that the
/// bookmark knew, or another process has stored a later reading meanwhile.
fn is_overtaken(taken: &Taken, permit: &Permit, transcript: &Path) -> bool {
    let Seam { offset, before } = &taken.seam;
    let read = taken.snapshot.header.length;
    let has_grown = transcript.metadata().is_ok_and(|file| file.len() > read);
    (*offset > 0 && !disk::has_bytes_before(&permit.path("txt"), *offset, before))
        || (has_grown
            && Header::read(&permit.path("jsonl")).is_ok_and(|stored| stored.length > read))
}

/// `text`, which was written in a session, without the values that were masked in its transcript.
/// The gate knows a credential only by its label, which may have stood only there.
pub fn without_masked_values(
    env: &Environment,
    project: &Project,
    session: &Session,
    text: &str,
) -> Result<String> {
    let Some(transcript) = session.find_transcript(env) else { return Ok(text.to_owned()) };
    let bookmark = disk::read_cache(&Capturer::new(env, project).bookmark_path(session));
    let reading =
        session.client.format.read(&transcript, session.part.since, &bookmark.unwrap_or_default());
    Ok(reading.context("read", &transcript)?.recurring.hide_in(text))
}
