use handoff_core::project::Project;
use handoff_core::session::Session;
use handoff_core::{Environment, Error, Result, catalog, filing};

use crate::selection::Selection;
use crate::ui;

/// Append a line of progress to the handoff in hand
///
/// That is the one this session filed or was given, or else the current one. Exits with 3 if the text holds a
/// credential.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff note 'Importer is idempotent; the CSV tests are next'
  handoff note --tick 'unique index' 'Added in migration 0042'")]
pub struct Note {
    /// What has changed
    #[arg(required = true, allow_hyphen_values = true)]
    text: Vec<String>,
    /// Also check off the list item that has these words. Give it before the text
    #[arg(long, value_name = "WORDS")]
    tick: Option<String>,
}

impl Note {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let session = Session::calling_in(env, project);
        let own = session.as_ref().and_then(|session| session.handoff(env, project));
        // A session that resumed only a snapshot is not working on whatever handoff happens to be current.
        let is_elsewhere = session.is_some_and(|session| session.given.resumed.is_some());
        let handoff = own
            .or_else(|| Selection::current(env, project).ok().filter(|_| !is_elsewhere)?.handoff);
        let handoff = handoff.ok_or_else(|| {
            Error::refused(
                "there is no handoff to add the note to",
                "file one with /handoff, or pick one with `handoff resume NAME`",
            )
        })?;
        filing::note(env, project, &handoff.path, &self.text.join(" "), self.tick.as_deref())?;
        ui::say(format!("Noted in {}", catalog::place(env, project, &handoff.path)));
        Ok(())
    }
}
