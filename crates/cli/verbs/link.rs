use handoff_core::project::link::{self, LinkStatus};
use handoff_core::project::{Project, Shelf};
use handoff_core::sys::{Environment, Result};

use crate::ui;

/// Show the private store in the project, at .claude/handoff
///
/// The link is kept only if git confirms that it ignores it. If `git clean` removes it, the next
/// session puts it back.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff link
  handoff link --status")]
pub struct Link {
    /// Say whether the project is linked
    #[arg(long, conflicts_with = "remove")]
    status: bool,
    /// Remove the link, and leave the handoffs
    #[arg(long)]
    remove: bool,
}

impl Link {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        if self.remove {
            link::remove(project)?;
        } else if !self.status {
            link::make(env, project)?;
        }
        ui::say(match link::status(project) {
            LinkStatus::Unlinked => "not linked".to_owned(),
            LinkStatus::Linked => format!(
                "linked: .claude/handoff -> {}",
                handoff_core::text::safe(&env.abbreviate(&project.store.shelf(Shelf::Top)))
            ),
            LinkStatus::Broken => {
                "broken: .claude/handoff is missing or points elsewhere; `handoff link` repairs it"
                    .to_owned()
            }
            LinkStatus::Exposed => {
                "exposed: git does not ignore .claude/handoff; run `handoff link`".to_owned()
            }
            LinkStatus::Blocked => {
                "blocked: a real file or directory is at .claude/handoff".to_owned()
            }
        });
        Ok(())
    }
}
