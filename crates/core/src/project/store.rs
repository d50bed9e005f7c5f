//! A private store is the folder under `~/.claude/handoff` that holds one project's records.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::Local;

use super::shelf::{Holding, Shelf, snapshot_key_of};
use crate::sys::disk::{self, Listed};
use crate::sys::{Environment, Result, paths};
use crate::{Time, text};

/// Starts the name of every private handoff.
pub const PREFIX: &str = "claude-handoff-";

/// Beside the stores: each session's state, and the ids of the sessions that are not to be stored.
pub const SESSION_STATES: &str = ".sessions";
pub const UNKEPT_SESSIONS: &str = ".unkept";
const OWN_FOLDERS: [&str; 2] = [SESSION_STATES, UNKEPT_SESSIONS];

/// Long enough for fifty writers in a queue on a slow disk.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Store {
    dir: PathBuf,
}

impl Store {
    pub fn of(env: &Environment, project: &Path) -> Self {
        let name = paths::file_name(project).replace(is_unsafe_in_a_name, "-");
        let hash = text::fingerprint(project.as_os_str().as_encoded_bytes(), 8);
        Self { dir: env.root.join(format!("{}-{hash}", &name[..name.floor_char_boundary(240)])) }
    }

    pub fn all(env: &Environment) -> Result<Vec<Self>> {
        let mut dirs: Vec<PathBuf> =
            disk::entries(&env.root)?.iter().map(|entry| entry.path()).collect();
        dirs.retain(|dir| !OWN_FOLDERS.iter().any(|name| dir.ends_with(name)) && dir.is_dir());
        dirs.sort_unstable();
        Ok(dirs.into_iter().map(|dir| Self { dir }).collect())
    }

    pub fn name(&self) -> String {
        paths::file_name(&self.dir)
    }

    pub fn named(env: &Environment, name: &str) -> Self {
        Self { dir: env.root.join(name) }
    }

    pub fn shelf(&self, shelf: Shelf) -> PathBuf {
        if shelf == Shelf::Top { self.dir.clone() } else { self.dir.join(shelf.folder()) }
    }

    pub fn exists(&self) -> bool {
        self.dir.is_dir()
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.dir)
    }

    /// Deletes the conversation of the snapshots with these keys, every cached copy of anything,
    /// and whatever killed writers left behind. Returns the files of the conversation. The caller
    /// holds the lock.
    pub fn erase(&self, keys: &HashSet<&str>) -> Result<Vec<PathBuf>> {
        let mut erased = Vec::new();
        for shelf in Shelf::ALL {
            for entry in disk::entries(&self.shelf(shelf))? {
                let name = entry.file_name().to_string_lossy().into_owned();
                let is_named = match shelf.holds() {
                    Holding::Conversation => keys.contains(snapshot_key_of(&name)),
                    Holding::Handoffs | Holding::Copies | Holding::NoWords => false,
                };
                if is_named || shelf.holds() == Holding::Copies || disk::is_temporary(&name) {
                    disk::remove(&entry.path())?;
                }
                erased.extend(is_named.then(|| entry.path()));
            }
        }
        erased.sort_unstable();
        Ok(erased)
    }

    /// Its handoffs, the newest first.
    pub fn handoffs(&self) -> Result<Vec<Listed>> {
        handoffs_in(&self.dir)
    }

    /// Keeps every other writer out until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        self.lock_within(LOCK_PATIENCE)
    }

    pub fn lock_within(&self, patience: Duration) -> Result<File> {
        disk::lock(&self.dir.join(".lock"), patience)
    }
}

fn is_unsafe_in_a_name(c: char) -> bool {
    r#"/\:*?"<>| "#.contains(c) || c.is_control()
}

/// The private handoffs in `dir`, the newest first.
pub fn handoffs_in(dir: &Path) -> Result<Vec<Listed>> {
    disk::files(dir, |name| name.starts_with(PREFIX) && name.ends_with(".md"))
}

/// A time as part of a file name.
pub fn minute(time: Time) -> impl std::fmt::Display {
    time.with_timezone(&Local).format("%Y-%m-%d-%H%M")
}
