//! The project that an imported session belongs to. A transcript names only a directory, which may
//! be gone, or may hold another repository by now.

use std::cell::{Cell, OnceCell};
use std::path::Path;

use chrono::TimeDelta;
use handoff_core::Time;
use handoff_core::client::claude;
use handoff_core::project::Project;
use handoff_core::sys::settings::Settings;
use handoff_core::sys::{Environment, Result, disk};
use serde_json::Value;

pub struct Place {
    /// With the settings that a hook would have there.
    pub env: Environment,
    pub project: Project,
    pub retention: TimeDelta,
    first_commit: OnceCell<Option<Time>>,
    has_store: Cell<bool>,
}

/// `env`, with the stores where the user's own Claude Code settings have the hooks put them.
pub fn for_all_projects(env: &Environment) -> Environment {
    let mut env = env.clone();
    env.named_project = None;
    if let Some(root) = variable(&claude::settings(&env, &env.data_dir()), "CLAUDE_HANDOFF_ROOT") {
        env.root = env.resolve(root.as_ref());
    }
    env
}

/// The value that a client with these settings gives its hooks.
fn variable(settings: &[Value], name: &str) -> Option<String> {
    let set = settings.iter().map(|file| &file["env"][name]).find(|value| !value.is_null());
    let text = set.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    text.or_else(|| Environment::variable(name))
}

impl Place {
    pub fn find(env: &Environment, cwd: &Path) -> Self {
        let project = Project::find(env, cwd, None, cwd);
        let dirs = [cwd, &project.root, main_root(&project)];
        let [own, others @ ..] = dirs.map(|dir| {
            let files = claude::settings(env, dir);
            Settings::read(|name| variable(&files, name))
        });
        let mut env = env.clone();
        env.settings.retain = others.iter().map(|other| other.retain).fold(own.retain, Option::max);
        env.settings.snapshots &= own.snapshots && others.iter().all(|other| other.snapshots);
        let retention = env.settings.retain.unwrap_or_else(|| project.retention(&env));
        Self { env, project, retention, first_commit: OnceCell::new(), has_store: Cell::new(false) }
    }

    pub fn is_in_repository(&self, root: &Path) -> bool {
        self.project.root.starts_with(root) || main_root(&self.project) == root
    }

    /// Whether both the folder and the first commit that are now at the path are newer than `time`.
    pub fn began_after(&self, time: Time) -> bool {
        let first_commit = || *self.first_commit.get_or_init(|| self.project.repo()?.began());
        match disk::birth(&self.project.root) {
            Some(birth) => birth > time && first_commit().is_none_or(|commit| commit > time),
            None => first_commit().is_some_and(|commit| commit > time),
        }
    }

    pub fn make_store(&self) -> Result<()> {
        if !self.has_store.get() {
            self.project.make_store(&self.env)?;
            self.has_store.set(true);
        }
        Ok(())
    }
}

fn main_root(project: &Project) -> &Path {
    project.checkout.as_ref().map_or(&project.root, |checkout| checkout.main())
}
