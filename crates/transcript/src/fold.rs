//! The fold builds a digest by taking in events one at a time, in order. It holds the few facts
//! that must be remembered between events, such as whether the last reply has been answered.

use serde::{Deserialize, Serialize};

use crate::checks::HISTORY_AFTER_TURNS;
use crate::digest::{Digest, Task, TaskChange};
use crate::entry::{Entry, Speaker, Stage, Voice};
use crate::event::Event;
use crate::masked::Masked;
use crate::shell;
use crate::{Check, Commit, Plan};
use crate::{Time, answers, checks};

/// The most characters kept of one message or reply.
pub const MAX_MESSAGE: usize = 64_000;
const MAX_FILES: usize = 2_000;
/// The most entries kept in each other list.
const MAX_ITEMS: usize = 240;

#[derive(Default, Serialize, Deserialize)]
pub struct Fold {
    pub digest: Digest,
    pub has_understood: bool,
    /// A row shows that there has been conversation.
    pub expects_conversation: bool,
    /// Events up to this time belong to an earlier piece of work.
    since: Option<Time>,
    /// The transcript is a subagent's. Its edits and checks count, but what it says is not the
    /// conversation.
    is_subagent: bool,
    /// The number of the current turn. Each prompt begins one.
    turn: usize,
    /// A final reply that nothing has followed. A tool call would show that it was not final.
    held: Option<Entry>,
    /// The last final reply, while it waits for the user's answer.
    unanswered: Option<Masked>,
    /// That reply once it has been answered, until the agent acts. The user may interrupt, and answer
    /// it again.
    answered: Option<Masked>,
    /// Texts from outside the work, which may show a value to be a credential.
    #[serde(skip)]
    overheard: Vec<Masked>,
    /// When a file was last edited, or a command last changed something.
    last_change: Option<Time>,
    has_replied: bool,
    /// The first request names the work, unlike a bare `/init` or a picture.
    is_named: bool,
    after_notice: bool,
    interrupted: bool,
}

impl Fold {
    pub fn new(since: Option<Time>, is_subagent: bool) -> Self {
        Self { since, is_subagent, ..Self::default() }
    }

    /// Whether what happens at this time belongs to the work that is being digested.
    pub fn covers(&self, at: Option<Time>) -> bool {
        self.since.is_none() || at > self.since
    }

    pub fn apply(&mut self, at: Option<Time>, event: Event) {
        if !self.covers(at) {
            return self.overhear(event);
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
            Event::Checked(check) => self.checked(at, check),
            Event::Committed(commit) => self.committed(at, commit),
            Event::OpenedTicket(address) => push_anew(&mut digest.links, address),
            Event::SawTicket(address) => push_anew(&mut digest.seen_links, address),
            Event::Noted(entry) => self.add(entry),
            Event::Overheard(_) => self.overhear(event),
            // What the user types at a subagent's permission prompt is in the subagent's
            // transcript.
            Event::Said { text, voice: voice @ (Voice::Approval | Voice::Refusal), about }
                if self.is_subagent =>
            {
                self.add(words(at, text, voice, about));
            }
            // The events above count in a subagent too, and those below only in the main session.
            _ if self.is_subagent => {}
            Event::Said { text, voice, about } => self.said(at, text, voice, about),
            Event::Notice => self.after_notice = !digest.cut_off && self.has_replied,
            Event::Replied { text, is_final } => self.replied(at, text, is_final),
            Event::Called => self.called(at),
            Event::Recapped(recap) => digest.recap = Some(recap),
            Event::Interrupted => {
                digest.cut_off = true;
                self.interrupted = true;
            }
            Event::Failed { by_usage_limit } => {
                digest.hit_usage_limit = by_usage_limit;
                digest.cut_off = true;
                self.unanswered = None;
            }
            Event::Looked(name) => push(&mut digest.looked, name),
            Event::Repeatable(run) => push(&mut digest.runs, run),
            Event::Tasks(change) => self.tasks_changed(at, change),
            Event::Planned(plan) => self.planned(at, plan),
        }
    }

