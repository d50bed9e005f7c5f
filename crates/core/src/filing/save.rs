//! Files a draft as a handoff.

use std::path::{Path, PathBuf};

use chrono::Utc;

use super::gate;
use crate::disk::{self, Writing};
use crate::handoff::{self, Handoff, Meta, SENSITIVE};
use crate::project::Project;
use crate::session::{self, Session};
use crate::store::{self, CHECKPOINT_PREFIX, State};
use crate::{Environment, Error, Result, Time, archive, watch};

/// Where the caller wants it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    /// The thoughts store if there is one, else the private one.
    Usual,
    Private,
    /// Goes with its session's snapshot, and never becomes current.
    Checkpoint,
}

/// Where it goes.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Thoughts { shared: bool },
    Private,
    Checkpoint,
}

pub struct Filed {
    pub path: PathBuf,
    pub is_checkpoint: bool,
    pub added_header: bool,
    /// What went wrong on the side. The handoff is filed all the same.
    pub faults: Vec<Error>,
}

pub fn save(
    env: &Environment,
    project: &Project,
    draft: &[u8],
    destination: Destination,
) -> Result<Filed> {
    let draft = gate(draft)?;
    let (body, title) = (handoff::split_header(draft).1, Handoff::parse(draft.as_bytes()).title());
    let mut meta = describe(env, project, body);
    let mut faults = Vec::new();

    let lock = project.make_store().and_then(|store| store.lock());
    let place = Place::choose(env, project, destination, &title, &mut faults);
    let is_in_thoughts = matches!(place, Place::Thoughts { .. });
    // The thoughts store can do without the private one.
    let lock =
        if is_in_thoughts { lock.map_err(|fault| faults.push(fault)).ok() } else { Some(lock?) };
    // Read under the lock, so that the order of the dates is the order of the saves.
    let now = Utc::now();
    meta.time = Some(now);

    let path = place.new_path(project, &title, now)?;
    let is_shared = place == Place::Thoughts { shared: true };
    let (writing, header) = if is_shared {
        (Writing::like(&path), String::new())
    } else {
        (Writing::private(), format!("{SENSITIVE}\n"))
    };
    path.parent().map_or(Ok(()), disk::private_dir)?;
    writing.dated(now).exclusive().write(&path, format!("{header}{}\n{body}", meta.comment()))?;
    if is_in_thoughts {
        project.thoughts().point_to(&path).inspect_err(|_| drop(disk::remove(&path)))?;
    }
    if let Some(lock) = lock {
        faults.extend(record(env, project, &path, &meta, place).err());
        drop(lock);
        let _ = archive::refresh(project);
    }
    Ok(Filed {
        path,
        is_checkpoint: place == Place::Checkpoint,
        added_header: !is_shared && !draft.contains(SENSITIVE),
        faults,
    })
}

fn describe(env: &Environment, project: &Project, body: &str) -> Meta {
    let hashed = |file: String| handoff::hash(&project.root.join(&file)).map(|hash| (file, hash));
    Meta {
        time: None,
        session: env.calling_session().map(session::key),
        branch: project.branch(),
        head: project.repo().and_then(|repo| repo.head()),
        files: handoff::cited(body, &project.root).into_iter().filter_map(hashed).collect(),
    }
}

impl Place {
    fn choose(
        env: &Environment,
        project: &Project,
        destination: Destination,
        title: &str,
        faults: &mut Vec<Error>,
    ) -> Self {
        let (thoughts, session) = (project.thoughts(), Session::calling_in(env, project));
        let settled = match destination {
            _ if session.as_ref().is_some_and(|session| watch::awaits_checkpoint(env, session)) => {
                return Self::Checkpoint;
            }
            Destination::Checkpoint if session.is_some() => return Self::Checkpoint,
            Destination::Checkpoint => Err(Error::refused(
                "a checkpoint needs a session to go with",
                "it is now the current handoff",
            )),
            Destination::Usual if thoughts.exist() => {
                thoughts.new_path(title, env.now).and_then(|path| thoughts.settle_with_git(&path))
            }
            Destination::Usual | Destination::Private => return Self::Private,
        };
        settled.map(|shared| Self::Thoughts { shared }).unwrap_or_else(|fault| {
            faults.push(Error::refused(
                format!("filed in the private store, because {fault}"),
                fault.hint().unwrap_or_default(),
            ));
            Self::Private
        })
    }

    fn new_path(self, project: &Project, title: &str, now: Time) -> Result<PathBuf> {
        let store = &project.store;
        match self {
            Self::Thoughts { .. } => project.thoughts().new_path(title, now),
            Self::Private => Ok(store.new_path(now)),
            Self::Checkpoint => Ok(store.unused_path(
                &store.archive(),
                &format!("{CHECKPOINT_PREFIX}{}", store::minute(now)),
            )),
        }
    }
}

/// The bookkeeping for a handoff that has just been written.
fn record(
    env: &Environment,
    project: &Project,
    path: &Path,
    meta: &Meta,
    place: Place,
) -> Result<()> {
    let store = &project.store;
    if place != Place::Checkpoint {
        archive::copy(project, path)?;
        State::update(store, |state| {
            state.pin = None;
            state.done = state.done.filter(|done| done.newest < meta.time);
            state.latest.retain(|_, path| path.exists());
            state.latest.extend(meta.branch.clone().map(|branch| (branch, path.to_owned())));
        })?;
        store.prune(env.settings.keep)?;
    }
    [&store.dir, &store.archive(), &project.thoughts().dir, path.parent().unwrap_or(path)]
        .into_iter()
        .for_each(disk::sweep);
    let Some(mut session) = Session::calling_in(env, project) else { return Ok(()) };
    match place {
        Place::Checkpoint => session.checkpoint = Some(path.to_owned()),
        _ => (session.filed, session.checkpoint) = (Some(path.to_owned()), None),
    }
    session.mark_open(env, project)?;
    watch::note_filing(env, &session)
}
