//! Gathers what [`choose`] and the briefing need. A fault on the side is reported, and never stops a handoff.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

use handoff_transcript::text;

use crate::briefing::{self, Contents};
use crate::capture::{self, Capturer, Moment};
use crate::choice::{self, Choice, Own, Record, Situation, Start, choose};
use crate::client::Client;
use crate::drift::Drift;
use crate::handoff::Handoff;
use crate::hook::{Answer, Call, Source};
use crate::process::Process;
use crate::project::Project;
use crate::recovery::{self, Open};
use crate::session::{self, Given, Session};
use crate::snapshot::{Snapshot, Summary};
use crate::store::{State, Store, link};
use crate::wording::shell_word;
use crate::{Environment, Error, Time, archive, catalog, watch};

/// Notes a starting session, catches up on those that ended unsaved, and says what it is given.
pub fn start(call: &Call) -> Answer {
    let (env, source) = (&call.env, call.payload.source());
    let noted = call.noted();
    let was_noted = noted.is_some();
    // A conversation can be resumed from anywhere.
    let project = call.project(noted.as_ref().filter(|_| source == Source::Compact));
    let mut session = call.payload.session().map(|id| begin(call, noted, id, &project));
    let mut faults = Vec::from_iter(link::repair(&project).err());

    let open = recovery::catch_up(env, &project, session.as_ref());
    let is_known = |session: &Session| {
        let has_transcript =
            session.transcript.as_ref().is_some_and(|path| path.metadata().is_ok_and(|file| file.len() > 0));
        was_noted
            || has_transcript
            || call.payload.has_context()
            || Summary::read(&project.store, &session.id).is_some()
    };
    let start = match (source, &mut session) {
        (Source::Startup, _) => Start::Startup,
        (Source::Clear, Some(session)) => recovery::predecessor(&open, session).map_or(Start::Unknown, |before| {
            session.opened = before.opened;
            Start::Clear(own(env, &project, before))
        }),
        (Source::Compact, Some(session)) if is_known(session) => {
            faults.extend(after_compaction(env, &project, session).err());
            Start::Compact(own(env, &project, session))
        }
        (Source::Resume, Some(session)) if is_known(session) => Start::Resume,
        _ => Start::Unknown,
    };
    let unattended = session.as_ref().and_then(|session| session.attended) == Some(false);
    let situation = Situation { unattended, ..survey(env, &project, start, &open, stale_horizon(env), &mut faults) };
    let choice = choose(&situation);
    let contents = contents(env, &project, &situation, &choice);

    if let Some(session) = &mut session {
        if matches!(situation.start, Start::Startup | Start::Clear(_) | Start::Unknown) {
            session.given = given(&choice);
        }
        faults.extend(capture::open(env, &project, session).err());
        session::prune(env);
        let _ = put_on_path(call);
    }
    if let Some(handoff) = choice.handoff {
        let _ = archive::keep(&project, &handoff.path);
    }
    let loaded = briefing::user_line(&choice, &contents, call.client, situation.branch.as_deref(), env.now);
    let mut trouble = env.settings.complaints.iter().cloned().chain(faults.iter().map(Error::to_string));
    let trouble =
        trouble.next().map(|fault| format!("handoff: {} (see `handoff doctor`).", text::safe_line(&fault, 240)));
    let to_user = loaded.into_iter().chain(trouble).reduce(|first, second| format!("{first} {second}"));
    Answer::Message { event: "SessionStart", to_model: contents.compose(call.client.cap(), env.now), to_user }
}

fn begin(call: &Call, noted: Option<Session>, id: &str, project: &Project) -> Session {
    let mut session = Session::updated(noted, id, call, project);
    if call.payload.source() != Source::Compact {
        (session.started, session.ended, session.ended_by_clear) = (call.env.now, None, false);
        (session.launch, session.began_by_clear) = (project.launch.clone(), call.payload.source() == Source::Clear);
    }
    if call.client == Client::Codex {
        let unattended = session.transcript.as_deref().is_some_and(handoff_transcript::opens_unattended);
        session.attended = Some(!unattended);
        if !unattended && call.payload.source() != Source::Compact {
            session.process = Process::find("codex", &crate::disk::canonical(&call.cwd()));
        }
    }
    session
}

/// The skill runs `handoff`, and a client started from a desktop may not have it on its PATH.
fn put_on_path(call: &Call) -> Option<()> {
    let (script, program) =
        (call.env.claude.env_file.as_ref().filter(|_| call.owns_variables())?, std::env::current_exe().ok()?);
    let line = format!(
        "\ncommand -v handoff >/dev/null || export PATH=\"$PATH\":{}\n",
        shell_word(program.parent()?.to_str()?)
    );
    File::options().append(true).create(true).open(script).ok()?.write_all(line.as_bytes()).ok()
}

fn after_compaction(env: &Environment, project: &Project, session: &mut Session) -> crate::Result<()> {
    let length = session.find_transcript(env).and_then(|path| path.metadata().ok()).map(|file| file.len());
    // PreCompact may not be wired, or may have been killed.
    if length.is_some() && length != session.captured {
        session.write(env)?;
        Capturer::new(env, project).save(session, Moment::Live)?;
    }
    watch::begin_cycle(env, &session.id, length.unwrap_or(0))
}

