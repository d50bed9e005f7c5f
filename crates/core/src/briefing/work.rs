//! Where a thread's work stands: what is failing, what is open, and what was run, edited and read.

use std::collections::{BTreeMap, HashMap};

use handoff_transcript::{Check, Masked, Outcome, Plan, Task, merge_checks};

use super::gist::Gist;
use super::pack::{Page, Part, Worth};
use super::{Detail, worth};
use crate::records::{LooseEnd, Snapshot};
use crate::text::{self, wording};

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
            }
            checks.extend(snapshot.digest.checks.iter().cloned());
        }
        let mut checks = if self.0.len() > 1 { merge_checks(checks) } else { checks };
        checks.reverse();
        checks
    }

    /// The last session that changed anything knows best what is still open.
    fn last_to_change(self) -> Option<&'s Snapshot> {
        self.0.iter().rfind(|snapshot| !snapshot.summary.work.changed_nothing)
    }

    pub fn tasks(self) -> &'s [Task] {
        self.last_to_change().map_or(&[], |snapshot| &snapshot.digest.tasks)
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
        let failures = || checks.iter().filter(|check| check.is_failure());
        page.section("\n## Failing checks\n");
        add_failures(page, failures().filter(|check| !check.edited_since), worth::FAILING);
        page.section("\n## Checks that failed, and were not run again after later edits\n");
        add_failures(page, failures().filter(|check| check.edited_since), worth::FAILING - 100);
        page.section("\n## Checks that failed, then passed in part; not rerun in full\n");
        for check in checks.iter().filter(|check| check.outcome == Outcome::NotRerunInFull) {
            page.add(Part::new(
                worth::USUAL,
                format!("- {}\n", command(&check.command, &check.dir)),
            ));
        }

        page.section("\n## Open tasks\n");
        for (index, task) in self.tasks().iter().enumerate() {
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

    pub(super) fn add_done(self, page: &mut Page, checks: &[Check], detail: Detail) {
        if let Some(last) = self.0.last().filter(|_| detail != Detail::Lean) {
            page.section("\n## The last tool calls of the turn that was cut off\n");
            for (age, call) in last
                .digest
                .last_calls
                .iter()
                .enumerate()
                .map(|(index, call)| (last.digest.last_calls.len() - index, call))
            {
                let at = |limit: usize| format!("- {}\n", text::clip(call, limit));
                page.add(
                    Part::new(worth::NEEDED - 600 * age, at(160))
                        .or(worth::USUAL - 300 * age, at(400)),
                );
            }
        }
        page.section("\n## Commands that worked\n");
        for (age, check) in
            checks.iter().filter(|check| check.outcome == Outcome::Passed).enumerate()
        {
            let when = if check.edited_since { "passed before later edits" } else { "passed" };
            let line = format!("- {}: {when}\n", command(&check.command, &check.dir));
            if age < 3 || detail != Detail::Lean {
                page.add(Part::new(
                    by_age(worth::USEFUL + 1000, age, 700).saturating_sub(line.len() * 3),
                    line,
                ));
            }
        }
        if detail != Detail::Lean {
            self.add_runs(page);
        }
        page.section("\n## Files edited\n");
        add_files(page, &self.latest(|snapshot| &snapshot.digest.files));
        self.add_history(page);
        if detail != Detail::Lean {
            self.add_looked(page);
        }
    }

    /// Of commands that start alike, the latest. Those that were used most and last come first.
    fn add_runs(self, page: &mut Page) {
        let runs = self.0.iter().flat_map(|snapshot| &snapshot.digest.runs).rev();
        let mut kinds: HashMap<Vec<&str>, (usize, usize, String)> = HashMap::new();
        for (age, run) in runs.enumerate() {
            let own = run
                .command
                .strip_prefix("cd ")
                .and_then(|rest| rest.split_once("&&"))
                .map_or(&*run.command, |(_, own)| own);
            let kind = own.split_whitespace().take(3).collect();
            kinds.entry(kind).or_insert_with(|| (age, 0, command(&run.command, &run.dir))).1 += 1;
        }
        let mut kinds = Vec::from_iter(kinds.into_values());
        kinds.sort();
        let mut by_program: HashMap<String, usize> = HashMap::new();
        for (age, (_, uses, line)) in kinds.into_iter().enumerate() {
            // Variables are the part of a command that is hardest to find out again.
            let program = line.split(' ').next().unwrap_or_default();
            let setup = if program.contains('=') || program == "`export" { 900 } else { 0 };
            let alike = by_program.entry(program.to_owned()).or_default();
            let worth = worth::USUAL + 600 + 350 * uses.min(5) + setup;
            let worth = by_age(worth, age, 50).saturating_sub(line.len() * 3 + *alike * 500);
            *alike += 1;
            page.add(Part::new(worth, format!("- {line}\n")));
        }
    }

    fn add_history(self, page: &mut Page) {
        page.section("\n## Git\n");
        if let Some(state) = self.0.last().and_then(git_state) {
            page.add(Part::new(worth::WORDS, state));
        }
        let branches = self.latest(|snapshot| &snapshot.digest.branches);
        let current = self.0.last().and_then(|last| last.summary.branch.as_deref());
        if branches.iter().any(|&branch| Some(branch) != current) {
            page.add(Part::new(
                worth::USEFUL,
                format!("- Branches worked on: {}\n", wording::some_of(&branches, 4)),
            ));
        }
        let links = self.latest(|snapshot| &snapshot.digest.links);
        for (age, link) in links.iter().filter(|link| !has_address(link, &links)).enumerate() {
            page.add(Part::new(by_age(worth::NEEDED, age, 1100), format!("- {link}\n")));
        }
        for (age, commit) in
            self.0.iter().flat_map(|snapshot| &snapshot.digest.commits).rev().enumerate()
        {
            page.add(Part::new(
                by_age(worth::USEFUL + 500, age, 600),
                format!("- Commit {} {}\n", commit.id, commit.subject),
            ));
        }
    }

    /// What was read or searched for, often and lately, and not edited.
    fn add_looked(self, page: &mut Page) {
        let edited = self.latest(|snapshot| &snapshot.digest.files);
        let mut scores: BTreeMap<&str, f32> = BTreeMap::new();
        let looked = self.0.iter().flat_map(|snapshot| &snapshot.digest.looked).rev();
        for (age, subject) in looked.enumerate() {
            for name in names_in(subject) {
                if !edited.contains(&name) && !name.is_empty() {
                    *scores.entry(name).or_default() += 20.0 / (20 + age) as f32;
                }
            }
        }
        let mut names = Vec::from_iter(scores);
        names.sort_by(|a, b| b.1.total_cmp(&a.1));
        page.section("\n## Read or searched for most\n");
        for (age, (name, _)) in names.into_iter().take(30).enumerate() {
            page.add(Part::new(
                by_age(worth::USEFUL - 300, age, 90),
                format!("- {}\n", text::clip(name, 120)),
            ));
        }
    }
}

