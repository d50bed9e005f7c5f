//! A store belongs to a repository, not to a path. `project.json` says which one, since the store's
//! name has only a hash of the path.
//!
//! It is the same repository if it is the same folder, moved or not, or a fresh clone at the same
//! path that has the same first commit.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::shelf::Shelf;
use super::store::Store;
use crate::Time;
use crate::sys::disk::{self, Writing};
use crate::sys::git::Checkout;
use crate::sys::{Environment, Result, paths};

/// How many of a shelf's newest records are asked which commit they were made at.
const MOST_WITNESSES: usize = 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Owner {
    #[serde(with = "paths")]
    pub project: PathBuf,
    /// The git directory that its worktrees share.
    #[serde(with = "paths::optional")]
    pub repository: Option<PathBuf>,
    /// The identity of the project's folder, by which it is known after a move.
    pub folder: Option<String>,
    /// The folders that had the store before a fresh clone took their path, and until when.
    pub earlier_folders: Vec<(String, Time)>,
    /// The repository's first commit, by which a fresh clone of it is recognised.
    pub first_commit: Option<String>,
    /// The store's name before it was first renamed. Ids are made from it.
    pub first_name: Option<String>,
    /// The last `HANDOFF_RETAIN` that was set for it, in hours.
    pub retain_hours: Option<i64>,
    /// In the store of a repository's main work tree: the names of the repository's other stores.
    pub members: Option<Vec<String>>,
}

/// Whose a store is, seen from a folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ownership {
    Own,
    Another,
    /// Nothing shows whose it is.
    Unknown,
}

impl Store {
    pub(super) fn owner_file(&self) -> PathBuf {
        self.shelf(Shelf::Top).join("project.json")
    }

    pub fn owner(&self) -> Result<Option<Owner>> {
        disk::read_json(&self.owner_file())
    }

    pub(super) fn update_owner(
        &self,
        env: &Environment,
        change: impl FnOnce(Owner) -> Result<Owner>,
    ) -> Result<()> {
        disk::private_dir(&self.shelf(Shelf::Top))?;
        disk::set_mode(&self.shelf(Shelf::Top), 0o700)?;
        let _lock = self.lock()?;
        let path = self.owner_file();
        let before = disk::set_aside_if_damaged(env, &path, self.owner())?;
        let after = change(before.clone().unwrap_or_default())?;
        if before.as_ref() == Some(&after) {
            Ok(())
        } else {
            Writing::private().json(&path, &after)
        }
    }

    /// Whether the store belongs to the folder that is now at `root`.
    pub(super) fn ownership(&self, root: &Path, checkout: Option<&Checkout>) -> Ownership {
        let owner = self.owner();
        let known = owner.as_ref().ok().and_then(Option::as_ref);
        let folders = known.and_then(|owner| owner.folder.clone()).zip(disk::identity(root));
        if folders.as_ref().is_some_and(|(then, now)| then == now) {
            return Ownership::Own;
        }
        let mut commits = Vec::from_iter(known.and_then(|owner| owner.first_commit.clone()));
        commits.extend(self.recorded_commits());
        let repo = checkout.map(Checkout::repo);
        if let Some(Ok(repo)) = &repo
            && commits.iter().any(|commit| repo.shares_history_with(commit))
        {
            return Ownership::Own;
        }
        // Version 1 did not record the folder, and the shell skill recorded nothing. Such a store
        // is taken to belong to a folder that is older than it.
        let is_old_folder = disk::birth(root) <= disk::birth(&self.shelf(Shelf::Top));
        let is_unchallenged = match &owner {
            Ok(None) => is_old_folder || self.records().is_ok_and(|files| files.is_empty()),
            Ok(Some(_)) => is_old_folder && folders.is_none(),
            Err(_) => is_old_folder && commits.is_empty(),
        };
        let can_tell = matches!(repo, Some(Ok(repo)) if repo.has_whole_history());
        match (is_unchallenged, can_tell && !commits.is_empty() && owner.is_ok()) {
            (true, _) => Ownership::Own,
            (false, true) => Ownership::Another,
            (false, false) => Ownership::Unknown,
        }
    }

    /// The commits at which its newest records were made. Each names one near its start.
    fn recorded_commits(&self) -> Vec<String> {
        let mut commits = Vec::new();
        for shelf in [Shelf::Sessions, Shelf::Archive] {
            let files = disk::files(&self.shelf(shelf), |name| !name.ends_with(".txt"));
            for file in files.unwrap_or_default().iter().take(MOST_WITNESSES) {
                if let Ok(start) = disk::read_start(&file.path, 2048)
                    && let Some((_, rest)) = start.split_once("\"head\":\"")
                {
                    commits.extend(rest.split('"').next().map(str::to_owned));
                }
            }
        }
        commits
    }
}
