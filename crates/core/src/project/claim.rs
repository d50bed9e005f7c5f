//! A store is named after its project's path, but paths are reused and folders are moved. This
//! renames stores so that the one with a project's name is that project's own: an earlier
//! repository's store is set aside, and a moved folder's store is fetched.

use std::time::Duration;

use super::model::Project;
use super::owner::{Owner, Ownership};
use super::shelf::Shelf;
use super::store::Store;
use crate::sys::{Environment, Error, Result, disk};
use crate::text::wording::shell_word;

/// These go between the name of a store that was set aside and its number.
const EARLIER: &str = ".earlier-";
const UNCLAIMED: &str = ".unclaimed-";

impl Store {
    /// Whether it was set aside because nothing showed whose it is.
    pub fn is_unclaimed(&self) -> bool {
        self.name().rsplit_once(UNCLAIMED).is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    }

    pub fn why_set_aside(&self, env: &Environment) -> Error {
        let dir = env.abbreviate(&self.shelf(Shelf::Top));
        let verb = if self.is_unclaimed() { "may be" } else { "is" };
        Error::refused(
            format!("nothing is loaded from {dir}, since it {verb} an earlier project's"),
            format!(
                "if it is this project's, run `handoff claim {}`; if nobody needs it, delete it",
                shell_word(&self.name())
            ),
        )
    }

    /// The stores that had this one's name, and were set aside as `kind`.
    fn set_aside_as(&self, env: &Environment, kind: &str) -> impl Iterator<Item = Store> {
        let prefix = format!("{}{kind}", self.name());
        (1..).map(move |number| Store::named(env, &format!("{prefix}{number}")))
    }
}

impl Project {
    /// Renames stores, if need be, so that the one with this project's name is its own. If that
    /// fails, the project is given an empty store, so that it never reads another's records.
    pub(super) fn claim_store(&mut self, env: &Environment) {
        let folder = disk::identity(&self.root);
        if let Ok(Some(owner)) = self.store.owner()
            && folder.is_some()
            && owner.folder == folder
        {
            self.owner = Some(owner).into();
        } else if self.root.exists() && env.or_report(self.sort_stores(env, folder)).is_none() {
            self.store = Store::named(env, &format!("{}.blocked", self.store.name()));
        }
    }

    fn sort_stores(&self, env: &Environment, folder: Option<String>) -> Result<()> {
        if self.plan_stores(env, &folder)? != (None, None) {
            self.rename_stores(env, &folder)?;
        }
        self.take_back_records(env, &folder)
    }

    /// This folder was moved, and a fresh clone at its old path may have taken over its store. This
    /// moves back the records that are older than that clone.
    fn take_back_records(&self, env: &Environment, folder: &Option<String>) -> Result<()> {
        for store in Store::all(env)?.into_iter().filter(|store| *store != self.store) {
            let earlier = store.owner().ok().flatten().unwrap_or_default().earlier_folders;
            if let Some(own) = earlier.iter().find(|(id, _)| Some(id) == folder.as_ref()) {
                self.take_records(env, &store, own.1)?;
                store.update_owner(env, |mut owner| {
                    owner.earlier_folders.retain(|other| other != own);
                    Ok(owner)
                })?;
            }
        }
        Ok(())
    }

    fn rename_stores(&self, env: &Environment, folder: &Option<String>) -> Result<()> {
        let _lock = disk::lock(&env.root.join(".lock"), Duration::from_secs(10))?;
        let (set_aside, fetched) = self.plan_stores(env, folder)?;
        if let Some(ownership) = set_aside {
            let kind = if ownership == Ownership::Unknown { UNCLAIMED } else { EARLIER };
            let mut names = self.store.set_aside_as(env, kind);
            let aside = names.find(|store| !store.exists()).unwrap_or_default();
            rename(env, &self.store, &aside)?;
            if ownership == Ownership::Unknown {
                env.report(aside.why_set_aside(env));
            }
        }
        if let Some(store) = fetched {
            rename(env, &store, &self.store)?;
            self.store.update_owner(env, |owner| Ok(self.describe(&self.root, owner)))?;
        }
        Ok(())
    }

    /// Returns two things: why the store that now has this project's name must be set aside, if it
    /// must, and the store that should get that name instead, if there is one.
    fn plan_stores(
        &self,
        env: &Environment,
        folder: &Option<String>,
    ) -> Result<(Option<Ownership>, Option<Store>)> {
        let checkout = self.checkout.as_ref();
        let present = self.store.exists().then(|| self.store.ownership(&self.root, checkout));
        let (mut moved, mut earlier) = (None, None);
        for store in Store::all(env)?.into_iter().filter(|store| *store != self.store) {
            let Ok(Some(owner)) = store.owner() else { continue };
            let is_at_same_path = owner.project == self.root;
            // With a bind mount, one folder has two paths at once.
            let has_left = is_at_same_path || disk::identity(&owner.project) != owner.folder;
            if folder.is_some() && owner.folder == *folder && has_left {
                moved = Some(store);
            } else if is_at_same_path && store.ownership(&self.root, checkout) == Ownership::Own {
                earlier = Some(store);
            }
        }
        let is_same_folder =
            self.store.owner().is_ok_and(|owner| owner.is_some_and(|own| own.folder == *folder));
        Ok(match present {
            Some(Ownership::Own) if moved.is_none() || is_same_folder => (None, None),
            // The store belongs to another clone of the same repository, which was at this path
            // before.
            Some(Ownership::Own) => (Some(Ownership::Another), moved),
            other => (other, moved.or(earlier)),
        })
    }

    /// The stores that were set aside from this path.
    pub fn earlier_stores(&self, env: &Environment) -> Result<Vec<Store>> {
        let prefixes = [EARLIER, UNCLAIMED].map(|kind| self.store.name() + kind);
        let mut stores = Store::all(env)?;
        stores.retain(|store| prefixes.iter().any(|prefix| store.name().starts_with(prefix)));
        Ok(stores)
    }
}

/// Renames a store, so that its ids stay the same and its repository still lists it.
fn rename(env: &Environment, from: &Store, to: &Store) -> Result<()> {
    let (old, new) = (from.name(), to.name());
    if matches!(from.owner(), Ok(Some(_))) {
        from.update_owner(env, |owner| {
            Ok(Owner { first_name: owner.first_name.or(Some(old.clone())), ..owner })
        })?;
    }
    disk::rename(&from.shelf(Shelf::Top), &to.shelf(Shelf::Top))?;
    for store in Store::all(env)? {
        let members = store.owner().ok().flatten().and_then(|owner| owner.members);
        if members.is_some_and(|members| members.contains(&old)) {
            store.update_owner(env, |mut owner| {
                for member in owner.members.iter_mut().flatten().filter(|member| **member == old) {
                    member.clone_from(&new);
                }
                Ok(owner)
            })?;
        }
    }
    Ok(())
}
