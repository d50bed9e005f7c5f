//! Folds events into a digest, in bounded memory.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::checks::HISTORY_AFTER_TURNS;
use crate::digest::{Digest, Reply, Stage, Task};
use crate::event::Event;
use crate::masked::Masked;
use crate::words::{Voice, Words};
use crate::{Time, answers, checks};

/// The most characters kept of one message, and of one reply.
const MAX_MESSAGE: usize = 64_000;
const MAX_REPLY: usize = 8_000;
/// Past this many bytes of words, messages from the middle of the session go.
const MAX_WORDS: usize = 2 << 20;
/// Past this many bytes of replies, the oldest go.
const MAX_REPLIES: usize = 128 << 10;
/// What a message or a reply takes up besides its text.
const OVERHEAD: usize = 100;
const MAX_FILES: usize = 2_000;
/// The most entries kept in each other list.
const MAX_ITEMS: usize = 240;
const LAST_CALLS: usize = 5;

#[derive(Default, Serialize, Deserialize)]
pub struct Fold {
    pub digest: Digest,
    pub has_understood: bool,
    pub was_puzzled: bool,
    /// Events up to this time belong to an earlier piece of work.
    since: Option<Time>,
    /// Of a subagent, only the work counts.
    is_helper: bool,
    order: usize,
    /// The number of the current turn. Each prompt begins one.
    turn: usize,
    word_bytes: usize,
    /// Each with its size before masking.
    replies: VecDeque<(Reply, usize)>,
    reply_bytes: usize,
    /// The last thing to happen was a final reply.
    awaits_answer: bool,
    after_notice: bool,
    interrupted: bool,
}

impl Fold {
    pub fn new(since: Option<Time>, is_helper: bool) -> Self {
        Self { since, is_helper, ..Self::default() }
    }

    /// Whether what happens at this time belongs to the work that is being digested.
    pub fn covers(&self, at: Option<Time>) -> bool {
        self.since.is_none() || at > self.since
    }

    pub fn apply(&mut self, at: Option<Time>, event: Event) {
        if !self.covers(at) {
            return;
        }
        let digest = &mut self.digest;
        digest.started = digest.started.or(at);
        digest.ended = digest.ended.max(at);
        match event {
            Event::Edited(path) => self.edited(at, &path),
            Event::MayHaveEdited(path) => {
                push(&mut digest.maybe_edited, Masked::path(&path));
                self.count_editing_turn();
            }
            Event::Ran { from, changes_things, commits_quietly } => {
                if let Some((from, to)) = from.zip(at) {
                    let span = (from.timestamp_millis(), to.timestamp_millis());
                    push(&mut digest.shell_spans, span);
                    if commits_quietly {
                        push(&mut digest.commit_spans, span);
                    }
                }
                self.worked(from.or(at), changes_things);
            }
            Event::Checked(mut check) => {
                check.turn = self.turn;
                checks::record(&mut digest.checks, check);
            }
            Event::Committed(commit) => {
                // The same subject twice in a row is an amended commit.
                digest.commits.pop_if(|last| last.subject == commit.subject);
                push(&mut digest.commits, commit);
                self.committed(at);
            }
            Event::Linked(address) => {
                digest.links.retain(|link| *link != address);
                push(&mut digest.links, address);
            }
            _ if self.is_helper => {}
            Event::Said { text, voice, about } => self.said(at, text, voice, about),
            Event::Notice => self.after_notice = !digest.cut_off && !self.replies.is_empty(),
            Event::Replied { text, is_final } => self.replied(at, text, is_final),
            Event::Called(call) => self.called(at, call),
            Event::Interrupted => {
                digest.cut_off = true;
                self.interrupted = true;
            }
            Event::Failed { by_usage_limit } => {
                digest.hit_usage_limit = by_usage_limit;
                digest.cut_off = true;
                self.awaits_answer = false;
            }
            Event::Looked(name) => push(&mut digest.looked, name),
            Event::Worked(run) => push(&mut digest.runs, run),
            Event::Tasks(tasks) => {
                digest.tasks = tasks;
                digest.tasks_changed = (self.turn, at);
            }
            Event::TaskChanged { id, subject, status } => {
                digest.tasks_changed = (self.turn, at);
                self.task_changed(&id, subject, status);
            }
            Event::Planned(plan) => {
                digest.active = digest.active.max(at);
                digest.worked = digest.worked.max(at);
                digest.cut_off = !plan.is_proposal;
                digest.plan = Some(plan);
            }
        }
    }

    fn said(&mut self, at: Option<Time>, said: String, voice: Voice, about: Option<String>) {
        let answered =
            if self.awaits_answer && voice == Voice::Prompt { self.replies.back() } else { None };
        let about = about.or_else(|| answers::context(&answered?.0.text, &said));
        self.order += 1;
        let words = Words {
            text: Masked::text(said, MAX_MESSAGE),
            voice: if voice == Voice::Prompt && self.interrupted {
                Voice::Interruption
            } else {
                voice
            },
            about: about.map(|about| Masked::line(&about, 160)),
            order: self.order,
            at,
        };
        let digest = &mut self.digest;
        self.turn += usize::from(voice == Voice::Prompt);
        if voice != Voice::Command {
            digest.hit_usage_limit = false;
            if !digest.cut_off {
                digest.last_calls.clear();
                if let Some(plan) = &mut digest.plan {
                    plan.reported |= plan.begun;
                }
            }
            digest.cut_off = true;
            digest.active = digest.active.max(at);
            self.awaits_answer = false;
            self.after_notice = false;
            self.interrupted = false;
            if !words.is_acknowledgement() {
                digest.prompted = digest.prompted.max(at);
                digest.worked = digest.worked.max(at);
            }
        }
        self.word_bytes += words.text.len() + OVERHEAD;
        digest.words.push(words);
        if self.word_bytes > MAX_WORDS {
            self.thin_out_words(Words::is_correction);
            self.thin_out_words(|_| false);
        }
    }

