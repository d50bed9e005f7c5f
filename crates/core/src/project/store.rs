//! One project's private store.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::Local;
use serde::{Deserialize, Serialize};

use super::State;
use crate::sys::disk::{self, Listed};
use crate::sys::{Environment, Result, paths};
use crate::{Time, text};

/// Starts the name of every private handoff.
pub const PREFIX: &str = "claude-handoff-";

/// Long enough for fifty writers in a queue on a slow disk.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Store {
    pub dir: PathBuf,
}

/// `project.json`: whose store it is. The store's name has only a hash of that.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Owner {
    #[serde(with = "paths")]
    pub project: PathBuf,
    /// The git directory that its worktrees share.
    #[serde(with = "paths::optional")]
    pub repository: Option<PathBuf>,
    /// The identity of the project's folder, by which it is known after a move.
    pub folder: Option<String>,
    /// The store's name before its folder was first moved. Ids are made from it.
    pub first_name: Option<String>,
    /// In the store of a repository's main work tree: the names of the repository's other stores.
    pub members: Option<Vec<String>>,
}

impl Store {
    pub fn of(env: &Environment, project: &Path) -> Self {
        let is_unsafe = |c: char| r#"/\:*?"<>| "#.contains(c) || c.is_control();
        let name = paths::file_name(project).replace(is_unsafe, "-");
        let hash = text::fingerprint(project.as_os_str().as_encoded_bytes(), 8);
        Self { dir: env.root.join(format!("{}-{hash}", &name[..name.floor_char_boundary(240)])) }
    }

    pub fn all(env: &Environment) -> Result<Vec<Self>> {
        let mut dirs: Vec<PathBuf> =
            disk::entries(&env.root)?.iter().map(|entry| entry.path()).collect();
        dirs.retain(|dir| !dir.ends_with(".sessions") && dir.is_dir());
        dirs.sort();
        Ok(dirs.into_iter().map(|dir| Self { dir }).collect())
    }

    pub fn name(&self) -> String {
        paths::file_name(&self.dir)
    }

    pub fn archive(&self) -> PathBuf {
        self.dir.join("archive")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.dir.join("sessions")
    }

    /// Holds an empty file for each session that may have more to capture.
    pub fn open_sessions(&self) -> PathBuf {
        self.dir.join("open")
    }

    /// Holds what only saves time: indexes, and how far each transcript has been read.
    pub fn cache(&self) -> PathBuf {
        self.dir.join("cache")
    }

    pub(super) fn owner_file(&self) -> PathBuf {
        self.dir.join("project.json")
    }

    pub fn owner(&self) -> Result<Option<Owner>> {
        disk::read_json(&self.owner_file())
    }

    /// Its handoffs, the newest first.
    pub fn handoffs(&self) -> Result<Vec<Listed>> {
        disk::files(&self.dir, |name| name.starts_with(PREFIX) && name.ends_with(".md"))
    }

    /// Keeps every other writer out until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        self.lock_within(LOCK_PATIENCE)
    }

    pub fn lock_within(&self, patience: Duration) -> Result<File> {
        disk::lock(&self.dir.join(".lock"), patience)
    }

    /// A path in `dir` under a name that no handoff of this project has ever had.
    pub fn unused_path(&self, env: &Environment, dir: &Path, stem: &str) -> PathBuf {
        let state = State::read(env, self);
        let dirs = [dir, &self.archive(), &self.dir];
        let mut name = format!("{stem}.md");
        for number in 2.. {
            let is_taken = dirs.iter().any(|dir| dir.join(&name).symlink_metadata().is_ok());
            if !is_taken && !state.has_forgotten(&name) {
                break;
            }
            name = format!("{stem}-{number}.md");
        }
        dir.join(name)
    }

    pub fn new_path(&self, env: &Environment, now: Time) -> PathBuf {
        self.unused_path(env, &self.dir, &format!("{PREFIX}{}", minute(now)))
    }
}

/// A time as part of a file name.
pub fn minute(time: Time) -> impl std::fmt::Display {
    time.with_timezone(&Local).format("%Y-%m-%d-%H%M")
}
