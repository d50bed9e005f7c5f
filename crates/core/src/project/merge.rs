//! Moves records from one private store into another, for a project whose history is in two.

use super::model::Project;
use super::shelf::{Holding, Shelf};
use super::state::State;
use super::store::Store;
use crate::Time;
use crate::sys::disk::{self, Listed};
use crate::sys::{Environment, IoContext, Result, paths};

impl Store {
    /// The files that hold its handoffs and its conversation.
    pub(super) fn records(&self) -> Result<Vec<(Shelf, Listed)>> {
        let mut records = Vec::new();
        for shelf in Shelf::ALL {
            let files = disk::files(&self.shelf(shelf), |name| match shelf.holds() {
                Holding::Handoffs => paths::is_markdown(name),
                Holding::Conversation => !disk::is_temporary(name),
                Holding::Copies | Holding::NoWords => false,
            })?;
            records.extend(files.into_iter().map(|file| (shelf, file)));
        }
        Ok(records)
    }
}

impl Project {
    /// Takes over all of `other`, which the user says is this project's.
    pub fn claim(&self, env: &Environment, other: &Store) -> Result<()> {
        self.take_records(env, other, Time::MAX_UTC)?;
        let dir = other.shelf(Shelf::Top);
        std::fs::remove_dir_all(&dir).context("remove", &dir)
    }

    /// Takes the records of `other` that last changed before `limit`, and what the user has decided
    /// about them. Of two snapshots of one session, the newer stays.
    pub(super) fn take_records(&self, env: &Environment, other: &Store, limit: Time) -> Result<()> {
        let own = self.make_store(env)?;
        let _locks = (own.lock()?, other.lock()?);
        State::update(own, |state| state.merge(State::read(env, other)))?;
        for (shelf, file) in other.records()? {
            let mut target = own.shelf(shelf).join(paths::file_name(&file.path));
            let changed = disk::modified(&file.metadata);
            let present = target.metadata().ok().map(|present| disk::modified(&present));
            if present.is_some() && shelf.holds() == Holding::Handoffs {
                let stem = paths::stem(&file.path);
                target = own.unused_path(env, &own.shelf(shelf), &stem);
            } else if present > Some(changed) {
                continue;
            }
            if changed < limit {
                disk::rename(&file.path, &target)?;
            }
        }
        other.erase(&Default::default()).map(drop)
    }
}
