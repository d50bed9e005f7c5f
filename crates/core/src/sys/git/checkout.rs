//! A checkout is a git work tree. Its branch and commit are read here from a few small files in
//! `.git`, because opening the repository takes a third of the time of a start, and most starts
//! need nothing more.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::repo::Repo;
use crate::Time;
use crate::sys::{Error, Result, disk, paths};
use crate::text;

pub struct Checkout {
    pub top: PathBuf,
    git_dir: PathBuf,
    /// The `.git` directory that all of its worktrees share.
    pub common_dir: PathBuf,
    repo: OnceCell<Result<Repo, String>>,
    position: OnceCell<Position>,
}

/// Where a work tree stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    /// Also a branch with no commits yet, and the one being rebased.
    pub branch: Option<String>,
    pub head: Option<String>,
    /// Names this clone of the repository, once it has a commit. It shows later that the branch
    /// was really here.
    pub clone: Option<String>,
}

impl Checkout {
    /// The work tree whose top is `dir`, if it is one.
    pub fn at(dir: &Path) -> Option<Self> {
        let dot_git = dir.join(".git");
        let (git_dir, common_dir) = if dot_git.join("HEAD").exists() {
            (dot_git.clone(), dot_git)
        } else {
            let git_dir = dir.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?);
            let common = first_line(&git_dir.join("commondir")).unwrap_or_default();
            (git_dir.clone(), paths::canonical(&git_dir.join(common)))
        };
        let top = dir.to_owned();
        Some(Self { top, git_dir, common_dir, repo: OnceCell::new(), position: OnceCell::new() })
    }

    pub fn repo(&self) -> Result<&Repo> {
        let open = || Repo::open(&self.top).map_err(|error| error.message().to_owned());
        self.repo.get_or_init(open).as_ref().map_err(|cause| {
            let problem = format!("could not open the git repository: {cause}");
            Error::refused(problem, "check that `git status` works here")
        })
    }

    /// Why the repository could not be opened, if that has been tried.
    pub fn refusal(&self) -> Option<Error> {
        self.repo.get().and_then(|_| self.repo().err())
    }

    /// The main work tree, or a bare repository's own directory.
    pub fn main(&self) -> &Path {
        match self.common_dir.parent() {
            Some(top) if self.common_dir.ends_with(".git") => top,
            _ => &self.common_dir,
        }
    }

    /// The tops of all of its work trees.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        let mut tops = vec![self.main().to_owned()];
        for entry in disk::entries(&self.common_dir.join("worktrees"))? {
            if let Some(dot_git) = first_line(&entry.path().join("gitdir")) {
                tops.extend(entry.path().join(dot_git).parent().map(paths::canonical));
            }
        }
        Ok(tops)
    }

    /// The branches that are checked out in any of its work trees.
    pub fn branches_in_use(&self) -> Result<Vec<String>> {
        let linked = disk::entries(&self.common_dir.join("worktrees"))?;
        let git_dirs = linked.iter().map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let heads = git_dirs.filter_map(|dir| first_line(&dir.join("HEAD")));
        Ok(heads.filter_map(|head| branch_name(head.strip_prefix("ref: ")?)).collect())
    }

    /// Whether another branch has been checked out since `time`.
    pub fn has_switched_since(&self, time: Time) -> bool {
        self.git_dir.join("HEAD").metadata().is_ok_and(|file| disk::modified(&file) > time)
    }

    pub fn position(&self) -> &Position {
        self.position.get_or_init(|| self.loose_position().unwrap_or_else(|| self.any_position()))
    }

    /// HEAD on a branch whose reference is a file, as it is after any commit.
    fn loose_position(&self) -> Option<Position> {
        let head = first_line(&self.git_dir.join("HEAD"))?;
        let reference = head.strip_prefix("ref: ").filter(|name| paths::stays_inside(name))?;
        let id = first_line(&self.common_dir.join(reference))?;
        let is_id = id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| self.position_at(branch_name(reference), Some(id)))
    }

    fn any_position(&self) -> Position {
        let Ok(repo) = self.repo() else { return Position::default() };
        let head = repo.repo.find_reference("HEAD");
        let target =
            head.iter().find_map(|head| head.symbolic_target_bytes()).map(String::from_utf8_lossy);
        let rebased = ["rebase-merge", "rebase-apply"]
            .into_iter()
            .find_map(|dir| first_line(&self.git_dir.join(dir).join("head-name")));
        let branch = target.as_deref().or(rebased.as_deref()).and_then(branch_name);
        self.position_at(branch, repo.head.map(|id| id.to_string()))
    }

    fn position_at(&self, branch: Option<String>, head: Option<String>) -> Position {
        let identity = head.as_ref().and_then(|_| disk::identity(&self.common_dir));
        Position { branch, head, clone: identity.map(|identity| text::fingerprint(identity, 8)) }
    }
}

fn branch_name(reference: &str) -> Option<String> {
    Some(text::safe_line(reference.strip_prefix("refs/heads/")?, 200))
}

/// `None` for a file that git has not made, or is not a small regular one.
fn first_line(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    let text = (metadata.is_file() && metadata.len() < 4096).then(|| fs::read(path))?.ok()?;
    Some(String::from_utf8_lossy(&text).lines().next()?.to_owned())
}
