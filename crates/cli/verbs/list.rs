use anstyle::Style;
use handoff_core::Time;
use handoff_core::actions::{self, Audience, Depth, Survey};
use handoff_core::records::{Kind, Record};
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};
use handoff_core::text::{self, wording};
use handoff_core::thread::Thread;
use serde::Serialize;

use crate::ui::{self, BOLD, DIM, GOOD, NOTE, PLAIN};

/// List handoffs and snapshots with their threads, the newest first
///
/// Each line has an id, a kind, an age, a branch, a thread and a title. The handoff that a new
/// session would get is called `current`, or `stale` if it is too old to load. One that is left
/// only in the archive is called `archived`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff list
  handoff list --all -n 10
  handoff list --json | jq -r '.[0].path'")]
pub struct List {
    #[command(flatten)]
    pub scope: Scope,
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

/// The threads in scope, and the id of the handoff that is in hand.
pub struct Listing {
    threads: Vec<Thread>,
    current: Option<handoff_core::id::RecordId>,
}

#[derive(Serialize)]
pub struct Row<'t> {
    id: &'t str,
    kind: &'static str,
    title: &'t str,
    time: Time,
    branch: Option<&'t str>,
    path: String,
    project: String,
    thread: &'t str,
    pub thread_title: &'t str,
    done: bool,
    current: bool,
    archived: bool,
    checkpoint: bool,
    #[serde(skip)]
    pub record: &'t Record,
    #[serde(skip)]
    is_fresh: bool,
}

impl Listing {
    pub fn new(env: &Environment, caller: &Caller, scope: &Scope) -> Self {
        let survey = Survey::catch_up(env, &caller.project, caller.session.as_ref());
        let mut threads = survey.stored_threads(Depth::All, Audience::Everyone);
        let recent = survey.recent_threads(Audience::Everyone);
        let in_hand =
            actions::in_hand(&survey, &recent).or(threads.iter().find(|own| own.is_open()));
        let current = in_hand.and_then(|thread| thread.handoff.clone());
        if scope.all {
            threads.extend(survey.other_projects_threads());
        }
        Self { threads, current }
    }

    /// The newest first.
    pub fn rows(&self, env: &Environment) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for thread in &self.threads {
            rows.extend(thread.records.iter().map(|record| Row {
                id: &record.id,
                kind: if record.kind() == Kind::Snapshot { "snapshot" } else { "handoff" },
                title: if record.title.is_empty() { &thread.title } else { &record.title },
                time: record.time,
                branch: record.branch(),
                path: record.path.display().to_string(),
                project: record.origin.root.display().to_string(),
                thread: &thread.id,
                thread_title: &thread.title,
                done: thread.is_done,
                current: self.current.as_ref() == Some(&record.id),
                archived: record.is_archived() || record.kind() == Kind::Checkpoint,
                checkpoint: matches!(record.kind(), Kind::Checkpoint | Kind::Summary),
                record,
                is_fresh: thread.is_fresh(env.now, env.settings.max_age),
            }));
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.time));
        rows
    }
}

impl Row<'_> {
    pub fn cells(&self, env: &Environment, with_project: bool) -> Vec<(Style, String)> {
        let (style, kind) = match self.record.kind() {
            _ if self.current && !self.is_fresh => (NOTE, "stale"),
            _ if self.current => (GOOD, "current"),
            _ if self.checkpoint => (PLAIN, "checkpoint"),
            _ if self.archived => (DIM, "archived"),
            Kind::Notes => (PLAIN, "notes"),
            _ => (PLAIN, self.kind),
        };
        let project =
            with_project.then(|| text::safe_line(&env.abbreviate(self.project.as_ref()), 40));
        vec![
            (NOTE, self.id.to_owned()),
            (style, kind.to_owned()),
            (PLAIN, wording::ago(self.time, env.now)),
            (PLAIN, project.unwrap_or_default()),
            (DIM, text::clip(self.branch.unwrap_or_default(), 24).into_owned()),
            (DIM, format!("thread {}{}", self.thread, if self.done { " (done)" } else { "" })),
            (if self.current { BOLD } else { PLAIN }, self.title.to_owned()),
        ]
    }
}

impl List {
    pub fn run(self, env: &Environment, caller: &Caller) -> Result<()> {
        let listing = Listing::new(env, caller, &self.scope);
        let mut rows = listing.rows(env);
        rows.truncate(self.scope.limit.unwrap_or(usize::MAX));
        if self.scope.json {
            ui::json(&rows);
        } else if listing.threads.is_empty() {
            ui::aside(
                "No handoffs or snapshots yet. /handoff writes one, and each session leaves a \
                 snapshot when it ends.",
            );
        } else {
            ui::say(
                ui::table(&Vec::from_iter(rows.iter().map(|row| row.cells(env, self.scope.all))))
                    .join("\n"),
            );
        }
        Ok(())
    }
}
