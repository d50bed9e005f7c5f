//! A session's start: note it, catch up on those that ended unsaved, and say what it is given. A fault on the side is
//! reported, and never stops a handoff from loading.

use std::fs::File;
use std::io::Write;

use handoff_transcript::text;

use crate::capture::{Capturer, Moment};
use crate::choice::{Choice, Own, Start, choose};
use crate::client::Client;
use crate::hook::{Answer, Call, Source};
use crate::process::Process;
use crate::project::Project;
use crate::recovery::{self, Open};
use crate::session::{self, Given, Session};
use crate::settings::Load;
use crate::snapshot::Summary;
use crate::store::link;
use crate::wording::shell_word;
use crate::{Environment, Error, Result, archive, briefing, disk, survey, watch};

pub fn start(call: &Call) -> Answer {
    let (env, source) = (&call.env, call.payload.source());
    let noted = call.noted();
    let was_noted = noted.is_some();
    // A conversation can be resumed from anywhere.
    let project = call.project(noted.as_ref().filter(|_| source == Source::Compact));
    let mut session = call.payload.session().map(|id| begin(call, noted, id, &project));
    let mut faults = Vec::from_iter(link::repair(&project).err());

    let open = recovery::catch_up(env, &project, session.as_ref());
    let start = match &mut session {
        _ if source == Source::Startup => Start::Startup,
        Some(session) => kind_of_start(call, &project, session, was_noted, &open, &mut faults),
        None => Start::Unknown,
    };
    let mut situation = survey::recent(env, &project, start, &open, &mut faults);
    situation.unattended = session.as_ref().and_then(|session| session.attended) == Some(false);
    if call.client == Client::Gemini && source == Source::Clear && situation.load == Load::Auto {
        // It would drop the briefing, so the user is told how to get it.
        situation.load = Load::Offer;
    }
    let choice = choose(&situation);
    let contents = survey::contents(env, &project, &situation, &choice);

    if let Some(session) = &mut session {
        if !matches!(situation.start, Start::Compact(_) | Start::Resume) {
            session.given = given(&choice);
        }
        faults.extend(session.mark_open(env, &project).err());
        session::prune(env);
        put_on_path(call);
    }
    if let Some(handoff) = choice.handoff {
        let _ = archive::keep(&project, &handoff.path);
    }
    let loaded =
        briefing::user_line(&choice, &contents, call.client, situation.branch.as_deref(), env.now);
    let fault =
        env.settings.complaints.first().cloned().or_else(|| faults.first().map(Error::to_string));
    let trouble = fault
        .map(|fault| format!("handoff: {} (see `handoff doctor`).", text::safe_line(&fault, 240)));
    let to_user =
        loaded.into_iter().chain(trouble).reduce(|first, second| format!("{first} {second}"));
    Answer::Message {
        event: "SessionStart",
        to_model: contents.compose(call.client.cap(), env.now),
        to_user,
    }
}

fn begin(call: &Call, noted: Option<Session>, id: &str, project: &Project) -> Session {
    let mut session = Session::updated(noted, id, call, project);
    if call.payload.source() == Source::Compact {
        return session;
    }
    (session.started, session.ended, session.ended_by_clear) = (call.env.now, None, false);
    (session.launch, session.began_by_clear) =
        (project.launch.clone(), call.payload.source() == Source::Clear);
    if call.client == Client::Codex {
        let attended =
            !session.transcript.as_deref().is_some_and(handoff_transcript::opens_unattended);
        session.attended = Some(attended);
        session.process =
            attended.then(|| Process::find("codex", &disk::canonical(&call.cwd()))).flatten();
    }
    session
}

/// For a session that does not start afresh.
fn kind_of_start(
    call: &Call,
    project: &Project,
    session: &mut Session,
    was_noted: bool,
    open: &[Open],
    faults: &mut Vec<Error>,
) -> Start {
    let env = &call.env;
    let has_transcript = session
        .transcript
        .as_ref()
        .is_some_and(|path| path.metadata().is_ok_and(|file| file.len() > 0));
    let is_known = was_noted
        || has_transcript
        || call.payload.has_context()
        || Summary::read(&project.store, &session.id).is_some();
    match call.payload.source() {
        Source::Clear => recovery::predecessor(open, session).map_or(Start::Unknown, |before| {
            session.opened = before.opened;
            Start::Clear(own(env, project, before))
        }),
        Source::Compact if is_known => {
            faults.extend(after_compaction(env, project, session).err());
            Start::Compact(own(env, project, session))
        }
        Source::Resume if is_known => Start::Resume,
        _ => Start::Unknown,
    }
}

fn after_compaction(env: &Environment, project: &Project, session: &mut Session) -> Result<()> {
    let length =
        session.find_transcript(env).and_then(|path| path.metadata().ok()).map(|file| file.len());
    // PreCompact may not be wired, or may have been killed.
    if length.is_some() && length != session.captured {
        session.mark_open(env, project)?;
        Capturer::new(env, project).save(session, Moment::Live)?;
    }
    watch::begin_cycle(env, &session.id, length.unwrap_or(0))
}

fn own(env: &Environment, project: &Project, session: &Session) -> Own {
    Own {
        id: session.id.clone(),
        handoff: session.handoff(env, project),
        opened: session.opened,
        just_cleared: session.began_by_clear && !session.spoken_to && session.filed.is_none(),
    }
}

fn given(choice: &Choice) -> Given {
    Given {
        handoff: choice.handoff.map(|handoff| handoff.path.clone()),
        snapshot: choice
            .snapshot
            .or(choice.mentioned_snapshots().next())
            .map(|summary| summary.session.clone()),
        only_mentioned: choice.snapshot.is_none(),
        resumed: None,
    }
}

/// The skill runs `handoff`, and a client started from a desktop may not have it on its PATH.
fn put_on_path(call: &Call) -> Option<()> {
    let (script, program) = (
        call.env.claude.env_file.as_ref().filter(|_| call.owns_variables())?,
        std::env::current_exe().ok()?,
    );
    let line = format!(
        "\ncommand -v handoff >/dev/null || export PATH=\"$PATH\":{}\n",
        shell_word(program.parent()?.to_str()?)
    );
    File::options().append(true).create(true).open(script).ok()?.write_all(line.as_bytes()).ok()
}
