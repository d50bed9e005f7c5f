//! Where a thread's work stands: what is failing, and what is open.

use handoff_transcript::{
    Check, Digest, HISTORY_AFTER_TURNS, Masked, Outcome, Plan, Task, merge_checks,
};

use super::contents::{Contents, Detail};
use super::conversation::item;
use super::outline;
use super::pack::{Page, Piece};
use super::worth::{self, Priority, Worth};
use crate::records::Snapshot;
use crate::text::abridge::Blocks;
use crate::text::{self, markdown};

/// The sessions that say how things stand, the oldest first.
#[derive(Clone, Copy)]
pub struct Work<'s>(pub &'s [Snapshot]);

impl<'s> Work<'s> {
    /// The last outcome of each check, the latest first.
    pub fn checks(self) -> Vec<Check> {
        let mut checks: Vec<Check> = Vec::new();
        for snapshot in self.0 {
            for check in &mut checks {
                check.edited_since |= !snapshot.digest.files.is_empty();
                check.turns_since += snapshot.digest.editing_turns.len();
            }
            checks.extend(snapshot.digest.checks.iter().cloned());
        }
        let mut checks = if self.0.len() > 1 { merge_checks(checks) } else { checks };
        checks.reverse();
        checks
    }

    /// The last task list that was kept, and whether the work has gone on for long without it.
    fn task_list(self) -> Option<(&'s Digest, bool)> {
        let mut later_turns = 0;
        for Snapshot { digest, .. } in self.0.iter().rev() {
            if digest.tasks_changed.1.is_some() || !digest.tasks.is_empty() {
                let age = digest.editing_turns_after(digest.tasks_changed.0) + later_turns;
                return Some((digest, age >= HISTORY_AFTER_TURNS));
            }
            later_turns += digest.editing_turns.len();
        }
        None
    }

    pub fn open_tasks(self) -> &'s [Task] {
        if let Some((digest, false)) = self.task_list() { &digest.tasks } else { &[] }
    }

    /// One list from all sessions, the latest first, without repeats.
    pub fn latest(self, list: fn(&Snapshot) -> &[Masked]) -> Vec<&'s str> {
        let mut seen = std::collections::HashSet::new();
        let items = self.0.iter().flat_map(list).rev().map(|item| &**item);
        items.filter(|item| seen.insert(*item)).collect()
    }

    pub(super) fn add_checks(self, page: &mut Page) {
        let checks = self.checks();
        let open = checks.iter().filter(|check| check.is_open_failure());
        let (edited, failing): (Vec<_>, Vec<_>) = open.partition(|check| check.edited_since);
        page.section("\n## Failing checks\n");
        for (age, check) in failing.iter().enumerate() {
            page.add(failure(check, worth::failure(age)));
        }
        page.section("\n## Checks that failed, and were not run again after later edits\n");
        for (age, check) in (failing.len()..).zip(edited) {
            page.add(failure(check, worth::failure(age)));
        }
        for check in checks.iter().filter(|check| check.is_failure() && check.is_history()) {
            page.section(history_heading("A check that failed", check.at));
            page.add(failure(check, [worth::HISTORY, worth::CLIENTS_SUMMARY]));
        }
        let heading = "Checks that failed before later edits, and were run again only in part";
        page.section(format!("\n## {heading}\n"));
        for check in checks.iter().filter(|check| check.outcome == Outcome::NotRerunInFull) {
            page.line(worth::UNSETTLED_CHECK, item(&command(&check.command, &check.dir), ""));
        }
    }

    pub(super) fn add_tasks(self, page: &mut Page) {
        let Some((digest, is_history)) = self.task_list() else { return };
        page.section(match is_history {
            true => history_heading("The task list", digest.tasks_changed.1),
            false => "\n## Open tasks\n".to_owned(),
        });
        for (place, task) in digest.tasks.iter().enumerate() {
            let status = if &*task.status == "in_progress" { " (in progress)" } else { "" };
            let lengths = if is_history { vec![(worth::HISTORY, 120)] } else { worth::task(place) };
            let at = |limit| format!("- {}{status}\n", text::clip(&task.subject, limit));
            page.add(Piece::of_lengths(lengths, task.subject.len(), at));
        }
    }

    /// Adds the plan of the last session that changed anything, if it had one.
    pub(super) fn add_plan(self, page: &mut Page, detail: Detail) {
        let last = self.0.iter().rfind(|snapshot| !snapshot.header.activity.changed_nothing);
        let Some(plan) = last.and_then(|snapshot| snapshot.digest.plan.as_ref()) else { return };
        page.section(format!("\n## {}\n", standing(plan)));
        let file = plan.file.as_ref().map(|file| format!(" is in {file}")).unwrap_or_default();
        let name = format!("\"{}\"{file}\n", plan.title);
        let body = markdown::without_title(&plan.text).trim();
        let lengths = match detail {
            Detail::Full => vec![(worth::HISTORY, usize::MAX)],
            _ if plan.reported && !plan.is_goal => Vec::new(),
            Detail::Lean if plan.begun && plan.file.is_some() => Vec::new(),
            _ => worth::plan(detail == Detail::Usual && !plan.reported),
        };
        let blocks = Blocks::of(body);
        let at = |limit| format!("{name}  {}\n", blocks.within(limit).replace('\n', "\n  "));
        let piece = Piece::of_lengths(lengths, body.len(), at);
        page.add(piece.or(Priority::OpenTask.worth(), name));
    }
}

