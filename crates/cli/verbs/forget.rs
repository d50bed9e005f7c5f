use handoff_core::lookup::{self, Matching};
use handoff_core::project::Project;
use handoff_core::{Environment, Result, catalog, filing};

use crate::{selection, ui};

/// Delete every copy of a handoff or a snapshot
#[derive(clap::Args)]
#[command(after_help = "Example:\n  handoff forget 3f9c2ab")]
pub struct Forget {
    /// An id from `handoff list`, a file name or a whole title
    #[arg(required = true)]
    name: Vec<String>,
}

impl Forget {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let entries = lookup::in_project(env, project);
        let entry = lookup::find(env, &entries, &self.name.join(" "), Matching::Exact)?;
        for path in filing::forget(project, entry)? {
            ui::say(format!("Deleted {}", catalog::place(env, project, &path)));
        }
        if let Some(current) =
            selection::survey(env, project).current().filter(|_| entry.is_handoff())
        {
            ui::say(format!("The current handoff is \"{}\".", current.title()));
        }
        if project.repo().is_some_and(|repo| repo.committed(&entry.path).is_some()) {
            ui::aside("It was committed, so git's history still has it.");
        }
        Ok(())
    }
}
