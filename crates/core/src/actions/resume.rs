//! Takes up a thread, however old it is and wherever it was.

use chrono::{TimeDelta, Utc};

use super::done::write_done;
use crate::project::{Project, Resumed, State};
use crate::records::{Record, archive};
use crate::session::{Session, ThreadLink};
use crate::sys::{Environment, Result};
use crate::thread::Thread;

/// Makes `thread` fresh, open and this branch's, and puts the calling session on it.
pub fn resume(
    env: &Environment,
    project: &Project,
    thread: &Thread,
    session: Option<(&mut Session, ThreadLink)>,
) -> Result<()> {
    if let Some((session, link)) = session {
        session.update(env, |session| {
            if session.thread_in_hand().is_some_and(|own| own != thread.id) {
                session.begin_part(env.now);
            }
            session.join(link);
        })?;
    }
    let own_handoff = thread.handoff().filter(|handoff| handoff.origin.store == project.store);
    env.or_report(archive::refresh(env, project, own_handoff.into_iter()));
    for record in &thread.records {
        if record.document().is_some_and(|document| document.done.is_some()) {
            env.or_report(write_done(env, record, None));
        }
    }
    let store = project.make_store(env)?;
    let _lock = store.lock()?;
    if let Some(handoff) = own_handoff {
        env.or_report(make_current(env, project, handoff));
    }
    // The thread may have been worked on, or closed, by a clock that is ahead of this one.
    let siblings = project.siblings(env);
    let states = [project].into_iter().chain(&siblings).map(|own| State::read(env, &own.store));
    let closed = states.filter_map(|state| state.closed.get(&thread.id).copied()).max();
    let last_known = thread.active.max(closed.unwrap_or_default());
    let resumed = Resumed {
        at: Utc::now().max(last_known + TimeDelta::milliseconds(1)),
        position: project.position(),
        handoff: thread.handoff.clone(),
    };
    State::update(store, |state| drop(state.resumed.insert(thread.id.clone(), resumed)))
}

/// Scripts that read `CURRENT.md` follow the user's choice.
fn make_current(env: &Environment, project: &Project, handoff: &Record) -> Result<()> {
    let thoughts = project.thoughts();
    let is_in_thoughts = thoughts.exist() && handoff.path.starts_with(thoughts.real("handoffs")?);
    if is_in_thoughts && handoff.pointed().is_none() && !thoughts.is_current_committed() {
        thoughts.settle_with_git(env)?;
        thoughts.point_to(env, &handoff.path)?;
    }
    Ok(())
}
