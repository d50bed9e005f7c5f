use handoff_core::actions::{self, Audience, Survey, expiry};
use handoff_core::project::{Project, Store};
use handoff_core::records::Kind;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Error, Result};
use handoff_core::text::wording::count;
use handoff_core::thread::name;

use crate::ui;
use handoff_recall::passage;

/// Delete every copy of a handoff or a snapshot
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff forget 3f9c2ab
  handoff forget --imported --all")]
pub struct Forget {
    /// An id from `handoff list`, a file name or a whole title
    #[arg(required_unless_present = "imported")]
    name: Vec<String>,
    /// Every snapshot that `import` took, in place of NAME. A later import brings them back
    #[arg(long, conflicts_with = "name")]
    imported: bool,
    /// In every project
    #[arg(long)]
    all: bool,
}

impl Forget {
    pub fn run(self, env: &Environment, caller: &Caller) -> Result<()> {
        let project = &caller.project;
        if self.imported {
            return forget_imported(env, project, self.all);
        }
        let survey = Survey::catch_up(env, project, None);
        let mut threads = survey.all_threads(Audience::Everyone);
        if self.all {
            threads.extend(survey.other_projects_threads());
        }
        let name = self.name.join(" ");
        if let Some((id, _)) = passage::parse_ref(&name) {
            let hint = format!("`handoff forget {id}` deletes the whole record that it is in");
            return Err(Error::refused("one passage cannot be forgotten by itself", hint));
        }
        let record = name::find_exactly(env, &threads, &name)?;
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
        let remains = match record.kind() {
            Kind::Snapshot => "The agent's own transcript and prompt history still have it.",
            _ if project.is_committed(&record.path) => {
                "It was committed, so git's history still has it."
            }
            _ => "A snapshot of the session that wrote it is another record: see `handoff list`.",
        };
        ui::aside(format!("Forgot \"{}\". {remains}", name::title_of(record, &threads)));
        Ok(())
    }
}

fn forget_imported(env: &Environment, project: &Project, everywhere: bool) -> Result<()> {
    let own = || [vec![project.store.clone()], project.sibling_stores(env)].concat();
    let mut deleted = 0;
    for store in if everywhere { Store::all(env)? } else { own() } {
        deleted += expiry::erase_imported(env, &Project::of_store(env, store))?;
    }
    ui::say(format!("Deleted {}.", count(deleted, "imported snapshot")));
    Ok(())
}
