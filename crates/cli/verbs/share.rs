use handoff_core::actions::{self, Audience, Survey};
use handoff_core::briefing::Contents;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Error, Result};
use handoff_core::thread::name;

use super::naming::Name;
use crate::ui;

/// Print a thread as one handoff that stands alone, for another machine or person
///
/// It has full dates, and no local path or id. Credentials are masked.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff share | ssh laptop 'cd app && handoff save'
  handoff share login > login.md")]
pub struct Share {
    #[command(flatten)]
    thread: Name,
}

impl Share {
    pub fn run(self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let Caller { project, session, .. } = caller;
        let survey = Survey::catch_up_with(env, project, session.as_mut());
        let threads = survey.all_threads(Audience::Everyone);
        let own = session.as_ref().and_then(|session| session.thread_in_hand());
        let own = threads.iter().find(|thread| Some(&thread.id) == own.as_ref());
        let thread = match (self.thread.given(), own) {
            (Some(name), _) => name::find(env, &threads, &name)?.thread.clone(),
            (None, Some(own)) => own.clone(),
            (None, None) => actions::to_read(env, &survey, session.as_ref())?,
        };
        let contents = Contents::of_thread(env, project, &thread, None);
        if contents.is_empty() {
            let problem = format!("none of the records of \"{}\" could be read", thread.title);
            return Err(Error::refused(problem, "`handoff doctor` says what is damaged"));
        }
        ui::say(contents.standing_alone(env, project, &thread));
        Ok(())
    }
}