fn own(env: &Environment, project: &Project, session: &Session) -> Own {
    Own {
        id: session.id.clone(),
        handoff: session.handoff().and_then(|path| catalog::reread(env, project, path)),
        opened: session.opened,
        just_cleared: session.began_by_clear && !session.spoken_to && session.filed.is_none(),
    }
}

fn given(choice: &Choice) -> Given {
    let mentioned = choice.mentions.iter().find_map(|mention| match mention.record {
        Record::Snapshot(summary) => Some(summary),
        Record::Handoff(_) => None,
    });
    Given {
        handoff: choice.handoff.map(|handoff| handoff.path.clone()),
        snapshot: choice.snapshot.or(mentioned).map(|summary| summary.session.clone()),
        only_mentioned: choice.snapshot.is_none(),
        resumed: false,
    }
}

fn stale_horizon(env: &Environment) -> Time {
    env.now.checked_sub_signed(env.settings.max_age.max(choice::STALE_NOTICE)).unwrap_or(Time::MIN_UTC)
}

/// The project as a session that started now would find it, however old its records. For the `handoff` command.
pub fn survey_now(env: &Environment, project: &Project, faults: &mut Vec<Error>) -> Situation {
    let caller = Session::calling(env);
    let open = recovery::catch_up(env, project, caller.as_ref());
    let mut situation = survey(env, project, Start::Startup, &open, Time::MIN_UTC, faults);
    situation.snapshots.retain(|summary| caller.as_ref().is_none_or(|caller| caller.id != summary.session));
    situation.unattended = env.claude.attended == Some(false);
    situation
}

fn survey(
    env: &Environment,
    project: &Project,
    start: Start,
    open: &[Open],
    horizon: Time,
    faults: &mut Vec<Error>,
) -> Situation {
    let state = State::read(&project.store);
    let (handoffs, mut snapshots) = match &start {
        Start::Resume => (Vec::new(), Vec::new()),
        Start::Compact(own) => (Vec::new(), Vec::from_iter(Summary::read(&project.store, &own.id))),
        _ => (catalog::candidates(env, project, &state, horizon, faults), Summary::all(&project.store, horizon)),
    };
    refresh(project, &mut snapshots);
    let has_records = !handoffs.is_empty() || !snapshots.is_empty();
    Situation {
        now: env.now,
        max_age: env.settings.max_age,
        load: env.settings.load,
        start,
        branch: has_records.then(|| project.branch()).flatten(),
        unattended: false,
        handoffs,
        snapshots,
        running: open.iter().filter(|open| open.is_running).map(|open| open.session.id.clone()).collect(),
        done: state.done,
    }
}

/// Brings loose ends up to date. An edit is still uncommitted while HEAD has what it had then, and the file differs.
pub fn refresh(project: &Project, snapshots: &mut [Summary]) {
    let mut known: HashMap<String, (Option<String>, Option<bool>)> = HashMap::new();
    let mut is_uncommitted = |file: &str, then: Option<&str>| {
        let (Some(repo), path) = (project.repo(), project.root.join(file)) else { return false };
        let (now, differs) = known.entry(file.to_owned()).or_insert_with(|| (repo.committed(&path), None));
        now.as_deref() == then && *differs.get_or_insert_with(|| repo.differs(&path))
    };
    snapshots.iter_mut().for_each(|summary| summary.refresh(project, &mut is_uncommitted));
}

pub fn contents(env: &Environment, project: &Project, situation: &Situation, choice: &Choice) -> Contents {
    let own = if let Start::Compact(own) = &situation.start { Some(own.id.as_str()) } else { None };
    let gives_bodies = situation.load == crate::settings::Load::Auto;
    let snapshot = choice.snapshot.map(|summary| (&project.store, summary));
    let mut contents = gather(env, project, choice.handoff, snapshot, own.filter(|_| gives_bodies));
    contents.mention = briefing::mention_line(choice, situation.branch.as_deref(), env.now);
    contents
}

/// Reads the records in full, with the checkpoint that goes with the snapshot, and measures their drift.
pub fn gather(
    env: &Environment,
    project: &Project,
    handoff: Option<&Handoff>,
    snapshot: Option<(&Store, &Summary)>,
    own: Option<&str>,
) -> Contents {
    let session = own.or(snapshot.map(|(_, summary)| summary.session.as_str())).and_then(|id| Session::read(env, id));
    let checkpoint = session.and_then(|session| catalog::reread(env, project, &session.checkpoint?));
    let checkpoint = checkpoint.filter(|checkpoint| handoff.is_none_or(|handoff| handoff.path != checkpoint.path));
    let with_drift = |handoff: Handoff| {
        let drift = Drift::of_handoff(project, &handoff.meta);
        (handoff, drift)
    };
    let snapshot = snapshot.and_then(|(store, summary)| {
        let snapshot = Snapshot { summary: summary.clone(), ..Snapshot::read(store, &summary.session)? };
        Some((snapshot, Drift::of_snapshot(project, summary)))
    });
    Contents {
        handoffs: handoff.cloned().into_iter().chain(checkpoint).map(with_drift).collect(),
        snapshot,
        mention: None,
        is_own: own.is_some(),
    }
}
