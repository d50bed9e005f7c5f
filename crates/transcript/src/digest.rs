//! A digest is all that is kept of a transcript: what was said, which files were edited, which
//! checks are failing and which tasks are open. It has the same form for every client.

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::checks::{Check, HISTORY_AFTER_TURNS, merge_checks};
use crate::entry::{Entry, Speaker, Stage};
use crate::masked::Masked;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Digest {
    /// The timeline, which is stored apart. After a reading that began at a bookmark, only its end.
    #[serde(skip)]
    pub entries: Vec<Entry>,
    /// How many of the first entries are copies from earlier sessions, as format version 1 kept.
    pub handed_down: usize,
    /// How many messages the user has sent to the model.
    pub prompts: usize,
    /// The time of the first, and whether it was a bare "continue".
    pub opened: Option<Time>,
    pub opens_with_continue: bool,
    /// The first message that could stand as the session's task.
    pub first_request: Option<Masked>,
    /// Open tasks only, once the digest is finished.
    pub tasks: Vec<Task>,
    pub checks: Vec<Check>,
    /// Files that an editing tool changed, the most recent last.
    pub files: Vec<Masked>,
    pub commits: Vec<Commit>,
    pub plan: Option<Plan>,
    /// The latest commands that worked, other than checks.
    pub runs: Vec<Run>,
    /// The latest files read, with repeats.
    pub looked: Vec<Masked>,
    /// Addresses of the pull requests and issues that it opened, and of those that it only saw.
    pub links: Vec<Masked>,
    pub seen_links: Vec<Masked>,
    /// The branches that the transcript names, the most recent last.
    pub branches: Vec<Masked>,
    /// What the client wrote to sum it up, if no work came after that.
    pub recap: Option<Masked>,
    pub calls: usize,
    pub ends_on_question: bool,
    pub cut_off: bool,
    /// The last turn was stopped by a usage limit.
    pub hit_usage_limit: bool,
    /// The last turn was cut off by an interruption, such as the Escape key.
    pub was_interrupted: bool,
    /// The name that the user gave the session, as with `/rename`.
    pub name: Option<Masked>,
    /// The title that the client made up for it.
    pub client_title: Option<Masked>,
    /// The numbers of the latest turns in which a file was edited.
    pub editing_turns: Vec<usize>,
    /// The turn in which the task list last changed, and the time.
    pub tasks_changed: (usize, Option<Time>),
    /// The branch on which a file was last edited or a check last failed, and the time.
    pub last_work: Option<(Masked, Time)>,
    /// The last commit that the session printed.
    pub committed: Option<Time>,
    /// The background session that carries it on.
    pub continued_in: Option<Masked>,
    pub started: Option<Time>,
    /// The last prompt or tool call.
    pub active: Option<Time>,
    /// The last prompt that asked for something.
    pub prompted: Option<Time>,
    /// The last such prompt, edit or shell command, other than filing a handoff.
    pub worked: Option<Time>,
    /// The last event of any kind.
    pub ended: Option<Time>,
    /// Where the session began.
    pub cwd: Option<Masked>,
    pub unattended: bool,
    /// The session of which this one is a fork.
    pub forked_from: Option<Masked>,
    /// The time of the last row that the client marked as copied from that one.
    pub copied_until: Option<Time>,
    /// Paths that seem to have been written. Only the file system can confirm them.
    pub maybe_edited: Vec<Masked>,
    /// When shell commands were running: a file changed then was changed by the session.
    pub shell_spans: Vec<Span>,
    /// When commands were running that commit but print no commit, as `git commit -q` does.
    pub commit_spans: Vec<Span>,
    /// How many rows were damaged, or of a shape that is not known.
    pub skipped: usize,
    /// There were rows, but no conversation could be read in them.
    #[serde(skip)]
    pub unrecognised: bool,
}

/// When a command started and ended, in milliseconds since 1970.
pub type Span = (i64, i64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    #[serde(default)]
    pub id: Masked,
    pub subject: Masked,
    pub status: Masked,
}

impl Task {
    pub(crate) fn new(id: &str, subject: &str, status: &str) -> Self {
        Self {
            id: Masked::line(id, 100),
            subject: Masked::line(subject, 400),
            status: Masked::line(status, 20),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum TaskChange {
    /// The whole list.
    All(Vec<Task>),
    /// A task that is new, or what changes of one.
    One { id: Masked, subject: Option<Masked>, status: Option<Masked> },
}

/// A command as it was typed, and where it ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: Masked,
    pub dir: Masked,
    /// It was only seen to start.
    #[serde(default)]
    pub in_background: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub subject: Masked,
}

impl Commit {
    /// Git prints `[main 1a2b3c4] subject` even where a later command in the chain fails.
    pub(crate) fn printed_in(output: &str) -> Vec<Self> {
        text::clean(output).lines().filter_map(Self::parse).collect()
    }

    fn parse(line: &str) -> Option<Self> {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (_, id) = place.rsplit_once(' ')?;
        let is_id = (7..=40).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| Self { id: id.to_owned(), subject: Masked::line(subject, 100) })
    }
}

/// A plan that the user approved, or was offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub title: Masked,
    pub text: Masked,
    pub file: Option<Masked>,
    /// The session began with it, in place of a prompt.
    pub is_goal: bool,
    pub begun: bool,
    /// A turn that worked on it has reached its final reply.
    #[serde(default)]
    pub reported: bool,
    /// The transcript does not say that the user approved it.
    #[serde(default)]
    pub is_proposal: bool,
}

