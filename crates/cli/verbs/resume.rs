use handoff_core::client::Cap;
use handoff_core::project::Project;
use handoff_core::session::{Given, Session};
use handoff_core::{Environment, Error, Result, catalog, filing, load, lookup};

use crate::selection::{self, Selection};
use crate::{project_map, ui};

/// Print the briefing for the current or a named record, however old
///
/// A named handoff becomes current and fresh again.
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
        let Selection { mut handoff, snapshot } = if self.name.is_empty() {
            Selection::current(env, project)?
        } else {
            selection::survey(env, project);
            Selection::named(env, project, &lookup::in_project(env, project), &self.name.join(" "))?
        };
        if let Some(handoff) = &handoff {
            let is_shelved = env.now - handoff.dated() >= env.settings.max_age || handoff.committer.is_some();
            if !self.name.is_empty() || (is_shelved && snapshot.is_none()) {
                filing::pin(env, project, &handoff.path).unwrap_or_else(|fault| ui::warn(&fault));
            }
        }
        let its_own = |id: &str| catalog::reread(env, project, &Session::read(env, id)?.filed?);
        handoff = handoff.or_else(|| its_own(&snapshot.as_ref()?.1.session));

        let contents = load::gather(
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
        project_map::state(env, project).into_iter().for_each(|state| ui::say(format!("\n{}", state.on_resume())));

        let session = env
            .calling_session()
            .map(|id| Session::read(env, id).unwrap_or_else(|| Session::new(id, project, env.now)));
        if let Some(mut session) = session.filter(|session| session.project == project.root) {
            let snapshot = snapshot.map(|(_, summary)| summary.session);
            // From now on its handoff is the resumed one, not one that it filed before.
            session.filed = session.filed.filter(|_| handoff.is_none());
            session.given =
                Given { handoff: handoff.map(|handoff| handoff.path), snapshot, only_mentioned: false, resumed: true };
            session.write(env).unwrap_or_else(|fault| ui::warn(&fault));
        }
        Ok(())
    }
}
