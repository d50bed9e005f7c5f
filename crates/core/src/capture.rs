//! Takes a snapshot: the transcript's digest, checked against git and joined to the work that it continues.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::TimeDelta;
use handoff_transcript::{Digest, Outcome, text};

use crate::briefing::without_briefings;
use crate::client::Client;
use crate::disk;
use crate::git::Repo;
use crate::git::command::Status;
use crate::project::Project;
use crate::session::Session;
use crate::snapshot::{Earlier, LooseEnd, Snapshot, Summary};
use crate::store::State;
use crate::{Doing, Environment, Result, Time, catalog};

/// How many files are looked at on disk, and how many uncommitted ones a start has to look at again.
const MAX_INSPECTED: usize = 2000;
const MAX_RECHECKED: usize = 12;
/// How much is inherited from earlier sessions: the first, which has the goal, and the latest.
const MAX_EARLIER: usize = 12;
const MAX_EARLIER_MESSAGE: usize = 2000;
const MAX_EARLIER_MESSAGES: usize = 200;
/// Short of the time that the client gives a hook.
const LOCK_PATIENCE: Duration = Duration::from_millis(1200);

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

/// Notes `session`, and that it may come to have something to capture.
pub(crate) fn open(env: &Environment, project: &Project, session: &Session) -> Result<()> {
    session.write(env)?;
    let dir = project.make_store()?.open_sessions();
    let marker = dir.join(&session.id);
    if marker.exists() { Ok(()) } else { disk::private_dir(&dir).and_then(|()| disk::touch(&marker).map(drop)) }
}

