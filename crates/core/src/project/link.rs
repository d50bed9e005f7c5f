//! The optional link from `.claude/handoff` to the private store, so that handoffs open from the
//! editor while `git clean` and `git add` can reach only the link.

use std::fs;
use std::path::{Path, PathBuf};

use super::model::Project;
use super::reach::follow_links;
use super::shelf::Shelf;
use crate::sys::disk::{self, Writing};
use crate::sys::git::{Exclude, command};
use crate::sys::{Environment, Error, IoContext, Result, paths};
use crate::text;

#[derive(Debug, PartialEq)]
pub enum LinkStatus {
    Unlinked,
    Linked,
    /// The project is linked, but the link is gone or points elsewhere.
    Broken,
    /// The link is in place, but git would pick it up.
    Exposed,
    /// A real file or directory is in its place.
    Blocked,
}

pub fn path(project: &Project) -> PathBuf {
    project.root.join(".claude").join("handoff")
}

fn marker(project: &Project) -> PathBuf {
    project.store.shelf(Shelf::Top).join(".link")
}

fn is_in_place(project: &Project) -> bool {
    path(project).is_symlink()
        && paths::canonical(&path(project)) == paths::canonical(&project.store.shelf(Shelf::Top))
}

fn is_blocked(project: &Project) -> bool {
    path(project).symlink_metadata().is_ok_and(|metadata| !metadata.is_symlink())
}

pub fn status(project: &Project) -> LinkStatus {
    if is_in_place(project) {
        let is_ignored =
            project.checkout.as_ref().and_then(|git| command::ignores(&git.top, &path(project)));
        return if is_ignored == Some(false) { LinkStatus::Exposed } else { LinkStatus::Linked };
    }
    match (marker(project).exists(), is_blocked(project)) {
        (false, _) => LinkStatus::Unlinked,
        (true, true) => LinkStatus::Blocked,
        (true, false) => LinkStatus::Broken,
    }
}

/// Nothing changes unless git confirms that it will ignore the link.
pub fn make(env: &Environment, project: &Project) -> Result<()> {
    if is_blocked(project) {
        let problem = format!("{} is a real file or directory", path(project).display());
        return Err(Error::refused(problem, "move it away, then run `handoff link` again"));
    }
    let dir = follow_links(project, &project.root.join(".claude"), None)?;
    let link = dir.join("handoff");
    if let Some(checkout) = project.checkout.as_ref().filter(|git| link.starts_with(&git.top)) {
        Exclude::of(checkout).ensure(&link)?;
    }
    let store = project.make_store(env)?;
    fs::create_dir_all(&dir).context("create", &dir)?;
    disk::symlink(&store.shelf(Shelf::Top), &link)?;
    Writing::private().write(&marker(project), "")
}

pub fn remove(project: &Project) -> Result<()> {
    if is_in_place(project) {
        disk::remove(&path(project))?;
    }
    disk::remove(&marker(project))
}

/// Puts back a link that `git clean` removed.
pub(crate) fn repair(env: &Environment, project: &Project) -> Result<()> {
    if marker(project).exists() && !is_in_place(project) && !is_blocked(project) {
        make(env, project)
    } else {
        Ok(())
    }
}

/// `file` as seen through the link, if the project is linked and the file is in its store.
pub fn in_tree(project: &Project, file: &Path) -> PathBuf {
    match file.strip_prefix(project.store.shelf(Shelf::Top)) {
        Ok(rest) if is_in_place(project) => path(project).join(rest),
        _ => file.to_owned(),
    }
}

impl Project {
    /// `path` as a person in the project would write it.
    pub fn spell(&self, env: &Environment, path: &Path) -> String {
        let path = in_tree(self, path);
        let spelled = paths::relative(&path, &self.root).unwrap_or_else(|| env.abbreviate(&path));
        text::safe_line(&spelled, 300)
    }
}
