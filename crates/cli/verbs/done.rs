use handoff_core::project::Project;
use handoff_core::{Environment, Result, filing};

use crate::{selection, ui};

/// Mark the work finished, so that new sessions start clean
///
/// Nothing is deleted. No handoff is current until one is next filed, changed or resumed by name.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  handoff done")]
pub struct Done {}

impl Done {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let situation = selection::survey(env, project);
        let dates = situation.handoffs.iter().map(|handoff| handoff.changed);
        filing::done(env, project, dates.max().max(situation.done.and_then(|done| done.newest)))?;
        ui::say(match situation.current() {
            Some(handoff) => {
                format!(
                    "Retired \"{}\". `handoff resume {}` brings it back.",
                    handoff.title(),
                    handoff.id
                )
            }
            None => "No handoff was current. New sessions here start clean.".to_owned(),
        });
        Ok(())
    }
}
