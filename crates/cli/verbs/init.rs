use handoff_core::Result;
use handoff_core::project::Project;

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
    pub fn run(self, project: &Project) -> Result<()> {
        let sharing = match project.thoughts().init(self.shared)? {
            true => "New handoffs can be committed; any filed as sensitive stay out of git.",
            false if project.git_root().is_some() => {
                "Handoffs stay out of git; `handoff init --shared` changes that."
            }
            false => "This is not a git repository, so nothing is excluded yet.",
        };
        ui::say(format!("thoughts/ is ready. {sharing}"));
        Ok(())
    }
}
