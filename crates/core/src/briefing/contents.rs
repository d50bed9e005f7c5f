//! A thread's records, read in full.

use super::drift::Drift;
use super::outline;
use super::work::{self, Work};
use crate::Time;
use crate::project::{Project, Shelf};
use crate::records::{Handoff, Kind, LooseEnd, Record, Snapshot};
use crate::session::{Session, ThreadLink};
use crate::sys::{Environment, Result, disk};
use crate::text;
use crate::thread::Thread;

/// How many of a thread's files can show that a session has taken it up.
const MAX_TIED_FILES: usize = 100;

#[derive(Debug, Default)]
pub struct Contents {
    /// What names it to `handoff show`.
    pub id: String,
    /// The handoff, and then what was written after it.
    pub documents: Vec<Document>,
    /// The oldest first.
    pub snapshots: Vec<Snapshot>,
    pub loose_ends: Vec<LooseEnd>,
    pub drift: Drift,
}

#[derive(Debug)]
pub struct Document {
    pub record: Record,
    pub handoff: Handoff,
    /// Masked, and with a final newline.
    pub text: String,
    /// Its path as a person would write it.
    pub place: String,
}

impl Contents {
    /// What cannot be read is reported, and the rest is given.
    pub fn of_thread(
        env: &Environment,
        project: &Project,
        thread: &Thread,
        beside: Option<&Thread>,
    ) -> Self {
        let handoff = thread.handoff();
        let is_later =
            |record: &&Record| handoff.is_none_or(|handoff| record.time > handoff.written());
        // A checkpoint is never passed off as the latest once the client has compacted again.
        let checkpoint = thread
            .records
            .iter()
            .find(|record| matches!(record.kind(), Kind::Checkpoint | Kind::Summary));
        let later = [checkpoint, thread.newest(Kind::Notes)].into_iter().flatten().filter(is_later);
        let records = thread.records.iter().chain(beside.iter().flat_map(|thread| &thread.records));
        let snapshots = records.filter(|record| record.kind() == Kind::Snapshot);

        let mut contents = Self {
            id: thread.id.to_string(),
            loose_ends: thread.loose_ends.clone(),
            ..Self::default()
        };
        for record in handoff.into_iter().chain(later).chain(snapshots) {
            env.or_report(contents.add(env, project, record));
        }
        contents.snapshots.sort_by_key(|snapshot| snapshot.header.active);
        env.or_report(contents.settle_shared(env, project, thread));
        contents.drift = contents.measure_drift(project);
        contents
    }

    pub fn of_record(env: &Environment, project: &Project, record: &Record) -> Result<Self> {
        let loose_ends =
            record.activity().into_iter().flat_map(|work| work.loose_ends.clone()).collect();
        let mut contents = Self { id: record.id.to_string(), loose_ends, ..Self::default() };
        contents.add(env, project, record)?;
        Ok(contents)
    }

    pub(super) fn add(
        &mut self,
        env: &Environment,
        project: &Project,
        record: &Record,
    ) -> Result<()> {
        if record.kind() == Kind::Snapshot {
            self.snapshots.push(Snapshot::read(&record.path)?);
        } else {
            let handoff = record.read()?;
            let text = handoff.text() + "\n";
            let place = project.spell(env, &record.path);
            self.documents.push(Document { record: record.clone(), handoff, text, place });
        }
        Ok(())
    }

    /// What the user said in `session` before it turned to this work. Their rules still hold there.
    pub fn add_earlier_words(&mut self, env: &Environment, project: &Project, session: &Session) {
        let Some(first) = self.snapshots.first_mut() else { return };
        for key in (0..session.part.number).rev().map(|part| session.id.snapshot_key(part)) {
            let path = project.store.shelf(Shelf::Sessions).join(format!("{key}.jsonl"));
            if let Some(earlier) = env.or_report(disk::if_present(Snapshot::read(&path))).flatten()
            {
                first.digest.entries.splice(..0, earlier.digest.words().cloned());
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty() && self.snapshots.is_empty()
    }

    /// The last handoff or checkpoint, which was written to describe the work.
    fn description(&self) -> Option<&Document> {
        self.documents
            .iter()
            .rfind(|document| matches!(document.record.kind(), Kind::Handoff | Kind::Checkpoint))
    }

    /// Replies up to this time are left to the handoff.
    pub(super) fn described_until(&self) -> Option<Time> {
        // A checkpoint's author has not seen the last exchange, and is asked to be brief.
        let handoff =
            self.documents.iter().find(|document| document.record.kind() == Kind::Handoff);
        handoff
            .filter(|document| document.record.session.is_some())
            .map(|document| document.record.written())
    }

    /// Whether work went on after the last handoff or checkpoint.
    pub(super) fn has_later_work(&self) -> bool {
        let written = self.description().map(|document| document.record.written());
        self.snapshots.iter().any(|snapshot| snapshot.header.worked > written)
    }

    /// The session that wrote the handoff, and those after it.
    pub fn work(&self) -> Work<'_> {
        let handoff = self
            .description()
            .map(|document| &document.record)
            .filter(|record| record.session.is_some());
        let is_current = |snapshot: &Snapshot| {
            let header = &snapshot.header;
            handoff.is_none_or(|handoff| {
                header.active >= handoff.written()
                    || handoff.session.as_ref() == Some(&header.session)
            })
        };
        Work(
            &self.snapshots
                [self.snapshots.iter().position(is_current).unwrap_or(self.snapshots.len())..],
        )
    }

    /// What the thread's own sessions did is no drift.
    fn measure_drift(&self, project: &Project) -> Drift {
        match (self.description(), self.snapshots.last()) {
            (Some(document), _) if !self.has_later_work() => {
                Drift::of_handoff(project, &document.handoff.meta)
            }
            (_, Some(snapshot)) => Drift::of_snapshot(project, &snapshot.header),
            _ => Drift::default(),
        }
    }

    pub fn next_step(&self) -> Option<String> {
        let written = || outline::next_step(&self.description()?.text);
        let task =
            || self.work().open_tasks().first().map(|task| text::safe_line(&task.subject, 100));
        let failure = || {
            let check = self.work().checks().into_iter().find(|check| check.is_open_failure())?;
            Some(text::safe_line(
                &format!("{} last failed", work::command(&check.command, &check.dir)),
                100,
            ))
        };
        // After more work, the handoff's first step may well be done.
        if self.has_later_work() {
            task().or_else(failure)
        } else {
            written().or_else(task).or_else(failure)
        }
    }

    pub fn last_reply(&self) -> Option<&str> {
        self.snapshots.iter().rev().find_map(|snapshot| Some(&*snapshot.digest.last_reply()?.text))
    }

    /// The link of a session that is given these.
    pub fn link(&self, project: &Project, thread: &Thread) -> ThreadLink {
        let cited = self.description().map(|document| document.handoff.cited(&project.root));
        let mut files = cited.unwrap_or_default();
        for file in Work(&self.snapshots).latest(|snapshot| &snapshot.digest.files) {
            if files.len() < MAX_TIED_FILES && !files.iter().any(|known| known == file) {
                files.push(file.to_owned());
            }
        }
        ThreadLink::new(thread.id.clone(), project.position().branch)
            .with_title(&thread.title)
            .with_title(thread.handoff().map_or(&thread.title, |handoff| &handoff.title))
            .with_files(files.iter().map(String::as_str))
    }
}