    fn checked(&mut self, at: Option<Time>, mut check: Check) {
        let known = &mut self.digest.checks;
        check.turn = self.turn;
        if check.at < at {
            // It ran in the background, and other checks and edits may have come since.
            check.edited_since = self.last_change > check.at;
            *known = checks::merge_checks(known.drain(..).chain([check]));
        } else {
            checks::record(known, check);
        }
    }

    fn tasks_changed(&mut self, at: Option<Time>, change: TaskChange) {
        self.digest.tasks_changed = (self.turn, at);
        match change {
            TaskChange::All(tasks) => self.digest.tasks = tasks,
            TaskChange::One { id, subject, status } => self.task_changed(&id, subject, status),
        }
    }

    fn planned(&mut self, at: Option<Time>, plan: Plan) {
        self.add(Entry::new(Speaker::Plan, at, plan.text.clone()));
        let digest = &mut self.digest;
        digest.active = digest.active.max(at);
        digest.worked = digest.worked.max(at);
        digest.cut_off = !plan.is_proposal;
        digest.plan = Some(plan);
    }

    /// Keeps nothing of the event but any credential in it, which may recur in what is kept.
    fn overhear(&mut self, event: Event) {
        match event {
            Event::Said { text, .. } => self.overheard.push(text),
            Event::Overheard(text) => self.overheard.push(Masked::text(text, 0)),
            Event::Noted(entry) => self.overheard.extend(entry.about),
            _ => {}
        }
    }

    fn add(&mut self, entry: Entry) {
        self.digest.entries.extend(self.held.take().into_iter().chain([entry]));
    }

    /// Every text that a bookmark would keep.
    pub fn texts(&mut self) -> Vec<&mut Masked> {
        let mut texts = self.digest.texts();
        texts.extend(self.held.iter_mut().flat_map(Entry::texts).chain(&mut self.unanswered));
        texts.extend(self.overheard.iter_mut().chain(&mut self.answered));
        texts
    }

    fn said(&mut self, at: Option<Time>, said: Masked, mut voice: Voice, about: Option<String>) {
        let about = about.or_else(|| self.what_is_answered(&said, voice));
        self.turn += usize::from(voice == Voice::Prompt);
        if voice == Voice::Prompt && self.interrupted {
            voice = Voice::Interruption;
        }
        let entry = words(at, said, voice, about);
        if voice != Voice::Command {
            self.prompted(&entry);
        }
        self.add(entry);
    }

    fn what_is_answered(&self, said: &Masked, voice: Voice) -> Option<String> {
        match (voice, &self.unanswered, &self.answered) {
            (Voice::Prompt, Some(reply), _) => answers::context(reply, said.source()),
            // A "go ahead" may now speak of the user's own last message, so only a label counts.
            (Voice::Prompt, _, Some(reply)) if self.interrupted => {
                answers::picked_option(reply, said.source())
            }
            _ => None,
        }
    }

    fn prompted(&mut self, words: &Entry) {
        let digest = &mut self.digest;
        if digest.prompts == 0 {
            digest.opened = words.at;
            digest.opens_with_continue = words.says_continue();
        }
        digest.prompts += 1;
        if !self.is_named && words.is_request() {
            self.is_named = words.names_the_work();
            if self.is_named || digest.first_request.is_none() {
                digest.first_request = Some(Masked::line(words.text.source(), 400));
            }
        }
        if let Some(plan) = &mut digest.plan {
            plan.reported |= plan.begun && !digest.cut_off;
        }
        if !words.is_acknowledgement() {
            digest.recap = None;
            digest.prompted = digest.prompted.max(words.at);
            digest.worked = digest.worked.max(words.at);
        }
        digest.cut_off = true;
        digest.hit_usage_limit = false;
        digest.active = digest.active.max(words.at);
        let answered_again = self.answered.take().filter(|_| self.interrupted);
        self.answered = self.unanswered.take().or(answered_again);
        self.after_notice = false;
        self.interrupted = false;
    }

    fn replied(&mut self, at: Option<Time>, text: Masked, is_final: bool) {
        let stage = match (is_final, self.after_notice) {
            (false, _) => Stage::MidTurn,
            (true, false) => Stage::Final,
            (true, true) => Stage::AfterNotice,
        };
        self.digest.cut_off = !is_final;
        self.digest.hit_usage_limit = false;
        self.has_replied = true;
        self.answered = None;
        self.interrupted = false;
        let entry = Entry::new(Speaker::Agent(stage), at, text);
        self.unanswered = is_final.then(|| entry.text.clone());
        self.add(entry);
        self.held = self.digest.entries.pop_if(|_| stage == Stage::Final);
    }

