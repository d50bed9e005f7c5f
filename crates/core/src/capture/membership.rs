//! Which thread a session's transcript shows it to be on.

use handoff_transcript::{Digest, Voice};

use crate::id::{SessionId, ThreadId};
use crate::project::Project;
use crate::records::{self, Record};
use crate::session::{Membership, Session, SharedFiles, ThreadLink};
use crate::sys::Environment;

/// The session's tie to an earlier thread, if the transcript shows one.
pub fn tie(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<Membership> {
    if session.joined().is_some() {
        return None;
    }
    let first = digest.words.iter().find(|words| words.voice != Voice::Command);
    let says_continue = first.is_some_and(|words| words.says_continue());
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
    // A note has tied it to the thread, and no edit has said otherwise.
    if matches!(session.part.membership, Membership::Tentative(_)) && digest.files.is_empty() {
        return Some(session.part.membership.clone());
    }
    let thread = match &session.part.cleared_from {
        Some(thread) if says_continue || follows_plan => thread.clone(),
        _ => parents_thread(env, project, session, digest)?,
    };
    Some(Membership::Joined(ThreadLink::new(thread, project.position().branch)))
}

/// A fork, such as a session sent to the background, is on the thread that it was forked from.
fn parents_thread(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<ThreadId> {
    if session.part.number > 0 || (!session.part.is_fork && digest.forked_from.is_none()) {
        return None;
    }
    // Only `/branch` names the parent in the transcript, but every fork repeats its prompts.
    let siblings = project.siblings(env);
    let projects = [project].into_iter().chain(&siblings);
    let records = projects.flat_map(|project| records::recent(env, project, false));
    let parents = records.filter(|record| {
        record.session.as_ref() != Some(&session.id) && repeats_a_prompt(digest, record)
    });
    parents.max_by_key(|record| record.time).and_then(|record| record.thread).or_else(|| {
        Some(Session::read(env, &SessionId::new(digest.forked_from.as_ref()?))?.thread())
    })
}

fn repeats_a_prompt(digest: &Digest, other: &Record) -> bool {
    let times = other.work.iter().flat_map(|work| [work.opened, work.prompted]).flatten();
    times.into_iter().any(|time| digest.words.iter().any(|words| words.at == Some(time)))
}
