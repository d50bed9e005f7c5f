use handoff_core::Time;
use handoff_core::actions::{Audience, Survey};
use handoff_core::briefing::{Contents, Namer};
use handoff_core::records::LooseEnd;
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};
use handoff_core::text::wording;
use handoff_core::thread::Thread;
use handoff_core::thread::choice::{Start, choose};
use handoff_core::thread::freshness::NAMED_FOR;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::ui::{self, BOLD, DIM, GOOD, NOTE, paint};

/// How many threads are read for their next step.
const MOST_STEPS: usize = 20;
/// What stands before a thread's title: an indent, its id and a gap.
const INDENT: usize = 11;

/// Show the unfinished threads, and which one a new session gets
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:
  handoff
  handoff status --json | jq -r '.[] | select(.loads) | .title'")]
pub struct Status {
    /// Print JSON, with every thread that has not been closed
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
        let survey = Survey::catch_up(env, project, None);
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
            let has_step = thread.is_unfinished() && (self.json || rows.len() < MOST_STEPS);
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
    let env = namer.env;
    let (columns, height) = ui::screen().unwrap_or((80, 24));
    let columns = columns.max(40);
    let branch = namer.project.position().branch;
    let mut lines =
        Vec::from_iter(branch.map(|name| ui::cut(&format!("On branch {name}"), columns)));
    if rows.is_empty() {
        lines.push("No open threads. Each session that does some work starts one.".to_owned());
        return lines;
    }
    match rows.first().filter(|row| row.loads) {
        Some(row) => {
            lines.extend([String::new(), "A new session gets:".to_owned()]);
            lines.extend(in_full(namer, row, columns));
        }
        None => lines.push("A new session here loads nothing.".to_owned()),
    }
    let others = rows.iter().filter(|row| !row.loads);
    let named_for = NAMED_FOR.max(env.settings.max_age);
    let recent =
        others.clone().filter(|row| row.unfinished && row.thread.is_fresh(env.now, named_for));
    // Two lines go to the heading, and three to the foot, and one to the prompt.
    let room = height.saturating_sub(lines.len() + 6);
    let mut listed =
        Vec::from_iter(recent.clone().take(room).map(|row| in_full(namer, row, columns)));
    if listed.iter().map(Vec::len).sum::<usize>() > room {
        listed = recent.take(room).map(|row| vec![headline(namer, row, columns)]).collect();
    }
    if !listed.is_empty() {
        lines.extend([String::new(), "Unfinished:".to_owned()]);
        lines.extend(listed.concat());
    }
    lines.push(String::new());
    let unfinished = others.clone().filter(|row| row.unfinished).count() - listed.len();
    let finished = others.filter(|row| !row.unfinished).count();
    let advice = "`handoff resume ID` picks one up, and `handoff done ID` closes it.".to_owned();
    let foot = the_rest(unfinished, finished).into_iter().chain([advice]);
    lines.extend(foot.map(|line| paint(DIM, ui::cut(&line, columns))));
    lines
}

fn the_rest(unfinished: usize, finished: usize) -> Option<String> {
    let counts = match (unfinished, finished) {
        (0, 0) => return None,
        (_, 0) => format!("{unfinished} more still open"),
        (0, _) => format!("{finished} finished"),
        _ => format!("{unfinished} more still open and {finished} finished"),
    };
    Some(format!("Not shown: {counts}. `handoff list` has them all."))
}

/// Its age, and whatever sets it apart from work that could be loaded here.
fn facts(namer: &Namer, row: &Row) -> String {
    let mut facts = vec![wording::ago(row.time, namer.env.now)];
    facts.extend((!row.fresh).then(|| "stale".to_owned()));
    let thread = Thread { is_running: row.running && !row.own, ..row.thread.clone() };
    facts.extend(namer.place(&thread, 50));
    facts.extend(row.own.then(|| "in this session".to_owned()));
    facts.join(", ")
}

fn titled(row: &Row, width: usize) -> String {
    let title = paint(if row.loads { GOOD } else { BOLD }, ui::cut(row.title, width));
    format!("  {}  {title}", paint(NOTE, format!("{:.7}", row.id)))
}

/// One line, of which the title gets at least half.
fn headline(namer: &Namer, row: &Row, columns: usize) -> String {
    let room = columns - INDENT - "  ()".len();
    let facts = ui::cut(&facts(namer, row), room - row.title.width().min(room / 2));
    format!("{}  {}", titled(row, room - facts.width()), paint(DIM, format!("({facts})")))
}

fn in_full(namer: &Namer, row: &Row, columns: usize) -> Vec<String> {
    let facts = facts(namer, row);
    let mut lines = vec![headline(namer, row, columns)];
    let mut details = Vec::new();
    if INDENT + row.title.width() + "  ()".len() + facts.width() > columns {
        lines = vec![titled(row, columns - INDENT)];
        details.push(facts);
    }
    let written = if row.handoff.is_some() { "a handoff" } else { "notes" };
    let mut left = Vec::from_iter(row.thread.is_handed_off().then_some(written));
    left.extend(row.loose_ends.iter().map(|end| end.phrase()));
    details.push(format!("left: {}", left.join(", ")));
    details.extend(row.next_step.as_ref().map(|step| format!("next: {step}")));
    lines.extend(details.iter().map(|line| " ".repeat(INDENT) + &ui::cut(line, columns - INDENT)));
    lines
}
