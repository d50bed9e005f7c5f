use handoff_core::Time;
use handoff_core::actions::{Audience, Survey};
use handoff_core::briefing::{Contents, Namer};
use handoff_core::records::LooseEnd;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};
use handoff_core::text::wording;
use handoff_core::thread::Thread;
use handoff_core::thread::choice::{Start, choose};
use serde::Serialize;

use crate::ui::{self, BOLD, DIM, GOOD, NOTE, PLAIN, paint};

/// How many threads are shown in full, and how many more in a line each.
const MOST_IN_FULL: usize = 10;
const MOST_IN_BRIEF: usize = 5;

/// Show the open threads, and which one a new session gets
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:
  handoff
  handoff status --json | jq -r '.[] | select(.loads) | .title'")]
pub struct Status {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'t> {
    id: &'t str,
    title: &'t str,
    time: Time,
    branch: Option<&'t str>,
    dir: String,
    handoff: Option<&'t str>,
    loose_ends: &'t [LooseEnd],
    next_step: Option<String>,
    unfinished: bool,
    fresh: bool,
    running: bool,
    /// The calling session is on it.
    own: bool,
    /// A new session would get it.
    loads: bool,
    #[serde(skip)]
    thread: &'t Thread,
}

impl Status {
    pub fn run(self, env: &Environment, caller: &Caller) -> Result<()> {
        let project = &caller.project;
        let session = caller.session.as_ref();
        // The calling session is caught up on like any other, and counts as running.
        let survey = Survey::new(env, project, None);
        let threads = survey.all_threads(Audience::of(session));
        let loads = choose(&survey.situation(Start::New, &threads)).whole.map(|thread| &thread.id);
        let own = survey
            .open
            .iter()
            .find(|open| Some(&open.session.id) == session.map(|session| &session.id));
        let own = own.and_then(|open| open.session.thread_in_hand());

        let mut open = Vec::from_iter(threads.iter().filter(|thread| thread.is_open()));
        open.sort_by_key(|thread| (Some(&thread.id) != loads, !thread.is_unfinished()));
        let mut rows = Vec::new();
        for thread in open {
            let has_step = thread.is_unfinished() && (self.json || rows.len() < MOST_IN_FULL);
            rows.push(Row {
                id: &thread.id,
                title: &thread.title,
                time: thread.active,
                branch: thread.branch.as_deref(),
                dir: thread.dir.display().to_string(),
                handoff: thread.handoff.as_deref(),
                loose_ends: &thread.loose_ends,
                next_step: has_step
                    .then(|| Contents::of_thread(env, project, thread, None).next_step())
                    .flatten(),
                unfinished: thread.is_unfinished(),
                fresh: thread.is_fresh(env.now, env.settings.max_age),
                running: thread.is_running,
                own: own.as_ref() == Some(&thread.id),
                loads: Some(&thread.id) == loads,
                thread,
            });
        }
        if self.json {
            ui::json(&rows);
        } else {
            ui::say(report(&Namer { env, project }, &rows).join("\n"));
        }
        Ok(())
    }
}

fn report(namer: &Namer, rows: &[Row]) -> Vec<String> {
    let mut lines =
        Vec::from_iter(namer.project.position().branch.map(|branch| format!("On branch {branch}")));
    if rows.is_empty() {
        lines.push("No open threads. Each session that does some work starts one.".to_owned());
        return lines;
    }
    let (unfinished, finished) = rows.split_at(rows.partition_point(|row| row.unfinished));
    let (loading, others) = unfinished.split_at(unfinished.partition_point(|row| row.loads));
    if loading.is_empty() {
        lines.push("A new session here loads nothing.".to_owned());
    }
    let groups = [
        ("A new session gets:", loading, 1),
        ("Unfinished:", others, MOST_IN_FULL - loading.len()),
        ("Nothing left open:", finished, MOST_IN_BRIEF),
    ];
    for (heading, rows, most) in groups.into_iter().filter(|(_, rows, _)| !rows.is_empty()) {
        lines.push(format!("\n{heading}"));
        lines.extend(rows.iter().take(most).flat_map(|row| describe(namer, row)));
        if rows.len() > most {
            lines.push(paint(
                DIM,
                format!("  and {} more, which `handoff list` shows", rows.len() - most),
            ));
        }
    }
    lines.push(paint(DIM, "\n`handoff resume ID` picks one up, and `handoff done ID` closes it."));
    lines
}

fn describe(namer: &Namer, row: &Row) -> Vec<String> {
    let mut facts = vec![wording::ago(row.time, namer.env.now)];
    facts.extend((!row.fresh).then(|| "stale".to_owned()));
    facts.extend(
        namer.place(&Thread { is_running: row.running && !row.own, ..row.thread.clone() }, 50),
    );
    facts.extend(row.own.then(|| "in this session".to_owned()));
    let title = paint(
        if row.loads {
            GOOD
        } else if row.unfinished {
            BOLD
        } else {
            PLAIN
        },
        row.title,
    );
    let mut lines = vec![format!(
        "  {}  {title}  {}",
        paint(NOTE, row.id),
        paint(DIM, format!("({})", facts.join(", ")))
    )];

    let written = row.thread.is_handed_off().then_some(if row.handoff.is_some() {
        "a handoff"
    } else {
        "notes"
    });
    let left =
        Vec::from_iter(written.into_iter().chain(row.loose_ends.iter().map(|end| end.phrase())));
    let indent = " ".repeat(row.id.len() + 4);
    lines.extend((!left.is_empty()).then(|| format!("{indent}left: {}", left.join(", "))));
    lines.extend(row.next_step.as_ref().map(|step| format!("{indent}next: {step}")));
    lines
}
