use handoff_core::actions::{self, Audience, Survey};
use handoff_core::records::Author;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};
use handoff_core::text::wording::count;
use handoff_core::thread::{Thread, name};

use super::naming::Name;
use crate::ui;

/// Close a thread, so that it no longer loads
///
/// Nothing is deleted, and `handoff resume NAME` opens it again.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff done
  handoff done login
  handoff done --all")]
pub struct Done {
    #[command(flatten)]
    thread: Name,
    /// Every thread of this repository
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

impl Done {
    pub fn run(self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let Caller { project, session, .. } = caller;
        let survey = Survey::catch_up_with(env, project, session.as_mut());
        let is_in_hand = !self.all && self.thread.given().is_none();
        let threads = survey.all_threads(if is_in_hand {
            Audience::of(session.as_ref())
        } else {
            Audience::Everyone
        });
        let closing: Vec<&Thread> = match self.thread.given() {
            Some(name) => vec![name::find(env, &threads, &name)?.thread],
            None if self.all => threads.iter().filter(|thread| !thread.is_done).collect(),
            None => Vec::from_iter(actions::to_close(&survey, &threads, session.as_ref())),
        };
        if !closing.is_empty() {
            actions::done(env, project, &closing, session.as_mut())?;
        }
        // `--all` does not write "done" into a teammate's shared handoff.
        for thread in closing.iter().filter(|thread| !self.all || thread.author == Author::User) {
            if let Some(Some(handoff)) = env.or_report(actions::close_in_file(env, project, thread))
            {
                let file = project.spell(env, &handoff.path);
                ui::say(format!("Marked {file} as done. Commit it, so that other clones know."));
            }
        }
        ui::say(report(&threads, &closing));
        Ok(())
    }
}

fn report(threads: &[Thread], closing: &[&Thread]) -> String {
    let unfinished = threads.iter().filter(|thread| thread.is_open() && thread.is_unfinished());
    let still_open = unfinished.filter(|thread| !closing.contains(thread)).count();
    let mut report = match closing[..] {
        [] if threads.iter().any(Thread::is_open) => {
            "This session is on no thread, so none was closed.".to_owned()
        }
        [] => "No thread is open.".to_owned(),
        [only] => {
            format!("Closed \"{}\". `handoff resume {}` brings it back.", only.title, only.id)
        }
        _ => format!(
            "Closed {}.",
            count(closing.iter().filter(|thread| thread.is_open()).count(), "thread")
        ),
    };
    if still_open > 0 {
        report += &format!(" `handoff status` shows {} still open.", count(still_open, "thread"));
    }
    report
}
