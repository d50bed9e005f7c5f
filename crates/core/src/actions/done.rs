//! Closes threads. Nothing is deleted.

use crate::project::{Project, State};
use crate::session::Session;
use crate::sys::{Environment, Result};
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
            // A record may be dated by a clock that is ahead.
            state.closed.insert(thread.id.clone(), thread.active.max(env.now));
            state.resumed.remove(&thread.id);
        }
    })?;
    drop(lock);
    let Some(session) = session else { return Ok(()) };
    let is_closed = |id: &String| threads.iter().any(|thread| thread.id == *id);
    session.update(env, |session| {
        if is_closed(&session.thread()) {
            session.begin_part(env.now);
        }
        session.offered.take_if(|tie| is_closed(&tie.thread));
        session.cleared_from.take_if(|id| is_closed(id));
    })
}
