//! Which project a hook or a command is about.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

use crate::git::{Exclude, Repo};
use crate::session::Session;
use crate::store::{Store, Thoughts};
use crate::{Environment, Error, Result, disk};

pub struct Project {
    pub root: PathBuf,
    /// Where the client was started, as it spelled it.
    pub launch: PathBuf,
    pub store: Store,
    git_root: Option<PathBuf>,
    repo: OnceCell<Option<Repo>>,
}

impl Project {
    /// The project of whoever is running the `handoff` command.
    pub fn of_caller(env: &Environment) -> Self {
        Self::find(env, &env.cwd, Session::calling(env).as_ref())
    }

    pub fn find(env: &Environment, cwd: &Path, noted: Option<&Session>) -> Self {
        if let Some(named) = env.dir_flag.as_ref().or(env.named_project.as_ref()) {
            return Self::at(env, named);
        }
        let home = disk::canonical(&env.home);
        let launch = noted
            .map(|session| session.launch.as_path())
            .or(env.client_project.as_deref())
            .unwrap_or(cwd);
        let mut start =
            noted.map_or_else(|| disk::canonical(launch), |session| session.project.clone());
        let mut top = git_root(&start, &home);
        let mut is_settled = noted.is_some();
        // A worktree that has been removed is still that session's project.
        if start != cwd && start.exists() {
            let cwd = disk::canonical(cwd);
            let other = git_root(&cwd, &home);
            if top
                .as_ref()
                .zip(other.as_ref())
                .is_some_and(|(a, b)| a != b && Repo::are_worktrees(a, b))
            {
                (start, top, is_settled) = (cwd, other, false);
            }
        }
        let root = if is_settled {
            &start
        } else {
            nearest_thoughts(&start, top.as_deref(), &home).or(top.as_deref()).unwrap_or(&start)
        };
        Self::new(env, root.to_owned(), launch, top.clone())
    }

    /// The project in exactly this directory.
    pub fn at(env: &Environment, dir: &Path) -> Self {
        let root = disk::canonical(dir);
        let top = git_root(&root, &disk::canonical(&env.home));
        Self::new(env, root, dir, top)
    }

    fn new(env: &Environment, root: PathBuf, launch: &Path, git_root: Option<PathBuf>) -> Self {
        let git_root = git_root.filter(|_| root.exists());
        Self {
            store: Store::of(env, &root),
            root,
            launch: launch.components().collect(),
            git_root,
            repo: OnceCell::new(),
        }
    }

    pub fn repo(&self) -> Option<&Repo> {
        self.repo.get_or_init(|| Repo::open(self.git_root.as_ref()?)).as_ref()
    }

    /// The top of the git work tree that it lies in, even one that cannot be opened.
    pub fn git_root(&self) -> Option<&Path> {
        self.git_root.as_deref()
    }

    /// `None` outside a repository.
    pub(crate) fn exclude(&self) -> Result<Option<Exclude>> {
        let unreadable = || {
            Error::refused(
                "could not open the git repository",
                "check that `git status` works here",
            )
        };
        self.git_root
            .as_ref()
            .map(|_| self.repo().map(Exclude::of).ok_or_else(unreadable))
            .transpose()
    }

    pub fn branch(&self) -> Option<String> {
        self.repo()?.branch()
    }

    pub fn thoughts(&self) -> Thoughts<'_> {
        Thoughts::of(self)
    }

    /// Its own store, and the one that the shell skill keyed on the launch directory, if that is another.
    pub fn stores(&self, env: &Environment) -> Vec<Store> {
        let is_within = || disk::canonical(&self.launch).starts_with(&self.root);
        let launched =
            (self.launch != self.root && is_within()).then(|| Store::of(env, &self.launch));
        // A store that names its project belongs to that project.
        [self.store.clone()]
            .into_iter()
            .chain(launched.filter(|store| store.dir.is_dir() && store.owner().is_none()))
            .collect()
    }

    /// `path` relative to the project, if it lies within it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for part in self.root.join(path).components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                part => plain.push(part),
            }
        }
        disk::relative(&plain, &self.root)
            .or_else(|| disk::relative(&disk::canonical(&plain), &self.root))
    }
}

/// `start` and the directories above it, short of the home directory.
fn upwards<'a>(start: &'a Path, home: &Path) -> impl Iterator<Item = &'a Path> {
    start.ancestors().take_while(move |&dir| dir == start || dir != home)
}

fn git_root(start: &Path, home: &Path) -> Option<PathBuf> {
    let is_top = |dir: &&Path| dir.join(".git/HEAD").exists() || dir.join(".git").is_file();
    upwards(start, home).find(is_top).map(Path::to_owned)
}

fn nearest_thoughts<'a>(start: &'a Path, top: Option<&Path>, home: &Path) -> Option<&'a Path> {
    let may_reach = |dir: &&Path| {
        top.map_or_else(|| *dir == start || !is_public(dir), |top| dir.starts_with(top))
    };
    upwards(start, home).take_while(may_reach).find(|dir| Thoughts::exist_in(dir))
}

/// Whether anyone could have put a handoff there, as in `/tmp`.
#[cfg(unix)]
fn is_public(dir: &Path) -> bool {
    dir.metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o002 != 0)
}

#[cfg(not(unix))]
fn is_public(_dir: &Path) -> bool {
    false
}
