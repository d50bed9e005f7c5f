//! An open repository, and questions about single files in it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use git2::{Oid, Repository, RepositoryOpenFlags, RepositoryState, Tree};

use super::command;
use crate::sys::{disk, paths};

/// A larger file is compared by its size alone.
const MAX_COMPARED: u64 = 2 << 20;

pub(super) type GitResult<T> = Result<T, git2::Error>;

/// An open repository. Its answers describe drift and loose ends, so an object that cannot be read
/// counts as absent; only [`Repo::last_changes`] decides trust, and that says when it cannot tell.
pub struct Repo {
    pub(super) repo: Repository,
    pub top: PathBuf,
    pub(super) head: Option<Oid>,
}

impl Repo {
    /// Ignores `GIT_DIR` and its kin, which a hook may inherit from anywhere.
    pub(super) fn open(top: &Path) -> GitResult<Self> {
        let repo = open_as_git_would(top)?;
        let head = match repo.refname_to_id("HEAD") {
            Err(error) if error.code() == git2::ErrorCode::NotFound => None,
            head => Some(head?),
        };
        Ok(Self { repo, top: top.to_owned(), head })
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

    /// Whether git would put `email` on a commit made here.
    pub fn is_users_address(&self, email: &str) -> bool {
        let configured = self.repo.config().and_then(|config| config.get_string("user.email"));
        configured.is_ok_and(|own| own.eq_ignore_ascii_case(email))
            || command::author_email(&self.top).is_some_and(|own| own.eq_ignore_ascii_case(email))
    }

    /// Whether a web address such as `https://host/team/app/pull/7` is within one of the remotes.
    pub fn is_at_a_remote(&self, address: &str) -> bool {
        let address = address.trim_start_matches("https://").to_lowercase();
        let Ok(names) = self.repo.remotes() else { return false };
        let mut remotes = names.iter().flatten().flat_map(|name| self.repo.find_remote(name));
        remotes.any(|remote| {
            // It may be `https://user@host/team/app.git` or `git@host:team/app`.
            let url = String::from_utf8_lossy(remote.url_bytes()).to_lowercase();
            let place = url.rsplit("://").next().and_then(|rest| rest.rsplit('@').next());
            let place = place.unwrap_or_default().trim_end_matches('/').trim_end_matches(".git");
            address.starts_with(&(place.replace(':', "/") + "/"))
        })
    }

    pub fn ignores(&self, path: &Path) -> bool {
        let path = paths::relative(path, &self.top);
        path.is_some_and(|path| self.repo.is_path_ignored(path).unwrap_or(false))
    }

    /// The id of what HEAD has at `path`.
    pub fn committed(&self, path: &Path) -> Option<String> {
        Some(self.entry(self.head?, path).ok()??.to_string())
    }

    pub(super) fn entry(&self, commit: Oid, path: &Path) -> GitResult<Option<Oid>> {
        let Some(path) = paths::relative(path, &self.top) else { return Ok(None) };
        let mut id = self.repo.find_commit(commit)?.tree_id();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            match child(&self.repo.find_tree(id)?, name) {
                Some(child) => id = child,
                None => return Ok(None),
            }
        }
        Ok(Some(id))
    }

    /// Whether the file at `path` is not what HEAD has.
    pub fn differs(&self, path: &Path) -> bool {
        match self.head.and_then(|head| self.entry(head, path).ok()?) {
            Some(blob) => self.differs_from(blob, path),
            None => path.symlink_metadata().is_ok(),
        }
    }

    /// Line endings do not count, since git may convert them.
    pub(super) fn differs_from(&self, blob: Oid, path: &Path) -> bool {
        let Ok(metadata) = path.symlink_metadata() else { return true };
        if !metadata.is_file() {
            return false;
        }
        let Ok(bytes) = disk::read(path, MAX_COMPARED) else {
            let header = self.repo.odb().and_then(|odb| odb.read_header(blob));
            return header.is_ok_and(|(size, _)| size as u64 != metadata.len());
        };
        self.repo.find_blob(blob).is_ok_and(|blob| {
            let is_kept = |byte: &&u8| **byte != b'\r';
            blob.content() != bytes
                && !blob.content().iter().filter(is_kept).eq(bytes.iter().filter(is_kept))
        })
    }
}

/// libgit2 refuses a partial clone, and does not read `safe.directory` from the environment.
#[expect(unsafe_code, reason = "libgit2's settings are global")]
fn open_as_git_would(top: &Path) -> GitResult<Repository> {
    static OPENING: Mutex<()> = Mutex::new(());
    let _turn = OPENING.lock();
    let open = || Repository::open_ext(top, RepositoryOpenFlags::NO_SEARCH, None::<&Path>);
    // SAFETY: libgit2 reads these settings only while it opens a repository, which the lock covers.
    unsafe {
        git2::opts::set_extensions(&["partialclone"])?;
        git2::opts::set_verify_owner_validation(true)?;
        match open() {
            Err(error) if error.code() == git2::ErrorCode::Owner && command::opens(top) => {
                git2::opts::set_verify_owner_validation(false)?;
                open()
            }
            repo => repo,
        }
    }
}

/// On a disk that ignores case, `HANDOFF.md` opens the `handoff.md` that git tracks.
fn child(tree: &Tree, name: &str) -> Option<Oid> {
    let exact = tree.get_name(name);
    let entry = exact.or_else(|| {
        tree.iter().find(|entry| entry.name_bytes().eq_ignore_ascii_case(name.as_bytes()))
    });
    entry.map(|entry| entry.id())
}
