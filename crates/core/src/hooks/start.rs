//! A session's start: note it, catch up on those that ended unsaved, and say what it is given.
//! A fault on the side is reported, and never stops a briefing.

use std::io::Write;

use super::brief::{Briefing, brief};
use super::payload::Source;
use super::{Answer, HookCall};
use crate::actions::Survey;
use crate::capture::{Capturer, Moment, recovery};
use crate::client::{Clearing, Presence};
use crate::project::{Project, State, link};
use crate::session::{Beginning, DeferredBriefing, Membership, Session};
use crate::sys::settings::Load;
use crate::sys::{Environment, Error, IoContext, Result, disk, paths};
use crate::text::{self, wording};
use crate::thread::choice::Start;

/// From this size, sending a conversation again costs far more than a briefing does.
const LARGE_CONVERSATION: u64 = 50_000;

pub fn start(call: &HookCall) -> Result<Answer> {
    let env = call.env;
    let source = call.payload.source();
    if call.payload.is_from_subagent() {
        return Ok(Answer::default());
    }
    let id = call.session_id();
    let known = id.as_ref().and_then(|id| Session::read(env, id));
    let has_transcript =
        || call.transcript().is_some_and(|path| path.metadata().is_ok_and(|file| file.len() > 0));
    let has_context = source != Source::Startup
        && (known.is_some() || call.payload.has_context() || has_transcript());
    // A conversation can be resumed from anywhere.
    let project = call.project(if source == Source::Compact { known.as_ref() } else { None });
    let session = known.or_else(|| Some(Session::new(id?, call.client, env.now)));
    env.or_report(link::repair(env, &project));

    let mut answer = match session {
        Some(mut session) if source == Source::Compact && has_context => {
            after_compaction(call, &project, &mut session)
        }
        Some(session) => begin(call, &project, session, has_context),
        None => brief(call, &Survey::catch_up(env, &project, None), None, Start::New).answer,
    };
    env.or_report(put_on_path(call));
    if let Some(trouble) = report_trouble(env, &project) {
        answer.to_user =
            Some(answer.to_user.map_or(trouble.clone(), |line| format!("{line} {trouble}")));
    }
    Ok(answer)
}

fn begin(call: &HookCall, project: &Project, mut session: Session, has_context: bool) -> Answer {
    let env = call.env;
    let source = call.payload.source();
    let presence = call.presence();
    let cwd = paths::canonical(&call.cwd());
    let process = call.client.terminal.find(&cwd, call.has_own_variables(), presence);
    let cold_size = cold_size(call, presence);
    let began = match source {
        Source::Resume if cold_size.is_some() => Beginning::ColdResume,
        Source::Resume => Beginning::Resume,
        Source::Clear => Beginning::Clear,
        Source::Fork => Beginning::Fork,
        Source::Startup | Source::Compact => Beginning::Startup,
    };
    call.describe(&mut session, project);
    session.begin(began, process.clone(), env.now);

    let survey = Survey::catch_up(env, project, Some(&session));
    let is_helper = presence == Some(Presence::Helper);
    let start = if is_helper {
        Start::Nothing
    } else {
        kind_of_start(call, &survey, &session, has_context)
    };
    let Briefing { mut answer, offered } = brief(call, &survey, Some(&session), start.clone());
    if let (Beginning::ColdResume, Some(tokens)) = (began, cold_size) {
        answer.to_user = Some(format!(
            "This conversation holds {}k tokens, and its cache has expired. /clear carries on from \
             a briefing instead.",
            tokens / 1000
        ));
    }
    let deferred = defer_if_dropped(call, &mut answer);
    env.or_report(call.record(&mut session, project, |session| {
        session.move_into(project);
        session.begin(began, process, env.now);
        session.defer(deferred);
        if let Some(link) = offered {
            session.offer(link);
        }
        if let Start::Clear { thread, .. } = start {
            session.follow_clear(thread);
        }
    }));
    answer
}

fn kind_of_start(call: &HookCall, survey: &Survey, session: &Session, has_context: bool) -> Start {
    match call.payload.source() {
        Source::Resume if has_context && call.client.drops_context_on_resume => {
            after_resume(session)
        }
        Source::Resume | Source::Fork if has_context => Start::Nothing,
        Source::Clear => after_clear(survey, session),
        Source::Startup if call.client.clearing == Clearing::Unannounced => {
            after_clear(survey, session)
        }
        _ => Start::New,
    }
}

