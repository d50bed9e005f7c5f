//! Folds events into what the next session needs.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::{Check, Time, Voice, Words, answers, checks, text};

/// The most characters kept of one message, and of one reply.
const MAX_MESSAGE: usize = 64_000;
const MAX_REPLY: usize = 8_000;
/// Past this many bytes of words, messages from the middle of the session go.
const MAX_WORDS: usize = 2 << 20;
/// The most entries kept in each other list.
const MAX_ITEMS: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Digest {
    pub words: Vec<Words>,
    /// Open tasks only.
    pub tasks: Vec<Task>,
    pub checks: Vec<Check>,
    /// Files that an editing tool changed, the most recent last.
    pub files: Vec<String>,
    pub commits: Vec<Commit>,
    pub plan: Option<Plan>,
    /// The last reply to the user.
    pub reply: Option<String>,
    /// A later reply that only answered a background notice.
    pub afterword: Option<String>,
    pub ends_on_question: bool,
    pub cut_off: bool,
    pub started: Option<Time>,
    /// The last prompt or tool call.
    pub active: Option<Time>,
    /// The last prompt that asked for something.
    pub prompted: Option<Time>,
    /// The last such prompt, edit or shell command, other than filing a handoff.
    pub worked: Option<Time>,
    /// Where the session began.
    #[serde(skip)]
    pub cwd: Option<String>,
    #[serde(skip)]
    pub branch: Option<String>,
    #[serde(skip)]
    pub unattended: bool,
    #[serde(skip)]
    pub ran_resume: bool,
    /// Paths that shell commands seem to have written. Only the file system can confirm them.
    #[serde(skip)]
    pub shell_writes: Vec<String>,
    /// When shell commands were running: a file changed then was changed by the session.
    #[serde(skip)]
    pub shell_spans: Vec<(Time, Time)>,
    /// When commands were running that commit but print no commit, as `git commit -q` does.
    #[serde(skip)]
    pub commit_spans: Vec<(Time, Time)>,
    /// There were records, but no conversation could be read in them.
    #[serde(skip)]
    pub unrecognised: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    #[serde(skip)]
    pub id: String,
    pub subject: String,
    pub status: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

impl Commit {
    /// Reads git's `[main 1a2b3c4] subject`, which it prints even where a later command in the chain fails.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (_, id) = place.rsplit_once(' ')?;
        let is_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| Self { id: id.to_owned(), subject: text::safe_line(subject, 100) })
    }
}

/// A plan that the user approved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub title: String,
    pub text: String,
    pub file: Option<String>,
    /// The session began with it, in place of a prompt.
    pub is_goal: bool,
    pub begun: bool,
}

impl Plan {
    pub(crate) fn new(plan: &str, file: &str, is_goal: bool) -> Self {
        let title = plan.lines().find(|line| !line.trim().is_empty()).unwrap_or("untitled");
        let title = text::safe_line(title.trim_start_matches(['#', ' ']), 120);
        Self {
            title,
            text: plan.to_owned(),
            file: (!file.is_empty()).then(|| text::safe(file)),
            is_goal,
            begun: false,
        }
    }
}

impl Digest {
    /// Whether the user asked for anything.
    pub fn has_words(&self) -> bool {
        self.words.iter().any(|words| words.voice != Voice::Command) || self.plan.is_some()
    }

    /// The first request, or the plan that stood in for it.
    pub fn title(&self) -> &str {
        let goal = self.plan.as_ref().filter(|plan| plan.is_goal).map(|plan| plan.title.as_str());
        let requests = || self.words.iter().filter(|words| words.is_request());
        // A bare `/init` says little about what followed.
        let is_telling = |words: &&Words| !words.text.starts_with('/') || words.text.contains(' ');
        let first = requests().find(is_telling).or(requests().next()).or(self.words.first());
        goal.or(first.map(|words| words.text.as_str())).unwrap_or("untitled")
    }

    /// Takes in a subagent's work. What it was told and what it replied are not the user's conversation.
    pub(crate) fn absorb(&mut self, subagent: Self) {
        let known: std::collections::HashSet<&String> = self.files.iter().collect();
        let new: Vec<String> =
            subagent.files.into_iter().filter(|file| !known.contains(file)).collect();
        if let Some(plan) = &mut self.plan {
            plan.begun |= !new.is_empty();
        }
        self.files.extend(new);
        self.shell_writes.extend(subagent.shell_writes);
        self.shell_spans.extend(subagent.shell_spans);
        self.commit_spans.extend(subagent.commit_spans);
        self.commits.extend(subagent.commits);
        let mut checks: Vec<Check> = self.checks.drain(..).chain(subagent.checks).collect();
        checks.sort_by_key(|check| check.at);
        checks.into_iter().for_each(|check| checks::record(&mut self.checks, check));
    }
}

#[derive(Default)]
pub struct Fold {
    pub digest: Digest,
    pub understood: usize,
    pub strange: usize,
    word_bytes: usize,
    /// Each edited file, with the number of its last edit.
    files: HashMap<String, usize>,
    edits: usize,
    /// The reply that the user's next words answer. Replies are masked at the end, since few are kept.
    awaiting_answer: bool,
    after_notice: bool,
    interrupted: bool,
}

