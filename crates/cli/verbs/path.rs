use handoff_core::project::{Project, Shelf, link};
use handoff_core::sys::{Environment, Error, Result, disk};

use crate::ui;

/// Print the path of this project's private store
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ls \"$(handoff path)\"
  $EDITOR \"$(handoff path --latest)\"")]
pub struct Path {
    /// Its newest handoff. Exits with 1 if it has none
    #[arg(long, conflicts_with = "new")]
    latest: bool,
    /// An unused name in it. What you write there does not pass the secret gate
    #[arg(long)]
    new: bool,
}

impl Path {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let path = if self.latest {
            let mut handoffs = project.store.handoffs()?;
            handoffs.extend(
                project
                    .launch_store(env)
                    .map(|store| store.handoffs())
                    .transpose()?
                    .into_iter()
                    .flatten(),
            );
            let newest = handoffs.iter().rev().max_by_key(|file| disk::modified(&file.metadata));
            let none = || {
                Error::refused(
                    "the private store has no handoff",
                    "`handoff list` also shows those in thoughts/",
                )
            };
            link::in_tree(project, &newest.ok_or_else(none)?.path)
        } else {
            let store = project.make_store(env)?;
            if self.new { store.new_handoff_path(env, env.now) } else { store.shelf(Shelf::Top) }
        };
        ui::say(path.display());
        Ok(())
    }
}
