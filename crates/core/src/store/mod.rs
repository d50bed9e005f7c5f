//! Where records are kept: the private [`Store`] under the home directory, and [`Thoughts`] in the project.

pub mod link;
mod reach;
mod state;
mod thoughts;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::Local;
pub use reach::reach;
use serde::{Deserialize, Serialize};
pub use state::{Done, Pin, State};
pub use thoughts::Thoughts;

use crate::disk::{self, Writing};
use crate::project::Project;
use crate::{Doing, Environment, Result, Time, fingerprint};

/// Starts the name of every private handoff.
pub const PREFIX: &str = "claude-handoff-";

/// Starts the name of every checkpoint.
pub(crate) const CHECKPOINT_PREFIX: &str = "checkpoint-";

/// Long enough for fifty writers in a queue on a slow disk.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// One project's private store.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Store {
    pub dir: PathBuf,
}

/// The project that a store belongs to. Its name only has a hash of that.
#[derive(Serialize, Deserialize)]
pub struct Owner {
    pub project: PathBuf,
    /// The git directory that its worktrees share.
    pub repository: Option<PathBuf>,
}

impl Store {
    pub fn of(env: &Environment, project: &Path) -> Self {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|c: char| r#"/\:*?"<>| "#.contains(c) || c.is_control(), "-");
        let hash = fingerprint(project.as_os_str().as_encoded_bytes(), 8);
        Self { dir: env.root.join(format!("{}-{hash}", &name[..name.floor_char_boundary(240)])) }
    }

    pub fn all(env: &Environment) -> Vec<Self> {
        let dirs = disk::entries(&env.root).map(|entry| entry.path());
        let mut stores: Vec<_> = dirs
            .filter(|dir| dir.is_dir() && *dir != crate::session::dir(env))
            .map(|dir| Self { dir })
            .collect();
        stores.sort_by(|a, b| a.dir.cmp(&b.dir));
        stores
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

    pub fn owner(&self) -> Option<Owner> {
        disk::read_json(&self.dir.join("project.json"))
    }

    /// Its handoffs, the newest first.
    pub fn handoffs(&self) -> Vec<(PathBuf, Time)> {
        disk::files(&self.dir, |name| name.starts_with(PREFIX) && name.ends_with(".md"))
    }

    pub fn newest_handoff(&self) -> Option<(PathBuf, Time)> {
        self.handoffs().into_iter().next()
    }

    /// Keeps every other writer out until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        self.lock_within(LOCK_PATIENCE)
    }

    pub(crate) fn lock_within(&self, patience: Duration) -> Result<File> {
        disk::lock(&self.dir.join(".lock"), patience)
    }

    /// A path in `dir` under a name that no handoff of this project has ever had.
    pub(crate) fn unused_path(&self, dir: &Path, stem: &str) -> PathBuf {
        let state = State::read(self);
        let exists = |dir: &Path, name: &str| dir.join(name).symlink_metadata().is_ok();
        let is_free = |name: &String| {
            ![dir, &self.dir, &self.archive()].iter().any(|dir| exists(dir, name))
                && !state.has_forgotten(name)
        };
        let names = (1_u64..).map(|number| {
            if number == 1 { format!("{stem}.md") } else { format!("{stem}-{number}.md") }
        });
        dir.join(names.into_iter().find(is_free).unwrap_or_default())
    }

    pub fn new_path(&self, now: Time) -> PathBuf {
        self.unused_path(&self.dir, &format!("{PREFIX}{}", minute(now)))
    }

    /// Moves all but the newest `keep` handoffs to the archive.
    pub fn prune(&self, keep: usize) -> Result<()> {
        for (path, _) in self.handoffs().iter().skip(keep) {
            disk::private_dir(&self.archive())?;
            fs::rename(path, self.archive().join(path.file_name().unwrap_or_default()))
                .doing("archive", path)?;
        }
        Ok(())
    }
}

impl Project {
    /// Makes its private store, or adopts the one that the shell skill made.
    pub fn make_store(&self) -> Result<&Store> {
        let (store, owner) = (&self.store, self.store.dir.join("project.json"));
        if !owner.exists() {
            disk::private_dir(&store.dir)?;
            disk::mode(0o700)
                .map_or(Ok(()), |mode| fs::set_permissions(&store.dir, mode))
                .doing("protect", &store.dir)?;
            let repository = self.repo().map(|repo| lossy(&repo.common_dir()));
            Writing::private().json(&owner, &Owner { project: lossy(&self.root), repository })?;
        }
        Ok(store)
    }
}

/// JSON cannot hold a path that is not Unicode.
fn lossy(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

pub(crate) fn minute(time: Time) -> impl std::fmt::Display {
    time.with_timezone(&Local).format("%Y-%m-%d-%H%M")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stores_have_the_names_that_the_shell_skill_gave_them() {
        for (project, name) in
            [("/home/u/proj", "proj-4fafce67"), ("/home/u/my app", "my-app-8dda6d73")]
        {
            assert!(Store::of(&Environment::read(), project.as_ref()).dir.ends_with(name));
        }
    }
}
