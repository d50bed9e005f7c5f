//! Files a draft as a handoff.

use std::path::{Path, PathBuf};

use chrono::Utc;

use super::{cycle, gate};
use crate::project::{Project, SENSITIVE};
use crate::records::{Handoff, Kind, Meta, archive, handoff};
use crate::session::{Session, Tie};
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Error, Result, paths};
use crate::{Time, text};

/// Where the caller wants it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    /// `thoughts/` if the project has it, else the private store.
    Usual,
    Private,
    /// It comes back after a compaction, and does not replace the thread's handoff.
    Checkpoint,
}

/// Where it goes.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Thoughts,
    SharedThoughts,
    Private,
    Checkpoint,
}

pub struct Filed {
    pub path: PathBuf,
    pub is_checkpoint: bool,
}

pub fn save(
    env: &Environment,
    project: &Project,
    mut session: Option<&mut Session>,
    draft: &str,
    destination: Destination,
) -> Result<Filed> {
    gate(draft)?;
    let parsed = Handoff::parse(draft);
    let body = handoff::split_header(draft).1;
    let title = parsed.title();
    let is_checkpoint = session.as_deref().is_some_and(|session| {
        destination == Destination::Checkpoint || cycle::awaits_checkpoint(env, session)
    });
    let tie =
        session.as_deref_mut().map(|session| tie_for(env, project, session, &title, is_checkpoint));
    let mut meta = describe(env, project, body);
    meta.sum = Some(parsed.sum());
    meta.session = session.as_ref().map(|session| session.id.clone());
    meta.thread = tie.as_ref().map(|tie| tie.thread.clone());
    meta.kind = is_checkpoint.then_some(Kind::Checkpoint);

    let lock = project.make_store(env).and_then(|store| store.lock());
    let place =
        if is_checkpoint { Place::Checkpoint } else { Place::choose(env, project, destination) };
    let is_in_thoughts = matches!(place, Place::Thoughts | Place::SharedThoughts);
    // `thoughts/` can do without the private store.
    let lock = if is_in_thoughts { env.or_report(lock) } else { Some(lock?) };
    // Read under the lock, so that the order of the dates is the order of the saves.
    let now = Utc::now();
    let id = text::fingerprint(format!("{now} {}", parsed.sum()), 7);
    let path = place.new_path(env, project, &title, &id, now)?;
    meta.time = Some(now);
    meta.id = Some(id.clone());

    let (writing, header) = match place {
        Place::SharedThoughts => (Writing::like(&path), String::new()),
        _ => (Writing::private(), format!("{SENSITIVE}\n")),
    };
    writing.dated(now).exclusive().write(&path, format!("{header}{}\n{body}", meta.comment()))?;
    disk::flush_name(&path);
    // It is filed, so nothing after this may make the command fail.
    if is_in_thoughts
        && !(place == Place::SharedThoughts && project.thoughts().is_current_committed())
    {
        env.or_report(project.thoughts().point_to(env, &path));
    }
    if lock.is_some() && !is_checkpoint {
        env.or_report(archive::copy_new(env, project, &path));
        env.or_report(archive::prune(env, &project.store, env.settings.keep));
    }
    drop(lock);
    if let Some((session, tie)) = session.zip(tie) {
        env.or_report(record_filing(env, session, tie, is_checkpoint.then_some(id), now));
    }
    Ok(Filed { path, is_checkpoint })
}

/// The thread that a session's handoff goes to.
fn tie_for(
    env: &Environment,
    project: &Project,
    session: &mut Session,
    title: &str,
    is_checkpoint: bool,
) -> Tie {
    let branch = project.position().branch;
    // A second handoff, on another branch and under another title, is about other work.
    let has_turned =
        session.joined.as_ref().is_some_and(|tie| tie.branch != branch && !tie.has_title(title));
    if has_turned
        && !is_checkpoint
        && let Some(filed_at) = session.filed_at
    {
        env.or_report(session.update(env, |session| session.begin_part(filed_at)));
    }
    super::catch_up_own(env, project, session);
    let given = session.offered.clone().filter(|tie| tie.has_title(title));
    match session.joined.clone().or(given) {
        Some(tie) if is_checkpoint => tie,
        tie => Tie::new(&tie.map_or_else(|| session.thread(), |tie| tie.thread), title, branch),
    }
}

