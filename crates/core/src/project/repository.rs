//! The stores of one repository. Each worktree has its own, and the main work tree's lists the
//! others, so that finding them does not mean reading every store on the machine.

use std::path::Path;

use super::{Owner, Project, Store};
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Result};

impl Project {
    fn owner(&self, env: &Environment) -> Option<&Owner> {
        self.owner.get_or_init(|| env.or_report(self.store.owner()).flatten()).as_ref()
    }

    /// What its records' ids are made from. It stays the same when the project moves.
    pub fn id_seed(&self, env: &Environment) -> String {
        self.owner(env)
            .and_then(|owner| owner.first_name.clone())
            .unwrap_or_else(|| self.store.name())
    }

    /// Makes its private store, or adopts the one that the shell skill made.
    pub fn make_store(&self, env: &Environment) -> Result<&Store> {
        let described = self.describe(&self.root, self.owner(env).cloned().unwrap_or_default());
        if self.owner(env) != Some(&described) {
            update_owner(env, &self.store, |owner| Ok(self.describe(&self.root, owner)))?;
        }
        let Some(checkout) = &self.checkout else { return Ok(&self.store) };
        let main = Store::of(env, checkout.main());
        let name = self.store.name();
        let is_listed = |names: Vec<String>| main == self.store || names.contains(&name);
        if !self.listed_members(env).is_some_and(is_listed) {
            update_owner(env, &main, |owner| {
                let mut members = match owner.members.clone() {
                    Some(members) => members,
                    None => self.search_for_members(env)?,
                };
                members.push(name.clone());
                members.retain(|member| *member != main.name());
                members.sort();
                members.dedup();
                Ok(Owner { members: Some(members), ..self.describe(checkout.main(), owner) })
            })?;
        }
        Ok(&self.store)
    }

    /// `owner`, with what is true now of the folder at `root`. A folder that is gone says nothing.
    fn describe(&self, root: &Path, owner: Owner) -> Owner {
        let repository = self.checkout.as_ref().map(|checkout| checkout.common_dir.clone());
        Owner {
            project: root.to_owned(),
            repository: repository.or(owner.repository),
            folder: disk::identity(root).or(owner.folder),
            ..owner
        }
    }

    fn listed_members(&self, env: &Environment) -> Option<Vec<String>> {
        let main = Store::of(env, self.checkout.as_ref()?.main());
        if main == self.store {
            return self.owner(env)?.members.clone();
        }
        env.or_report(main.owner())??.members
    }

    /// For a repository whose stores were made before they were listed.
    fn search_for_members(&self, env: &Environment) -> Result<Vec<String>> {
        let repository = self.checkout.as_ref().map(|checkout| &checkout.common_dir);
        let mut stores = Store::all(env)?;
        // Another project's damaged file is reported in that project.
        stores.retain(|store| match store.owner() {
            Ok(Some(owner)) => owner.repository.as_ref() == repository,
            _ => false,
        });
        Ok(stores.iter().map(Store::name).collect())
    }

    /// The repository's other projects: its worktrees, also removed ones, and its other stores.
    pub fn siblings(&self, env: &Environment) -> Vec<Project> {
        let Some(checkout) = &self.checkout else { return Vec::new() };
        let names =
            self.listed_members(env).or_else(|| env.or_report(self.search_for_members(env)));
        let mut stores = vec![Store::of(env, checkout.main())];
        for name in names.unwrap_or_default() {
            let store = Store { dir: env.root.join(name) };
            if !stores.contains(&store) {
                stores.push(store);
            }
        }
        stores.retain(|store| *store != self.store && store.dir.is_dir());
        stores.into_iter().map(|store| Project::of_store(env, store)).collect()
    }

    /// The store that the shell skill keyed on the launch directory, if that is another.
    pub fn launch_store(&self, env: &Environment) -> Option<Store> {
        if self.launch == self.root || self.relative(&self.launch).is_none() {
            return None;
        }
        // A store that names its project belongs to that project.
        Some(Store::of(env, &self.launch))
            .filter(|store| store.dir.is_dir() && !store.owner_file().exists())
    }

    /// If the project has no store, but its folder had one under another path, takes that over.
    pub(super) fn follow_move(&self, env: &Environment) -> Result<()> {
        if self.store.dir.exists() {
            return Ok(());
        }
        let Some(folder) = disk::identity(&self.root) else { return Ok(()) };
        for store in Store::all(env)? {
            let Ok(Some(owner)) = store.owner() else { continue };
            // With a bind mount, one folder has two paths at once.
            if owner.folder.as_ref() == Some(&folder)
                && disk::identity(&owner.project) != owner.folder
            {
                let first_name = owner.first_name.or_else(|| Some(store.name()));
                update_owner(env, &store, |owner| {
                    Ok(Owner { first_name: first_name.clone(), ..owner })
                })?;
                disk::if_present(disk::rename(&store.dir, &self.store.dir))?;
                return update_owner(
                    env,
                    &self.store,
                    |owner| Ok(self.describe(&self.root, owner)),
                );
            }
        }
        Ok(())
    }
}

fn update_owner(
    env: &Environment,
    store: &Store,
    change: impl Fn(Owner) -> Result<Owner>,
) -> Result<()> {
    disk::private_dir(&store.dir)?;
    disk::set_mode(&store.dir, 0o700)?;
    let _lock = store.lock()?;
    let path = store.owner_file();
    let before = disk::set_aside_if_damaged(env, &path, store.owner())?;
    let after = change(before.clone().unwrap_or_default())?;
    if before.as_ref() == Some(&after) { Ok(()) } else { Writing::private().json(&path, &after) }
}
