use handoff_core::project::Project;
use handoff_core::sys::{Environment, Result};

use crate::ui;

/// Make thoughts/ in this project, and file handoffs there from now on
///
/// Without it, handoffs go to the private store in your home directory.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff init
  handoff init --shared")]
pub struct Init {
    /// Let git track handoffs, so that they reach teammates and other machines
    #[arg(long)]
    pub shared: bool,
}

impl Init {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let thoughts = project.thoughts();
        thoughts.init()?;
        if self.shared {
            thoughts.start_sharing()?;
        }
        let sharing = match thoughts.settle_with_git(env)? {
            true => "New handoffs can be committed; any filed as sensitive stay out of git.",
            false => "Handoffs stay out of git; `handoff init --shared` changes that.",
        };
        ui::say(format!("thoughts/ is ready. {sharing}"));
        Ok(())
    }
}
