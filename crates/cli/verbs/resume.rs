use handoff_core::client::Cap;
use handoff_core::project::Project;
use handoff_core::session::Session;
use handoff_core::{Environment, Error, Result, catalog, filing, survey};

use crate::selection::Selection;
use crate::{project_map, ui};

/// Print the briefing for the current or a named record, however old
///
/// A handoff that is named, or is all there is to resume, becomes current and fresh again.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff resume
  handoff resume 3f9c2ab
  handoff resume ENG-1234")]
pub struct Resume {
    /// An id from `handoff list`, a ticket, or words from a title
    name: Vec<String>,
}

impl Resume {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let Selection { mut handoff, snapshot } = Selection::new(env, project, &self.name, false)?;
        if let Some(handoff) = &handoff {
            let is_shelved =
                env.now - handoff.dated() >= env.settings.max_age || handoff.committer.is_some();
            if !self.name.is_empty() || (is_shelved && snapshot.is_none()) {
                filing::pin(env, project, &handoff.path).unwrap_or_else(|fault| ui::warn(&fault));
            }
        }
        let its_own = |id: &str| catalog::reread(env, project, &Session::read(env, id)?.filed?);
        handoff = handoff.or_else(|| its_own(&snapshot.as_ref()?.1.session));

        let contents = survey::gather(
            env,
            project,
            handoff.as_ref(),
            snapshot.as_ref().map(|(store, summary)| (store, summary)),
            None,
        );
        let damaged = || {
            Error::refused(
                "the snapshot is damaged",
                "`handoff show --transcript FILE` reads its session's transcript afresh",
            )
        };
        ui::say(contents.compose(Cap::COMMAND, env.now).ok_or_else(damaged)?);
        project_map::state(env, project)
            .into_iter()
            .for_each(|state| ui::say(format!("\n{}", state.on_resume())));

        if let Some(mut session) = Session::calling_in(env, project) {
            session.resume(
                handoff.map(|handoff| handoff.path),
                snapshot.map(|(_, summary)| summary.session),
                env.now,
            );
            session.mark_open(env, project).unwrap_or_else(|fault| ui::warn(&fault));
        }
        Ok(())
    }
}
