//! What each client needs, besides its hooks, to run `handoff` without a prompt and in its sandbox.

use std::path::Path;

use handoff_core::client::Client;
use handoff_core::sys::{Environment, Result};

use super::clients::Obstacle;
use super::job::Job;
use super::json::Document;
use super::{claude, codex, gemini};

pub struct Permissions {
    /// Adds what is needed to the client's settings, and takes that back.
    pub allow: fn(&mut Job, &mut Document) -> Result<()>,
    pub disallow: fn(&mut Job, &mut Document) -> Result<()>,
    /// What is in the way in this project.
    pub obstacles: fn(&Environment, &Path) -> Result<Vec<Obstacle>>,
}

impl Permissions {
    pub fn of(client: Client) -> Self {
        match client.key {
            "claude" => Self {
                allow: claude::allow,
                disallow: claude::disallow,
                obstacles: claude::obstacles,
            },
            "codex" => {
                Self { allow: codex::allow, disallow: codex::disallow, obstacles: codex::obstacles }
            }
            "gemini" => Self {
                allow: gemini::allow,
                disallow: gemini::disallow,
                obstacles: gemini::obstacles,
            },
            _ => Self {
                allow: |_, _| Ok(()),
                disallow: |_, _| Ok(()),
                obstacles: |_, _| Ok(Vec::new()),
            },
        }
    }
}

/// Whether our plugin brings the hooks and the skill. Only Claude Code has one.
pub fn has_plugin(env: &Environment, client: Client, project: Option<&Path>) -> bool {
    client.key == "claude" && claude::has_plugin(env, project)
}
