use anstyle::Style;
use handoff_core::handoff::Handoff;
use handoff_core::lookup::{self, Entry, Kind};
use handoff_core::project::Project;
use handoff_core::wording::ago;
use handoff_core::{Environment, Result, Time};
use handoff_transcript::text;
use serde::Serialize;

use crate::selection;
use crate::ui::{self, BOLD, DIM, GOOD, NOTE, PLAIN};

/// List handoffs and snapshots, the newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff list
  handoff list --all -n 10
  handoff list --json | jq -r '.[0].path'")]
pub struct List {
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
pub struct Scope {
    /// In every project
    #[arg(long)]
    pub all: bool,
    /// No more than this many
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Scope {
    /// The records, and the current handoff.
    pub fn entries(&self, env: &Environment, project: &Project) -> (Vec<Entry>, Option<Handoff>) {
        let current = selection::survey(env, project).current().cloned();
        (
            if self.all {
                lookup::everywhere(env, project)
            } else {
                lookup::in_project(env, project)
            },
            current,
        )
    }
}

#[derive(Serialize)]
pub struct Row {
    id: String,
    kind: &'static str,
    title: String,
    time: Time,
    branch: Option<String>,
    path: String,
    project: String,
    current: bool,
    #[serde(skip)]
    fresh_from: Option<Time>,
    archived: bool,
    checkpoint: bool,
}

impl Row {
    pub fn new(
        entry: &Entry,
        (title, branch): (String, Option<String>),
        current: Option<&Handoff>,
    ) -> Self {
        let current = current.filter(|current| current.path == entry.path);
        Self {
            id: entry.id.clone(),
            kind: if entry.is_handoff() { "handoff" } else { "snapshot" },
            title,
            time: entry.time,
            branch,
            path: entry.path.display().to_string(),
            project: entry.project.as_ref().unwrap_or(&entry.store.dir).display().to_string(),
            current: current.is_some(),
            fresh_from: current.map(Handoff::dated),
            archived: entry.kind == Kind::Archived,
            checkpoint: entry.is_checkpoint(),
        }
    }

    pub fn cells(&self, env: &Environment, with_project: bool) -> Vec<(Style, String)> {
        let kind = match (self.current, self.archived) {
            _ if self.fresh_from.is_some_and(|time| env.now - time >= env.settings.max_age) => {
                (NOTE, "stale")
            }
            (true, _) => (GOOD, "current"),
            _ if self.checkpoint => (PLAIN, "checkpoint"),
            (_, true) => (DIM, "archived"),
            _ => (PLAIN, self.kind),
        };
        let project = if with_project {
            text::safe_line(&env.abbreviate(self.project.as_ref()), 40)
        } else {
            String::new()
        };
        let branch = text::clip(self.branch.as_deref().unwrap_or_default(), 24).into_owned();
        let title = (if self.current { BOLD } else { PLAIN }, self.title.clone());
        vec![
            (NOTE, self.id.clone()),
            (kind.0, kind.1.to_owned()),
            (PLAIN, ago(self.time, env.now)),
            (PLAIN, project),
            (DIM, branch),
            title,
        ]
    }
}

impl List {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let (entries, current) = self.scope.entries(env, project);
        let shown = entries.iter().take(self.scope.limit.unwrap_or(usize::MAX));
        let rows: Vec<Row> =
            shown.map(|entry| Row::new(entry, entry.describe(), current.as_ref())).collect();
        if self.scope.json {
            ui::json(&rows);
        } else if entries.is_empty() {
            ui::aside(
                "No handoffs or snapshots yet. /handoff writes one, and each session leaves a snapshot when it ends.",
            );
        } else {
            ui::say(
                ui::table(
                    &rows.iter().map(|row| row.cells(env, self.scope.all)).collect::<Vec<_>>(),
                )
                .join("\n"),
            );
        }
        Ok(())
    }
}
