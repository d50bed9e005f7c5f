//! The stores of one repository. Each worktree has its own, and the main work tree's lists the
//! others, so that finding them does not mean reading every store on the machine.

use std::path::Path;

use super::model::Project;
use super::owner::{Owner, Ownership};
use super::store::Store;
use crate::sys::{Environment, Result, disk};

impl Project {
    fn owner(&self, env: &Environment) -> Option<&Owner> {
        self.owner.get_or_init(|| env.or_report(self.store.owner()).flatten()).as_ref()
    }

    /// What its records' ids are made from. It stays the same when the project moves.
    pub fn id_seed(&self, env: &Environment) -> String {
        let first_name = self.owner(env).and_then(|owner| owner.first_name.clone());
        first_name.unwrap_or_else(|| self.store.name())
    }

    /// Makes its private store, or adopts the one that the shell skill made.
    pub fn make_store(&self, env: &Environment) -> Result<&Store> {
        let known = self.owner(env);
        if self.is_gone && known.is_some() {
            return Ok(&self.store);
        }
        let described = self.describe(&self.root, known.cloned().unwrap_or_default());
        let retain_hours =
            env.settings.retain.map(|span| span.num_hours()).or(described.retain_hours);
        if known != Some(&described) || retain_hours != described.retain_hours {
            self.store.update_owner(env, |owner| {
                let first_commit = owner.first_commit.clone().or(described.first_commit);
                Ok(self.describe(&self.root, Owner { first_commit, retain_hours, ..owner }))
            })?;
        }
        if let Some((main_root, main)) = self.main_store(env) {
            let (name, members) = (self.store.name(), self.listed_members(env, &main));
            if !members.is_some_and(|names| main == self.store || names.contains(&name)) {
                main.update_owner(env, |owner| {
                    let listed = owner.members.clone().map(Ok);
                    let mut members = listed.unwrap_or_else(|| self.search_for_members(env))?;
                    members.push(name);
                    members.retain(|member| *member != main.name());
                    members.sort_unstable();
                    members.dedup();
                    Ok(Owner { members: Some(members), ..self.describe(main_root, owner) })
                })?;
            }
        }
        Ok(&self.store)
    }

    /// `owner`, with what is true now of the folder at `root`.
    pub(super) fn describe(&self, root: &Path, owner: Owner) -> Owner {
        let repository = self.checkout.as_ref().map(|checkout| checkout.common_dir.clone());
        let first_commit = owner.first_commit.or_else(|| {
            self.position().head?;
            self.repo()?.first_commit()
        });
        let folder = disk::identity(root).or(owner.folder.clone());
        let replaced = owner.folder.filter(|earlier| Some(earlier) != folder.as_ref());
        let mut earlier_folders = owner.earlier_folders;
        earlier_folders.extend(replaced.zip(disk::birth(root)));
        Owner {
            project: root.to_owned(),
            repository: repository.or(owner.repository),
            folder,
            earlier_folders,
            first_commit,
            ..owner
        }
    }

    /// The root and the store of the repository's main work tree.
    fn main_store(&self, env: &Environment) -> Option<(&Path, Store)> {
        let root = self.checkout.as_ref()?.main();
        Some((root, if root == self.root { self.store.clone() } else { Self::at(env, root).store }))
    }

    fn listed_members(&self, env: &Environment, main: &Store) -> Option<Vec<String>> {
        if *main == self.store {
            return self.owner(env)?.members.clone();
        }
        env.or_report(main.owner())??.members
    }

    /// For a repository whose stores were made before they were listed.
    fn search_for_members(&self, env: &Environment) -> Result<Vec<String>> {
        let Some(checkout) = &self.checkout else { return Ok(Vec::new()) };
        let mut stores = Store::all(env)?;
        // Another project's damaged file is reported in that project.
        stores.retain(|store| {
            let repository = store.owner().ok().flatten().and_then(|owner| owner.repository);
            repository.as_ref() == Some(&checkout.common_dir)
                && !store.is_unclaimed()
                && store.ownership(checkout.main(), Some(checkout)) == Ownership::Own
        });
        Ok(stores.iter().map(Store::name).collect())
    }

    /// The stores of the repository's other projects: its worktrees, also removed ones, and the
    /// folders of a monorepo that have a `thoughts/` of their own.
    pub fn sibling_stores(&self, env: &Environment) -> Vec<Store> {
        let main = self.main_store(env).map_or(self.store.clone(), |(_, main)| main);
        let names =
            self.listed_members(env, &main).or_else(|| env.or_report(self.search_for_members(env)));
        let members = names.into_iter().flatten().map(|name| Store::named(env, &name));
        let mut stores = Vec::from_iter(members.filter(|store| *store != main));
        stores.insert(0, main);
        stores.retain(|store| *store != self.store && store.exists() && !store.is_unclaimed());
        stores
    }

    pub fn siblings(&self, env: &Environment) -> Vec<Project> {
        self.sibling_stores(env).into_iter().map(|store| Project::of_store(env, store)).collect()
    }

    /// The store that the shell skill keyed on the launch directory, if that is another.
    pub fn launch_store(&self, env: &Environment) -> Option<Store> {
        if self.launch == self.root || self.relative(&self.launch).is_none() {
            return None;
        }
        // A store that names its project belongs to that project.
        Some(Store::of(env, &self.launch))
            .filter(|store| store.exists() && !store.owner_file().exists())
    }
}
