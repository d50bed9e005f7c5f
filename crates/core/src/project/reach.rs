//! Follows links on a project's behalf. A cloned repository must not be able to put `~/notes.md`
//! in a briefing, so a path leaves the project only through links that git confirms are untracked.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::model::Project;
use crate::sys::git::command;
use crate::sys::{Error, Result};

const MAX_LINKS: usize = 40;

/// Where `path` leads, which need not exist. `pointer` is a file that named it, as a link would.
pub fn follow_links(project: &Project, path: &Path, pointer: Option<&Path>) -> Result<PathBuf> {
    let mut walk = Walk { at: PathBuf::new(), links: Vec::from_iter(pointer.map(Path::to_owned)) };
    // The root has no links in it.
    let ended = match path.strip_prefix(&project.root) {
        Ok(rest) => {
            walk.at.clone_from(&project.root);
            walk.follow(rest)
        }
        Err(_) => walk.follow(path),
    };
    let top = project.top();
    if ended && (walk.at.starts_with(top) || walk.links.iter().all(|link| is_users_own(link, top)))
    {
        return Ok(walk.at);
    }
    let name =
        project.relative(pointer.unwrap_or(path)).unwrap_or_else(|| path.display().to_string());
    if !ended {
        return Err(Error::refused(format!("{name} is a loop of links"), "remove the link"));
    }
    Err(Error::refused(
        format!(
            "{name} leads out of the project through a link that git does not confirm is untracked"
        ),
        "if the link is yours, untrack it with `git rm --cached`",
    ))
}

fn is_users_own(link: &Path, top: &Path) -> bool {
    if !link.starts_with(top) {
        return true;
    }
    // Git is asked from the link's own directory, which may belong to a submodule.
    let tracked = link.parent().and_then(|dir| command::tracked(dir, link));
    tracked.is_some_and(|files| files.is_empty())
}

struct Walk {
    at: PathBuf,
    /// The links that have been passed through.
    links: Vec<PathBuf>,
}

impl Walk {
    /// False if the links do not end.
    fn follow(&mut self, path: &Path) -> bool {
        for part in path.components().filter(|&part| part != Component::CurDir) {
            if part == Component::ParentDir {
                self.at.pop();
                continue;
            }
            self.at.push(part);
            let Ok(target) = fs::read_link(&self.at) else { continue };
            self.links.push(self.at.clone());
            self.at.pop();
            if self.links.len() > MAX_LINKS || !self.follow(dunce::simplified(&target)) {
                return false;
            }
        }
        true
    }
}