pub(crate) fn close(project: &Project, session: &Session) -> Result<()> {
    disk::remove(&project.store.open_sessions().join(&session.id))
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
        let Some(transcript) = session.find_transcript(self.env).filter(|_| session.client != Client::Gemini) else {
            return Ok(None);
        };
        let snapshot = self.take(session, &transcript, moment)?;
        let (has_words, store) = (snapshot.digest.has_words(), self.project.make_store()?);
        let _lock = store.lock_within(LOCK_PATIENCE)?;
        let is_kept = has_words && self.env.settings.snapshots && !State::read(store).has_forgotten(&session.id);
        if is_kept {
            snapshot.write(store, self.env.now)?;
        }
        if has_words || snapshot.digest.unrecognised {
            State::update(store, |state| state.unrecognised = (!has_words).then(|| transcript.clone()))?;
        }
        // The session may have filed a handoff, or ended, while its transcript was being read.
        *session = Session::read(self.env, &session.id).unwrap_or_else(|| session.clone());
        session.opened = snapshot
            .digest
            .started
            .filter(|_| !session.began_by_clear)
            .map_or(session.opened, |first| first.min(session.opened));
        (session.captured, session.transcript) = (Some(snapshot.summary.length), Some(transcript));
        (session.spoken_to, session.glanced) = (session.spoken_to || has_words, moment == Moment::Glance);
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
        for said in
            digest.words.iter_mut().map(|words| &mut words.text).chain(&mut digest.reply).chain(&mut digest.afterword)
        {
            without_briefings(said);
        }
        let dirty = asks_git.then(|| self.dirty()).flatten();
        digest.files = self.edited_files(&digest, dirty);
        if let Some(repo) = repo {
            let quiet = repo.commits_within(&digest.commit_spans);
            let is_new = |commit: &&handoff_transcript::Commit| {
                digest.commits.iter().all(|known| known.subject != commit.subject)
            };
            let quiet: Vec<_> = quiet.iter().filter(is_new).cloned().collect();
            digest.commits.extend(quiet);
        }
        let uncommitted = repo.map(|repo| self.uncommitted(repo, &digest.files, dirty)).unwrap_or_default();
        let recorded = digest
            .branch
            .as_deref()
            .filter(|name| moment != Moment::Live && repo.is_none_or(|repo| repo.has_branch(name)));
        let operation = repo.and_then(|repo| repo.operation());
        let ends = [
            (LooseEnd::OpenTasks, !digest.tasks.is_empty()),
            (LooseEnd::FailingCheck, digest.checks.iter().any(|check| check.outcome == Outcome::Failing)),
            (LooseEnd::CutOff, digest.cut_off),
            (LooseEnd::Question, digest.ends_on_question),
            (LooseEnd::Plan, digest.plan.as_ref().is_some_and(|plan| !plan.begun)),
            // A question asked in the middle of somebody else's rebase is still only a question.
            (LooseEnd::Operation, operation.is_some() && digest.shell_spans.len() + digest.files.len() > 0),
            (LooseEnd::Uncommitted, !uncommitted.is_empty()),
        ];
        let with_blob =
            |file: &&String| ((*file).clone(), repo.and_then(|repo| repo.committed(&self.project.root.join(file))));
        let (continues, earlier) = self.inherited(session, &digest).unwrap_or_default();
        let summary = Summary {
            session: session.id.clone(),
            client: session.client,
            unattended: session.attended.map_or(digest.unattended, |attended| !attended),
            branch: recorded.map(|name| text::safe_line(name, 200)).or_else(|| repo?.branch()),
            head: repo.and_then(|repo| repo.head()),
            active: digest.active.unwrap_or(disk::modified(&metadata)).min(self.env.now),
            prompted: digest.prompted,
            worked: digest.worked,
            length: metadata.len(),
            loose_ends: ends.into_iter().filter_map(|(end, holds)| holds.then_some(end)).collect(),
            uncommitted: uncommitted.iter().take(MAX_RECHECKED).map(with_blob).collect(),
            continues,
            ..Summary::default()
        };
        let (changed, own_changed) = (dirty.map(BTreeSet::len), uncommitted.len());
        let mut snapshot =
            Snapshot { summary, digest, earlier, changed, own_changed, operation: operation.map(str::to_owned) };
        snapshot.summary.title = snapshot.title();
        Ok(snapshot)
    }

    /// What the editing tools changed, after what shell commands did.
    fn edited_files(&self, digest: &Digest, dirty: Option<&BTreeSet<PathBuf>>) -> Vec<String> {
        let (project, repo) = (self.project, self.project.repo());
        let modified = |path: &Path| {
            path.symlink_metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| disk::modified(&metadata))
        };
        let slack = TimeDelta::seconds(1);
        let in_command =
            |time: Time| digest.shell_spans.iter().any(|&(from, to)| from - slack / 50 <= time && time <= to + slack);
        let named =
            digest.shell_writes.iter().filter_map(|path| Some(project.root.join(project.relative(path.as_ref())?)));
        let named = named.filter(|path| {
            let is_new = modified(path).zip(digest.started).is_some_and(|(time, started)| time >= started - slack);
            dirty.is_some_and(|dirty| dirty.contains(path)) || (is_new && repo.is_none_or(|repo| !repo.ignores(path)))
        });
        // A formatter names no file. An untracked file that appeared meanwhile is more likely a build's leavings.
        let unnamed = dirty.into_iter().flatten().take(if digest.shell_spans.is_empty() { 0 } else { MAX_INSPECTED });
        let unnamed = unnamed.filter(|path| {
            modified(path).is_some_and(in_command) && repo.is_some_and(|repo| repo.committed(path).is_some())
        });
        let by_shell = named
            .chain(unnamed.cloned())
            .filter_map(|path| project.relative(&path))
            .map(|path| text::safe_line(&path, 400));

        let by_tool = digest.files.iter().filter_map(|file| {
            let is_aside = || {
                Path::new(file).starts_with(std::env::temp_dir())
                    || file.starts_with("/tmp/")
                    || file.contains("/.claude/")
            };
            let elsewhere = || disk::relative(file.as_ref(), digest.cwd.as_ref()?.as_ref());
            project
                .relative(file.as_ref())
                .or_else(elsewhere)
                .or_else(|| (!is_aside()).then(|| self.env.abbreviate(file.as_ref())))
        });
        let mut seen = HashSet::new();
        let mut files: Vec<String> = by_shell
            .chain(by_tool)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .filter(|file| seen.insert(file.clone()))
            .collect();
        files.reverse();
        files
    }

    /// Those of `files` that have uncommitted changes, the most recently edited first.
    fn uncommitted<'f>(&self, repo: &Repo, files: &'f [String], dirty: Option<&BTreeSet<PathBuf>>) -> Vec<&'f String> {
        let is_dirty = |file: &&String| {
            let path = self.project.root.join(file);
            let is_record = *file == "HANDOFF.md" || file.starts_with("thoughts/");
            !is_record
                && dirty.map_or_else(
                    || path.starts_with(&repo.top) && !repo.ignores(&path) && repo.differs(&path),
                    |dirty| dirty.contains(&path),
                )
        };
        files.iter().rev().take(if dirty.is_some() { usize::MAX } else { 100 }).filter(is_dirty).collect()
    }

    /// The session that this one continues, and the words that come down from it.
    fn inherited(&self, session: &Session, digest: &Digest) -> Option<(Option<String>, Vec<Earlier>)> {
        let (store, given) = (&self.project.store, &session.given);
        let handoff = given.handoff.as_deref().and_then(|path| catalog::reread(self.env, self.project, path));
        let resumed = given.resumed || digest.ran_resume;
        let carries_on = |files: &[String]| {
            let shared = files.iter().filter(|file| digest.files.contains(file)).take(2).count();
            resumed || shared == 2 || (shared == 1 && files.len() == 1)
        };
        // Accepting a plan with "clear context" starts a session whose whole purpose is the last one's plan.
        let follows_plan = session.began_by_clear && digest.plan.as_ref().is_some_and(|plan| plan.is_goal);
        let by_snapshot = given.snapshot.as_ref().and_then(|id| Snapshot::read(store, id));
        let by_snapshot = by_snapshot
            .filter(|parent| resumed || follows_plan || (!given.only_mentioned && carries_on(&parent.digest.files)));
        let by_handoff = || {
            let handoff = handoff.as_ref()?;
            let parent = Snapshot::read(store, handoff.meta.session.as_ref()?)?;
            (carries_on(&handoff.cited(&self.project.root)) || carries_on(&parent.digest.files)).then_some(parent)
        };
        let Some(parent) = by_snapshot.or_else(by_handoff).filter(|parent| parent.summary.session != session.id) else {
            // The parent may have been pruned since the last capture.
            return Summary::read(store, &session.id)?
                .continues
                .and_then(|_| Snapshot::read(store, &session.id))
                .map(|own| (own.summary.continues, own.earlier));
        };
        let mut words: Vec<_> = parent.digest.words.into_iter().filter(|words| !words.is_acknowledgement()).collect();
        let mut surplus = words.len().saturating_sub(MAX_EARLIER_MESSAGES);
        let mut index = 0;
        words.retain(|words| {
            index += 1;
            let goes = surplus > 0 && index > 1 && !words.is_correction();
            surplus -= usize::from(goes);
            !goes
        });
        words.iter_mut().for_each(|words| words.text = text::shorten(&words.text, MAX_EARLIER_MESSAGE).into_owned());
        let mut earlier = parent.earlier;
        earlier.push(Earlier { session: parent.summary.session.clone(), active: parent.summary.active, words });
        earlier.retain(|earlier| !earlier.words.is_empty() && earlier.session != session.id);
        if earlier.len() > MAX_EARLIER {
            earlier.remove(1);
        }
        Some((Some(parent.summary.session), earlier))
    }
}
