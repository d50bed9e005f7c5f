//! Walks through history, each with a bound, so that a long one costs no more than a short one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use git2::{Commit as GitCommit, Oid};
use handoff_transcript::{Commit, text};

use super::Repo;
use crate::Time;

const MAX_WALK: usize = 200;
/// For dating files, where stopping early makes an old one look recent.
const MAX_DATING_WALK: usize = 5_000;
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
}

/// The last commit that changed a file.
#[derive(Clone, Debug)]
pub struct Change {
    pub at: Time,
    /// Name and address, if the walk reached the commit. If not, it is older than `at`.
    pub author: Option<(String, String)>,
    /// The commit is the edge of a shallow clone, which seems to have made every file.
    pub is_edge: bool,
}

impl Repo {
    /// From HEAD, the newest first.
    fn walk(&self, hidden: Option<Oid>) -> impl Iterator<Item = GitCommit<'_>> {
        let walk = self.head_id().and_then(|head| {
            let mut walk = self.repo.revwalk().ok()?;
            walk.push(head)
                .and_then(|()| hidden.map_or(Ok(()), |id| walk.hide(id)))
                .ok()
                .map(|()| walk)
        });
        walk.into_iter().flatten().map_while(|id| self.repo.find_commit(id.ok()?).ok())
    }

    /// Where `branch`, or else HEAD, stood at `time`.
    pub fn commit_at(&self, branch: Option<&str>, time: Time) -> Option<String> {
        let tip = branch
            .and_then(|name| self.repo.refname_to_id(&format!("refs/heads/{name}")).ok())
            .or(self.head_id())?;
        let line =
            std::iter::successors(self.repo.find_commit(tip).ok(), |commit| commit.parent(0).ok());
        let then = line.take(MAX_WALK).find(|commit| commit.time().seconds() <= time.timestamp());
        Some(then.map_or(tip, |commit| commit.id()).to_string())
    }

    pub fn recent_commits(&self, most: usize) -> Vec<Commit> {
        self.walk(None).take(most).map(|commit| describe(&commit)).collect()
    }

    /// The commits made within any of `spans`, the oldest first.
    pub fn commits_within(&self, spans: &[(Time, Time)]) -> Vec<Commit> {
        let Some(earliest) = spans.iter().map(|(from, _)| from.timestamp()).min() else {
            return Vec::new();
        };
        let is_within = |time: i64| {
            spans.iter().any(|(from, to)| (from.timestamp()..=to.timestamp()).contains(&time))
        };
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
        if self.head().is_none_or(|head| head.starts_with(earlier)) {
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

    /// The last change to each of `paths` that HEAD has. The walk ends at `horizon`.
    pub fn last_changes<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p Path>,
        horizon: Time,
    ) -> HashMap<PathBuf, Change> {
        let mut by_dir: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for path in paths {
            by_dir.entry(path.parent().unwrap_or(path)).or_default().push(path);
        }
        let tree = |commit: Oid, dir: &Path| self.repo.find_tree(self.entry(commit, dir)?).ok();
        let blob = |tree: &Option<git2::Tree>, path: &Path| {
            Some(tree.as_ref()?.get_name(path.file_name()?.to_str()?)?.id())
        };
        let mut pending: Vec<(&Path, Vec<(&Path, Oid)>)> = Vec::new();
        for (dir, paths) in by_dir {
            let tree = self.head_id().and_then(|head| tree(head, dir));
            pending.push((
                dir,
                paths.into_iter().filter_map(|path| Some((path, blob(&tree, path)?))).collect(),
            ));
        }
        pending.retain(|(_, files)| !files.is_empty());
        let mut changes = HashMap::new();
        let Some(&(first, _)) = pending.first() else { return changes };
        let common = first
            .ancestors()
            .find(|base| pending.iter().all(|(dir, _)| dir.starts_with(base)))
            .unwrap_or(first);

        let mut reached = Time::MAX_UTC;
        for commit in self.walk(None).take(MAX_DATING_WALK) {
            reached = Time::from_timestamp(commit.time().seconds(), 0).unwrap_or_default();
            let here = self.entry(commit.id(), common);
            if commit.parent_ids().all(|parent| self.entry(parent, common) != here) {
                let author = commit.author();
                let author = [author.name_bytes(), author.email_bytes()]
                    .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
                for (dir, files) in &mut pending {
                    let (after, before) = (
                        tree(commit.id(), dir),
                        Vec::from_iter(commit.parent_ids().map(|id| tree(id, dir))),
                    );
                    let changed_here = |&mut (path, id): &mut (&Path, Oid)| {
                        blob(&after, path) == Some(id)
                            && before.iter().all(|tree| blob(tree, path) != Some(id))
                    };
                    let change = Change {
                        at: reached,
                        author: Some(author.clone().into()),
                        is_edge: before.is_empty() && self.repo.is_shallow(),
                    };
                    changes.extend(
                        files
                            .extract_if(.., changed_here)
                            .map(|(path, _)| (path.to_owned(), change.clone())),
                    );
                }
                pending.retain(|(_, files)| !files.is_empty());
            }
            if pending.is_empty() || reached < horizon {
                break;
            }
        }
        let unreached = pending.into_iter().flat_map(|(_, files)| files);
        changes.extend(unreached.map(|(path, _)| {
            (path.to_owned(), Change { at: reached, author: None, is_edge: false })
        }));
        changes
    }
}

fn describe(commit: &GitCommit) -> Commit {
    let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default());
    Commit {
        id: format!("{:.7}", commit.id().to_string()),
        subject: text::safe_line(&subject, 100),
    }
}
