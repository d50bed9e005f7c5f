//! Groups records into threads by the thread that each names, and works out each thread's title,
//! its handoff and what it left unfinished. This reads no file.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use chrono::TimeDelta;

use handoff_transcript::HISTORY_AFTER_TURNS;

use super::freshness;
use super::model::Thread;
use crate::Time;
use crate::id::ThreadId;
use crate::project::{Resumed, State};
use crate::records::{Author, Kind, LooseEnd, Record};

/// What the user has decided in one of the repository's projects.
pub struct Decisions {
    pub root: PathBuf,
    pub is_here: bool,
    pub state: State,
}

/// The threads, the highest ranked first.
pub fn group(
    mut records: Vec<Record>,
    decisions: &[Decisions],
    now: Time,
    max_age: TimeDelta,
) -> Vec<Thread> {
    records.sort_by_cached_key(|record| Reverse(record.time));
    drop_repeats(&mut records);
    let mut groups: HashMap<ThreadId, Vec<Record>> = HashMap::with_capacity(records.len());
    for record in records {
        let id = record.thread.clone().unwrap_or_else(|| thread_by_hand(&record));
        // Records are large, and most threads have only one.
        groups.entry(id).or_insert_with(|| Vec::with_capacity(1)).push(record);
    }
    let grouper = Grouper { decisions, now, max_age };
    let mut threads = Vec::with_capacity(groups.len());
    for (id, mut records) in groups {
        let retired = grouper.take_retired(&id, &mut records);
        if !retired.is_empty() {
            let thread = grouper.thread(ThreadId::from_seed(&format!("retired {id}")), retired);
            threads.push(Thread { is_done: thread.is_done || thread.resumed.is_none(), ..thread });
        }
        threads.push(grouper.thread(id, records));
    }
    threads.sort_unstable_by(|a, b| (b.rank, &b.id).cmp(&(a.rank, &a.id)));
    threads
}

/// A session that entered a worktree has a snapshot in two stores, and a shared handoff may be in
/// several worktrees. A file counts before its archived copy, and otherwise the newer one counts.
fn drop_repeats(records: &mut Vec<Record>) {
    let mut best: HashMap<&str, usize> = HashMap::with_capacity(records.len());
    for (index, record) in records.iter().enumerate() {
        let standing =
            |record: &Record| (!record.is_archived(), record.time, record.origin.is_here);
        let chosen = best.entry(&record.id).or_insert(index);
        if standing(record) > standing(&records[*chosen]) {
            *chosen = index;
        }
    }
    let is_kept: Vec<bool> =
        records.iter().enumerate().map(|(index, record)| best[&*record.id] == index).collect();
    let mut is_kept = is_kept.into_iter();
    records.retain(|_| is_kept.next() == Some(true));
}

/// Handoffs that name no session form one thread for each branch, and for each other author.
fn thread_by_hand(record: &Record) -> ThreadId {
    let branch = record.branch().unwrap_or_default();
    let author = match record.author() {
        Author::Other(name) => name,
        Author::Unknown => "?",
        Author::User => "",
    };
    ThreadId::from_seed(&format!("by hand {} {branch} {author}", record.origin.seed))
}

struct Grouper<'d> {
    decisions: &'d [Decisions],
    now: Time,
    max_age: TimeDelta,
}

