//! Writes a snapshot out, as fully as its room allows.

use std::collections::BTreeMap;
use std::fmt::Write;

use handoff_transcript::{Check, Outcome, text};

use super::words::{Extent, Messages, indented};
use super::{dated, largest};
use crate::Time;
use crate::client::Cap;
use crate::snapshot::{LooseEnd, Snapshot};
use crate::wording::{count, some_of};

/// More messages than this cannot fit, however short.
const MOST_MESSAGES: usize = 300;

/// How much is shown of everything but the user's words.
#[derive(Clone, Copy)]
struct Detail {
    reply: usize,
    plan: usize,
    task: usize,
    tasks: usize,
    failing: usize,
    failure_lines: usize,
    passed: usize,
    commits: usize,
    files: usize,
    /// Whether files are given with their directories.
    dirs: bool,
}

const ALL: usize = usize::MAX;
const FULL: Detail = Detail {
    reply: ALL,
    plan: ALL,
    task: ALL,
    tasks: ALL,
    failing: ALL,
    failure_lines: ALL,
    passed: ALL,
    commits: ALL,
    files: ALL,
    dirs: true,
};
const USUAL: Detail = Detail {
    reply: 1000,
    plan: 1000,
    task: 200,
    tasks: 60,
    failing: 4,
    passed: 4,
    commits: 8,
    files: 200,
    ..FULL
};
const LEAN: Detail = Detail {
    reply: 450,
    plan: 400,
    task: 120,
    failing: 3,
    failure_lines: 4,
    passed: 2,
    commits: 4,
    ..USUAL
};
const BARE: Detail = Detail {
    reply: 240,
    plan: 0,
    task: 70,
    failing: 2,
    failure_lines: 2,
    passed: 1,
    commits: 2,
    dirs: false,
    ..LEAN
};

/// Everything that the snapshot has.
pub fn full(snapshot: &Snapshot, now: Time) -> String {
    Page::new(snapshot, false, now).render(Extent::ALL, FULL, false)
}

/// Over budget, acknowledgements and repeats go first, then the longest messages are shortened, and only then do whole
/// ones go.
pub fn within(snapshot: &Snapshot, cap: Cap, is_own: bool, now: Time) -> String {
    let page = Page::new(snapshot, is_own, now);
    let fits = |extent: Extent, detail: Detail| cap.fits(&page.render(extent, detail, true));
    let most = MOST_MESSAGES.min(page.messages.len());
    let whole = Extent { spares: true, share: cap.limit, most };
    let uncut = [whole, Extent { spares: false, ..whole }]
        .into_iter()
        .map(|extent| page.render(extent, USUAL, false));
    if let Some(text) =
        uncut.take_while(|_| most == page.messages.len()).find(|text| cap.fits(text))
    {
        return text;
    }
    let shortened = |share: usize| Extent { spares: false, share, most };
    for (detail, least) in [(USUAL, 240), (LEAN, 90), (LEAN, 0), (BARE, 0)] {
        if let Some(share) =
            largest(least..=cap.limit.max(least), |share| fits(shortened(share), detail))
        {
            return page.render(shortened(share), detail, true);
        }
    }
    // The lists get up to half of the room, the words the rest.
    let ends = Extent { most: 2, ..shortened(0) };
    let listing = |items: usize| Detail { files: items, tasks: items.max(3), ..BARE };
    let items = largest(0..=BARE.files, |items| {
        cap.with(cap.limit / 2 + 300).fits(&page.render(ends, listing(items), true))
    });
    let detail = listing(items.unwrap_or(3));
    let most = largest(2..=most.max(2), |most| fits(Extent { most, ..ends }, detail)).unwrap_or(2);
    cap.head(&page.render(Extent { most, ..ends }, detail, true)).to_owned()
}

struct Page<'s> {
    snapshot: &'s Snapshot,
    messages: Messages<'s>,
    heading: String,
}

impl<'s> Page<'s> {
    fn new(snapshot: &'s Snapshot, is_own: bool, now: Time) -> Self {
        let summary = &snapshot.summary;
        let whose = if is_own {
            "this session".to_owned()
        } else {
            format!("a {} session", summary.client.name())
        };
        let mut heading = format!(
            "Snapshot of {whose}, taken from its transcript; last active {}.\n",
            dated(summary.active, now)
        );
        // A compaction always falls in the middle of something.
        let ends: Vec<_> =
            summary.loose_ends.iter().filter(|_| !is_own).map(|end| end.phrase()).collect();
        if !ends.is_empty() {
            let _ = writeln!(heading, "Left unfinished: {}.", ends.join(", "));
        }
        Self { snapshot, messages: Messages::of(snapshot), heading }
    }

    fn render(&self, extent: Extent, detail: Detail, is_shortened: bool) -> String {
        let (snapshot, digest) = (self.snapshot, &self.snapshot.digest);
        let mut out = self.heading.clone();
        if let Some(plan) = digest.plan.as_ref().filter(|plan| plan.is_goal) {
            let _ = writeln!(out, "It started with the plan \"{}\".", plan.title);
        }
        section(&mut out, "The user said", &self.messages.render(extent));
        write_work(&mut out, snapshot, detail);
        let is_followed = digest.cut_off && digest.afterword.is_none();
        let replies = [
            (
                if is_followed {
                    "Last reply (the turn after it did not finish)"
                } else {
                    "Last reply"
                },
                &digest.reply,
                detail.reply,
            ),
            ("Then, after a background notice", &digest.afterword, (detail.reply / 3).max(160)),
        ];
        for (heading, reply, limit) in replies {
            reply.iter().for_each(|reply| {
                section(
                    &mut out,
                    heading,
                    &format!("  {}\n", indented(&text::shorten(reply, limit))),
                )
            });
        }
        section(&mut out, "Git", &git_state(snapshot));
        if is_shortened {
            let _ = writeln!(
                out,
                "\n[Shortened. `handoff show {} --full` prints all of it.]",
                snapshot.summary.id()
            );
        }
        out.truncate(out.trim_end().len());
        out
    }
}

