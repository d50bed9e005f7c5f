use handoff_core::actions::{self, Audience, Survey};
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};
use handoff_core::thread::name;

use crate::ui;

/// Delete every copy of a handoff or a snapshot
#[derive(clap::Args)]
#[command(after_help = "Example:\n  handoff forget 3f9c2ab")]
pub struct Forget {
    /// An id from `handoff list`, a file name or a whole title
    #[arg(required = true)]
    name: Vec<String>,
}

impl Forget {
    pub fn run(self, env: &Environment, caller: &Caller) -> Result<()> {
        let project = &caller.project;
        let survey = Survey::caught_up(env, project, None);
        let threads = survey.all_threads(Audience::Everyone);
        let record = name::find_exactly(env, &threads, &self.name.join(" "))?;
        let forgotten = actions::forget(env, &survey, record)?;
        for path in &forgotten.deleted {
            ui::say(format!("Deleted {}", project.spell(env, path)));
        }
        for path in &forgotten.rewritten {
            ui::say(format!("Took the copy of it out of {}", project.spell(env, path)));
        }
        if project.repo().is_some_and(|repo| repo.committed(&record.path).is_some()) {
            ui::aside("It was committed, so git's history still has it.");
        }
        Ok(())
    }
}
