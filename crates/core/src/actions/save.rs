//! Files a draft as a handoff.

use std::path::{Path, PathBuf};

use chrono::Utc;

use super::gate::gate;
use super::{Audience, Survey, cycle};
use crate::briefing::share;
use crate::capture;
use crate::id::{RecordId, ThreadId};
use crate::project::{Project, SENSITIVE};
use crate::records::{Handoff, Kind, Meta, archive, handoff};
use crate::session::{Session, SharedFiles, ThreadLink};
use crate::sys::disk::{self, Writing};
use crate::sys::git::Position;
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
    /// A checkpoint that nobody asked for, so it is kept as the session's conversation is.
    Reset,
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
    let draft = &gate(env, project, session.as_deref(), draft)?;
    let parsed = Handoff::parse(draft);
    let body = handoff::split_header(draft).1;
    let title = parsed.title();
    // What `handoff share` printed is no part of the work of the session that files it.
    session.take_if(|_| parsed.stands_alone);
    let is_checkpoint = session.as_deref().is_some_and(|session| {
        matches!(destination, Destination::Checkpoint | Destination::Reset)
            || cycle::awaits_checkpoint(env, session)
    });
    let mut meta = describe(env, project, body);
    let cited = Vec::from_iter(meta.files.iter().map(|(file, _)| &**file));
    let link = session.as_deref_mut().map(|session| {
        if !is_checkpoint {
            leave_earlier_work(env, project, session, &title, &cited);
        }
        link_for(env, project, session, &title, &cited, is_checkpoint)
    });
    meta.sum = Some(parsed.sum());
    meta.session = session.as_ref().map(|session| session.id.clone());
    meta.thread = match &link {
        Some(link) => Some(link.thread.clone()),
        None if parsed.stands_alone => origin_of(env, project, &title, body),
        None => None,
    };
    meta.kind = is_checkpoint.then_some(Kind::Checkpoint);

    let lock = project.make_store(env).and_then(|store| store.lock());
    let place =
        if is_checkpoint { Place::Checkpoint } else { Place::choose(env, project, destination) };
    let is_in_thoughts = matches!(place, Place::Thoughts | Place::SharedThoughts);
    // `thoughts/` can do without the private store.
    let lock = if is_in_thoughts { env.or_report(lock) } else { Some(lock?) };
    // Read under the lock, so that the order of the dates is the order of the saves.
    let now = Utc::now();
    let id = RecordId::from_seed(&format!("{now} {}", parsed.sum()));
    let path = match session.as_deref().filter(|_| destination == Destination::Reset) {
        Some(session) => conversation_path(env, project, session, &id).ok_or_else(not_stored)?,
        None => place.new_path(env, project, &title, &id, now)?,
    };
    meta.time = Some(now);
    meta.id = Some(id.clone());

    place.write(&path, &meta, body)?;

    // It is filed, so nothing after this may make the command fail.
    env.or_report(place.point_current_to(env, project, &path));
    if lock.is_some() && !is_checkpoint {
        env.or_report(archive::copy_new(env, project, &path));
        env.or_report(archive::prune(env, &project.store, env.settings.keep));
    }
    drop(lock);
    if let Some((session, link)) = session.zip(link) {
        env.or_report(record_filing(env, session, link, is_checkpoint.then_some(id), now));
    }
    Ok(Filed { path, is_checkpoint })
}

fn not_stored() -> Error {
    Error::refused("this session's conversation is not stored", "start a new session to use resets")
}

/// A session's second handoff is about other work if it is on another branch, under another title,
/// and about other files.
fn leave_earlier_work(
    env: &Environment,
    project: &Project,
    session: &mut Session,
    title: &str,
    cited: &[&str],
) {
    let (Some(link), Some(filed_at)) = (session.joined(), session.part.filed_at) else { return };
    let then = Position { branch: link.branch.clone(), ..Position::default() };
    if !project.is_on_branch_of(&then, filed_at)
        && !link.has_title(title)
        && link.shared_files(cited.iter().copied()) != SharedFiles::TwoOrMore
    {
        env.or_report(session.update(env, |session| session.begin_part(filed_at)));
    }
}