/// Where the client would drop the briefing, it is given with the next prompt instead.
fn defer_if_dropped(call: &HookCall, answer: &mut Answer) -> Option<DeferredBriefing> {
    match call.payload.source() {
        _ if !call.client.replaces_history_after_start || answer.to_model.is_none() => None,
        Source::Clear => {
            answer.to_model = None;
            Some(DeferredBriefing::AfterClear)
        }
        // It is sent now too. In a script's resume the client puts it in the prompt, where it
        // does arrive, and then it is not given again.
        Source::Resume => Some(DeferredBriefing::AfterResume),
        _ => None,
    }
}

/// The size of a large conversation whose cache has expired, if `/clear` would give its briefing.
fn cold_size(call: &HookCall, presence: Option<Presence>) -> Option<u64> {
    let settings = &call.env.settings;
    let is_person = presence.is_none_or(|presence| presence == Presence::Person);
    let would_brief = is_person && settings.snapshots && settings.load == Load::Auto;
    call.payload.uncached_tokens().filter(|&tokens| would_brief && tokens >= LARGE_CONVERSATION)
}

pub(super) fn after_resume(session: &Session) -> Start {
    let given = session.joined().map(|link| link.thread.clone()).or(session.offered_thread());
    given.map_or(Start::Nothing, |thread| Start::Resume { thread })
}

fn after_clear(survey: &Survey, session: &Session) -> Start {
    let Some(before) = recovery::predecessor(&survey.open, session) else {
        let is_another_terminals = session.client.clearing == Clearing::StartOnly;
        return if is_another_terminals { Start::ClearOfUnknownTerminal } else { Start::New };
    };
    let did_nothing = before.last_capture.as_ref().is_none_or(|capture| !capture.has_prompts)
        && before.part.membership == Membership::Idle
        && before.part.number == 0;
    match before.run.began {
        Beginning::Clear if did_nothing => Start::Nothing,
        Beginning::ColdResume if before.active() < Some(before.run.started) => {
            Start::ClearOfColdResume(before.id.clone())
        }
        _ => Start::Clear {
            thread: before.thread_in_hand().or(before.offered_thread()),
            since: before.part.filed_at.unwrap_or_default().max(before.run.started),
        },
    }
}

pub(super) fn after_compaction(
    call: &HookCall,
    project: &Project,
    session: &mut Session,
) -> Answer {
    let env = call.env;
    env.or_report(call.record(session, project, |_| {}));
    let length =
        session.find_transcript(env).and_then(|path| path.metadata().ok()).map(|file| file.len());
    // PreCompact may not be wired, or may have been killed.
    if length.is_some_and(|length| !session.is_captured_at(length)) {
        env.or_report(Capturer::new(env, project).save(session, Moment::InSession));
    }
    let survey = Survey::catch_up(env, project, Some(session));
    let answer =
        brief(call, &survey, Some(session), Start::Compaction { thread: session.thread() }).answer;
    env.or_report(session.update(env, |session| session.begin_cycle(length.unwrap_or(0))));
    answer
}

/// The first fault of this start, as a line for the user. Lasting faults are marked as told in the
/// store's state, so that each is shown once.
fn report_trouble(env: &Environment, project: &Project) -> Option<String> {
    let state = State::read(env, &project.store);
    if !state.told_unrecognised
        && let Some(transcript) = state.unrecognised
    {
        let problem = format!(
            "a session left no snapshot, because its transcript {transcript} was not understood"
        );
        env.report(Error::refused(problem, "update handoff"));
        let _lock = env.or_report(project.store.lock());
        env.or_report(State::update(&project.store, |state| state.told_unrecognised = true));
    }
    if !state.told_unopened
        && let Some(refusal) = project.checkout.as_ref().and_then(|checkout| checkout.refusal())
    {
        env.report(refusal);
        let _lock = env.or_report(project.store.lock());
        env.or_report(State::update(&project.store, |state| state.told_unopened = true));
    }
    let fault = env.settings.complaints.first().cloned().or_else(|| env.first_fault())?;
    Some(format!("handoff: {} (see `handoff doctor`).", text::safe_line(&fault, 300)))
}

/// The skill runs `handoff`, and a client started from a desktop may not have it on its PATH.
fn put_on_path(call: &HookCall) -> Result<()> {
    let script = call.client.shell_setup_variable.and_then(|name| call.env.path_variable(name));
    let (Some(script), true) = (script, call.has_own_variables()) else { return Ok(()) };
    let program = std::env::current_exe().context("find", "load-handoff".as_ref())?;
    let dir = wording::shell_word(&paths::for_posix_shell(program.parent().unwrap_or(&program)));
    let line = format!("\ncommand -v handoff >/dev/null || export PATH=\"$PATH\":{dir}\n");
    disk::append(&script)?.write_all(line.as_bytes()).context("write", &script)
}
