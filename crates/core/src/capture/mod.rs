//! Takes a snapshot: the transcript's digest, checked against git and joined to the work that it continues.

mod files;
mod lineage;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handoff_transcript::{Digest, Outcome, text};

use self::lineage::Lineage;
use crate::briefing::without_briefings;
use crate::client::Client;
use crate::git::Repo;
use crate::git::command::Status;
use crate::project::Project;
use crate::session::Session;
use crate::snapshot::{LooseEnd, Snapshot, Summary};
use crate::store::State;
use crate::{Doing, Environment, Result, Time, disk};

/// How many uncommitted files a start has to look at again.
const MAX_RECHECKED: usize = 12;
/// How long catching up waits for another writer.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// Takes any number of snapshots in one project, with one `git status` between them.
pub struct Capturer<'a> {
    env: &'a Environment,
    project: &'a Project,
    status: Cell<Option<Status>>,
    dirty: OnceCell<Option<BTreeSet<PathBuf>>>,
}

/// When a capture happens, which decides how far the repository's present state speaks for the session.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Live,
    Later,
    /// The session is still running and will only be named, which is not worth waiting for `git status`.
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
        let status = || self.status.take().or_else(|| self.project.git_root().map(Status::start));
        self.dirty.get_or_init(|| status()?.finish()).as_ref()
    }

    /// Takes and stores the snapshot, if there is anything in it.
    pub(crate) fn save(&self, session: &mut Session, moment: Moment) -> Result<Option<Snapshot>> {
        let Some(transcript) =
            session.find_transcript(self.env).filter(|_| session.client != Client::Gemini)
        else {
            return Ok(None);
        };
        let snapshot = self.take(session, &transcript, moment)?;
        let (has_words, store) = (snapshot.digest.has_words(), self.project.make_store()?);
        let _lock =
            if moment == Moment::Live { store.lock() } else { store.lock_within(LOCK_PATIENCE) }?;
        // Whoever is catching up may not have the settings that the session's own client has.
        let is_wanted = self.env.settings.snapshots && !session.declines_snapshots;
        let is_kept = has_words && is_wanted && !State::read(store).has_forgotten(&session.id);
        if is_kept {
            snapshot.write(store, self.env.now)?;
        }
        if has_words || snapshot.digest.unrecognised {
            State::update(store, |state| {
                state.unrecognised = (!has_words).then(|| transcript.clone())
            })?;
        }
        // The session may have filed a handoff, or ended, while its transcript was being read.
        *session = Session::read(self.env, &session.id).unwrap_or_else(|| session.clone());
        if let Some(first) = snapshot.digest.started.filter(|_| !session.began_by_clear) {
            session.opened = session.opened.min(first);
        }
        (session.captured, session.transcript) = (Some(snapshot.summary.length), Some(transcript));
        session.glanced = moment == Moment::Glance;
        session.spoken_to |= has_words;
        session.write(self.env)?;
        Ok(is_kept.then_some(snapshot))
    }

    pub fn take(&self, session: &Session, transcript: &Path, moment: Moment) -> Result<Snapshot> {
        let metadata = transcript.metadata().doing("read", transcript)?;
        let asks_git = matches!(moment, Moment::Live | Moment::Later);
        if asks_git && self.dirty.get().is_none() {
            self.status.set(self.project.git_root().map(Status::start));
        }
        let repo = self.project.repo().filter(|_| moment != Moment::Elsewhere);
        let mut digest = handoff_transcript::read(transcript).doing("read", transcript)?;
        digest
            .words
            .iter_mut()
            .map(|words| &mut words.text)
            .chain(&mut digest.reply)
            .chain(&mut digest.afterword)
            .for_each(without_briefings);

        let dirty = asks_git.then(|| self.dirty()).flatten();
        digest.files = files::edited(self.env, self.project, &digest, dirty);
        let uncommitted = repo
            .map(|repo| files::uncommitted(self.project, repo, &digest.files, dirty))
            .unwrap_or_default();
        for commit in repo.map(|repo| repo.commits_within(&digest.commit_spans)).unwrap_or_default()
        {
            if digest.commits.iter().all(|known| known.subject != commit.subject) {
                digest.commits.push(commit);
            }
        }
        let operation = repo.and_then(Repo::operation);
        let (branch, head) = position(repo, &digest, moment, disk::modified(&metadata));
        let with_blob = |file: &String| {
            (file.clone(), repo.and_then(|repo| repo.committed(&self.project.root.join(file))))
        };
        let Lineage { continues, earlier } = Lineage::of(self.env, self.project, session, &digest);
        let summary = Summary {
            session: session.id.clone(),
            client: session.client,
            unattended: session.attended.map_or(digest.unattended, |attended| !attended),
            branch,
            head,
            active: digest.active.unwrap_or(disk::modified(&metadata)).min(self.env.now),
            prompted: digest.prompted,
            worked: digest.worked,
            length: metadata.len(),
            loose_ends: loose_ends(&digest, operation.is_some(), !uncommitted.is_empty()),
            uncommitted: uncommitted.iter().take(MAX_RECHECKED).map(with_blob).collect(),
            continues,
            ..Summary::default()
        };
        let (changed, own_changed, operation) =
            (dirty.map(BTreeSet::len), uncommitted.len(), operation.map(str::to_owned));
        let mut snapshot = Snapshot { summary, digest, earlier, changed, own_changed, operation };
        snapshot.summary.title = snapshot.title();
        Ok(snapshot)
    }
}

/// The session's branch and commit. After a crash the repository may have moved on, and that is drift to report.
fn position(
    repo: Option<&Repo>,
    digest: &Digest,
    moment: Moment,
    last_written: Time,
) -> (Option<String>, Option<String>) {
    let recorded =
        digest.branch.as_deref().filter(|name| repo.is_none_or(|repo| repo.has_branch(name)));
    match repo {
        Some(repo) if moment == Moment::Live => (repo.branch(), repo.head()),
        _ => {
            let branch = recorded.map(|name| text::safe_line(name, 200)).or_else(|| repo?.branch());
            (branch, repo.and_then(|repo| repo.commit_at(recorded, last_written)))
        }
    }
}

fn loose_ends(digest: &Digest, is_mid_operation: bool, has_uncommitted: bool) -> Vec<LooseEnd> {
    // A question asked in the middle of somebody else's rebase is still only a question.
    let has_acted = !digest.shell_spans.is_empty() || !digest.files.is_empty();
    let ends = [
        (LooseEnd::OpenTasks, !digest.tasks.is_empty()),
        (
            LooseEnd::FailingCheck,
            digest.checks.iter().any(|check| check.outcome == Outcome::Failing),
        ),
        (LooseEnd::CutOff, digest.cut_off),
        (LooseEnd::Question, digest.ends_on_question),
        (LooseEnd::Plan, digest.plan.as_ref().is_some_and(|plan| !plan.begun)),
        (LooseEnd::Operation, is_mid_operation && has_acted),
        (LooseEnd::Uncommitted, has_uncommitted),
    ];
    ends.into_iter().filter_map(|(end, holds)| holds.then_some(end)).collect()
}
