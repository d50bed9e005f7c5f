//! The contents of a thread are its handoff, notes and snapshots, read in full and checked against
//! the project as it is now. All reading for a briefing is done here.

use std::path::Path;

use handoff_transcript::Digest;

use super::drift::Drift;
use crate::Time;
use crate::project::{Project, Shelf};
use crate::records::{Handoff, Kind, LooseEnd, Record, Snapshot};
use crate::session::Session;
use crate::sys::{Environment, Result, disk};
use crate::thread::Thread;

/// How many of the files that a session read last are looked for.
const MAX_READ: usize = 40;
/// How many of a session's commits a briefing may name. Git is asked about each.
const MAX_COMMITS: usize = 10;

/// How much of the contents is told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Beside the client's own summary, which has the reasons.
    Lean,
    Usual,
    /// All that is stored.
    Full,
}

#[derive(Debug, Default)]
pub struct Contents {
    /// The id by which `handoff show` prints it.
    pub id: String,
    /// The handoff, and then what was written after it.
    pub documents: Vec<FullDocument>,
    /// The oldest first.
    pub snapshots: Vec<Snapshot>,
    pub loose_ends: Vec<LooseEnd>,
    pub drift: Drift,
}

#[derive(Debug)]
pub struct FullDocument {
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
        let mut contents = Self::as_stored(env, project, thread, beside);
        contents.check_against(project, &thread.dir);
        contents
    }

    /// As `of_thread`, but not checked against the project, for a caller that wants only its words.
    pub fn as_stored(
        env: &Environment,
        project: &Project,
        thread: &Thread,
        beside: Option<&Thread>,
    ) -> Self {
        let handoff = thread.handoff();
        let is_later =
            |record: &&Record| handoff.is_none_or(|handoff| record.time > handoff.written());
        // The newest checkpoint or client's summary replaces the earlier ones.
        let mut records = thread.records.iter();
        let checkpoint = records.find(|own| matches!(own.kind(), Kind::Checkpoint | Kind::Summary));
        let later = [checkpoint, thread.newest(Kind::Notes)].into_iter().flatten().filter(is_later);
        let records = thread.records.iter().chain(beside.iter().flat_map(|thread| &thread.records));
        let snapshots = records.filter(|record| record.kind() == Kind::Snapshot);

        let loose_ends = thread.loose_ends.clone();
        let mut contents = Self { id: thread.id.to_string(), loose_ends, ..Self::default() };
        for record in handoff.into_iter().chain(later).chain(snapshots) {
            env.or_report(contents.add(env, project, record));
        }
        contents.snapshots.sort_by_key(|snapshot| snapshot.header.active);
        env.or_report(contents.settle_shared(env, project, thread));
        contents
    }

    /// Measures drift, and leaves out scratch files and the files and commits that are gone.
    fn check_against(&mut self, project: &Project, worktree: &Path) {
        self.drift = self.measure_drift(project);
        let head = self.snapshots.last().and_then(|last| last.header.position.head.clone());
        // On another branch, a file that is not here may be in the commit that the work was at.
        let commit = head.filter(|_| self.drift.is_on_another_branch());
        let is_there = |file: &str| {
            let mut paths = [worktree, &project.root].map(|dir| dir.join(file)).into_iter();
            file.starts_with('~')
                || paths.any(|path| path.symlink_metadata().is_ok())
                || commit
                    .as_ref()
                    .is_some_and(|id| project.repo().is_some_and(|repo| repo.has_file(id, file)))
        };
        for Snapshot { digest, .. } in &mut self.snapshots {
            let Digest { files, looked, commits, .. } = digest;
            files.retain(|file| !file.starts_with("thoughts/scratch/") && is_there(file));
            looked.drain(..looked.len().saturating_sub(MAX_READ));
            looked.retain(|file| Path::new(&**file).is_relative());
            looked.retain(|file| project.root.join(&**file).is_file());
            commits.drain(..commits.len().saturating_sub(MAX_COMMITS));
            commits.retain(|own| !project.repo().is_some_and(|repo| repo.has_abandoned(&own.id)));
        }
    }

    pub fn of_record(
        env: &Environment,
        project: &Project,
        thread: &Thread,
        record: &Record,
    ) -> Result<Self> {
        let loose_ends =
            record.activity().into_iter().flat_map(|work| work.loose_ends.clone()).collect();
        let mut contents = Self { id: record.id.to_string(), loose_ends, ..Self::default() };
        contents.add(env, project, record)?;
        contents.check_against(project, &thread.dir);
        Ok(contents)
    }

    pub fn add(&mut self, env: &Environment, project: &Project, record: &Record) -> Result<()> {
        if record.kind() == Kind::Snapshot {
            self.snapshots.push(Snapshot::read(&record.path)?);
        } else {
            let handoff = record.read()?;
            let text = handoff.text() + "\n";
            let place = project.spell(env, &record.path);
            self.documents.push(FullDocument { record: record.clone(), handoff, text, place });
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
    pub fn description(&self) -> Option<&FullDocument> {
        let mut documents = self.documents.iter();
        documents.rfind(|own| matches!(own.record.kind(), Kind::Handoff | Kind::Checkpoint))
    }

    /// Replies up to this time are left out, since the handoff describes that work. A checkpoint
    /// does not count: its author has not seen the last exchange, and is asked to be brief.
    pub(super) fn described_until(&self) -> Option<Time> {
        let handoff = &self.documents.iter().find(|own| own.record.kind() == Kind::Handoff)?.record;
        handoff.session.is_some().then(|| handoff.written())
    }

    /// Whether work went on after the last handoff or checkpoint.
    pub(super) fn has_later_work(&self) -> bool {
        let written = self.description().map(|document| document.record.written());
        self.snapshots.iter().any(|snapshot| snapshot.header.worked > written)
    }

    /// Measures from the latest record, so that the thread's own commits are not drift.
    fn measure_drift(&self, project: &Project) -> Drift {
        match (self.description(), self.snapshots.last()) {
            (Some(document), _) if !self.has_later_work() => {
                Drift::of_handoff(project, &document.handoff.meta)
            }
            (_, Some(snapshot)) => Drift::of_snapshot(project, &snapshot.header),
            _ => Drift::default(),
        }
    }

    pub fn last_reply(&self) -> Option<&str> {
        self.snapshots.iter().rev().find_map(|snapshot| Some(&*snapshot.digest.last_reply()?.text))
    }
}
