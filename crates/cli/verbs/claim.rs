use handoff_core::project::Project;
use handoff_core::sys::{Environment, Error, Result};

use crate::ui;

/// Merge a store that was set aside into this project's
#[derive(clap::Args)]
#[command(after_help = "Example:\n  handoff claim app-1a2b3c4d.unclaimed-1")]
pub struct Claim {
    /// Its name, as `handoff doctor` gives it
    store: String,
}

impl Claim {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let earlier = project.earlier_stores(env)?;
        let Some(store) = earlier.iter().find(|store| store.name() == self.store) else {
            let problem = format!("no store called {} was set aside from this path", self.store);
            return Err(Error::refused(problem, "`handoff doctor` names those that were"));
        };
        project.claim(env, store)?;
        ui::say("Its records are now this project's. `handoff list` shows them.");
        Ok(())
    }
}