/// Whether `link` is a bare number, such as `PR #12`, and one of `links` is its address.
fn has_address(link: &str, links: &[&str]) -> bool {
    let Some((_, number)) = link.split_once(" #") else { return false };
    links.iter().any(|other| other.rsplit_once('/').is_some_and(|(_, last)| last == number))
}

/// A path within the project, or the names from the code that are in a pattern.
fn names_in(subject: &str) -> Vec<&str> {
    let is_pattern = subject.contains(['|', '*', '\\', '^', '(', '[', ' ']);
    if !is_pattern && subject.contains(['/', '.']) {
        return Vec::from_iter(Some(subject).filter(|path| !path.starts_with(['/', '~'])));
    }
    let is_name = |word: &&str| {
        let is_compound = word.contains(['_', '-']) || word.chars().skip(1).any(char::is_uppercase);
        word.len() > 5 && is_compound && !word.contains("a-z")
    };
    subject.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').filter(is_name).collect()
}

fn by_age(worth: Worth, age: usize, step: usize) -> Worth {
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

/// `files` are the latest first. Many are given by directory, and more still by name alone.
fn add_files(page: &mut Page, files: &[&str]) {
    if files.is_empty() {
        return;
    }
    let listing = |most: usize, with_dirs: bool| {
        let mut by_dir: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in files.iter().take(most) {
            let name_at = file.rfind('/').map_or(0, |slash| slash + 1);
            let dir_end = if with_dirs && files.len() > 12 { name_at } else { 0 };
            by_dir
                .entry(&file[..dir_end])
                .or_default()
                .push(&file[if with_dirs { dir_end } else { name_at }..]);
        }
        let line = |(dir, names): (&str, Vec<&str>)| {
            let separator = if dir.is_empty() || names.len() == 1 { "" } else { ": " };
            format!("- {dir}{separator}{}\n", names.join(", "))
        };
        let more = (files.len() > most).then(|| format!("- and {} more\n", files.len() - most));
        String::from_iter(by_dir.into_iter().map(line).chain(more))
    };
    let part = Part::new(worth::FILE_NAMES, listing(12, false))
        .or(worth::WORDS - 950, listing(120, false));
    page.add(part.or(worth::USEFUL, listing(40, true)).or(worth::NICE, listing(usize::MAX, true)));
}

fn git_state(snapshot: &Snapshot) -> Option<String> {
    let summary = &snapshot.summary;
    let place = match (&summary.branch, &summary.head) {
        (None, None) => return None,
        (Some(branch), Some(head)) => format!("Branch {} at {head:.7}", text::clip(branch, 80)),
        (Some(branch), None) => format!("Branch {}", text::clip(branch, 80)),
        (None, Some(head)) => format!("Detached at {head:.7}"),
    };
    let files = |number| wording::count(number, "file");
    let changes = match (snapshot.changed, snapshot.own_changed) {
        (Some(0), _) => "; nothing uncommitted".to_owned(),
        (None, 0) => String::new(),
        (None, own) => format!("; {} of its own uncommitted", files(own)),
        (Some(all), own) if all == own => format!("; {} uncommitted", files(all)),
        (Some(all), own) => {
            format!("; {} uncommitted, {own} of them edited in that session", files(all))
        }
    };
    let operation = snapshot
        .operation
        .as_ref()
        .filter(|_| summary.work.loose_ends.contains(&LooseEnd::Operation));
    let operation =
        operation.map(|operation| format!("; a {operation} under way")).unwrap_or_default();
    Some(format!("- {place}{changes}{operation}\n"))
}
