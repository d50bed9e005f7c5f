//! The thread that a command is about when it is given no name.

use super::{Audience, Survey};
use crate::id::ThreadId;
use crate::session::Session;
use crate::sys::settings::Load;
use crate::sys::{Environment, Error, Result};
use crate::thread::Thread;
use crate::thread::choice::{Situation, Start, choose};

/// For a plain shell: the one that would load, or else the newest open one.
pub fn in_hand<'t>(survey: &Survey, threads: &'t [Thread]) -> Option<&'t Thread> {
    let situation = Situation { load: Load::Auto, ..survey.situation(Start::New, threads) };
    choose(&situation).whole.or_else(|| threads.iter().find(|thread| thread.is_open()))
}

/// The threads that a session has to do with, the closest first.
fn linked_threads(session: &Session) -> impl Iterator<Item = ThreadId> {
    let cleared_from = session.part.cleared_from.clone();
    [session.thread_in_hand(), session.offered_thread(), cleared_from].into_iter().flatten()
}

/// The thread for `show` and `resume`. A thread that has only the calling session's own snapshot is
/// passed over, since the model has that in its context.
pub fn to_read(env: &Environment, survey: &Survey, session: Option<&Session>) -> Result<Thread> {
    let mut has_closed = false;
    for audience in [Audience::of(session), Audience::Everyone] {
        let mut threads = survey.all_threads(audience);
        has_closed |= threads.iter().any(|thread| thread.is_done);
        threads.retain(|thread| {
            let is_in_context = session.is_some_and(|session| thread.is_only_of(&session.id))
                && !thread.is_handed_off();
            !thread.is_done && !is_in_context
        });
        let linked = session
            .into_iter()
            .flat_map(linked_threads)
            .find_map(|id| threads.iter().find(|thread| thread.id == id));
        let last_resort =
            if audience == Audience::Everyone && !has_closed { threads.first() } else { None };
        if let Some(thread) = linked.or_else(|| in_hand(survey, &threads)).or(last_resort) {
            return Ok(thread.clone());
        }
    }
    Err(match has_closed {
        true => Error::refused(
            "no thread is open: the work here was marked done",
            "name an earlier one from `handoff list`",
        ),
        false => Error::refused(
            format!("there is no handoff or snapshot for {}", env.abbreviate(&survey.project.root)),
            "`handoff list --all` shows other projects",
        ),
    })
}

/// The thread for `done`. A session closes only one that it is on, was given, or had before
/// `/clear`.
pub fn to_close<'t>(
    survey: &Survey,
    threads: &'t [Thread],
    session: Option<&Session>,
) -> Option<&'t Thread> {
    match session {
        Some(session) => {
            let id = linked_threads(session).next()?;
            threads.iter().find(|thread| thread.id == id && !thread.is_done)
        }
        None => in_hand(survey, threads),
    }
}