    fn called(&mut self, at: Option<Time>) {
        let digest = &mut self.digest;
        // Older clients do not say whether a reply ends its turn. A call after it shows that.
        if let Some(mut reply) = self.held.take() {
            if self.unanswered.is_some() && !self.after_notice {
                reply.speaker = Speaker::Agent(Stage::MidTurn);
            }
            digest.entries.push(reply);
        }
        digest.recap = None;
        digest.calls += 1;
        digest.hit_usage_limit = false;
        digest.cut_off = true;
        digest.active = digest.active.max(at);
        (self.unanswered, self.answered) = (None, None);
    }

    fn worked(&mut self, at: Option<Time>, changes_things: bool) {
        let digest = &mut self.digest;
        digest.worked = digest.worked.max(at);
        self.last_change = self.last_change.max(at.filter(|_| changes_things));
        if let Some(plan) = &mut digest.plan {
            plan.begun |= changes_things || !plan.is_proposal;
        }
        for check in &mut digest.checks {
            check.edited_since |= changes_things;
        }
    }

    fn committed(&mut self, at: Option<Time>, commit: Commit) {
        // The same subject twice in a row is an amended commit.
        self.digest.commits.pop_if(|last| last.subject == commit.subject);
        push(&mut self.digest.commits, commit);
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
        if path.is_empty() || is_draft(path) {
            return;
        }
        self.worked(at, true);
        self.count_editing_turn();
        // A turn that goes on to edit is real work, whatever started it.
        self.after_notice = false;
        let cwd = self.digest.cwd.as_deref().unwrap_or_default();
        // On Windows one file has several spellings.
        let path =
            Masked::path(&if shell::has_drive(cwd) { shell::join(cwd, path) } else { path.into() });
        if self.digest.files.last() != Some(&path) {
            self.add(Entry::new(Speaker::Edit, at, path.clone()));
        }
        let files = &mut self.digest.files;
        if let Some(index) = files.iter().rposition(|file| *file == path) {
            files.remove(index);
        } else if files.len() >= MAX_FILES {
            files.remove(0);
        }
        files.push(path);
    }

    fn task_changed(&mut self, id: &str, subject: Option<Masked>, status: Option<Masked>) {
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
        digest.entries.extend(self.held);
        digest.was_interrupted = self.interrupted;
        digest.unrecognised =
            (self.expects_conversation || digest.skipped > 0) && !self.has_understood;
        digest.ends_on_question =
            self.unanswered.is_some_and(|reply| answers::closing_question(&reply).is_some());
        for index in 0..digest.checks.len() {
            digest.checks[index].turns_since =
                digest.editing_turns_after(digest.checks[index].turn);
        }
        digest.tasks.retain(|task| matches!(&*task.status, "pending" | "in_progress"));
        if let Some(plan) = &mut digest.plan {
            plan.reported |= plan.begun && !digest.cut_off;
        }
        digest
    }
}

/// Writing a handoff changes no code. A draft is any file in the folder for drafts, or one with a
/// name from `handoff draft`, such as `handoff-1a2b3c4-5d6e.md`.
fn is_draft(path: &str) -> bool {
    let ids = path.rsplit_once("handoff-").and_then(|(_, rest)| rest.strip_suffix(".md"));
    let is_named_as_one = ids.is_some_and(|ids| {
        ids.len() == 12 && ids.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    });
    is_named_as_one || path.replace('\\', "/").contains("/share/handoff/drafts/")
}

fn words(at: Option<Time>, text: Masked, voice: Voice, about: Option<String>) -> Entry {
    let about = about.map(|about| Masked::line(&about, 160));
    Entry { about, ..Entry::new(Speaker::User(voice), at, text) }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= MAX_ITEMS {
        list.drain(..MAX_ITEMS / 4);
    }
    list.push(item);
}

fn push_anew(list: &mut Vec<Masked>, item: Masked) {
    list.retain(|known| *known != item);
    push(list, item);
}
