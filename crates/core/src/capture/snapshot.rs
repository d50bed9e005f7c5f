//! Turns a digest into a snapshot, by adding what the transcript cannot say: the branch and the
//! commit, which edits are uncommitted, and what is left unfinished.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::PathBuf;

use handoff_transcript::{Check, Digest, Masked};

use super::files;
use crate::Time;
use crate::project::Project;
use crate::records::{Activity, Header, LooseEnd, Snapshot};
use crate::session::Session;
use crate::sys::git::{Branches, Fate, Position, Repo};
use crate::sys::{Environment, disk};
use crate::text;

/// How many uncommitted files a start has to look at again.
const MAX_RECHECKED: usize = 12;
/// A session that changes nothing is a quick question if it has fewer prompts and tool calls than
/// these.
const WORK_PROMPTS: usize = 3;
const WORK_CALLS: usize = 10;

/// When a snapshot is taken. The later that is, the less the state of the repository says about the
/// session.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// In a hook or a command of the session itself.
    InSession,
    /// From another session, after this one ended without a snapshot.
    AfterEnd,
    /// From another session, while this one still runs. It does not wait for `git status`.
    WhileRunning,
    /// The transcript is old, or may have nothing to do with this project.
    WithoutGit,
}

/// What a snapshot is taken against: a project, as it is at one moment.
pub struct Surroundings<'a> {
    pub env: &'a Environment,
    pub project: &'a Project,
    pub moment: Moment,
    /// What `git status` lists, if it was asked and answered.
    pub dirty: Option<&'a BTreeSet<PathBuf>>,
}

impl Surroundings<'_> {
    pub fn snapshot(
        &self,
        session: &Session,
        mut digest: Digest,
        transcript: &Metadata,
    ) -> Snapshot {
        files::settle(self.env, self.project, &mut digest, self.dirty);
        self.drop_checks_of_removed_files(&mut digest);
        let mut uncommitted = Vec::new();
        if let Some(repo) = self.repo() {
            uncommitted = files::uncommitted(self.project, repo, &digest.files, self.dirty);
            add_quiet_commits(repo, &mut digest);
            let own_links = digest.seen_links.iter().filter(|link| repo.is_at_a_remote(link));
            digest.links.splice(..0, own_links.cloned());
        }
        // A client adds rows as it exits, so the file's own time is only a fallback.
        let position =
            self.position(session, &digest, digest.ended.unwrap_or(disk::modified(transcript)));
        let header = Header {
            session: session.id.clone(),
            part: session.part.number,
            client: session.client,
            title: title(&digest),
            active: digest.active.unwrap_or(disk::modified(transcript)).min(self.env.now),
            worked: digest.worked,
            length: transcript.len(),
            activity: self.activity(session, &digest, &uncommitted, &position),
            position,
            ..Header::default()
        };
        digest.seen_links.clear();
        digest.shell_spans.clear();
        digest.commit_spans.clear();
        Snapshot {
            header,
            digest,
            changed: self.dirty.map(BTreeSet::len),
            own_changed: uncommitted.len(),
            operation: self.repo().and_then(Repo::operation).map(str::to_owned),
        }
    }

    fn repo(&self) -> Option<&Repo> {
        if self.moment == Moment::WithoutGit { None } else { self.project.repo() }
    }

    /// A test that the session wrote and then removed no longer fails.
    fn drop_checks_of_removed_files(&self, digest: &mut Digest) {
        digest.checks.retain(|check| {
            if !check.is_failure() {
                return true;
            }
            let dir = self.project.root.join(&*check.dir);
            let words = check.command.split([' ', '"', '\'', ';']);
            // In `a.py::test_sums`, the file is what stands before the colons.
            let paths = Vec::from_iter(
                words.filter_map(|word| word.split("::").next()).map(|word| dir.join(word)),
            );
            let edited = digest.files.iter().map(|file| self.project.root.join(&**file));
            edited.filter(|file| paths.contains(file)).all(|file| file.exists())
        });
    }

    fn activity(
        &self,
        session: &Session,
        digest: &Digest,
        uncommitted: &[Masked],
        position: &Position,
    ) -> Activity {
        let repo = self.repo();
        let is_mid_operation = repo.and_then(Repo::operation).is_some();
        let mut loose_ends = loose_ends(digest, is_mid_operation, !uncommitted.is_empty());
        // "Shall I commit this?" is answered by a commit.
        if digest.ends_on_question && uncommitted.is_empty() && self.is_committed_since(digest) {
            loose_ends.retain(|end| *end != LooseEnd::Question);
        }
        let with_blobs = uncommitted.iter().take(MAX_RECHECKED).map(|file| {
            (file.clone(), repo.and_then(|repo| repo.committed(&self.project.root.join(&**file))))
        });
        let open_failures = digest.checks.iter().filter(|check| check.is_open_failure());
        let last_work = digest.last_work.clone().map(|(branch, at)| (branch.to_string(), at));
        let (tasks_turn, tasks_time) = digest.tasks_changed;
        Activity {
            is_quick_question: is_quick_question(digest)
                && !loose_ends.contains(&LooseEnd::Operation),
            unattended: session.attended.map_or(digest.unattended, |attended| !attended),
            opened: digest.opened,
            forked_at: session.part.forked_at,
            prompted: digest.prompted,
            loose_ends,
            uncommitted: with_blobs.collect(),
            changed_nothing: changed_nothing(digest),
            checked_nothing: digest.checks.is_empty(),
            editing_turns: digest.editing_turns.len(),
            failure_age: open_failures.map(|check| check.turns_since).min().unwrap_or(0),
            tasks_age: tasks_time.map(|_| digest.editing_turns_after(tasks_turn)),
            only_visited: uncommitted.is_empty() && !has_committed_last(digest),
            worked_on: last_work.filter(|(branch, at)| {
                Some(branch) == position.branch.as_ref()
                    || (repo.is_some() && self.was_here(branch, *at))
            }),
            name: digest.name.clone(),
            ..Activity::default()
        }
    }

    /// The repository may have moved on since the session's last event, and that is drift.
    fn position(&self, session: &Session, digest: &Digest, last_event: Time) -> Position {
        let checkout = self.project.checkout.as_ref();
        let has_switched = checkout.is_some_and(|checkout| checkout.has_switched_since(last_event));
        let now = self.project.position();
        if self.moment == Moment::InSession && self.project.root.exists() && !has_switched {
            return now;
        }
        let recorded = digest.branches.last().map(|branch| branch.to_string());
        let Some(repo) = self.repo() else {
            let clone = session.home.as_ref().and_then(|home| home.clone.clone());
            return Position { branch: recorded, head: None, clone };
        };
        let recorded = recorded.filter(|name| self.was_here(name, last_event));
        let head = repo.commit_at(recorded.as_deref(), last_event);
        Position { branch: recorded.or(now.branch), head, clone: now.clone }
    }

    /// Whether a branch that the transcript names is, or was, one of this clone's.
    fn was_here(&self, branch: &str, time: Time) -> bool {
        let position = Position { branch: Some(branch.to_owned()), ..Position::default() };
        self.project.checkout.as_ref().is_some_and(|checkout| {
            matches!(Branches::of(checkout).fate(&position, time), Fate::Alive(_) | Fate::Finished)
        })
    }

    /// Whether someone else has committed the session's edits since its last event.
    fn is_committed_since(&self, digest: &Digest) -> bool {
        let (Some(repo), Some(ended)) = (self.repo(), digest.ended) else { return false };
        let files = digest.files.iter().rev().take(MAX_RECHECKED);
        let files = Vec::from_iter(files.map(|file| self.project.root.join(&**file)));
        let changes = repo.last_changes(&Vec::from_iter(files.iter().map(PathBuf::as_path)), ended);
        // Git dates a commit to the second.
        let mut changes = self.env.or_report(changes).into_iter().flatten();
        !has_committed_last(digest)
            && changes.any(|(_, change)| change.at.timestamp() >= ended.timestamp())
    }
}

