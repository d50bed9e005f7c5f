//! The optional link from `.claude/handoff` to the private store, so that handoffs open from the editor while
//! `git clean` and `git add` can reach only the link.

use std::fs;
use std::path::{Path, PathBuf};

use super::reach;
use crate::disk::{self, Writing};
use crate::git::command;
use crate::project::Project;
use crate::{Doing, Error, Result};

#[derive(Debug, PartialEq)]
pub enum Status {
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
    project.root.join(".claude/handoff")
}

fn marker(project: &Project) -> PathBuf {
    project.store.dir.join(".link")
}

fn is_in_place(project: &Project) -> bool {
    path(project).is_symlink()
        && disk::canonical(&path(project)) == disk::canonical(&project.store.dir)
}

fn is_blocked(project: &Project) -> bool {
    path(project).symlink_metadata().is_ok_and(|metadata| !metadata.is_symlink())
}

pub fn status(project: &Project) -> Status {
    match (is_in_place(project), marker(project).exists()) {
        (true, _)
            if project.git_root().and_then(|top| command::ignores(top, &path(project)))
                == Some(false) =>
        {
            Status::Exposed
        }
        (true, _) => Status::Linked,
        (false, false) => Status::Unlinked,
        (false, true) if is_blocked(project) => Status::Blocked,
        (false, true) => Status::Broken,
    }
}

/// Nothing changes unless git confirms that it will ignore the link.
pub fn make(project: &Project) -> Result<()> {
    if is_blocked(project) {
        let problem = format!("{} is a real file or directory", path(project).display());
        return Err(Error::refused(problem, "move it away, then run `handoff link` again"));
    }
    let dir = reach(project, &project.root.join(".claude"), None)?;
    let link = dir.join("handoff");
    if let Some(exclude) = project.exclude()?.filter(|exclude| link.starts_with(&exclude.top)) {
        exclude.ensure(&link, &link)?;
    }
    let store = project.make_store()?;
    fs::create_dir_all(&dir).doing("create", &dir)?;
    disk::symlink(&store.dir, &link)?;
    Writing::private().write(&marker(project), "")
}

pub fn remove(project: &Project) -> Result<()> {
    if is_in_place(project) {
        disk::remove_link(&path(project))?;
    }
    disk::remove(&marker(project))
}

/// Puts back a link that `git clean` removed.
pub(crate) fn repair(project: &Project) -> Result<()> {
    if marker(project).exists() && !is_in_place(project) && !is_blocked(project) {
        make(project)
    } else {
        Ok(())
    }
}

/// `file` as seen through the link, if the project is linked and the file is in its store.
pub fn in_tree(project: &Project, file: &Path) -> PathBuf {
    match file.strip_prefix(&project.store.dir) {
        Ok(rest) if is_in_place(project) => path(project).join(rest),
        _ => file.to_owned(),
    }
}
