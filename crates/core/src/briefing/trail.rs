//! The trail that a thread's work has left: what was run, edited, committed and read.

use std::collections::{BTreeMap, HashMap};

use handoff_transcript::{Check, Outcome};

use super::pack::{Page, Part};
use super::work::{Work, by_age, command};
use super::{Detail, worth};
use crate::records::{LooseEnd, Snapshot};
use crate::text::{self, wording};

impl Work<'_> {
    pub(super) fn add_trail(self, page: &mut Page, checks: &[Check], detail: Detail) {
        let is_lean = detail == Detail::Lean;
        if !is_lean {
            self.add_last_calls(page);
        }
        page.section("\n## Commands that worked\n");
        add_passes(page, checks, if is_lean { 3 } else { usize::MAX });
        if !is_lean {
            self.add_runs(page);
        }
        page.section("\n## Files edited\n");
        add_files(page, &self.latest(|snapshot| &snapshot.digest.files));
        self.add_history(page);
        if !is_lean {
            self.add_looked(page);
        }
    }

    fn add_last_calls(self, page: &mut Page) {
        let Some(last) = self.0.last() else { return };
        let calls = &last.digest.last_calls;
        page.section("\n## The last tool calls of the turn that was cut off\n");
        for (index, call) in calls.iter().enumerate() {
            let age = calls.len() - index;
            let short = format!("- {}\n", text::clip(call, 160));
            let part = Part::new(by_age(worth::NEEDED, age, 600), short);
            page.add(part.or(by_age(worth::USUAL, age, 300), format!("- {call}\n")));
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
        let current = self.0.last().and_then(|last| last.header.position.branch.as_deref());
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

fn add_passes(page: &mut Page, checks: &[Check], most: usize) {
    let passes = checks.iter().filter(|check| check.outcome == Outcome::Passed);
    for (age, check) in passes.take(most).enumerate() {
        let when = if check.edited_since { "passed before later edits" } else { "passed" };
        let line = format!("- {}: {when}\n", command(&check.command, &check.dir));
        let worth = by_age(worth::USEFUL + 1000, age, 700).saturating_sub(line.len() * 3);
        page.add(Part::new(worth, line));
    }
}

/// `files` are the latest first.
fn add_files(page: &mut Page, files: &[&str]) {
    if files.is_empty() {
        return;
    }
    let part = Part::new(worth::FILE_NAMES, by_name(files, 12))
        .or(worth::WORDS - 950, by_name(files, 120))
        .or(worth::USEFUL, by_path(files, 40))
        .or(worth::NICE, by_path(files, usize::MAX));
    page.add(part);
}

fn by_name(files: &[&str], most: usize) -> String {
    let names = Vec::from_iter(files.iter().take(most).map(|file| split_path(file).1));
    format!("- {}\n{}", names.join(", "), the_rest(files, most))
}

/// A few files are given in full, and many by their directories.
fn by_path(files: &[&str], most: usize) -> String {
    if files.len() <= 12 {
        return format!("- {}\n", files.join(", "));
    }
    let mut by_dir: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (dir, name) in files.iter().take(most).map(|file| split_path(file)) {
        by_dir.entry(dir).or_default().push(name);
    }
    let mut lines = String::new();
    for (dir, names) in by_dir {
        let separator = if dir.is_empty() || names.len() == 1 { "" } else { ": " };
        lines += &format!("- {dir}{separator}{}\n", names.join(", "));
    }
    lines + &the_rest(files, most)
}

/// The directory with its last slash, and the name.
fn split_path(file: &str) -> (&str, &str) {
    file.split_at(file.rfind('/').map_or(0, |slash| slash + 1))
}

fn the_rest(files: &[&str], shown: usize) -> String {
    if files.len() > shown {
        format!("- and {} more\n", files.len() - shown)
    } else {
        String::new()
    }
}

fn git_state(snapshot: &Snapshot) -> Option<String> {
    let header = &snapshot.header;
    let place = match (&header.position.branch, &header.position.head) {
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
    let operation = match &snapshot.operation {
        Some(operation) if header.activity.loose_ends.contains(&LooseEnd::Operation) => {
            format!("; a {operation} under way")
        }
        _ => String::new(),
    };
    Some(format!("- {place}{changes}{operation}\n"))
}