impl Contents {
    /// The session that wrote the handoff, and those after it.
    pub fn work(&self) -> Work<'_> {
        let handoff = self.description().map(|document| &document.record);
        let Some(handoff) = handoff.filter(|record| record.session.is_some()) else {
            return Work(&self.snapshots);
        };
        let earlier = self.snapshots.iter().take_while(|Snapshot { header, .. }| {
            header.active < handoff.written() && handoff.session.as_ref() != Some(&header.session)
        });
        Work(&self.snapshots[earlier.count()..])
    }

    pub fn next_step(&self) -> Option<String> {
        // After more work, the handoff's first step may well be done.
        let handoff = self.description().filter(|_| !self.has_later_work());
        if let Some(step) = handoff.and_then(|handoff| outline::next_step(&handoff.text)) {
            return Some(step);
        }
        if let Some(task) = self.work().open_tasks().first() {
            return Some(text::safe_line(&task.subject, 100));
        }
        let check = self.work().checks().into_iter().find(Check::is_open_failure)?;
        Some(text::safe_line(&format!("{} last failed", command(&check.command, &check.dir)), 100))
    }
}

fn standing(plan: &Plan) -> &'static str {
    match (plan.begun, plan.is_proposal) {
        _ if plan.reported => "Plan that was worked on and reported on",
        (true, _) => "Plan in hand",
        (false, true) => "Plan that was proposed, not begun",
        (false, false) => "Approved plan, not begun",
    }
}

fn history_heading(what: &str, time: Option<crate::Time>) -> String {
    let as_of = time.map(|time| format!(", as of {}", text::wording::date(time)));
    format!("\n## {what}{}; the work went on\n", as_of.unwrap_or_default())
}

/// As it was typed, with its directory if that was not the project's root.
pub fn command(command: &str, dir: &str) -> String {
    let is_placed = dir.is_empty() || command.starts_with("cd /");
    if is_placed { format!("`{command}`") } else { format!("`{command}` (in {dir})") }
}

/// A failed check with two lines of its output, or with all that were kept.
fn failure(check: &Check, [short, long]: [Worth; 2]) -> Piece<'static> {
    let at = |most: usize, limit: usize| {
        let lines = check.most_telling_lines(most).into_iter();
        let lines = lines.map(|line| format!("    {}\n", text::clip(line, limit)));
        item(&command(&text::shorten(&check.command, 3 * limit), &check.dir), "")
            + &String::from_iter(lines)
    };
    Piece::new(short, at(2, 120)).or(long, at(usize::MAX, 1000))
}
