//! Gets a handoff written before the client compacts: by then nobody gets another turn.
//!
//! This runs after every tool call, so until a threshold is passed it reads only the end of the transcript and the
//! client's settings. Whatever goes wrong, it says nothing: a missed reminder is better than one that repeats.

pub mod client;
mod cycle;

use chrono::TimeDelta;
use handoff_transcript::usage::{self, Usage};

use self::client::ClientSettings;
use self::cycle::Cycle;
use crate::client::Client;
use crate::hook::{Answer, Call};
use crate::session::Session;
use crate::settings::Threshold;
use crate::{Environment, Result};

/// A handoff covers the work until the context has grown by this much, or, with no count to go by, for this long.
const COVERED_TOKENS: u64 = 20_000;
const COVERED_TIME: TimeDelta = TimeDelta::minutes(10);

const REQUEST: &str = "The context will soon be compacted. Before anything else, file a handoff that will be given back to you afterwards:

handoff save --checkpoint <<'EOF'
# <the goal in one line>
## Decisions and why
## Dead ends
## Next steps
EOF

Run it in exactly that form, as a command of its own, with under 4,000 characters and no secrets. If it is refused, fix the lines named and try once more. Then carry on where you were, or stop if you had finished. You will not be asked again.";

pub fn watch(call: &Call) -> Option<Answer> {
    let (env, payload) = (&call.env, &call.payload);
    let is_stop = payload.event() == "Stop";
    let is_off = env.settings.write_at == Threshold::Off
        && (!is_stop || env.settings.remind_at == Threshold::Off);
    if is_off
        || payload.is_subagent()
        || call.attended() == Some(false)
        || call.client == Client::Gemini
    {
        return None;
    }
    let (id, transcript) = (payload.session()?, call.transcript()?);
    if is_stop {
        // Whatever is filed after this turn was asked for by the user.
        cycle::amend(env, id, |cycle| cycle.awaits = None);
    }
    let usage = usage::latest(&transcript).ok()??;
    let settings = ClientSettings::read(call);
    let point = settings.compaction_point(env, payload.window().or(usage.window));
    let is_past =
        |threshold: Threshold| threshold.tokens(point).is_some_and(|tokens| usage.tokens >= tokens);
    // Codex has no way to give the model more context at the end of a turn.
    let has_turn = !is_stop || (!payload.is_extra_turn() && call.client == Client::Claude);
    let may_ask = is_past(env.settings.write_at)
        && has_turn
        && settings.can_file(env, payload.permission_mode());
    let may_remind = is_past(env.settings.remind_at) && is_stop;
    if !may_ask && !may_remind {
        return None;
    }
    let decide = |cycle: &mut Cycle| {
        cycle.advance(&transcript, &usage);
        let is_unattended =
            || call.client == Client::Codex && handoff_transcript::opens_unattended(&transcript);
        let (asks, reminds) = (may_ask && !cycle.asked, may_remind && !cycle.reminded);
        if !(asks || reminds)
            || usage.offset < cycle.floor
            || is_covered(cycle, &usage, env)
            || is_unattended()
        {
            return None;
        }
        if asks {
            (cycle.asked, cycle.awaits) = (true, transcript.metadata().ok().map(|file| file.len()));
        } else {
            cycle.reminded = true;
        }
        Some(asks)
    };
    let event = if is_stop { "Stop" } else { "PostToolUse" };
    let reminder = format!(
        "The context holds {}k tokens. This is a good moment for {}, then /clear.",
        usage.tokens / 1000,
        call.client.skill()
    );
    let asks = cycle::update(env, id, decide).ok()??;
    Some(Answer::Message {
        event,
        to_model: asks.then(|| REQUEST.to_owned()),
        to_user: (!asks).then_some(reminder),
    })
}

fn is_covered(cycle: &Cycle, usage: &Usage, env: &Environment) -> bool {
    cycle.filed.is_some_and(|(at, tokens)| {
        tokens.map_or(env.now - at < COVERED_TIME, |tokens| usage.tokens < tokens + COVERED_TOKENS)
    })
}

/// After a compaction, the transcript's last count is out of date until the next reply.
pub(crate) fn begin_cycle(env: &Environment, session: &str, transcript_length: u64) -> Result<()> {
    cycle::update(env, session, |cycle| *cycle = Cycle::from(transcript_length))
}

/// Whether the model has been asked for a checkpoint since the user last spoke, so that what it files is one, flag or no.
pub(crate) fn awaits_checkpoint(env: &Environment, session: &Session) -> bool {
    let asked_at = cycle::amend(env, &session.id, |cycle| cycle.awaits).flatten();
    // An interrupted turn ends without a Stop.
    let has_spoken = |offset: u64| {
        session
            .transcript
            .as_ref()
            .is_some_and(|path| handoff_transcript::has_words_after(path, offset))
    };
    asked_at.is_some_and(|offset| !has_spoken(offset))
}

/// Notes that `session` has filed a handoff, or is writing one on purpose.
pub fn note_filing(env: &Environment, session: &Session) -> Result<()> {
    let transcript = session.transcript.as_deref();
    let usage = transcript.and_then(|path| usage::latest(path).ok()?);
    cycle::update(env, &session.id, |cycle| {
        transcript
            .zip(usage)
            .into_iter()
            .for_each(|(transcript, usage)| cycle.advance(transcript, &usage));
        let tokens = usage.filter(|usage| usage.offset >= cycle.floor).map(|usage| usage.tokens);
        (cycle.filed, cycle.awaits) = (Some((env.now, tokens)), None);
    })
}
