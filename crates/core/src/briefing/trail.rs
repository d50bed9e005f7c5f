//! The trail that a thread's work has left: what was run, edited, committed and read.

use std::collections::{BTreeMap, HashMap};

use handoff_transcript::{Entry, Outcome, Run, Speaker, Stage};

use super::contents::Detail;
use super::conversation::item;
use super::pack::{Page, Piece};
use super::work::{Work, command};
use super::worth::{self, Priority};
use crate::records::{LooseEnd, Snapshot};
use crate::text::{self, abridge, wording};

/// How many checks a briefing beside the client's summary names.
const LEAN_CHECKS: usize = 3;
const MOST_READ: usize = 12;
/// An error that lies further back in its turn has most likely been dealt with.
const RECENT_STEPS: usize = 8;

impl Work<'_> {
    /// The last edit, error and finished command of a turn that was cut off, in their order.
    pub(super) fn add_last_steps(self, page: &mut Page) {
        let Some(Snapshot { digest, .. }) = self.0.last().filter(|last| last.digest.cut_off) else {
            return;
        };
        let is_in_turn = |entry: &&Entry| entry.stage().is_none_or(|stage| stage == Stage::MidTurn);
        let turn = Vec::from_iter(digest.entries.iter().rev().take_while(is_in_turn));
        let edit = turn.iter().position(|entry| entry.speaker == Speaker::Edit);
        let last_command = turn.iter().position(|entry| entry.is_command());
        let error = turn.iter().position(|entry| entry.speaker == Speaker::FailedCommand);
        // An error says nothing once its command has been run again.
        let error = error.filter(|&age| {
            age < RECENT_STEPS && turn[..age].iter().all(|later| later.about != turn[age].about)
        });
        let heading = "The last edit, error and finished command of the turn that was cut off";
        page.section(format!("\n## {heading}\n"));
        for age in
            (0..turn.len()).rev().filter(|&age| [edit, last_command, error].contains(&Some(age)))
        {
            let entry = turn[age];
            let path = entry.text.replace('\\', "/");
            let file = digest.files.iter().find(|file| path.ends_with(&***file));
            let at = |limit: usize| match (&entry.about, file) {
                (Some(typed), _) => {
                    let outcome = if error == Some(age) { ", which failed" } else { "" };
                    let output = abridge::start_of(&entry.text, limit);
                    item(&format!("Ran `{}`{outcome}", text::clip(typed, limit)), &output)
                }
                (None, Some(file)) => format!("- Edited {file}\n"),
                (None, None) => String::new(),
            };
            page.add(Piece::of_lengths(worth::last_step(), usize::MAX, at));
        }
    }

    pub(super) fn add_commands(self, page: &mut Page, detail: Detail) {
        let checks = self.checks();
        page.section("\n## Commands that ran\n");
        let most = if detail == Detail::Lean { LEAN_CHECKS } else { usize::MAX };
        let ran =
            checks.iter().filter(|own| matches!(own.outcome, Outcome::Passed | Outcome::Unclear));
        for (age, check) in ran.take(most).enumerate() {
            let when = if check.edited_since { " before later edits" } else { "" };
            let outcome = match (check.outcome, check.lines.first()) {
                (Outcome::Passed, _) => format!("passed{when}"),
                (_, Some(end)) => {
                    format!("ran{when}, result not known; the output ended \"{end}\"")
                }
                (_, None) => format!("ran{when}, result not known"),
            };
            let line = item(&command(&check.command, &check.dir), &outcome);
            page.line(worth::passed_check(age, line.len()), line);
        }
        let runs = if detail == Detail::Lean { Vec::new() } else { self.kinds_of_run() };
        for (age, (run, uses)) in runs.into_iter().enumerate() {
            let how =
                if run.in_background { "ran in the background; it may have ended" } else { "" };
            let line = item(&command(&run.command, &run.dir), how);
            let has_variables = run.command.split(' ').take(2).any(|word| word.contains('='));
            if checks.iter().all(|check| !check.command.contains(&*run.command)) {
                page.line(worth::command(uses, age, line.len(), has_variables), line);
            }
        }
    }

    /// Of the commands that start with the same three words, the latest, and how many there are.
    fn kinds_of_run(&self) -> Vec<(&Run, usize)> {
        let mut places = HashMap::new();
        let mut kinds = Vec::new();
        for run in self.0.iter().flat_map(|snapshot| &snapshot.digest.runs).rev() {
            let start = Vec::from_iter(run.command.split_whitespace().take(3));
            let place = *places.entry(start).or_insert(kinds.len());
            kinds.extend((place == kinds.len()).then_some((run, 0)));
            kinds[place].1 += 1;
        }
        kinds
    }

    pub(super) fn add_git(self, page: &mut Page) {
        page.section("\n## Git\n");
        if let Some(state) = self.0.last().and_then(git_state) {
            page.line(Priority::Words.worth(), state);
        }
        let branches = self.latest(|snapshot| &snapshot.digest.branches);
        let current = self.0.last().and_then(|last| last.header.position.branch.as_deref());
        if branches.iter().any(|&branch| Some(branch) != current) {
            let line = format!("- Branches it was on: {}\n", wording::some_of(&branches, 4));
            page.line(worth::BRANCHES, line);
        }
        for (age, link) in self.latest(|snapshot| &snapshot.digest.links).iter().enumerate() {
            page.line(worth::link(age), format!("- {link}\n"));
        }
        let commits = self.0.iter().flat_map(|snapshot| &snapshot.digest.commits);
        for (age, commit) in commits.rev().enumerate() {
            page.line(worth::commit(age), format!("- Commit {} {}\n", commit.id, commit.subject));
        }
    }

    /// The files that were read last, and not edited.
    pub(super) fn add_files_read(self, page: &mut Page) {
        let edited = self.latest(|snapshot| &snapshot.digest.files);
        let mut read = self.latest(|snapshot| &snapshot.digest.looked);
        read.retain(|file| !edited.contains(file) && !file.contains("node_modules/"));
        page.section("\n## Files read last\n");
        for (place, file) in read.into_iter().take(MOST_READ).enumerate() {
            page.line(worth::file_read(place), format!("- {file}\n"));
        }
    }

    pub(super) fn add_files_edited(self, page: &mut Page) {
        let files = self.latest(|snapshot| &snapshot.digest.files);
        page.section("\n## Files edited\n");
        if !files.is_empty() {
            let mut piece = Piece::new(Priority::FileNames.worth(), by_name(&files, 12))
                .or(Priority::ManyFileNames.worth(), by_name(&files, 120));
            for (worth, most) in worth::FILE_PATHS {
                piece = piece.or(worth, by_path(&files, most));
            }
            page.add(piece);
        }
    }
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
    let more = files.len().saturating_sub(shown);
    if more > 0 { format!("- and {more} more\n") } else { String::new() }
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
            format!("; {} uncommitted, {own} of them edited in the last session", files(all))
        }
    };
    let is_own = header.activity.loose_ends.contains(&LooseEnd::Operation);
    let operation = snapshot.operation.as_ref().filter(|_| is_own);
    let operation = operation.map(|name| format!("; a {name} under way")).unwrap_or_default();
    Some(format!("- {place}{changes}{operation}\n"))
}
