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
#[command(after_help = "Example:\n  handoff note 'Importer is idempotent; the CSV tests are next'")]
pub struct Note {
    /// What has changed
    #[arg(required = true)]
    text: Vec<String>,
}

impl Note {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let session = Session::calling(env).filter(|session| session.project == project.root);
        let own = session.as_ref().and_then(|session| catalog::reread(env, project, session.handoff()?));
        // A session that resumed only a snapshot is not working on whatever handoff happens to be current.
        let is_elsewhere = session.is_some_and(|session| session.given.resumed);
        let handoff = own.or_else(|| Selection::current(env, project).ok().filter(|_| !is_elsewhere)?.handoff);
        let handoff = handoff.ok_or_else(|| {
            Error::refused(
                "there is no handoff to add the note to",
                "file one with /handoff, or pick one with `handoff resume NAME`",
            )
        })?;
        filing::note(env, project, &handoff.path, &self.text.join(" "))?;
        ui::say(format!("Noted in {}", catalog::place(env, project, &handoff.path)));
        Ok(())
    }
}
