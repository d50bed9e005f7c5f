//! Follows links on a project's behalf. A cloned repository must not be able to put `~/notes.md` in a briefing, so a
//! path leaves the project only through links that git confirms are the user's own.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::git::command;
use crate::project::Project;
use crate::{Error, Result};

const MAX_LINKS: usize = 40;

/// Where `path` leads. `pointer` is the file that named it, which counts as a link. The end need not exist.
pub fn reach(project: &Project, path: &Path, pointer: Option<&Path>) -> Result<PathBuf> {
    let name =
        || project.relative(pointer.unwrap_or(path)).unwrap_or_else(|| path.display().to_string());
    let mut links = Vec::from_iter(pointer.map(Path::to_owned));
    let (start, rest) = path
        .strip_prefix(&project.root)
        .map_or((Path::new(""), path), |rest| (&project.root, rest));
    let Some(end) = follow(start.to_owned(), rest, &mut links) else {
        return Err(Error::refused(format!("{} is a loop of links", name()), "remove the link"));
    };
    let top = project.git_root().unwrap_or(&project.root);
    // Git is asked from the link's own directory, which may belong to a submodule.
    let is_own = |link: &PathBuf| {
        link.parent()
            .and_then(|dir| command::tracked(dir, link))
            .is_some_and(|files| files.is_empty())
    };
    if end.starts_with(top) || links.iter().filter(|link| link.starts_with(top)).all(is_own) {
        return Ok(end);
    }
    let problem = format!(
        "{} leads out of the project through a link that git does not confirm is untracked",
        name()
    );
    Err(Error::refused(problem, "if the link is yours, untrack it with `git rm --cached`"))
}

fn follow(mut at: PathBuf, path: &Path, links: &mut Vec<PathBuf>) -> Option<PathBuf> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            _ => {
                at.push(part);
                if let Ok(target) = fs::read_link(&at) {
                    links.push(at.clone());
                    at.pop();
                    at = follow(
                        at,
                        dunce::simplified(&target),
                        Some(&mut *links).filter(|links| links.len() <= MAX_LINKS)?,
                    )?;
                }
            }
        }
    }
    Some(at)
}