impl Plan {
    pub(crate) fn new(plan: &str) -> Self {
        let title = plan.lines().find(|line| !line.trim().is_empty()).unwrap_or("untitled");
        Self {
            title: Masked::line(title.trim_start_matches(['#', ' ']), 120),
            text: Masked::text(plan, 16_000),
            file: None,
            is_goal: false,
            begun: false,
            reported: false,
            is_proposal: false,
        }
    }

    pub(crate) fn goal(plan: &str) -> Self {
        Self { is_goal: true, ..Self::new(plan) }
    }
}

impl Digest {
    /// How many turns with edits came after the turn with this number.
    pub fn editing_turns_after(&self, turn: usize) -> usize {
        self.editing_turns.iter().filter(|&&editing| editing > turn).count()
    }

    /// Whether the work has gone on for so long without the task list that the list is history.
    pub fn has_abandoned_tasks(&self) -> bool {
        self.editing_turns_after(self.tasks_changed.0) >= HISTORY_AFTER_TURNS
    }

    /// Whether the user asked for anything.
    pub fn has_words(&self) -> bool {
        self.prompts > 0 || self.plan.is_some()
    }

    /// The first real request, or the plan that stood in for it.
    pub fn request(&self) -> Option<&str> {
        if let Some(plan) = self.plan.as_ref().filter(|plan| plan.is_goal) {
            return Some(&plan.title);
        }
        self.first_request.as_deref()
    }

    /// The user's messages.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.voice().is_some())
    }

    /// What the model said.
    pub fn replies(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.stage().is_some())
    }

    /// The last thing that the model said at the end of a turn.
    pub fn last_reply(&self) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.stage() == Some(Stage::Final))
    }

    /// Its entries, with those of its checks, tasks and files that are known to date from after
    /// `time`.
    pub fn only_after(mut self, time: Option<Time>) -> Self {
        let edits = Vec::from_iter(self.entries.iter().filter(|own| own.speaker == Speaker::Edit));
        self.files.retain(|file| edits.iter().any(|edit| edit.text.ends_with(&**file)));
        self.checks.retain(|check| check.at > time);
        self.tasks.retain(|_| self.tasks_changed.1 > time);
        let Self { entries, files, checks, tasks, .. } = self;
        Self { entries, files, checks, tasks, ..Self::default() }
    }

    /// The texts in which a credential may recur. Directories, ids and the name of the plan's file
    /// are left out. The pattern names each field, so that a new one is not forgotten.
    pub(crate) fn texts(&mut self) -> Vec<&mut Masked> {
        #[rustfmt::skip]
        let Self {
            entries, first_request, tasks, checks, files, commits, plan, runs, looked, links,
            branches, recap, name, client_title, maybe_edited, seen_links,
            handed_down: _, prompts: _, opened: _, opens_with_continue: _, calls: _, ends_on_question: _,
            cut_off: _, hit_usage_limit: _, editing_turns: _, tasks_changed: _, last_work: _,
            was_interrupted: _,
            committed: _, continued_in: _, started: _, active: _, prompted: _, worked: _, ended: _,
            cwd: _, unattended: _, forked_from: _, copied_until: _, shell_spans: _, commit_spans: _, unrecognised: _, skipped: _,
        } = self;
        let mut texts = Vec::from_iter(entries.iter_mut().flat_map(Entry::texts));
        texts.extend([first_request, recap, name, client_title].into_iter().flatten());
        texts.extend(
            [files, looked, links, seen_links, branches, maybe_edited].into_iter().flatten(),
        );
        texts.extend(tasks.iter_mut().map(|task| &mut task.subject));
        texts.extend(
            checks.iter_mut().flat_map(|check| check.lines.iter_mut().chain([&mut check.command])),
        );
        texts.extend(commits.iter_mut().map(|commit| &mut commit.subject));
        texts.extend(plan.iter_mut().flat_map(|plan| [&mut plan.title, &mut plan.text]));
        texts.extend(runs.iter_mut().map(|run| &mut run.command));
        texts
    }

    /// Takes in a subagent's work. What it was told and what it said are not the conversation.
    pub(crate) fn absorb(&mut self, subagent: Self) {
        if let Some(plan) = &mut self.plan {
            plan.begun |= !subagent.files.is_empty();
        }
        let edited = subagent.last_work.as_ref().filter(|_| !subagent.files.is_empty());
        for check in &mut self.checks {
            check.edited_since |= edited.map(|(_, at)| *at) > check.at;
        }
        for file in subagent.files {
            if !self.files.contains(&file) {
                self.files.push(file);
            }
        }
        self.maybe_edited.extend(subagent.maybe_edited);
        self.shell_spans.extend(subagent.shell_spans);
        self.commit_spans.extend(subagent.commit_spans);
        self.commits.extend(subagent.commits);
        self.links.extend(subagent.links);
        for mut check in subagent.checks {
            check.committed_since |= self.committed > check.at;
            self.checks.push(check);
        }
        self.checks = merge_checks(self.checks.drain(..));
    }
}
