//! Walks through history, each with a bound, so that a long one costs no more than a short one.

use std::path::Path;

use git2::{Commit as GitCommit, Oid};
use handoff_transcript::{Commit, Masked, Span};

use super::repo::Repo;
use crate::Time;

const MAX_WALK: usize = 200;
const OLD_ENOUGH: usize = 2000;
/// How far a commit's clock may be behind its parent's.
const SKEW_SECONDS: i64 = 3600;

/// Where HEAD is, seen from an earlier commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Progress {
    #[default]
    Same,
    /// The commits since, the newest first.
    Ahead(Vec<Commit>),
    FarAhead(usize),
    /// The commit is no longer behind HEAD.
    Rewritten,
    /// The commit is not in this repository.
    Unknown,
    /// HEAD has moved, and the repository cannot be opened.
    Unreadable,
}

impl Repo {
    /// From HEAD, the newest first.
    fn walk(&self, hidden: Option<Oid>) -> impl Iterator<Item = GitCommit<'_>> {
        let walk = self.repo.revwalk().and_then(|mut walk| {
            walk.push_head()?;
            if let Some(id) = hidden {
                walk.hide(id)?;
            }
            Ok(walk)
        });
        walk.into_iter().flatten().map_while(|id| self.repo.find_commit(id.ok()?).ok())
    }

    /// The first commit, or in a long history one that is so old that every clone has it.
    pub fn first_commit(&self) -> Option<String> {
        let tip = self.repo.find_commit(self.head?).ok();
        let line = std::iter::successors(tip, |commit| commit.parent(0).ok());
        Some(line.take(OLD_ENOUGH).last()?.id().to_string())
    }

    /// Whether the repository has this commit, but no branch leads to it any more.
    pub fn has_abandoned(&self, id: &str) -> bool {
        let Ok(commit) = self.repo.find_commit_by_prefix(id).map(|commit| commit.id()) else {
            return false;
        };
        let branches = self.repo.branches(None).into_iter().flatten().flatten();
        let mut tips =
            self.head.into_iter().chain(branches.filter_map(|(own, _)| own.get().target()));
        !tips.any(|tip| tip == commit || self.repo.graph_descendant_of(tip, commit).unwrap_or(true))
    }

    pub fn has_file(&self, commit: &str, file: &str) -> bool {
        let tree = self.repo.find_commit_by_prefix(commit).and_then(|commit| commit.tree());
        tree.is_ok_and(|tree| tree.get_path(Path::new(file)).is_ok())
    }

    /// When the history of HEAD began.
    pub fn began(&self) -> Option<Time> {
        let tip = self.repo.find_commit(self.head?).ok();
        let first = std::iter::successors(tip, |commit| commit.parent(0).ok()).last()?;
        Time::from_timestamp(first.author().when().seconds().min(first.time().seconds()), 0)
    }

    /// Whether this commit and HEAD have an ancestor in common. One that was only fetched has none.
    pub fn shares_history_with(&self, id: &str) -> bool {
        let commits = self.repo.find_commit_by_prefix(id).ok().zip(self.head);
        commits.is_some_and(|(commit, head)| self.repo.merge_base(commit.id(), head).is_ok())
    }

    /// False of a shallow clone, which cannot say that a commit is not part of its history.
    pub fn has_whole_history(&self) -> bool {
        !self.repo.is_shallow()
    }

    /// Where `branch`, or else HEAD, stood at `time`.
    pub fn commit_at(&self, branch: Option<&str>, time: Time) -> Option<String> {
        let tip = branch
            .and_then(|name| self.repo.refname_to_id(&format!("refs/heads/{name}")).ok())
            .or(self.head)?;
        let line =
            std::iter::successors(self.repo.find_commit(tip).ok(), |commit| commit.parent(0).ok());
        let then = line.take(MAX_WALK).find(|commit| commit.time().seconds() <= time.timestamp());
        Some(then.map_or(tip, |commit| commit.id()).to_string())
    }

    /// The commits made within any of `spans`, the oldest first.
    pub fn commits_within(&self, spans: &[Span]) -> Vec<Commit> {
        let Some(earliest) = spans.iter().map(|(from, _)| from / 1000).min() else {
            return Vec::new();
        };
        let is_within =
            |time: i64| spans.iter().any(|(from, to)| (from / 1000..=to / 1000).contains(&time));
        let recent =
            self.walk(None).take(MAX_WALK).take_while(|commit| commit.time().seconds() >= earliest);
        let mut commits: Vec<_> = recent
            .filter(|commit| is_within(commit.author().when().seconds()))
            .map(|commit| describe(&commit))
            .collect();
        commits.reverse();
        commits
    }

    /// `earlier` is a commit's id, which may be abbreviated.
    pub fn progress_since(&self, earlier: &str) -> Progress {
        if self.head.is_none_or(|head| head.to_string().starts_with(earlier)) {
            return Progress::Same;
        }
        let Ok(earlier) = self.repo.find_commit_by_prefix(earlier) else {
            return Progress::Unknown;
        };
        let mut since = Vec::new();
        for commit in self.walk(None) {
            if commit.id() == earlier.id() {
                // A merge brings in commits that are older than `earlier` but new to it.
                if since.iter().any(|commit: &GitCommit| commit.parent_count() > 1) {
                    since = self.walk(Some(earlier.id())).take(MAX_WALK).collect();
                }
                return Progress::Ahead(since.iter().map(describe).collect());
            }
            let lead = commit.time().seconds() - earlier.time().seconds();
            if since.len() == MAX_WALK || lead < -SKEW_SECONDS {
                return if lead < 0 { Progress::Rewritten } else { Progress::FarAhead(MAX_WALK) };
            }
            since.push(commit);
        }
        if self.repo.is_shallow() { Progress::Unknown } else { Progress::Rewritten }
    }
}

fn describe(commit: &GitCommit) -> Commit {
    let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default());
    Commit { id: format!("{:.7}", commit.id().to_string()), subject: Masked::line(&subject, 100) }
}