/// A command such as `git commit -q` prints no commit, so the repository is asked what it made.
fn add_quiet_commits(repo: &Repo, digest: &mut Digest) {
    for commit in repo.commits_within(&digest.commit_spans) {
        if digest.commits.iter().all(|known| known.subject != commit.subject) {
            digest.commits.push(commit);
        }
    }
    for check in digest.checks.iter_mut().filter(|check| check.is_open_failure()) {
        let mut later = digest.commit_spans.clone();
        later.retain(|(_, to)| Time::from_timestamp_millis(*to) > check.at);
        check.committed_since = !repo.commits_within(&later).is_empty();
    }
}

/// Empty for a session that asked for nothing of its own, as one that only said "continue".
fn title(digest: &Digest) -> Masked {
    match (&digest.name, &digest.client_title, digest.request()) {
        (Some(title), ..) | (_, Some(title), Some(_)) => title.clone(),
        (.., request) => Masked::line(&text::with_short_links(request.unwrap_or_default()), 100),
    }
}

/// Whether the session committed after its last edit.
fn has_committed_last(digest: &Digest) -> bool {
    let quiet = digest.commit_spans.last().and_then(|(_, to)| Time::from_timestamp_millis(*to));
    let committed = digest.committed.max(quiet);
    committed.is_some() && committed >= digest.last_work.as_ref().map(|(_, at)| *at)
}

fn changed_nothing(digest: &Digest) -> bool {
    digest.files.is_empty()
        && digest.commits.is_empty()
        && digest.tasks.is_empty()
        && digest.plan.is_none()
}

fn is_quick_question(digest: &Digest) -> bool {
    changed_nothing(digest)
        && digest.prompts < WORK_PROMPTS
        && digest.calls < WORK_CALLS
        && !digest.hit_usage_limit
        && !digest.checks.iter().any(Check::is_failure)
}

fn loose_ends(digest: &Digest, is_mid_operation: bool, has_uncommitted: bool) -> Vec<LooseEnd> {
    // A question asked in the middle of somebody else's rebase is still only a question.
    let has_acted = !digest.shell_spans.is_empty() || !digest.files.is_empty();
    let ends = [
        (LooseEnd::OpenTasks, !digest.tasks.is_empty() && !digest.has_abandoned_tasks()),
        (LooseEnd::FailingCheck, digest.checks.iter().any(Check::is_open_failure)),
        (LooseEnd::CutOff, digest.cut_off && !digest.hit_usage_limit),
        (LooseEnd::UsageLimit, digest.hit_usage_limit),
        (LooseEnd::Question, digest.ends_on_question),
        (LooseEnd::Plan, digest.plan.as_ref().is_some_and(|plan| !plan.begun)),
        (LooseEnd::Operation, is_mid_operation && has_acted),
        (LooseEnd::Uncommitted, has_uncommitted),
    ];
    ends.into_iter().filter_map(|(end, holds)| holds.then_some(end)).collect()
}