fn section(out: &mut String, heading: &str, body: &str) {
    if !body.is_empty() {
        let _ = write!(out, "\n## {heading}\n{body}");
    }
}

/// The first `most` of `items`, a line each, and how many more there are.
fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items
        .len()
        .checked_sub(most)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more"));
    items.take(most).chain(more).map(|item| format!("- {item}\n")).collect()
}

fn write_work(out: &mut String, snapshot: &Snapshot, detail: Detail) {
    let digest = &snapshot.digest;
    let tasks = digest.tasks.iter().map(|task| {
        format!(
            "{}{}",
            text::clip(&task.subject, detail.task),
            if task.status == "in_progress" { " (in progress)" } else { "" }
        )
    });
    section(out, "Open tasks", &list(tasks, detail.tasks));

    let with = |outcome: Outcome| {
        digest.checks.iter().rev().filter(|check| check.outcome == outcome).collect::<Vec<_>>()
    };
    let failure = |check: &Check| {
        let lines = check
            .lines
            .iter()
            .take(detail.failure_lines)
            .map(|line| format!("\n    {}", text::clip(line, detail.task.max(100))));
        format!(
            "`{}`{}{}",
            check.command,
            if check.edited_since { " (files were edited after this run)" } else { "" },
            lines.collect::<String>()
        )
    };
    section(
        out,
        "Failing checks",
        &list(with(Outcome::Failing).into_iter().map(failure), detail.failing),
    );
    let partly =
        with(Outcome::NotRerunInFull).into_iter().map(|check| format!("`{}`", check.command));
    section(out, "Failed, then passed in part; not rerun in full", &list(partly, detail.failing));

    section(out, "Files edited", &files(&digest.files, detail));
    let commits = digest
        .commits
        .iter()
        .rev()
        .map(|commit| format!("{} {}", commit.id, text::clip(&commit.subject, detail.task)));
    section(out, "Commits, the latest first", &list(commits, detail.commits));
    if let Some(plan) = &digest.plan {
        let file = plan.file.as_ref().map(|file| format!(" is in {file}")).unwrap_or_default();
        // Once work on a plan has begun, its file is enough; once that work is over, its title is.
        let is_in_hand = plan.is_goal || digest.cut_off || !digest.tasks.is_empty();
        let is_needed = detail.plan == ALL
            || (detail.plan > 0 && (!plan.begun || (plan.file.is_none() && is_in_hand)));
        let text = if is_needed && !plan.text.is_empty() {
            format!("  {}\n", indented(&text::shorten(&plan.text, detail.plan)))
        } else {
            String::new()
        };
        section(
            out,
            if plan.begun { "Approved plan" } else { "Approved plan, not begun" },
            &format!("\"{}\"{file}\n{text}", plan.title),
        );
    }
    let passed = with(Outcome::Passed).into_iter().take(detail.passed);
    let passed = passed.map(|check| {
        format!(
            "`{}`{}",
            text::clip(&check.command, detail.task.min(160)),
            if check.edited_since { " (before later edits)" } else { "" }
        )
    });
    section(out, "Checks that passed", &list(passed, ALL));
}

/// The most recently edited files, by directory.
fn files(files: &[String], detail: Detail) -> String {
    let shown = &files[files.len().saturating_sub(detail.files)..];
    let mut by_dir: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in shown {
        let (dir, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
        by_dir.entry(if detail.dirs { dir } else { "" }).or_default().push(name);
    }
    // A few paths are easier to use whole.
    let lines = by_dir.into_iter().map(|(dir, mut names)| {
        names.sort_unstable();
        names.dedup();
        match names.len() == 1 || dir.is_empty() || shown.len() <= 12 {
            true => names.iter().map(|name| format!("{dir}{name}")).collect::<Vec<_>>().join(", "),
            false => format!("{dir}: {}", some_of(&names, ALL)),
        }
    });
    let more =
        (files.len() > shown.len()).then(|| format!("and {} more", files.len() - shown.len()));
    lines.chain(more).map(|line| format!("- {line}\n")).collect()
}

fn git_state(snapshot: &Snapshot) -> String {
    let summary = &snapshot.summary;
    let place = match (&summary.branch, &summary.head) {
        (None, None) => return String::new(),
        (Some(branch), Some(head)) => format!("Branch {} at {head:.7}", text::clip(branch, 80)),
        (Some(branch), None) => format!("Branch {}, no commits", text::clip(branch, 80)),
        (None, Some(head)) => format!("Detached at {head:.7}"),
    };
    let changes = match (snapshot.changed, snapshot.own_changed) {
        (Some(0), _) => "; nothing uncommitted".to_owned(),
        (None, 0) => String::new(),
        (None, own) => format!("; {} of its own uncommitted", count(own, "file")),
        (Some(all), own) if all == own => format!("; {} uncommitted", count(all, "file")),
        (Some(all), own) => {
            format!("; {} uncommitted, {own} of them edited in this session", count(all, "file"))
        }
    };
    let operation =
        snapshot.operation.as_ref().filter(|_| summary.loose_ends.contains(&LooseEnd::Operation));
    format!(
        "{place}{changes}{}.\n",
        operation.map(|operation| format!("; a {operation} under way")).unwrap_or_default()
    )
}
