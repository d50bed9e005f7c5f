//! A project is a folder whose work is kept together, usually a git work tree. Every hook and
//! command begins by finding its project.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::owner::Owner;
use super::store::Store;
use crate::Time;
use crate::sys::git::{Branches, Checkout, Fate, Position, Repo};
use crate::sys::paths;

/// A folder whose work has a store of its own: usually a git work tree.
pub struct Project {
    pub root: PathBuf,
    /// Where the client was started, as it spelled it.
    pub launch: PathBuf,
    pub store: Store,
    /// The git work tree that it lies in, even one that cannot be opened.
    pub checkout: Option<Checkout>,
    /// Its folder is no longer there, or another repository has taken its path.
    pub is_gone: bool,
    pub(super) owner: OnceCell<Option<Owner>>,
}

impl Project {
    /// The repository, for questions whose answers can be done without.
    pub fn repo(&self) -> Option<&Repo> {
        self.checkout.as_ref()?.repo().ok()
    }

    /// Whether HEAD has a file at this path.
    pub fn is_committed(&self, path: &Path) -> bool {
        self.repo().is_some_and(|repo| repo.committed(path).is_some())
    }

    pub fn position(&self) -> Position {
        self.checkout.as_ref().map(|checkout| checkout.position().clone()).unwrap_or_default()
    }

    /// Whether the branch that was checked out `then` is checked out now, under any name.
    pub fn is_on_branch_of(&self, then: &Position, time: Time) -> bool {
        let now = self.position().branch;
        then.branch == now
            || self.checkout.as_ref().zip(now).is_some_and(|(checkout, now)| {
                Branches::of(checkout).fate(then, time) == Fate::Alive(now)
            })
    }

    /// The top of its work tree, or else its root.
    pub fn top(&self) -> &Path {
        self.checkout.as_ref().map_or(&self.root, |checkout| &checkout.top)
    }

    /// `path` relative to the project, if it lies within it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = paths::normal(&self.root.join(path));
        paths::relative(&path, &self.root)
            .or_else(|| paths::relative(&paths::canonical(&path), &self.root))
    }
}
