//! Adds to a digest what only the project and git can say.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::PathBuf;

use handoff_transcript::{Check, Digest, Masked, Voice};

use super::{Moment, files};
use crate::Time;
use crate::project::Project;
use crate::records::snapshot::Work;
use crate::records::{LooseEnd, Snapshot, Summary};
use crate::session::Session;
use crate::sys::git::{Position, Repo};
use crate::sys::{Environment, disk};

/// How many uncommitted files a start has to look at again.
const MAX_RECHECKED: usize = 12;
/// A session that changes nothing is a passing question below both of these.
const WORK_PROMPTS: usize = 3;
const WORK_CALLS: usize = 10;

pub struct Scene<'a> {
    pub env: &'a Environment,
    pub project: &'a Project,
    pub moment: Moment,
    /// What `git status` lists, if it was asked and answered.
    pub dirty: Option<&'a BTreeSet<PathBuf>>,
}

impl Scene<'_> {
    pub fn snapshot(
        &self,
        session: &Session,
        mut digest: Digest,
        transcript: &Metadata,
    ) -> Snapshot {
        let repo = if self.moment == Moment::Elsewhere { None } else { self.project.repo() };
        files::settle(self.env, self.project, &mut digest, self.dirty);
        let uncommitted =
            repo.map(|repo| files::uncommitted(self.project, repo, &digest.files, self.dirty));
        let uncommitted = uncommitted.unwrap_or_default();
        for commit in repo.map(|repo| repo.commits_within(&digest.commit_spans)).unwrap_or_default()
        {
            if digest.commits.iter().all(|known| known.subject != commit.subject) {
                digest.commits.push(commit);
            }
        }
        let operation = repo.and_then(Repo::operation);
        let with_blob = |file: &Masked| {
            (file.clone(), repo.and_then(|repo| repo.committed(&self.project.root.join(&**file))))
        };
        let loose_ends = loose_ends(&digest, operation.is_some(), !uncommitted.is_empty());
        let work = Work {
            is_passing: is_passing(&digest) && !loose_ends.contains(&LooseEnd::Operation),
            unattended: session.attended.map_or(digest.unattended, |attended| !attended),
            prompted: digest.prompted,
            loose_ends,
            uncommitted: uncommitted.iter().take(MAX_RECHECKED).map(with_blob).collect(),
            changed_nothing: changed_nothing(&digest),
            checked_nothing: digest.checks.is_empty(),
            continues: None,
        };
        // A client adds records as it exits.
        let last_event = digest.ended.unwrap_or(disk::modified(transcript));
        let Position { branch, head } = self.position(repo, &digest, last_event);
        let summary = Summary {
            session: session.id.clone(),
            part: session.part,
            client: session.client,
            title: Masked::line(digest.request().unwrap_or_default(), 100),
            branch,
            head,
            active: digest.active.unwrap_or(disk::modified(transcript)).min(self.env.now),
            worked: digest.worked,
            length: transcript.len(),
            work,
            ..Summary::default()
        };
        digest.shell_spans.clear();
        digest.commit_spans.clear();
        Snapshot {
            summary,
            digest,
            earlier: Vec::new(),
            changed: self.dirty.map(BTreeSet::len),
            own_changed: uncommitted.len(),
            operation: operation.map(str::to_owned),
        }
    }

    /// The repository may have moved on since the session's last event, and that is drift.
    fn position(&self, repo: Option<&Repo>, digest: &Digest, last_event: Time) -> Position {
        let checkout = self.project.checkout.as_ref();
        let has_switched = checkout.is_some_and(|checkout| checkout.has_switched_since(last_event));
        if self.moment == Moment::Live && self.project.root.exists() && !has_switched {
            return self.project.position();
        }
        let recorded = digest.branches.last().map(|branch| &**branch);
        let recorded = recorded.filter(|name| repo.is_none_or(|repo| repo.has_branch(name)));
        Position {
            branch: recorded
                .map(str::to_owned)
                .or_else(|| repo.and_then(|_| self.project.position().branch)),
            head: repo.and_then(|repo| repo.commit_at(recorded, last_event)),
        }
    }
}

fn changed_nothing(digest: &Digest) -> bool {
    digest.files.is_empty()
        && digest.commits.is_empty()
        && digest.tasks.is_empty()
        && digest.plan.is_none()
}

fn is_passing(digest: &Digest) -> bool {
    let prompts = digest.words.iter().filter(|words| words.voice != Voice::Command).count();
    changed_nothing(digest)
        && prompts < WORK_PROMPTS
        && digest.calls < WORK_CALLS
        && !digest.checks.iter().any(Check::is_failure)
}

fn loose_ends(digest: &Digest, is_mid_operation: bool, has_uncommitted: bool) -> Vec<LooseEnd> {
    // A question asked in the middle of somebody else's rebase is still only a question.
    let has_acted = !digest.shell_spans.is_empty() || !digest.files.is_empty();
    let ends = [
        (LooseEnd::OpenTasks, !digest.tasks.is_empty()),
        (LooseEnd::FailingCheck, digest.checks.iter().any(Check::is_failure)),
        (LooseEnd::CutOff, digest.cut_off),
        (LooseEnd::Question, digest.ends_on_question),
        (LooseEnd::Plan, digest.plan.as_ref().is_some_and(|plan| !plan.begun)),
        (LooseEnd::Operation, is_mid_operation && has_acted),
        (LooseEnd::Uncommitted, has_uncommitted),
    ];
    ends.into_iter().filter_map(|(end, holds)| holds.then_some(end)).collect()
}
