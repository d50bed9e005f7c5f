//! Whether a session has taken up a thread. A wrong split costs a line on a card, and a wrong merge
//! buries work, so only plain signs count.

use handoff_transcript::{Digest, Voice};

use crate::project::Project;
use crate::records::{self, Record};
use crate::session::{Session, Tie};
use crate::sys::Environment;

/// The thread that the transcript shows the session to have joined, if it was on none.
pub fn taken_up(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<Tie> {
    if session.joined.is_some() {
        return None;
    }
    let first = digest.words.iter().find(|words| words.voice != Voice::Command);
    let says_continue = first.is_some_and(|words| words.says_continue());
    // Accepting a plan with "clear context" starts a session whose purpose is the last one's plan.
    let follows_plan = digest.plan.as_ref().is_some_and(|plan| plan.is_goal);

    if let Some(tie) = &session.offered
        && (says_continue || edits_its_files(tie, digest))
    {
        return Some(tie.clone());
    }
    let thread = match &session.cleared_from {
        Some(thread) if says_continue || follows_plan => thread.clone(),
        _ => parents_thread(env, project, session, digest)?,
    };
    Some(Tie { thread, branch: project.position().branch, ..Tie::default() })
}

/// Two of them, or its only one.
fn edits_its_files(tie: &Tie, digest: &Digest) -> bool {
    let is_edited = |file: &&String| digest.files.iter().any(|edited| **edited == ***file);
    let shared = tie.files.iter().filter(is_edited).take(2).count();
    shared > 0 && shared == tie.files.len().min(2)
}

/// A fork, such as a session sent to the background, is on the thread that it was forked from.
fn parents_thread(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<String> {
    if session.part > 0 || (!session.began_by_fork && digest.forked_from.is_none()) {
        return None;
    }
    if let Some(parent) = digest.forked_from.as_ref().and_then(|id| Session::read(env, id)) {
        return Some(parent.thread());
    }
    // Otherwise only the prompts that the two share tell whose fork it is.
    let is_parent = |record: &Record| {
        let prompted = record.work.as_ref().and_then(|work| work.prompted);
        record.session.as_ref() != Some(&session.id)
            && prompted.is_some()
            && digest.words.iter().any(|words| words.at == prompted)
    };
    let siblings = project.siblings(env);
    let mut records = [project]
        .into_iter()
        .chain(&siblings)
        .flat_map(|project| records::recent(env, project, false));
    records.find(is_parent)?.thread
}