impl Fold {
    pub fn apply(&mut self, at: Option<Time>, event: Event) {
        let digest = &mut self.digest;
        digest.started = digest.started.or(at);
        match event {
            Event::Said { text, voice, about } => self.said(at, &text, voice, about),
            Event::Notice => self.after_notice = !digest.cut_off && digest.reply.is_some(),
            Event::Replied { text, is_final } => {
                (digest.cut_off, self.awaiting_answer, self.interrupted) =
                    (!is_final, is_final, false);
                if self.after_notice {
                    digest.afterword = Some(text);
                } else {
                    (digest.reply, digest.afterword) = (Some(text), None);
                }
            }
            Event::Called => {
                (digest.cut_off, self.awaiting_answer) = (true, false);
                digest.active = digest.active.max(at);
            }
            Event::Interrupted => (digest.cut_off, self.interrupted) = (true, true),
            Event::Edited(path) => self.edited(at, path),
            Event::Ran { from, writes, commits_quietly } => {
                digest.worked = digest.worked.max(from.or(at));
                digest.plan.iter_mut().for_each(|plan| plan.begun = true);
                writes.into_iter().for_each(|path| push_bounded(&mut digest.shell_writes, path));
                if let Some(span) = from.zip(at) {
                    push_bounded(&mut digest.shell_spans, span);
                    commits_quietly.then(|| push_bounded(&mut digest.commit_spans, span));
                }
            }
            Event::Checked(check) => checks::record(&mut digest.checks, check),
            Event::Committed(commit) => {
                // The same subject twice in a row is an amended commit.
                digest.commits.pop_if(|last| last.subject == commit.subject);
                push_bounded(&mut digest.commits, commit);
            }
            Event::Resumed => digest.ran_resume = true,
            Event::Tasks(tasks) => digest.tasks = tasks,
            Event::TaskChanged { id, subject, status } => {
                match digest.tasks.iter_mut().find(|task| task.id == id) {
                    Some(task) => {
                        subject.into_iter().for_each(|subject| task.subject = subject);
                        status.into_iter().for_each(|status| task.status = status);
                    }
                    None => subject.into_iter().for_each(|subject| {
                        let status = status.clone().unwrap_or_else(|| "pending".into());
                        push_bounded(&mut digest.tasks, Task { id: id.clone(), subject, status });
                    }),
                }
            }
            Event::Planned(plan) => {
                (digest.active, digest.worked) = (digest.active.max(at), digest.worked.max(at));
                digest.cut_off = true;
                digest.plan = Some(plan);
            }
        }
    }

    fn said(&mut self, at: Option<Time>, said: &str, voice: Voice, about: Option<String>) {
        let digest = &mut self.digest;
        let answered = digest.afterword.as_ref().or(digest.reply.as_ref());
        let answered = answered.filter(|_| self.awaiting_answer && voice == Voice::Prompt);
        let words = Words {
            text: text::shorten(&text::safe(said), MAX_MESSAGE).into_owned(),
            voice: if voice == Voice::Prompt && self.interrupted {
                Voice::Interruption
            } else {
                voice
            },
            about: about
                .map(|about| text::safe_line(&about, 160))
                .or_else(|| answers::context(answered?, said)),
            at,
        };
        if voice != Voice::Command {
            (digest.cut_off, self.awaiting_answer, self.after_notice, self.interrupted) =
                (true, false, false, false);
            digest.active = digest.active.max(at);
            if !words.is_acknowledgement() {
                (digest.prompted, digest.worked) = (digest.prompted.max(at), digest.worked.max(at));
            }
        }
        self.word_bytes += words.text.len() + size_of::<Words>();
        digest.words.push(words);
        if self.word_bytes > MAX_WORDS {
            self.thin_out_words();
        }
    }

    /// Drops a quarter of the words from the middle of the session, corrections last.
    fn thin_out_words(&mut self) {
        let words = &mut self.digest.words;
        for spares_corrections in [true, false] {
            let goes = |message: &mut Words| {
                let goes = self.word_bytes > MAX_WORDS / 4 * 3
                    && !(spares_corrections && message.is_correction());
                self.word_bytes -= if goes { message.text.len() + size_of::<Words>() } else { 0 };
                goes
            };
            words.extract_if((words.len() / 4).max(1)..words.len() - 1, goes).for_each(drop);
        }
    }

    fn edited(&mut self, at: Option<Time>, path: String) {
        let digest = &mut self.digest;
        if path.is_empty() || path.replace('\\', "/").contains("/.claude/plans/") {
            return;
        }
        digest.worked = digest.worked.max(at);
        digest.plan.iter_mut().for_each(|plan| plan.begun = true);
        digest.checks.iter_mut().for_each(|check| check.edited_since = true);
        // A turn that goes on to edit is real work, whatever started it.
        self.after_notice = false;
        self.edits += 1;
        if self.files.len() < 10 * MAX_ITEMS {
            self.files.insert(path, self.edits);
        }
    }

    pub fn finish(self) -> Digest {
        let mut digest = self.digest;
        digest.unrecognised = self.understood == 0 && self.strange > 0;
        let last_said = digest.afterword.as_ref().or(digest.reply.as_ref());
        digest.ends_on_question = self.awaiting_answer
            && last_said.and_then(|reply| answers::closing_question(reply)).is_some();
        let plan = digest.plan.as_mut().map(|plan| &mut plan.text);
        for reply in [digest.reply.as_mut(), digest.afterword.as_mut(), plan].into_iter().flatten()
        {
            *reply = text::shorten(text::safe(reply).trim(), MAX_REPLY).into_owned();
        }
        digest.tasks.retain(|task| matches!(task.status.as_str(), "pending" | "in_progress"));
        digest.tasks.iter_mut().for_each(|task| task.subject = text::safe_line(&task.subject, 300));
        digest.checks.iter_mut().for_each(Check::make_safe);
        let mut files: Vec<(String, usize)> = self.files.into_iter().collect();
        files.sort_by_key(|&(_, edit)| edit);
        digest.files = files.iter().map(|(path, _)| text::safe(path).replace('\n', " ")).collect();
        digest
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= MAX_ITEMS {
        list.drain(..MAX_ITEMS / 2);
    }
    list.push(item);
}
