//! A hook is a program that the client runs at an event, such as the start of a session. This
//! module has what each event does, and the frame that all hooks share: read the payload, do the
//! job, print the answer. A hook never exits with 2, which clients read as "block".

mod answer;
mod brief;
mod call;
mod payload;
pub mod saving;
pub mod start;
pub mod watch;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

pub use answer::Answer;
pub use call::HookCall;
pub use payload::{HookEvent, Payload};

use crate::client::Client;
use crate::sys::{Environment, Error, Result, faults};
use crate::text;

pub struct Hook {
    pub name: &'static str,
    pub about: &'static str,
    /// What it does.
    pub job: fn(&HookCall) -> Result<Answer>,
}

#[derive(Default)]
struct Arguments {
    client: Option<Client>,
    is_for_person: bool,
    /// What `--help` or `--version` prints.
    information: Option<String>,
}

impl Hook {
    pub fn run(&self) -> ExitCode {
        let mut env = match Environment::read() {
            Ok(env) => env,
            Err(error) => return self.fail(&error),
        };
        let output = self.arguments(&mut env).and_then(|arguments| self.output(&env, arguments));
        let status = match output {
            Ok(output) => {
                // A client that has gone away needs no answer.
                let _ = io::stdout().write_all(output.as_bytes());
                ExitCode::SUCCESS
            }
            // A tool's huge result is no fault of the user's, and the next event will do.
            Err(error @ Error::HugePayload(_)) if self.name == "watch-context" => {
                env.report(error);
                ExitCode::SUCCESS
            }
            Err(error) => {
                let status = self.fail(&error);
                env.report(error);
                status
            }
        };
        let side_faults = env.take_faults();
        if faults::log(&env, self.name, &side_faults).is_err() && status == ExitCode::SUCCESS {
            for fault in &side_faults {
                self.fail(fault);
            }
        }
        status
    }

    fn fail(&self, error: &Error) -> ExitCode {
        // With no stderr, the exit status is all that can be said.
        let _ = writeln!(
            io::stderr(),
            "{}: {}",
            self.name,
            text::safe_line(&format!("{error}; {}", error.hint()), 600)
        );
        ExitCode::FAILURE
    }

    fn output(&self, env: &Environment, arguments: Arguments) -> Result<String> {
        if let Some(information) = arguments.information {
            return Ok(information + "\n");
        }
        let payload = Payload::from_stdin()?;
        let Some(client) = arguments.client.or_else(|| payload.client()) else {
            return Ok(String::new());
        };
        let call = HookCall { env, payload, client };
        let answer = (self.job)(&call)?;
        Ok(if arguments.is_for_person || io::stdout().is_terminal() {
            answer.for_person()
        } else {
            answer.for_client(&call)
        })
    }

    fn arguments(&self, env: &mut Environment) -> Result<Arguments> {
        let usage = || {
            let clients = Vec::from_iter(Client::all().map(|client| client.key)).join("|");
            format!(
                "usage: {} [--client {clients}] [--dir PROJECT] [--text] < payload.json",
                self.name
            )
        };
        let mut parsed = Arguments::default();
        let mut arguments = std::env::args_os().skip(1);
        while let Some(argument) = arguments.next() {
            let misused = || {
                Error::refused(
                    format!("could not use the argument {}", argument.display()),
                    usage(),
                )
            };
            match argument.to_str() {
                Some("--version" | "-V") => {
                    parsed.information =
                        Some(format!("{} {}", self.name, env!("CARGO_PKG_VERSION")))
                }
                Some("--help" | "-h") => {
                    parsed.information = Some(format!("{}\n\n{}", self.about, usage()))
                }
                Some("--client") => {
                    let client = arguments.next().and_then(|key| Client::from_key(key.to_str()?));
                    parsed.client = Some(client.ok_or_else(misused)?);
                }
                Some("--dir") => {
                    env.named_project =
                        Some(env.resolve(arguments.next().ok_or_else(misused)?.as_ref()))
                }
                Some("--text") => parsed.is_for_person = true,
                _ => return Err(misused()),
            }
        }
        Ok(parsed)
    }
}
