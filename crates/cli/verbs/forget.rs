use handoff_core::actions::{self, Audience, Survey};
use handoff_core::project::Project;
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
    /// Look for NAME in every project
    #[arg(long)]
    all: bool,
}

impl Forget {
    pub fn run(self, env: &Environment, caller: &Caller) -> Result<()> {
        let project = &caller.project;
        let survey = Survey::caught_up(env, project, None);
        let mut threads = survey.all_threads(Audience::Everyone);
        if self.all {
            threads.extend(survey.other_projects_threads());
        }
        let record = name::find_exactly(env, &threads, &self.name.join(" "))?;
        let forgotten = if survey.projects().any(|own| own.store == record.origin.store) {
            actions::forget(env, &survey, record)?
        } else {
            let other = Project::of_store(env, record.origin.store.clone());
            actions::forget(env, &Survey::as_stored(env, &other), record)?
        };
        for path in &forgotten.deleted {
            ui::say(format!("Deleted {}", project.spell(env, path)));
        }
        for path in &forgotten.rewritten {
            ui::say(format!("Took the copy of it out of {}", project.spell(env, path)));
        }
        if project.is_committed(&record.path) {
            ui::aside("It was committed, so git's history still has it.");
        }
        Ok(())
    }
}