/// The thread that a session's handoff goes to: the one that it has joined, the one that it was
/// given if the title or the files show that this is the same work, or else a new one.
fn link_for(
    env: &Environment,
    project: &Project,
    session: &mut Session,
    title: &str,
    cited: &[&str],
    is_checkpoint: bool,
) -> ThreadLink {
    let edited = super::catch_up_own(env, project, session).map(|own| own.digest.files);
    let touched = edited.iter().flatten().map(|file| &**file).chain(cited.iter().copied());
    let given = session.part.offered.as_ref().filter(|link| {
        link.has_title(title) || link.shared_files(touched.clone()) != SharedFiles::TooFew
    });
    let thread = match session.joined().or(given) {
        Some(link) if is_checkpoint => return link.clone(),
        Some(link) => link.thread.clone(),
        None => session.own_thread(),
    };
    ThreadLink::new(thread, project.position().branch).with_title(title).with_files(touched)
}

/// The thread from which this text was shared just now, as by `handoff share | handoff save`.
fn origin_of(env: &Environment, project: &Project, title: &str, text: &str) -> Option<ThreadId> {
    let mut threads =
        Survey::catch_up(env, project, None).all_threads(Audience::People).into_iter();
    let origin =
        threads.find(|thread| thread.title == title && text.contains(&share::dateline(thread)));
    origin.map(|thread| thread.id)
}

fn record_filing(
    env: &Environment,
    session: &mut Session,
    link: ThreadLink,
    checkpoint: Option<RecordId>,
    now: Time,
) -> Result<()> {
    cycle::mark_filing(env, session)?;
    session.update(env, |session| match checkpoint {
        Some(checkpoint) => {
            session.join(link);
            session.cycle_mut().set_checkpoint(Some(checkpoint));
        }
        None => session.file_handoff(link, now),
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
    Meta { dir, files, ..Meta::at(project.position()) }
}

impl Place {
    fn choose(env: &Environment, project: &Project, destination: Destination) -> Self {
        let thoughts = project.thoughts();
        let settled = match destination {
            Destination::Checkpoint | Destination::Reset => Err(Error::refused(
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
                env.report(Error::refused(problem, fault.hint()));
                Self::Private
            }
        }
    }

    fn write(self, path: &Path, meta: &Meta, body: &str) -> Result<()> {
        let (writing, header) = match self {
            Self::SharedThoughts => (Writing::like(path), String::new()),
            _ => (Writing::private(), format!("{SENSITIVE}\n")),
        };
        let file = format!("{header}{}\n{body}", meta.comment());
        writing.dated(meta.time.unwrap_or_default()).exclusive().write(path, file)?;
        disk::flush_name(path);
        Ok(())
    }

    /// A `CURRENT.md` that git tracks is left alone, since a teammate may change it too.
    fn point_current_to(self, env: &Environment, project: &Project, path: &Path) -> Result<()> {
        match self {
            Self::Private | Self::Checkpoint => Ok(()),
            Self::SharedThoughts if project.thoughts().is_current_committed() => Ok(()),
            Self::Thoughts | Self::SharedThoughts => project.thoughts().point_to(env, path),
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
            Self::Private => Ok(store.new_handoff_path(env, now)),
            Self::Checkpoint => Ok(archive::checkpoint_path(env, store, now)),
        }
    }
}

/// Where a text that was written at a compaction goes, if the session's conversation may be stored.
fn conversation_path(
    env: &Environment,
    project: &Project,
    session: &Session,
    id: &RecordId,
) -> Option<PathBuf> {
    let permit = capture::permit_for(env, project, session, Some(session.run.started))?;
    (!session.repeats_unkept).then(|| permit.path(&format!("checkpoint-{id}.md")))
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
    let id = RecordId::from_seed(&format!("{} {}", env.now, session.id));
    let path = conversation_path(env, project, session, &id);
    let Some(path) = path.filter(|_| !summary.is_empty()) else { return Ok(()) };
    let meta = Meta {
        time: Some(env.now),
        id: Some(id),
        kind: Some(Kind::Summary),
        thread: Some(session.thread()),
        session: Some(session.id.clone()),
        ..Meta::at(project.position())
    };
    let body = capture::without_masked_values(env, project, session, &text::safe(summary))?;
    Writing::private().write(
        &path,
        format!("{SENSITIVE}\n{}\n# Summary at a compaction\n\n{body}\n", meta.comment()),
    )
}
