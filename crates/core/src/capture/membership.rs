//! Decides which thread a session is on. It joins an earlier thread only on a plain sign: the user
//! said "continue", it edited that thread's files, or it is a fork. Otherwise it starts its own.

use handoff_transcript::Digest;

use crate::id::{SessionId, ThreadId};
use crate::project::Project;
use crate::records::{self, Record, Snapshot};
use crate::session::{Membership, Session, SharedFiles, ThreadLink};
use crate::sys::Environment;

/// The session's membership of an earlier thread, if the transcript shows one.
pub fn with_earlier_thread(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<Membership> {
    if session.joined().is_some() {
        return None;
    }
    let says_continue = digest.opens_with_continue;
    // Accepting a plan with "clear context" starts a session whose purpose is the last one's plan.
    let follows_plan = digest.plan.as_ref().is_some_and(|plan| plan.is_goal);

    if let Some(link) = session.part.offered.clone() {
        match link.shared_files(digest.files.iter().map(|file| &**file)) {
            _ if says_continue => return Some(Membership::Joined(link)),
            SharedFiles::TwoOrMore => return Some(Membership::Joined(link)),
            SharedFiles::TheOnlyOne if !follows_plan => return Some(Membership::Tentative(link)),
            SharedFiles::TheOnlyOne | SharedFiles::TooFew => {}
        }
    }
    // A note has linked it to the thread, and it has edited nothing since.
    if matches!(session.part.membership, Membership::Tentative(_)) && digest.files.is_empty() {
        return Some(session.part.membership.clone());
    }
    let thread = match &session.part.cleared_from {
        Some(thread) if says_continue || follows_plan => thread.clone(),
        _ => parents_thread(env, project, session, digest)?,
    };
    Some(Membership::Joined(ThreadLink::new(thread, project.position().branch)))
}

/// Puts `snapshot` on its thread. Returns the session's membership, or `None` if it has done
/// nothing that is worth storing.
pub fn settle(
    session: &mut Session,
    snapshot: &mut Snapshot,
    earlier: Option<Membership>,
) -> Option<Membership> {
    let is_linked = earlier.is_some() || session.joined().is_some();
    let activity = &mut snapshot.header.activity;
    activity.is_quick_question &= !is_linked;
    let is_work = snapshot.digest.has_words() || (is_linked && !activity.changed_nothing);
    let unlinked = if activity.is_quick_question { Membership::Idle } else { Membership::Own };
    let membership = is_work.then(|| earlier.unwrap_or(unlinked))?;
    session.set_membership(membership.clone());
    snapshot.header.thread = Some(session.thread());
    Some(membership)
}

/// A fork, such as a session sent to the background, is on the thread that it was forked from.
fn parents_thread(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<ThreadId> {
    if session.part.number > 0 || (session.part.forked_at.is_none() && digest.forked_from.is_none())
    {
        return None;
    }
    // Only `/branch` names the parent in the transcript, but every fork repeats its prompts.
    let siblings = project.siblings(env);
    let projects = [project].into_iter().chain(&siblings);
    let records = projects.flat_map(|project| records::recent(env, project, false, &[]));
    let parents = records.filter(|record| {
        record.session.as_ref() != Some(&session.id) && repeats_a_prompt(digest, record)
    });
    parents.max_by_key(|record| record.time).and_then(|record| record.thread.clone()).or_else(
        || Some(Session::read(env, &SessionId::new(digest.forked_from.as_ref()?))?.thread()),
    )
}

fn repeats_a_prompt(digest: &Digest, other: &Record) -> bool {
    let times =
        other.activity().into_iter().flat_map(|work| [work.opened, work.prompted]).flatten();
    times.into_iter().any(|time| {
        Some(time) == digest.opened || digest.words().any(|words| words.at == Some(time))
    })
}
