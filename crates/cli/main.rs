//! The `handoff` command. Its logic is in `handoff-core`; this crate has the arguments, the output and the installer.

mod doctor;
mod install;
mod project_map;
mod selection;
mod ui;
mod verbs;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use handoff_core::{Environment, Error};

/// Lets a fresh session start where the last one stopped.
#[derive(Parser)]
#[command(name = "handoff", version, max_term_width = 100, after_help = EXAMPLES)]
pub struct Cli {
    /// The project, in place of the one that the current directory is in
    #[arg(long, global = true, value_name = "PROJECT", display_order = 100)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    verb: verbs::Verb,
}

const EXAMPLES: &str = "\
Examples:
  handoff install          Wire the hooks and the /handoff skill into Claude Code
  handoff doctor           Check the install, and see what the next session here gets
  handoff list             See this project's handoffs and snapshots
  handoff resume login     Pick up the work whose title has \"login\" in it";

fn main() -> ExitCode {
    let cli = Cli::parse();
    run(cli).unwrap_or_else(|error| {
        ui::error(&error);
        ExitCode::from(if matches!(error, Error::Secrets(_)) { 3 } else { 1 })
    })
}

fn run(cli: Cli) -> handoff_core::Result<ExitCode> {
    let mut env = Environment::read();
    if let Some(dir) = cli.dir {
        env.dir_flag = Some(env.resolve(&dir));
    }
    cli.verb.run(&env)
}
