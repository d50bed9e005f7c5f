//! Closes threads. Nothing is deleted.

use crate::Time;
use crate::project::{Project, SENSITIVE, Shelf, State};
use crate::records::{Record, archive, handoff};
use crate::session::Session;
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Error, IoContext, Result};
use crate::thread::Thread;

pub fn done(
    env: &Environment,
    project: &Project,
    threads: &[&Thread],
    session: Option<&mut Session>,
) -> Result<()> {
    let store = project.make_store(env)?;
    let lock = store.lock()?;
    State::update(store, |state| {
        for thread in threads {
            state.closed.insert(thread.id.clone(), closing_time(env, thread));
            state.resumed.remove(&thread.id);
        }
    })?;
    drop(lock);
    let Some(session) = session else { return Ok(()) };
    session.update(env, |session| {
        for thread in threads {
            session.leave(&thread.id, env.now);
        }
    })
}

/// A record may be dated by a clock that is ahead.
fn closing_time(env: &Environment, thread: &Thread) -> Time {
    thread.active.max(env.now)
}

/// If the thread's handoff is shared through git, writes in its file that the thread is closed, so
/// that other clones learn it too. Returns that handoff.
pub fn close_in_file<'t>(
    env: &Environment,
    project: &Project,
    thread: &'t Thread,
) -> Result<Option<&'t Record>> {
    let thoughts = project.thoughts();
    let Some(handoff) = thread.handoff().filter(|own| own.path.starts_with(&thoughts.dir)) else {
        return Ok(None);
    };
    let is_committed = project.repo().is_some_and(|repo| repo.committed(&handoff.path).is_some());
    let is_private = disk::read_text(&handoff.path, handoff::MAX_FILE)?.starts_with(SENSITIVE);
    if !is_committed && (is_private || !thoughts.are_shared()?) {
        return Ok(None);
    }
    write_done(env, handoff, Some(closing_time(env, thread)))?;
    Ok(Some(handoff))
}

/// Adds the line that closes a handoff's thread, or takes it out. The handoff gets no younger.
pub(super) fn write_done(env: &Environment, record: &Record, done: Option<Time>) -> Result<()> {
    let (path, store) = (&record.path, &record.origin.store);
    let _lock = store.lock()?;
    let file = String::from_utf8(disk::read(path, handoff::MAX_FILE)?).map_err(|_| {
        let problem = format!("{} is not UTF-8, so other clones are not told", path.display());
        Error::refused(problem, "save it as UTF-8, and run the command again")
    })?;
    let changed = disk::modified(&path.metadata().context("read", path)?);
    Writing::like(path).dated(changed).write(path, handoff::with_done(&file, done))?;
    if store.shelf(Shelf::Archive).join(&record.key).exists() {
        archive::copy(env, store, path, &record.key)?;
    }
    Ok(())
}
