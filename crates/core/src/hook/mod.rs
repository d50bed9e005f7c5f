//! The two ends of every hook: the call that comes in and the answer that goes out.
//!
//! A hook never exits with 2, which clients read as "block".

mod payload;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use handoff_transcript::text;
pub use payload::{Payload, Source};
use serde_json::json;

use crate::client::Client;
use crate::project::Project;
use crate::session::Session;
use crate::{Environment, Error, Result};

pub struct Call {
    pub env: Environment,
    pub payload: Payload,
    pub client: Client,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Nothing,
    Plain(String),
    Message { event: &'static str, to_model: Option<String>, to_user: Option<String> },
}

pub struct Hook {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether a payload past the limit is passed over in silence.
    pub ignores_huge_payloads: bool,
}

impl Hook {
    pub const fn new(name: &'static str, about: &'static str) -> Self {
        Self { name, about, ignores_huge_payloads: false }
    }

    pub fn run(&self, job: impl FnOnce(&Call) -> Result<Answer>) -> ExitCode {
        match self.answer(job) {
            Ok(answer) => {
                // A client that has gone away needs no answer.
                let _ = io::stdout().write_all(
                    answer
                        .render(
                            io::stdout().is_terminal()
                                || std::env::args_os().any(|argument| argument == "--text"),
                        )
                        .as_bytes(),
                );
                ExitCode::SUCCESS
            }
            Err(Error::HugePayload(_)) if self.ignores_huge_payloads => ExitCode::SUCCESS,
            Err(error) => {
                let hint = error.hint().map(|hint| format!("; {hint}")).unwrap_or_default();
                let _ = writeln!(
                    io::stderr(),
                    "{}: {}",
                    self.name,
                    text::safe_line(&format!("{error}{hint}"), 600)
                );
                ExitCode::FAILURE
            }
        }
    }

    fn answer(&self, job: impl FnOnce(&Call) -> Result<Answer>) -> Result<Answer> {
        let usage = || {
            format!(
                "usage: {} [--client claude|codex|gemini] [--dir PROJECT] [--text] < payload.json",
                self.name
            )
        };
        let mut env = Environment::read();
        let mut client = None;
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
                    return Ok(Answer::Plain(format!(
                        "{} {}",
                        self.name,
                        env!("CARGO_PKG_VERSION")
                    )));
                }
                Some("--help" | "-h") => {
                    return Ok(Answer::Plain(format!("{}\n\n{}", self.about, usage())));
                }
                Some("--client") => {
                    client = Some(
                        arguments
                            .next()
                            .and_then(|key| Client::from_key(key.to_str()?))
                            .ok_or_else(misused)?,
                    )
                }
                Some("--dir") => {
                    env.dir_flag = Some(env.resolve(arguments.next().ok_or_else(misused)?.as_ref()))
                }
                Some("--text") => {}
                _ => return Err(misused()),
            }
        }
        let payload = Payload::from_stdin()?;
        let Some(client) = client.or_else(|| payload.client()) else { return Ok(Answer::Nothing) };
        if client == Client::Codex {
            // Its hooks run in a daemon that has the environment of whichever terminal started it.
            env.client_project = None;
        }
        job(&Call { env, payload, client })
    }
}

impl Answer {
    fn render(self, for_person: bool) -> String {
        match self {
            Self::Nothing | Self::Message { to_model: None, to_user: None, .. } => String::new(),
            Self::Plain(text) => text + "\n",
            Self::Message { to_model, to_user, .. } if for_person => {
                to_user.into_iter().chain(to_model).collect::<Vec<_>>().join("\n\n") + "\n"
            }
            Self::Message { event, to_model, to_user } => {
                let mut output = json!({});
                if let Some(context) = to_model {
                    output["hookSpecificOutput"] =
                        json!({ "hookEventName": event, "additionalContext": context });
                }
                if let Some(line) = to_user {
                    output["systemMessage"] = line.into();
                }
                format!("{output}\n")
            }
        }
    }
}

impl Call {
    pub fn transcript(&self) -> Option<PathBuf> {
        self.payload.transcript().map(|path| self.env.resolve(path.as_ref()))
    }

    pub fn cwd(&self) -> PathBuf {
        self.payload
            .cwd()
            .map_or_else(|| self.env.cwd.clone(), |cwd| self.env.resolve(cwd.as_ref()))
    }

    /// Whether Claude Code's variables describe this session, and not one that this client was started from.
    pub fn owns_variables(&self) -> bool {
        self.payload.session().is_some()
            && self.env.claude.session.as_deref() == self.payload.session()
    }

    /// Whether somebody is at the keyboard, if the client says.
    pub fn attended(&self) -> Option<bool> {
        self.env.claude.attended.filter(|_| self.owns_variables())
    }

    /// What was noted about the calling session, if anything.
    pub fn noted(&self) -> Option<Session> {
        Session::read(&self.env, self.payload.session()?)
    }

    pub fn project(&self, noted: Option<&Session>) -> Project {
        Project::find(&self.env, &self.cwd(), noted)
    }
}
