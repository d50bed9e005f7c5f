//! What git knows. Objects and references are read in-process; whatever depends on the index is asked of `git` itself,
//! because libgit2 misreads sparse checkouts and split indexes. Nothing here writes to the index or takes a git lock.

pub mod command;
mod exclude;
mod history;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use exclude::Exclude;
use git2::{Oid, Repository, RepositoryOpenFlags, RepositoryState};
use handoff_transcript::text;
pub use history::{Change, Progress};

use crate::disk;

/// A larger file is compared by its size alone.
const MAX_COMPARED: u64 = 2 << 20;

pub struct Repo {
    repo: Repository,
    pub top: PathBuf,
    head: OnceCell<Option<Oid>>,
}

impl Repo {
    /// Ignores `GIT_DIR` and its kin, which a hook may inherit from anywhere.
    pub fn open(top: &Path) -> Option<Self> {
        let repo = Repository::open_ext(top, RepositoryOpenFlags::NO_SEARCH, None::<&Path>).ok()?;
        Some(Self { repo, top: top.to_owned(), head: OnceCell::new() })
    }

    pub fn are_worktrees(a: &Path, b: &Path) -> bool {
        Self::open(a).zip(Self::open(b)).is_some_and(|(a, b)| a.common_dir() == b.common_dir())
    }

    /// The tops of all of its work trees.
    pub fn worktrees(&self) -> BTreeSet<PathBuf> {
        let common = self.common_dir();
        let linked = disk::entries(&common.join("worktrees")).filter_map(|entry| {
            // Each names its work tree's `.git` file.
            Some(
                entry.path().join(fs::read_to_string(entry.path().join("gitdir")).ok()?.trim_end()),
            )
        });
        linked
            .chain([common.clone()])
            .filter_map(|git| Some(disk::canonical(git.parent()?)))
            .chain([self.top.clone()])
            .collect()
    }

    /// The `.git` directory that all of its worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        disk::canonical(self.repo.commondir())
    }

    /// Also a branch with no commits yet, and the one being rebased.
    pub fn branch(&self) -> Option<String> {
        let head = self.repo.find_reference("HEAD").ok()?;
        let rebased =
            |dir: &str| fs::read_to_string(self.repo.path().join(dir).join("head-name")).ok();
        let name =
            head.symbolic_target_bytes().map(|name| String::from_utf8_lossy(name).into_owned());
        let name = name.or_else(|| rebased("rebase-merge")).or_else(|| rebased("rebase-apply"))?;
        Some(text::safe_line(name.strip_prefix("refs/heads/")?, 200))
    }

    pub fn has_branch(&self, name: &str) -> bool {
        self.repo.find_branch(name, git2::BranchType::Local).is_ok()
    }

    pub fn head(&self) -> Option<String> {
        self.head_id().map(|id| id.to_string())
    }

    fn head_id(&self) -> Option<Oid> {
        *self.head.get_or_init(|| self.repo.refname_to_id("HEAD").ok())
    }

    /// The merge, rebase or the like that is under way.
    pub fn operation(&self) -> Option<&'static str> {
        match self.repo.state() {
            RepositoryState::Clean => None,
            RepositoryState::Merge => Some("merge"),
            RepositoryState::Revert | RepositoryState::RevertSequence => Some("revert"),
            RepositoryState::CherryPick | RepositoryState::CherryPickSequence => {
                Some("cherry-pick")
            }
            RepositoryState::Bisect => Some("bisect"),
            _ => Some("rebase"),
        }
    }

    pub fn user_email(&self) -> Option<String> {
        self.repo.config().ok()?.get_string("user.email").ok()
    }

    pub fn ignores(&self, path: &Path) -> bool {
        disk::relative(path, &self.top)
            .is_some_and(|path| self.repo.is_path_ignored(path).unwrap_or(false))
    }

    /// The id of what HEAD has at `path`.
    pub fn committed(&self, path: &Path) -> Option<String> {
        self.entry(self.head_id()?, path).map(|id| id.to_string())
    }

    fn entry(&self, commit: Oid, path: &Path) -> Option<Oid> {
        let tree = self.repo.find_commit(commit).ok()?.tree().ok()?;
        match disk::relative(path, &self.top)?.as_str() {
            "" => Some(tree.id()),
            path => tree.get_path(path.as_ref()).ok().map(|entry| entry.id()),
        }
    }

    /// Whether the file at `path` is not what HEAD has. Line endings do not count, since git may convert them.
    pub fn differs(&self, path: &Path) -> bool {
        let committed = self.head_id().and_then(|head| self.entry(head, path));
        let (Some(id), Ok(metadata)) = (committed, path.symlink_metadata()) else {
            return committed.is_some() != path.symlink_metadata().is_ok();
        };
        if !metadata.is_file() {
            return false;
        }
        match disk::read(path, MAX_COMPARED) {
            Ok(bytes) => self.repo.find_blob(id).is_ok_and(|blob| {
                let without_returns = |byte: &&u8| **byte != b'\r';
                blob.content() != bytes
                    && !blob
                        .content()
                        .iter()
                        .filter(without_returns)
                        .eq(bytes.iter().filter(without_returns))
            }),
            Err(_) => self
                .repo
                .odb()
                .and_then(|odb| odb.read_header(id))
                .is_ok_and(|(size, _)| size as u64 != metadata.len()),
        }
    }
}
