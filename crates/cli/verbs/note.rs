use handoff_core::actions;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};

use crate::ui;

/// Add a line of progress to the thread in hand
///
/// That is this session's thread, or from a plain shell the one that would load. Exits with 3 if
/// the text holds a credential.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff note 'Importer is idempotent; the CSV tests are next'
  handoff note --tick 'unique index' 'Added in migration 0042'")]
pub struct Note {
    /// What has changed
    #[arg(required = true, allow_hyphen_values = true)]
    text: Vec<String>,
    /// Also check off the handoff's list item that has these words. Give it before the text
    #[arg(long, value_name = "WORDS")]
    tick: Option<String>,
}

impl Note {
    pub fn run(self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let text = self.text.join(" ");
        let path = actions::note(
            env,
            &caller.project,
            caller.session.as_mut(),
            &text,
            self.tick.as_deref(),
        )?;
        ui::say(format!("Noted in {}", caller.project.spell(env, &path)));
        Ok(())
    }
}
