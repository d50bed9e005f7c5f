//! What happens while a session runs: a reminder when the context has grown, a request for a
//! checkpoint, and a briefing that the client could not take when it was due.

use std::path::Path;

use super::{Answer, HookCall, HookEvent, brief, start};
use crate::actions::{Survey, cycle, reset};
use crate::client::{Compaction, Presence};
use crate::id::SessionId;
use crate::session::{Cycle, DeferredBriefing, Session};
use crate::sys::Result;
use crate::sys::settings::Threshold;
use crate::thread::choice::Start;

/// For a client that reports none.
const USUAL_WINDOW: u64 = 200_000;

const REQUEST: &str = "\
The context will soon be compacted. Before anything else, file a handoff that will be given back \
to you afterwards:

handoff save --checkpoint <<'END_OF_HANDOFF_7Q4Z'
# <the goal in one line>
## Decisions and why
## Dead ends
## Next steps
END_OF_HANDOFF_7Q4Z

Run it in exactly that form (in PowerShell, pass a temp file instead), as a command of its own, with under 4,000 characters and no secrets. \
If it is refused, fix the lines named and try once more. Then carry on where you were, or stop if \
you had finished. You will not be asked again.";

pub fn watch(call: &HookCall) -> Result<Answer> {
    let (Some(id), false) = (call.session_id(), call.payload.is_from_subagent()) else {
        return Ok(Answer::default());
    };
    match call.payload.event() {
        Some(HookEvent::TurnEnd) => remind(call, &id),
        _ if call.client.checkpoints().is_some() => ask_for_checkpoint(call, &id),
        _ if call.client.compaction != Compaction::Start => give_deferred_briefing(call, &id),
        _ => Ok(Answer::default()),
    }
}

fn remind(call: &HookCall, id: &SessionId) -> Result<Answer> {
    let env = call.env;
    let settings = &call.env.settings;
    if call.client.checkpoints().is_some()
        && let Some(mut session) =
            Session::read(env, id).filter(|session| session.cycle.waiting_since().is_some())
    {
        // Whatever is filed after this turn was asked for by the user.
        session.update(env, |session| session.cycle_mut().stop_waiting())?;
    }
    let resets_itself = reset::window(env).is_some() && call.client.can_reset;
    let threshold = if resets_itself { Threshold::Off } else { settings.remind_at };
    let tokens = once_past(call, id, threshold, |cycle, _| cycle.remind())?;
    let reminder = |tokens: u64| {
        format!(
            "The context holds {}k tokens. This is a good moment for {}, then /clear.",
            tokens / 1000,
            call.client.skill
        )
    };
    Ok(Answer { to_user: tokens.map(reminder), ..Answer::default() })
}

fn ask_for_checkpoint(call: &HookCall, id: &SessionId) -> Result<Answer> {
    let can_file =
        || call.client.checkpoints().and_then(|how| call.env.or_report((how.can_file)(call.env)));
    let asked = once_past(call, id, call.env.settings.write_at, |cycle, transcript| {
        call.env.settings.snapshots
            && can_file() == Some(true)
            && cycle.ask(transcript.metadata().map_or(0, |file| file.len()))
    })?;
    Ok(Answer { to_model: asked.map(|_| REQUEST.to_owned()), ..Answer::default() })
}

/// The size of the context, if it is past `threshold` and `claim` returns true, which it does once
/// in a cycle. Until the threshold is passed, only the end of the transcript is read.
fn once_past(
    call: &HookCall,
    id: &SessionId,
    threshold: Threshold,
    claim: impl Fn(&mut Cycle, &Path) -> bool,
) -> Result<Option<u64>> {
    let env = call.env;
    let mut session = Session::new(id.clone(), call.client, env.now);
    if threshold == Threshold::Off {
        return Ok(None);
    }
    let Some(transcript) = call.transcript() else { return Ok(None) };
    let Some(usage) = cycle::usage(env, &session, &transcript) else { return Ok(None) };
    let window = call.payload.window().or(usage.window).unwrap_or(USUAL_WINDOW);
    let point = match (call.client.checkpoints(), threshold) {
        (Some(how), Threshold::Percent(_)) => (how.compaction_point)(env, window)?,
        _ => window,
    };
    let is_past = threshold.tokens(point).is_some_and(|tokens| usage.tokens >= tokens);
    if !is_past || call.presence().is_some_and(|presence| presence != Presence::Person) {
        return Ok(None);
    }
    session.update(env, |session| {
        if session.cycle.has_history() {
            cycle::advance(session, &transcript, usage.offset)?;
        }
        session.cycle_mut().mark_searched(usage.offset);
        if session.transcript.is_none() {
            session.identify(call.client, Some(transcript.clone()), None);
        }
        let is_due = session.cycle.needs_handoff(&usage, env.now);
        Ok((is_due && claim(session.cycle_mut(), &transcript)).then_some(usage.tokens))
    })?
}

fn give_deferred_briefing(call: &HookCall, id: &SessionId) -> Result<Answer> {
    let env = call.env;
    let Some(mut session) = Session::read(env, id) else { return Ok(Answer::default()) };
    let transcript =
        if call.client.compaction == Compaction::Transcript { call.transcript() } else { None };
    let deferred = session.update(env, |session| {
        let length = transcript.as_ref().and_then(|path| Some((path, path.metadata().ok()?.len())));
        let has_compacted =
            length.and_then(|(path, length)| env.or_report(cycle::advance(session, path, length)));
        session
            .take_deferred()
            .or((has_compacted == Some(true)).then_some(DeferredBriefing::AfterCompaction))
    })?;
    let Some(deferred) = deferred else { return Ok(Answer::default()) };
    let project = call.project(Some(&session));
    let cleared = session.offered_thread().or(session.part.cleared_from.clone());
    let start = match deferred {
        DeferredBriefing::AfterCompaction => {
            return Ok(start::after_compaction(call, &project, &mut session));
        }
        DeferredBriefing::AfterResume if call.payload.has_briefing_in_prompt() => Start::Nothing,
        DeferredBriefing::AfterResume => start::after_resume(&session),
        DeferredBriefing::AfterClear if cleared.is_none() => Start::ClearOfUnknownTerminal,
        DeferredBriefing::AfterClear => Start::Clear { thread: cleared, since: env.now },
    };
    let answer =
        brief::brief(call, &Survey::catch_up(env, &project, Some(&session)), Some(&session), start)
            .answer;
    // The user was told at the start.
    Ok(Answer { to_user: None, ..answer })
}
