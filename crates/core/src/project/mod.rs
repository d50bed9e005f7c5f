//! Which project a hook or a command is about, and where its records are kept: the private
//! [`Store`] under the home directory, and [`Thoughts`] in the project.

pub mod link;
mod reach;
mod repository;
mod root;
mod sharing;
mod state;
mod store;
mod thoughts;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub use reach::follow_links;
pub use sharing::SENSITIVE;
pub use state::{Resumed, State};
pub use store::{Owner, PREFIX, Store, minute};
pub use thoughts::Thoughts;

use crate::sys::git::{Branches, Checkout, Fate, Position, Repo};
use crate::sys::{Environment, paths};
use crate::{Time, text};

pub struct Project {
    pub root: PathBuf,
    /// Where the client was started, as it spelled it.
    pub launch: PathBuf,
    pub store: Store,
    /// The git work tree that it lies in, even one that cannot be opened.
    pub checkout: Option<Checkout>,
    owner: OnceCell<Option<Owner>>,
}

impl Project {
    /// The repository, for questions whose answers can be done without.
    pub fn repo(&self) -> Option<&Repo> {
        self.checkout.as_ref()?.repo().ok()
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

    pub fn thoughts(&self) -> Thoughts<'_> {
        Thoughts::of(self)
    }

    /// `path` relative to the project, if it lies within it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = paths::normal(&self.root.join(path));
        paths::relative(&path, &self.root)
            .or_else(|| paths::relative(&paths::canonical(&path), &self.root))
    }

    /// `path` as a person in the project would write it.
    pub fn spell(&self, env: &Environment, path: &Path) -> String {
        let path = link::in_tree(self, path);
        text::safe_line(
            &paths::relative(&path, &self.root).unwrap_or_else(|| env.abbreviate(&path)),
            300,
        )
    }
}
