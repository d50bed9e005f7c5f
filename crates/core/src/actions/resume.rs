//! Takes up a thread, however old it is and wherever it was.

use crate::project::{Project, Resumed, State};
use crate::records::{Record, archive};
use crate::session::{Session, Tie};
use crate::sys::{Environment, Result};
use crate::thread::Thread;

/// Makes `thread` fresh, open and this branch's, and puts the calling session on it.
pub fn resume(
    env: &Environment,
    project: &Project,
    thread: &Thread,
    session: Option<(&mut Session, Tie)>,
) -> Result<()> {
    if let Some((session, tie)) = session {
        session.update(env, |session| {
            if session.thread_in_hand().is_some_and(|own| own != thread.id) {
                session.begin_part(env.now);
            }
            session.join(tie);
        })?;
    }
    let own_handoff = thread.handoff().filter(|handoff| handoff.place.store == project.store);
    env.or_report(archive::refresh(env, project, own_handoff.into_iter()));
    let store = project.make_store(env)?;
    let _lock = store.lock()?;
    if let Some(handoff) = own_handoff {
        env.or_report(make_current(env, project, handoff));
    }
    let resumed = Resumed {
        at: chrono::Utc::now(),
        branch: project.position().branch,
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
