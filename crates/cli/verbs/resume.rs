use handoff_core::actions::{self, Audience, Survey};
use handoff_core::briefing::{Contents, Occasion};
use handoff_core::client::{Cap, Client};
use handoff_core::records::Kind;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Error, Result};
use handoff_core::thread::{Thread, name};

use super::naming::Name;
use crate::{project_map, ui};

/// Take up a thread, however old, and print its briefing
///
/// The thread becomes fresh and open again, and belongs to this branch and worktree.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff resume
  handoff resume 3f9c2ab
  handoff resume ENG-1234")]
pub struct Resume {
    #[command(flatten)]
    thread: Name,
}

impl Resume {
    pub fn run(self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let Caller { project, session, .. } = caller;
        let survey = Survey::catch_up_with(env, project, session.as_mut());
        let thread = match self.thread.given() {
            Some(name) => named(env, &survey, &name)?,
            None => actions::to_read(env, &survey, session.as_ref())?,
        };
        let contents = Contents::of_thread(env, project, &thread, None);
        if contents.is_empty() {
            let hint = "`handoff show --transcript FILE` reads a session's transcript afresh";
            return Err(Error::refused(
                format!("none of the records of \"{}\" could be read", thread.title),
                hint,
            ));
        }
        let link = actions::link_to(project, &thread, &contents);
        env.or_report(actions::resume(
            env,
            project,
            &thread,
            session.as_mut().map(|session| (session, link)),
        ));

        // A handoff may be printed whole. Snapshots get the same room as at a start.
        let has_handoff = thread.handoff.is_some();
        let cap = if has_handoff { Cap::ROOMY } else { Client::default().cap.less(1) };
        ui::say(contents.briefing(&Occasion::usual(cap, env.now)));
        if let Some(advice) =
            project_map::state(env, project).and_then(project_map::State::on_resume)
        {
            ui::say(format!("\n{advice}"));
        }
        Ok(())
    }
}

/// Naming an older handoff makes it the one that counts.
fn named(env: &Environment, survey: &Survey, name: &str) -> Result<Thread> {
    let threads = survey.all_threads(Audience::Everyone);
    let found = name::find(env, &threads, name)?;
    let asked_for = found.record.filter(|record| record.kind() == Kind::Handoff);
    let mut thread = found.thread.clone();
    if let Some(handoff) = asked_for {
        thread.handoff = Some(handoff.id.clone());
        thread.title.clone_from(&handoff.title);
    }
    Ok(thread)
}
