use std::path::{Path, PathBuf};

use handoff_core::capture::{Capturer, Moment};
use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::session::Session;
use handoff_core::snapshot::Snapshot;
use handoff_core::{Environment, Error, Result, briefing};
use serde_json::json;

use crate::selection::Selection;
use crate::ui;

/// Print the current or a named record, without resuming it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff show
  handoff show 3f9c2ab --full
  handoff show --transcript ~/.claude/projects/-home-me-app/0b6e….jsonl")]
pub struct Show {
    /// An id from `handoff list`, a ticket, or words from a title
    name: Vec<String>,
    /// All of a snapshot, not only what fits a briefing
    #[arg(long)]
    full: bool,
    /// Digest this Claude Code or Codex transcript instead
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    transcript: Option<PathBuf>,
    /// Look for NAME in every project
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let (handoff, snapshot) = match &self.transcript {
            Some(file) => (None, Some(digest(env, project, &env.resolve(file))?)),
            None => {
                let Selection { handoff, snapshot } =
                    Selection::new(env, project, &self.name, self.all)?;
                (handoff, snapshot.and_then(|(store, summary)| summary.load(&store)))
            }
        };
        let render = |snapshot: &Snapshot| {
            if self.full {
                briefing::full_snapshot(snapshot, env.now)
            } else {
                briefing::usual_snapshot(snapshot, env.now)
            }
        };
        if self.json {
            let handoff = handoff.map(|handoff| {
                json!({ "id": handoff.id, "title": handoff.title(), "time": handoff.changed, "branch": handoff.meta.branch, "path": handoff.path.to_string_lossy(), "text": handoff.text() })
            });
            let snapshot = snapshot.map(|snapshot| {
                let summary = &snapshot.summary;
                json!({ "id": summary.id(), "title": summary.title, "time": summary.active, "branch": summary.branch, "loose_ends": summary.loose_ends, "text": render(&snapshot), "digest": snapshot.digest })
            });
            ui::json(&json!({ "handoff": handoff, "snapshot": snapshot }));
        } else {
            ui::say(
                handoff
                    .map(|handoff| handoff.text())
                    .into_iter()
                    .chain(snapshot.as_ref().map(render))
                    .collect::<Vec<_>>()
                    .join("\n\n---\n\n"),
            );
        }
        Ok(())
    }
}

fn digest(env: &Environment, project: &Project, file: &Path) -> Result<Snapshot> {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut session = Session::new(&name, project, env.now);
    session.client = if name.starts_with("rollout-") { Client::Codex } else { Client::Claude };
    let snapshot = Capturer::new(env, project).take(&session, file, Moment::Elsewhere)?;
    if snapshot.digest.words.is_empty() && snapshot.digest.plan.is_none() {
        let problem = if snapshot.digest.unrecognised {
            "nothing in it was understood"
        } else {
            "the user says nothing in it"
        };
        return Err(Error::refused(
            format!("could not digest {}: {problem}", file.display()),
            "give a Claude Code or Codex transcript (.jsonl)",
        ));
    }
    Ok(snapshot)
}
