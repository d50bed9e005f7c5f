//! Where a thread's work stands: what is failing, and what is open.

use handoff_transcript::{
    Check, Digest, HISTORY_AFTER_TURNS, Masked, Outcome, Plan, Task, merge_checks,
};

use super::gist::Gist;
use super::pack::{Page, Part, Worth};
use super::{Detail, worth};
use crate::records::Snapshot;
use crate::text;

/// The sessions that say how things stand, the oldest first.
#[derive(Clone, Copy)]
pub struct Work<'s>(pub &'s [Snapshot]);

impl<'s> Work<'s> {
    /// The last outcome of each check, the latest first.
    pub fn checks(self) -> Vec<Check> {
        let mut checks = Vec::new();
        for snapshot in self.0 {
            for check in &mut checks {
                let check: &mut Check = check;
                check.edited_since |= !snapshot.digest.files.is_empty();
                check.turns_since += snapshot.digest.editing_turns.len();
            }
            checks.extend(snapshot.digest.checks.iter().cloned());
        }
        let mut checks = if self.0.len() > 1 { merge_checks(checks) } else { checks };
        checks.reverse();
        checks
    }

    /// The last session that changed anything knows best what is still open.
    fn last_to_change(self) -> Option<&'s Snapshot> {
        self.0.iter().rfind(|snapshot| !snapshot.header.activity.changed_nothing)
    }

    /// The last task list that was kept, and whether the work has gone on for long without it.
    fn task_list(self) -> Option<(&'s Digest, bool)> {
        let digests = Vec::from_iter(self.0.iter().map(|snapshot| &snapshot.digest));
        let last = digests
            .iter()
            .rposition(|digest| digest.tasks_changed.1.is_some() || !digest.tasks.is_empty())?;
        let later: usize =
            digests[last + 1..].iter().map(|digest| digest.editing_turns.len()).sum();
        let age = digests[last].editing_turns_after(digests[last].tasks_changed.0) + later;
        Some((digests[last], age >= HISTORY_AFTER_TURNS))
    }

    pub fn open_tasks(self) -> &'s [Task] {
        if let Some((digest, false)) = self.task_list() { &digest.tasks } else { &[] }
    }

    /// One list from all sessions, the latest first, without repeats.
    pub fn latest(self, list: fn(&Snapshot) -> &[Masked]) -> Vec<&'s str> {
        let mut seen = std::collections::HashSet::new();
        self.0
            .iter()
            .flat_map(list)
            .rev()
            .map(|item| &**item)
            .filter(|item| seen.insert(*item))
            .collect()
    }

    pub(super) fn add_open(self, page: &mut Page, checks: &[Check], detail: Detail) {
        let failures = || checks.iter().filter(|check| check.is_open_failure());
        page.section("\n## Failing checks\n");
        add_failures(page, failures().filter(|check| !check.edited_since), worth::FAILING);
        page.section("\n## Checks that failed, and were not run again after later edits\n");
        add_failures(page, failures().filter(|check| check.edited_since), worth::FAILING - 100);
        for check in checks.iter().filter(|check| check.is_failure() && check.is_history()) {
            page.section(format!(
                "\n## A check that failed{}; the work went on\n",
                as_of(check.at)
            ));
            add_failures(page, [check].into_iter(), worth::USEFUL);
        }
        if let Some((digest, true)) = self.task_list() {
            let as_of = as_of(digest.tasks_changed.1);
            page.section(format!("\n## The task list{as_of}; the work went on\n"));
            for task in &digest.tasks {
                page.add(Part::new(
                    worth::USEFUL,
                    format!("- {}\n", text::clip(&task.subject, 120)),
                ));
            }
        }
        page.section("\n## Checks that failed, then passed in part; not rerun in full\n");
        for check in checks.iter().filter(|check| check.outcome == Outcome::NotRerunInFull) {
            page.add(Part::new(
                worth::USUAL,
                format!("- {}\n", command(&check.command, &check.dir)),
            ));
        }

        page.section("\n## Open tasks\n");
        for (index, task) in self.open_tasks().iter().enumerate() {
            let status = if &*task.status == "in_progress" { " (in progress)" } else { "" };
            let at = |limit: usize| format!("- {}{status}\n", text::clip(&task.subject, limit));
            let worth = if index < 12 { worth::OPEN_TASK } else { worth::WORDS };
            page.add(Part::new(worth, at(70)).or(by_age(worth::NEEDED, index, 600), at(400)));
        }
        if let Some(snapshot) = self.last_to_change()
            && let Some(plan) = &snapshot.digest.plan
        {
            add_plan(page, plan, detail);
        }
    }
}

