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
    /// Its settings have `HANDOFF_SNAPSHOTS=off`.
    pub is_declined: bool,
    first_commit: OnceCell<Option<Time>>,
    has_store: Cell<bool>,
}

/// `env`, with the stores where the user's own Claude Code settings have the hooks put them.
pub fn for_all_projects(env: &Environment) -> Environment {
    let mut env = env.clone();
    env.named_project = None;
    let files = claude::settings(&env, &env.data_dir());
    if let Some(root) = claude::variable(&files, "CLAUDE_HANDOFF_ROOT") {
        env.root = env.resolve(root.as_ref());
    }
    env
}

/// What Claude Code's settings in `dir` give a hook.
fn settings_in(env: &Environment, dir: &Path) -> Settings {
    let files = claude::settings(env, dir);
    let mut settings = Settings::read(|name| claude::variable(&files, name));
    // A settings file that mentions `HANDOFF_SNAPSHOTS` but cannot be parsed counts as turning
    // snapshots off.
    settings.snapshots &= !claude::settings_files(env, dir).iter().any(|path| {
        disk::read_json::<Value>(path).is_err()
            && disk::read_text(path, 8 << 20).is_ok_and(|text| text.contains("HANDOFF_SNAPSHOTS"))
    });
    settings
}

impl Place {
    pub fn find(env: &Environment, cwd: &Path) -> Self {
        let project = Project::find(env, cwd, None, cwd);
        let settings = [cwd, &project.root, main_root(&project)].map(|dir| settings_in(env, dir));
        let own = settings.iter().filter_map(|settings| settings.retain).max();
        let before = project.retention(env);
        let retention = own.or(env.settings.retain).unwrap_or(before);
        let mut env = env.clone();
        // This process's variable may be meant for another project, so it shortens nothing.
        env.settings.retain = own.or(env.settings.retain.filter(|retain| *retain >= before));
        let is_declined = settings.iter().any(|settings| !settings.snapshots);
        let (first_commit, has_store) = Default::default();
        Self { env, project, retention, is_declined, first_commit, has_store }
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
