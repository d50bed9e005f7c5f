//! The `handoff` command. Its logic is in `handoff-core`; this crate has the arguments, the output,
//! the installer and the doctor.

mod doctor;
mod import;
mod install;
mod pager;
mod project_map;
mod ui;
mod verbs;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use handoff_core::sys::{Environment, Error};

/// Lets a fresh session start where the last one stopped.
#[derive(Parser)]
#[command(name = "handoff", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    /// The project, in place of the one that the current directory is in
    #[arg(long, global = true, value_name = "PROJECT", display_order = 100)]
    dir: Option<PathBuf>,
    /// Before a command: lets an agent read beyond its project, if you approve the call
    #[arg(long, display_order = 101)]
    outside: bool,
    #[command(subcommand)]
    verb: Option<verbs::Verb>,
}

const EXAMPLES: &str = "\
Seldom needed: claim, link, path and scan (see `handoff help COMMAND`)

Examples:
  handoff install          Wire the hooks and the /handoff skill into Claude Code
  handoff                  See the open threads, and which one a new session gets
  handoff resume login     Pick up the work whose title has \"login\" in it
  handoff search redis     Find what earlier sessions said about it
  handoff doctor           Check the install";

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = Environment::read().and_then(|mut env| {
        if let Some(dir) = cli.dir {
            env.named_project = Some(env.resolve(&dir));
        }
        let outcome = cli.verb.unwrap_or_default().run(&mut env, Cli::command);
        let failure = outcome.as_ref().err().map(Error::to_string);
        env.take_faults()
            .iter()
            .filter(|fault| Some(fault.to_string()) != failure)
            .for_each(ui::warn);
        outcome
    });
    outcome.unwrap_or_else(|error| {
        ui::error(&error);
        ExitCode::from(if matches!(error, Error::Secrets(_)) { 3 } else { 1 })
    })
}