impl Grouper<'_> {
    /// The time up to which `record` is closed. `in_file` is what a shared handoff says.
    fn closed(&self, id: &ThreadId, record: &Record, in_file: Option<Time>) -> Option<Time> {
        let mut closed = in_file;
        for Decisions { root, state, .. } in self.decisions {
            closed = closed.max(state.closed.get(id).copied());
            if state.all_closed().is_some() && *root == record.origin.root {
                closed = closed.max(state.all_closed());
            }
        }
        closed
    }

    /// Where and when the thread was last resumed, unless it has been closed since.
    fn resumed(&self, id: &ThreadId, records: &[Record]) -> Option<(&Decisions, Resumed)> {
        let all = self
            .decisions
            .iter()
            .filter_map(|decisions| Some((decisions, resumed_in(&decisions.state, id, records)?)));
        let last = all.max_by_key(|(_, resumed)| resumed.at);
        let in_file = closed_in_file(records);
        last.filter(|(_, resumed)| {
            records.iter().all(|record| Some(resumed.at) > self.closed(id, record, in_file))
        })
    }

    /// Handoffs that were written by hand share a thread. One that is written after `handoff done`
    /// is new work, so this takes the closed ones out of `records`.
    fn take_retired(&self, id: &ThreadId, records: &mut Vec<Record>) -> Vec<Record> {
        let in_file = closed_in_file(records);
        let has_new = records.iter().any(|record| {
            record.session.is_none()
                && record.thread.is_none()
                && !self.is_closed(id, record, in_file)
        });
        records.extract_if(.., |record| has_new && self.is_closed(id, record, in_file)).collect()
    }

    fn is_closed(&self, id: &ThreadId, record: &Record, in_file: Option<Time>) -> bool {
        Some(record.time) <= self.closed(id, record, in_file)
    }

    fn thread(&self, id: ThreadId, records: Vec<Record>) -> Thread {
        let (resumed_in, resumed) = self.resumed(&id, &records).unzip();
        let handoff = self.handoff(&records, resumed.as_ref());
        let pointed = handoff.and_then(|record| self.pointed(record));
        let in_file = closed_in_file(&records);
        let is_own =
            resumed.is_some() || records.iter().any(|record| record.kind() != Kind::Handoff);
        let mut thread = Thread {
            title: title(&records, handoff),
            handoff: handoff.map(|record| record.id.clone()),
            is_done: resumed.is_none()
                && records.iter().all(|record| self.is_closed(&id, record, in_file)),
            loose_ends: loose_ends(&records),
            author: match handoff {
                Some(record) if !is_own => record.author().clone(),
                _ => Author::User,
            },
            id,
            records,
            resumed,
            ..Thread::default()
        };
        let latest = thread.latest().unwrap_or(&thread.records[0]);
        let (active, branch, dir, is_here) = match thread.resumed.as_ref().zip(resumed_in) {
            Some((resumed, decisions)) if resumed.at > latest.time => {
                (resumed.at, resumed.position.branch.as_deref(), &decisions.root, decisions.is_here)
            }
            _ => (latest.time, latest.branch(), &latest.origin.root, latest.origin.is_here),
        };
        (thread.branch, thread.dir) = (branch.map(str::to_owned), dir.clone());
        Thread { active, is_here, rank: active.max(pointed.unwrap_or_default()), ..thread }
    }

    fn is_fresh(&self, record: &Record) -> bool {
        freshness::is_fresh(record.time, self.now, self.max_age)
    }

    /// The newest handoff, unless the user has since asked for another, by name or by the link.
    fn handoff<'r>(&self, records: &'r [Record], resumed: Option<&Resumed>) -> Option<&'r Record> {
        let handoffs = records.iter().filter(|record| record.kind() == Kind::Handoff);
        let current = handoffs.clone().find(|record| record.pointed().is_some());
        handoffs.rev().max_by_key(|record| {
            let asked = resumed.filter(|resumed| resumed.handoff.as_ref() == Some(&record.id));
            let counts = asked.is_some() || !self.is_passed_over(record, current);
            let asked_at = asked.map(|asked| asked.at);
            (counts, Some(record.written()).max(asked_at).max(self.pointed(record)))
        })
    }

    /// Among the handoffs by hand in its folder, `CURRENT.md` says which one counts.
    fn is_passed_over(&self, record: &Record, current: Option<&Record>) -> bool {
        let Some(current) = current else { return false };
        record.session.is_none()
            && current.id != record.id
            && current.path.parent() == record.path.parent()
            && self.is_fresh(current)
    }

    /// When `CURRENT.md` was pointed to this handoff, provided that the handoff is still fresh.
    fn pointed(&self, record: &Record) -> Option<Time> {
        let pointed = record.pointed()?;
        self.is_fresh(record).then_some(pointed.min(self.now))
    }
}

/// When a shared handoff says that its thread was closed. The commit that carried that line to this
/// clone may have made the handoff itself seem newer.
fn closed_in_file(records: &[Record]) -> Option<Time> {
    records.iter().filter_map(|record| Some(record.document()?.done?.max(record.time))).max()
}

