//! Who last committed a file, and when. A fresh clone sets every file's time to now.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use git2::{Commit, Oid};

use super::repo::{GitResult, Repo};
use crate::Time;
use crate::sys::{Error, Result, paths};

/// The most commits that are searched. A file that is older than these gets the time of the last
/// one searched, and no author.
const MAX_WALK: usize = 5_000;

/// The last commit that changed a file.
#[derive(Clone, Debug)]
pub struct Change {
    pub at: Time,
    /// Name and address, if the walk reached the commit. If not, it is older than `at`.
    pub author: Option<(String, String)>,
    /// The commit is the edge of a shallow clone, which seems to have made every file.
    pub is_edge: bool,
}

/// The blobs in one directory, by their names in lower case.
type Blobs = HashMap<String, Oid>;

impl Repo {
    /// The last change to each of `files` that is as HEAD has it. The walk ends at `horizon`.
    pub fn last_changes(&self, files: &[&Path], horizon: Time) -> Result<HashMap<PathBuf, Change>> {
        let mut by_dir: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for file in files {
            by_dir.entry(file.parent().unwrap_or(file)).or_default().push(file);
        }
        let changes = self.changes_by_dir(by_dir, horizon);
        changes.map_err(|error| {
            let problem = format!("could not read git's history: {}", error.message());
            Error::refused(problem, "check that `git log` works here")
        })
    }

    fn changes_by_dir(
        &self,
        by_dir: BTreeMap<&Path, Vec<&Path>>,
        horizon: Time,
    ) -> GitResult<HashMap<PathBuf, Change>> {
        let mut changes = HashMap::new();
        let Some(head) = self.head else { return Ok(changes) };
        let mut pending: Vec<(&Path, Vec<(&Path, Oid)>)> = Vec::new();
        for (dir, files) in by_dir {
            let blobs = self.blobs(head, dir)?;
            let tracked =
                files.into_iter().filter_map(|file| Some((file, *blobs.get(&key(file))?)));
            pending.push((
                dir,
                tracked.filter(|&(file, blob)| !self.differs_from(blob, file)).collect(),
            ));
        }
        pending.retain(|(_, files)| !files.is_empty());
        let Some(&(first, _)) = pending.first() else { return Ok(changes) };
        let holds_all = |base: &&Path| pending.iter().all(|(dir, _)| dir.starts_with(base));
        let common = first.ancestors().find(holds_all).unwrap_or(first);

        let mut walk = self.repo.revwalk()?;
        walk.push(head)?;
        let mut reached = Time::MAX_UTC;
        for id in walk.take(MAX_WALK) {
            let commit = self.repo.find_commit(id?)?;
            reached = Time::from_timestamp(commit.time().seconds(), 0).unwrap_or_default();
            if self.changes(&commit, common)? {
                for (dir, files) in &mut pending {
                    for file in self.take_changed(&commit, dir, files)? {
                        changes.insert(file.to_owned(), self.change(&commit, reached));
                    }
                }
                pending.retain(|(_, files)| !files.is_empty());
            }
            if pending.is_empty() || reached < horizon {
                break;
            }
        }
        for (file, _) in pending.into_iter().flat_map(|(_, files)| files) {
            changes.insert(file.to_owned(), Change { at: reached, author: None, is_edge: false });
        }
        Ok(changes)
    }

    /// Whether `commit` has something at `path` that none of its parents has.
    fn changes(&self, commit: &Commit, path: &Path) -> GitResult<bool> {
        let after = self.entry(commit.id(), path)?;
        for parent in commit.parent_ids() {
            if self.entry(parent, path)? == after {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes from `files` those that `commit` made what they are.
    fn take_changed<'p>(
        &self,
        commit: &Commit,
        dir: &Path,
        files: &mut Vec<(&'p Path, Oid)>,
    ) -> GitResult<Vec<&'p Path>> {
        if !self.changes(commit, dir)? {
            return Ok(Vec::new());
        }
        let after = self.blobs(commit.id(), dir)?;
        let before =
            commit.parent_ids().map(|id| self.blobs(id, dir)).collect::<GitResult<Vec<_>>>()?;
        let changed = files.extract_if(.., |(file, blob)| {
            let key = key(file);
            after.get(&key) == Some(blob)
                && before.iter().all(|blobs| blobs.get(&key) != Some(blob))
        });
        Ok(changed.map(|(file, _)| file).collect())
    }

    fn blobs(&self, commit: Oid, dir: &Path) -> GitResult<Blobs> {
        let Some(tree) = self.entry(commit, dir)? else { return Ok(Blobs::new()) };
        let tree = self.repo.find_tree(tree)?;
        let named = tree
            .iter()
            .map(|entry| (String::from_utf8_lossy(entry.name_bytes()).to_lowercase(), entry.id()));
        Ok(named.collect())
    }

    fn change(&self, commit: &Commit, at: Time) -> Change {
        let author = commit.author();
        let name = String::from_utf8_lossy(author.name_bytes()).into_owned();
        let email = String::from_utf8_lossy(author.email_bytes()).into_owned();
        let is_edge = commit.parent_count() == 0 && self.repo.is_shallow();
        Change { at, author: Some((name, email)), is_edge }
    }
}

/// The disk may ignore case where git does not.
fn key(file: &Path) -> String {
    paths::file_name(file).to_lowercase()
}
