use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::sys::{Environment, Result};

use crate::{import, ui};

/// Take snapshots of the sessions that no hook saw, so that `search` finds them
///
/// It reads the transcripts of Claude Code, Codex, Gemini CLI and Copilot CLI, for every project or
/// for the one that --dir names. It is safe to repeat, and to stop.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff import
  handoff import --dir .")]
pub struct Import {}

impl Import {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let only = env.named_project.as_ref().map(|_| &*project.root);
        import::run(env, &Vec::from_iter(Client::all()), only).map(ui::say)
    }
}
