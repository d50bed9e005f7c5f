//! The hooks that take a snapshot just before a session's context is lost: at its end, and at a
//! compaction.

use super::{Answer, HookCall, HookEvent};
use crate::actions::{self, expiry, reset};
use crate::capture::{Capturer, Moment, recovery};
use crate::client::{Client, Compaction};
use crate::id::SessionId;
use crate::records::Snapshot;
use crate::session::{DeferredBriefing, Ending, Session};
use crate::sys::{Result, paths};
use crate::text::wording::count;

const FOR_SUMMARISER: &str = "In the summary, keep the reason for each decision, every approach \
    that was tried and failed and why, and the exact next step.";

/// `usual` is the event that a payload stands for if it names none of these.
pub fn save(call: &HookCall, usual: HookEvent) -> Result<Answer> {
    let named_by_file = || Some(SessionId::new(&paths::stem(&call.transcript()?)));
    let id = if call.payload.is_from_subagent() {
        None
    } else {
        call.session_id().or_else(named_by_file)
    };
    let event =
        call.payload.event().filter(|&event| event != HookEvent::Start && event != HookEvent::Step);
    match (event.unwrap_or(usual), id) {
        (HookEvent::AfterCompaction, Some(id)) => after_compaction(call, &id),
        (HookEvent::BeforeCompaction, Some(id)) => before_compaction(call, &id),
        (HookEvent::BeforeCompaction, None) => Ok(Answer::plain(FOR_SUMMARISER)),
        (HookEvent::TurnEnd, Some(id)) => {
            let (mut session, project) = call.session(&id);
            call.record(&mut session, &project, |_| {})?;
            Capturer::new(call.env, &project)
                .save(&mut session, Moment::InSession)
                .map(|_| Answer::default())
        }
        (_, Some(id)) => at_end(call, &id),
        (_, None) => Ok(receipt(call, None, None)),
    }
}

fn before_compaction(call: &HookCall, id: &SessionId) -> Result<Answer> {
    let env = call.env;
    let (mut session, project) = call.session(id);
    let is_last_word = call.client.compaction == Compaction::Warning;
    call.record(&mut session, &project, |session| {
        session.defer(is_last_word.then_some(DeferredBriefing::AfterCompaction));
    })?;
    if reset::window(env).is_some() && call.client.can_reset && !session.cycle.has_begun_reset() {
        env.report(reset::failure(
            "the mod did not run: mods are off, or it could not start `handoff`",
        ));
    }
    Capturer::new(env, &project).save(&mut session, Moment::InSession)?;
    Ok(Answer::plain(FOR_SUMMARISER))
}

fn after_compaction(call: &HookCall, id: &SessionId) -> Result<Answer> {
    let (session, project) = call.session(id);
    if !session.was_reset
        && let Some(summary) = call.payload.text("compact_summary")
    {
        actions::save_summary(call.env, &project, &session, &summary)?;
    }
    Ok(Answer::default())
}

fn at_end(call: &HookCall, id: &SessionId) -> Result<Answer> {
    let env = call.env;
    let (mut session, project) = call.session(id);
    // If the client kills this hook, the next start finds the session open, and finishes the job.
    let by_clear = call.payload.text("reason").as_deref() == Some("clear");
    call.record(&mut session, &project, |session| session.end(Ending { at: env.now, by_clear }))?;
    let snapshot = match is_reported_too_late(call.client, &session) {
        true => None,
        false => Capturer::new(env, &project).save(&mut session, Moment::InSession)?,
    };
    if !recovery::awaits_successor(&session, env.now) {
        session.mark_closed(&project.store)?;
    }
    let was_unattended =
        snapshot.as_ref().is_some_and(|snapshot| snapshot.header.activity.unattended);
    env.or_report(expiry::tidy(env, &project, was_unattended));
    Ok(receipt(call, Some(&session), snapshot.as_ref()))
}

/// Codex reports an end long after it. If the transcript was fully captured before, another
/// snapshot would only pick up the next session's changes from git.
fn is_reported_too_late(client: Client, session: &Session) -> bool {
    let length =
        session.transcript.as_ref().and_then(|path| path.metadata().ok()).map(|file| file.len());
    client.ends_late
        && !session.was_captured_without_git()
        && length.is_some_and(|length| session.is_captured_at(length))
}

/// Only someone who runs the hook by hand sees this.
fn receipt(call: &HookCall, session: Option<&Session>, snapshot: Option<&Snapshot>) -> Answer {
    let mut receipt = match snapshot {
        _ if !call.env.settings.snapshots => {
            "No snapshot saved: HANDOFF_SNAPSHOTS is off.".to_owned()
        }
        Some(Snapshot { digest, header, .. }) => format!(
            "Saved snapshot {}: {} from the user, {} edited.",
            header.id(),
            count(digest.prompts, "message"),
            count(digest.files.len(), "file")
        ),
        None => "No snapshot saved: there is no conversation to keep.".to_owned(),
    };
    if session.is_none_or(|session| session.part.filed_at.is_none()) {
        receipt += "\nNo handoff was filed. To keep decisions and next steps too, run /handoff \
                    before leaving a session.";
    }
    Answer::plain(receipt)
}
