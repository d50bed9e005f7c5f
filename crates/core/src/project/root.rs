//! Finds the project for a directory. Its root is the nearest folder with `thoughts/`, or else the
//! top of the git work tree. Finding a project may rename its store: see `claim.rs`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::model::Project;
use super::owner::Ownership;
use super::shelf::Shelf;
use super::store::Store;
use super::thoughts::Thoughts;
use crate::sys::git::Checkout;
use crate::sys::{Environment, disk, paths};

impl Project {
    /// The project of a client that was started in `launch` and is now in `cwd`. `known` is the
    /// root that its session has had so far. A `cd` changes nothing, but entering a worktree does.
    pub fn find(env: &Environment, launch: &Path, known: Option<&Path>, cwd: &Path) -> Self {
        if let Some(named) = &env.named_project {
            return Self::at(env, named);
        }
        let start = known.map_or_else(|| paths::canonical(launch), Path::to_owned);
        let checkout = checkout_around(env, &start);
        // A worktree that has been removed is still that session's project.
        if start != cwd && start.exists() {
            let cwd = paths::canonical(cwd);
            if let (Some(before), Some(now)) = (&checkout, checkout_around(env, &cwd))
                && before.top != now.top
                && before.common_dir == now.common_dir
            {
                return Self::open_and_claim_store(
                    env,
                    root_of(env, &cwd, Some(&now)),
                    &cwd,
                    Some(now),
                );
            }
        }
        let root = if known.is_some() { start } else { root_of(env, &start, checkout.as_ref()) };
        Self::open_and_claim_store(env, root, launch, checkout)
    }

    /// The project in exactly this directory.
    pub fn at(env: &Environment, dir: &Path) -> Self {
        let root = paths::canonical(dir);
        let checkout = checkout_around(env, &root);
        Self::open_and_claim_store(env, root, dir, checkout)
    }

    /// The project whose store this is. Its folder may be gone.
    pub fn of_store(env: &Environment, store: Store) -> Self {
        let owner = env.or_report(store.owner()).flatten();
        // The shell skill's stores do not say whose they are.
        let root = owner.as_ref().map_or(store.shelf(Shelf::Top), |owner| owner.project.clone());
        let is_there = owner.is_some() && root.exists();
        let checkout = if is_there { checkout_around(env, &root) } else { None };
        let folder = owner.as_ref().and_then(|owner| owner.folder.clone());
        let is_gone = !is_there
            || store != Store::of(env, &root)
            || (folder != disk::identity(&root)
                && store.ownership(&root, checkout.as_ref()) != Ownership::Own);
        let checkout = checkout.filter(|_| !is_gone);
        Self { launch: root.clone(), root, store, checkout, is_gone, owner: owner.into() }
    }

    /// The project whose folder has this identity, wherever that has gone.
    pub fn of_folder(env: &Environment, folder: &str) -> Option<Self> {
        let mut stores = env.or_report(Store::all(env))?.into_iter();
        let store = stores.find(|store| {
            store
                .owner()
                .is_ok_and(|owner| owner.is_some_and(|own| own.folder.as_deref() == Some(folder)))
        });
        Some(Self::of_store(env, store?))
    }

    /// This may rename stores, so that the one at the project's name is the project's own.
    fn open_and_claim_store(
        env: &Environment,
        root: PathBuf,
        launch: &Path,
        checkout: Option<Checkout>,
    ) -> Self {
        let is_gone = !root.exists();
        let mut project = Self {
            store: Store::of(env, &root),
            checkout: checkout.filter(|_| !is_gone),
            root,
            launch: launch.components().collect(),
            is_gone,
            owner: OnceCell::new(),
        };
        project.claim_store(env);
        project
    }
}

/// `start` and the directories above it, short of the home directory.
fn upwards<'a>(env: &Environment, start: &'a Path) -> impl Iterator<Item = &'a Path> {
    let home = OnceCell::new();
    start.ancestors().take_while(move |&dir| {
        dir == start || dir != home.get_or_init(|| paths::canonical(&env.home))
    })
}

fn checkout_around(env: &Environment, start: &Path) -> Option<Checkout> {
    upwards(env, start).find_map(Checkout::at)
}

/// The nearest directory with a thoughts store, or else the top of the work tree, or else `start`.
fn root_of(env: &Environment, start: &Path, checkout: Option<&Checkout>) -> PathBuf {
    let top = checkout.map(|checkout| checkout.top.as_path());
    let is_within_reach = |dir: &&Path| match top {
        Some(top) => dir.starts_with(top) && *dir != top,
        None => *dir == start || !is_public(dir),
    };
    let nearest =
        upwards(env, start).take_while(is_within_reach).find(|dir| Thoughts::exist_in(dir));
    nearest.or(top).unwrap_or(start).to_owned()
}

/// Whether anyone could have put a handoff there, as in `/tmp`.
#[cfg(unix)]
fn is_public(dir: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    dir.metadata().is_ok_and(|metadata| metadata.mode() & 0o002 != 0)
}

#[cfg(not(unix))]
fn is_public(_dir: &Path) -> bool {
    false
}