fn record_filing(
    env: &Environment,
    session: &mut Session,
    tie: Tie,
    checkpoint: Option<String>,
    now: Time,
) -> Result<()> {
    cycle::note_filing(env, session)?;
    session.update(env, |session| {
        session.join(tie);
        if checkpoint.is_none() {
            session.filed_at = Some(now);
        }
        session.cycle.checkpoint = checkpoint;
    })
}

fn describe(env: &Environment, project: &Project, body: &str) -> Meta {
    let dir =
        paths::relative(&paths::canonical(&env.cwd), &project.root).filter(|dir| !dir.is_empty());
    let hashed = |file: String| handoff::hash(&project.root.join(&file)).map(|hash| (file, hash));
    let files = handoff::cited(body, &project.root, dir.as_deref())
        .into_iter()
        .filter_map(hashed)
        .collect();
    let position = project.position();
    Meta { branch: position.branch, head: position.head, dir, files, ..Meta::default() }
}

impl Place {
    fn choose(env: &Environment, project: &Project, destination: Destination) -> Self {
        let thoughts = project.thoughts();
        let settled = match destination {
            Destination::Checkpoint => Err(Error::refused(
                "a checkpoint needs a session to go with",
                "it is a handoff instead",
            )),
            Destination::Usual if thoughts.exist() => thoughts.settle_with_git(env),
            Destination::Usual | Destination::Private => return Self::Private,
        };
        match settled {
            Ok(true) => Self::SharedThoughts,
            Ok(false) => Self::Thoughts,
            Err(fault) => {
                let problem = format!("filed in the private store, because {fault}");
                env.report(Error::refused(problem, fault.hint().unwrap_or_default()));
                Self::Private
            }
        }
    }

    fn new_path(
        self,
        env: &Environment,
        project: &Project,
        title: &str,
        id: &str,
        now: Time,
    ) -> Result<PathBuf> {
        let store = &project.store;
        match self {
            Self::Thoughts => project.thoughts().new_path(env, title, now, ""),
            Self::SharedThoughts => project.thoughts().new_path(env, title, now, &format!("-{id}")),
            Self::Private => Ok(store.new_path(env, now)),
            Self::Checkpoint => Ok(archive::checkpoint_path(env, store, &store.archive(), now)),
        }
    }
}

/// Keeps what the client wrote when it compacted, masked, beside the session's snapshot.
pub fn save_summary(
    env: &Environment,
    project: &Project,
    session: &Session,
    raw: &str,
) -> Result<()> {
    let summary = raw.rsplit_once("</analysis>").map_or(raw, |(_, rest)| rest).trim();
    let summary = summary.trim_start_matches("<summary>").trim_end_matches("</summary>").trim();
    let store = project.make_store(env)?;
    let _lock = store.lock()?;
    // Where the snapshot is not kept, or was forgotten, neither is this.
    let has_snapshot =
        Path::exists(&crate::records::snapshot::path(store, &session.snapshot_key()));
    if summary.is_empty() || !has_snapshot {
        return Ok(());
    }
    let position = project.position();
    let meta = Meta {
        time: Some(env.now),
        id: Some(text::fingerprint(format!("{} {}", env.now, session.id), 7)),
        kind: Some(Kind::Summary),
        thread: Some(session.thread()),
        session: Some(session.id.clone()),
        branch: position.branch,
        head: position.head,
        ..Meta::default()
    };
    let body = text::shorten(&text::safe(summary), 200_000).into_owned();
    let path = archive::checkpoint_path(env, store, &store.snapshots(), env.now);
    Writing::private().write(
        &path,
        format!("{SENSITIVE}\n{}\n# Summary at a compaction\n\n{body}\n", meta.comment()),
    )
}
