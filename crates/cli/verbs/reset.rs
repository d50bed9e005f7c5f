use std::io;

use handoff_core::actions::reset;
use handoff_core::records::handoff::MAX_DRAFT;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Error, IoContext, Result, disk, faults};
use serde_json::json;

use crate::ui;

/// The steps of HANDOFF_RESET_AT, for Claude Code's mod
#[derive(clap::Args)]
pub struct Reset {
    step: Step,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// Print the window to set, as JSON, or nothing if resets are off
    Window,
    /// Print the request for a handoff. Stdin has any text after /compact
    Ask,
    /// File the reply on stdin, and print a line for the user
    File,
    /// Log the cause on stdin for `handoff doctor`
    Failed,
}

impl Reset {
    pub fn run(self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let done = self.take_step(env, caller);
        // The mod shows no error, since the work goes on.
        if let Err(error) = &done {
            faults::log(env, "reset", &[reset::failure(&error.to_string())])?;
        }
        done
    }

    fn take_step(&self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let input = || {
            let name = "stdin".as_ref();
            disk::decode(&disk::read_from(io::stdin(), MAX_DRAFT).context("read", name)?, name)
        };
        let session = caller.session.as_mut().ok_or_else(|| {
            Error::refused("a reset needs a session", "run /compact inside Claude Code")
        });
        match self.step {
            Step::Window => {
                if let Some((window, notice)) = reset::window(env) {
                    ui::say(json!({ "window": window.to_string(), "notice": notice }));
                }
            }
            Step::Ask => ui::say(reset::begin(env, session?, &input()?)?),
            Step::File => ui::say(reset::file(env, &caller.project, session?, &input()?)?),
            Step::Failed => {
                return Err(Error::refused(
                    format!("the model gave no handoff ({})", input()?),
                    reset::ADVICE,
                ));
            }
        }
        Ok(())
    }
}
