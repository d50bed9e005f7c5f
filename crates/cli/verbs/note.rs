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
    /// Also check off the handoff's list item that has these words
    #[arg(long, value_name = "WORDS")]
    tick: Option<String>,
}

impl Note {
    pub fn run(mut self, env: &Environment, caller: &mut Caller) -> Result<()> {
        // The text may have words that start with a dash, so clap takes a later option for text.
        if let Some(at) = self.text.windows(2).position(|pair| pair[0] == "--tick") {
            self.tick = self.text.drain(at..at + 2).next_back();
        }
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