fn as_of(time: Option<crate::Time>) -> String {
    time.map(|time| format!(", as of {}", text::wording::date(time))).unwrap_or_default()
}

pub(super) fn by_age(worth: Worth, age: usize, step: usize) -> Worth {
    worth.saturating_sub(age * step)
}

/// As it was typed, with its directory if that was not the project's root.
pub fn command(command: &str, dir: &str) -> String {
    let place = if dir.is_empty() || command.starts_with("cd /") {
        String::new()
    } else {
        format!(" (in {dir})")
    };
    format!("`{}`{place}", command.replace('\n', "\n  "))
}

fn add_failures<'c>(page: &mut Page, failures: impl Iterator<Item = &'c Check>, worth: Worth) {
    for (age, check) in failures.enumerate() {
        let at = |most: usize, limit: usize| {
            let lines = check
                .lines
                .iter()
                .take(most)
                .map(|line| format!("    {}\n", text::clip(line, limit)));
            format!(
                "- {}\n{}",
                command(&text::shorten(&check.command, 3 * limit), &check.dir),
                String::from_iter(lines)
            )
        };
        let worth = if age < 3 { worth } else { worth::USUAL };
        page.add(
            Part::new(worth, at(2, 120)).or(by_age(worth::USEFUL, age, 1000), at(usize::MAX, 1000)),
        );
    }
}

fn add_plan(page: &mut Page, plan: &Plan, detail: Detail) {
    let standing = match (plan.begun, plan.is_proposal) {
        _ if plan.reported => "Plan that was worked through",
        (true, _) => "Plan in hand",
        (false, true) => "Plan that was proposed, not begun",
        (false, false) => "Approved plan, not begun",
    };
    page.section(format!("\n## {standing}\n"));
    let file = plan.file.as_ref().map(|file| format!(" is in {file}")).unwrap_or_default();
    let name = format!("\"{}\"{file}\n", plan.title);
    let with = |text: &str| format!("{name}  {}\n", text.replace('\n', "\n  "));
    // Its first line is the title.
    let body = plan.text.split_once('\n').map_or("", |(_, rest)| rest);
    let opening = text::one_line(&text::clip(body, 1000).replace("## ", ""));
    let gist = Gist::of(body, false);
    let with_text = |limit: usize| with(&gist.within(limit));
    let part = Part::new(worth::OPEN_TASK, name.clone());
    page.add(match detail {
        Detail::Full => part.or(0, with(&plan.text)),
        _ if gist.size() == 0 || (plan.reported && !plan.is_goal) => part,
        Detail::Lean if plan.begun && plan.file.is_some() => part,
        Detail::Lean => part.or(worth::USUAL, with_text(1000)),
        // Its steps may have been overruled since, but its opening says what the work was for.
        Detail::Usual if plan.reported => part.or(worth::USUAL, with(&text::clip(&opening, 700))),
        // It is the whole of what the user asked for.
        Detail::Usual => part
            .or(worth::NEEDED, with_text(1500))
            .or(worth::USEFUL + 500, with_text(3000))
            .or(worth::USEFUL, with_text(4500))
            .or(worth::USEFUL - 1, with_text(6000)),
    });
}