    /// Drops messages from the middle of the session until a quarter of the room is free.
    fn thin_out_words(&mut self, is_spared: fn(&Words) -> bool) {
        let words = &mut self.digest.words;
        let mut index = (words.len() / 4).max(1);
        while index + 1 < words.len() && self.word_bytes > MAX_WORDS / 4 * 3 {
            if is_spared(&words[index]) {
                index += 1;
            } else {
                self.word_bytes -= words.remove(index).text.len() + OVERHEAD;
            }
        }
    }

    fn replied(&mut self, at: Option<Time>, text: String, is_final: bool) {
        let stage = match (is_final, self.after_notice) {
            (false, _) => Stage::MidTurn,
            (true, false) => Stage::Final,
            (true, true) => Stage::AfterNotice,
        };
        self.digest.cut_off = !is_final;
        self.digest.hit_usage_limit = false;
        self.awaits_answer = is_final;
        self.interrupted = false;
        self.order += 1;
        let size = text.len().min(MAX_REPLY) + OVERHEAD;
        let reply = Reply { text: Masked::text(text, MAX_REPLY), stage, order: self.order, at };
        self.replies.push_back((reply, size));
        self.reply_bytes += size;
        while self.reply_bytes > MAX_REPLIES
            && let Some((_, size)) = self.replies.pop_front()
        {
            self.reply_bytes -= size;
        }
    }

    fn called(&mut self, at: Option<Time>, call: Masked) {
        let digest = &mut self.digest;
        // Older clients do not say whether a reply ends its turn. A call after it shows that.
        let was_final = self.awaits_answer && !self.after_notice;
        if was_final && let Some((reply, _)) = self.replies.back_mut() {
            reply.stage = Stage::MidTurn;
        }
        digest.last_calls.pop_if(|last| *last == call);
        digest.last_calls.drain(..digest.last_calls.len().saturating_sub(LAST_CALLS - 1));
        digest.last_calls.push(call);
        digest.calls += 1;
        digest.hit_usage_limit = false;
        digest.cut_off = true;
        digest.active = digest.active.max(at);
        self.awaits_answer = false;
    }

    fn worked(&mut self, at: Option<Time>, changes_things: bool) {
        let digest = &mut self.digest;
        digest.worked = digest.worked.max(at);
        if let Some(plan) = &mut digest.plan {
            plan.begun |= changes_things || !plan.is_proposal;
        }
        for check in &mut digest.checks {
            check.edited_since |= changes_things;
        }
    }

    fn committed(&mut self, at: Option<Time>) {
        self.digest.committed = at;
        for check in &mut self.digest.checks {
            check.committed_since = true;
        }
    }

    fn count_editing_turn(&mut self) {
        let turns = &mut self.digest.editing_turns;
        if turns.last() != Some(&self.turn) {
            turns.drain(..turns.len().saturating_sub(HISTORY_AFTER_TURNS - 1));
            turns.push(self.turn);
        }
    }

    fn edited(&mut self, at: Option<Time>, path: &str) {
        if path.is_empty() || path.replace('\\', "/").contains("/.claude/plans/") {
            return;
        }
        self.worked(at, true);
        self.count_editing_turn();
        // A turn that goes on to edit is real work, whatever started it.
        self.after_notice = false;
        let files = &mut self.digest.files;
        let path = Masked::path(path);
        if let Some(index) = files.iter().rposition(|file| *file == path) {
            files.remove(index);
        } else if files.len() >= MAX_FILES {
            files.remove(0);
        }
        files.push(path);
    }

    fn task_changed(&mut self, id: &str, subject: Option<String>, status: Option<String>) {
        let tasks = &mut self.digest.tasks;
        let known = tasks.iter_mut().find(|task| *task.id == *id);
        let Some(subject) = subject.as_deref().or(known.as_ref().map(|task| &*task.subject)) else {
            return;
        };
        let status = status.as_deref().or(known.as_ref().map(|task| &*task.status));
        let changed = Task::new(id, subject, status.unwrap_or("pending"));
        match known {
            Some(task) => *task = changed,
            None => push(tasks, changed),
        }
    }

    pub fn finish(self) -> Digest {
        let mut digest = self.digest;
        digest.replies = self.replies.into_iter().map(|(reply, _)| reply).collect();
        digest.unrecognised = self.was_puzzled && !self.has_understood;
        if self.awaits_answer
            && let Some(reply) = digest.replies.last()
        {
            digest.ends_on_question = answers::closing_question(&reply.text).is_some();
        }
        for index in 0..digest.checks.len() {
            digest.checks[index].turns_since =
                digest.editing_turns_after(digest.checks[index].turn);
        }
        digest.tasks.retain(|task| matches!(&*task.status, "pending" | "in_progress"));
        if !digest.cut_off {
            digest.last_calls.clear();
        }
        if let Some(plan) = &mut digest.plan {
            plan.reported |= plan.begun && !digest.cut_off;
        }
        digest
    }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= MAX_ITEMS {
        list.drain(..MAX_ITEMS / 4);
    }
    list.push(item);
}
