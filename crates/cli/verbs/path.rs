use handoff_core::project::Project;
use handoff_core::store::{Store, link};
use handoff_core::{Environment, Error, Result};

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
            let newest = project
                .stores(env)
                .iter()
                .filter_map(Store::newest_handoff)
                .max_by_key(|(_, time)| *time);
            let (path, _) = newest.ok_or_else(|| {
                Error::refused(
                    "the private store has no handoff",
                    "`handoff list` also shows those in thoughts/",
                )
            })?;
            link::in_tree(project, &path)
        } else {
            let store = project.make_store()?;
            if self.new { store.new_path(env.now) } else { store.dir.clone() }
        };
        ui::say(path.display());
        Ok(())
    }
}