/// Version 1 did not name the thread that was resumed, but pinned its handoff's path.
fn resumed_in(state: &State, id: &ThreadId, records: &[Record]) -> Option<Resumed> {
    if let Some(resumed) = state.resumed.get(id) {
        return Some(resumed.clone());
    }
    let pin = state.pin.as_ref()?;
    let record = records.iter().find(|record| record.path == pin.path)?;
    Some(Resumed { handoff: Some(record.id.clone()), ..pin.resumed.clone() })
}

/// The name that the user gave it, else its handoff's title, else that of its first session: the
/// client's own title, or the first real request.
fn title(records: &[Record], handoff: Option<&Record>) -> String {
    let name = records.iter().find_map(|record| record.activity()?.name.as_deref());
    let oldest = [Kind::Snapshot, Kind::Checkpoint, Kind::Notes].into_iter().find_map(|kind| {
        records.iter().rfind(|record| record.kind() == kind && !record.title.is_empty())
    });
    name.or(handoff.map(|record| &*record.title))
        .or(oldest.map(|record| &*record.title))
        .unwrap_or("untitled work")
        .to_owned()
}

/// What the thread has left unfinished. `records` are the newest first. A loose end of an earlier
/// session counts unless a later session could have dealt with it.
fn loose_ends(records: &[Record]) -> Vec<LooseEnd> {
    let mut ends = Vec::new();
    let mut is_last = true;
    let mut changed_since = false;
    let mut checked_since = false;
    let mut listed_since = false;
    let mut turns_since = 0;
    for work in records.iter().filter_map(|record| record.activity()) {
        ends.extend(work.loose_ends.iter().filter(|end| match end {
            LooseEnd::CutOff | LooseEnd::UsageLimit | LooseEnd::Question => is_last,
            LooseEnd::FailingCheck => {
                !checked_since && work.failure_age + turns_since < HISTORY_AFTER_TURNS
            }
            LooseEnd::OpenTasks => {
                !listed_since && work.tasks_age.unwrap_or(0) + turns_since < HISTORY_AFTER_TURNS
            }
            LooseEnd::Plan => !changed_since,
            // Git is asked about these again.
            LooseEnd::Uncommitted | LooseEnd::Operation => true,
        }));
        is_last = false;
        listed_since |= work.tasks_age.is_some() || work.loose_ends.contains(&LooseEnd::OpenTasks);
        turns_since += work.editing_turns;
        changed_since |= !work.changed_nothing;
        checked_since |= !work.checked_nothing;
    }
    ends.sort_unstable();
    ends.dedup();
    ends
}

#[cfg(test)]
mod tests {
    use handoff_transcript::Masked;

    use super::*;
    use crate::records::{Activity, Document, Label};

    fn snapshot(title: &str, work: Activity) -> Record {
        Record::Snapshot(Label { title: title.into(), ..Label::default() }, work)
    }

    #[test]
    fn a_title_is_the_name_else_the_handoffs_else_the_first_sessions() {
        let handoff = Record::Document(
            Label { title: "handoff".into(), ..Label::default() },
            Document::default(),
        );
        let mut work = Activity::default();
        let titles = |work: &Activity| {
            let records =
                [snapshot("later", work.clone()), snapshot("request", Activity::default())];
            [title(&records, None), title(&records, Some(&handoff))]
        };
        assert_eq!(titles(&work), ["request", "handoff"]);
        work.name = Some(Masked::path("name"));
        assert_eq!(titles(&work), ["name", "name"]);
    }

    #[test]
    fn a_failure_ages_across_sessions() {
        let ends_after = |editing_turns| {
            let later = Activity { editing_turns, checked_nothing: true, ..Activity::default() };
            let loose = vec![LooseEnd::FailingCheck];
            let failed = Activity { loose_ends: loose, failure_age: 1, ..Activity::default() };
            loose_ends(&[snapshot("", later), snapshot("", failed)])
        };
        assert_eq!(ends_after(1), [LooseEnd::FailingCheck]);
        assert_eq!(ends_after(2), []);
    }
}
