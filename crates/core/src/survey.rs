//! Reads what [`choose`](crate::choice::choose) and the briefing need, so that they need read nothing.

use crate::briefing::{self, Contents};
use crate::choice::{self, Choice, Situation, Start};
use crate::drift::Drift;
use crate::handoff::Handoff;
use crate::project::Project;
use crate::recovery::{self, Open};
use crate::session::Session;
use crate::settings::Load;
use crate::snapshot::{self, Summary};
use crate::store::{State, Store};
use crate::{Environment, Error, Time, catalog};

/// Brings the snapshots of the project's other sessions up to date, for the `handoff` command.
pub fn catch_up(env: &Environment, project: &Project) -> Vec<Open> {
    recovery::catch_up(env, project, Session::calling(env).as_ref())
}

/// The project as a session that started now would find it, however old its records.
pub fn everything(env: &Environment, project: &Project, faults: &mut Vec<Error>) -> Situation {
    let mut situation =
        since(Time::MIN_UTC, env, project, Start::Startup, &catch_up(env, project), faults);
    situation.snapshots.retain(|summary| env.calling_session() != Some(&summary.session));
    Situation { unattended: env.claude.attended == Some(false), ..situation }
}

/// The records that are recent enough to load or to mention.
pub(crate) fn recent(
    env: &Environment,
    project: &Project,
    start: Start,
    open: &[Open],
    faults: &mut Vec<Error>,
) -> Situation {
    let horizon = env.now.checked_sub_signed(env.settings.max_age.max(choice::STALE_NOTICE));
    since(horizon.unwrap_or(Time::MIN_UTC), env, project, start, open, faults)
}

fn since(
    horizon: Time,
    env: &Environment,
    project: &Project,
    start: Start,
    open: &[Open],
    faults: &mut Vec<Error>,
) -> Situation {
    let state = State::read(&project.store);
    let (handoffs, mut snapshots) = match &start {
        Start::Resume => (Vec::new(), Vec::new()),
        Start::Compact(own) => (Vec::new(), Vec::from_iter(Summary::read(&project.store, &own.id))),
        _ => (
            catalog::candidates(env, project, &state, horizon, faults),
            Summary::all(&project.store, horizon),
        ),
    };
    snapshot::drop_tied_ends(project, &mut snapshots);
    let has_records = !handoffs.is_empty() || !snapshots.is_empty();
    Situation {
        now: env.now,
        max_age: env.settings.max_age,
        load: env.settings.load,
        start,
        branch: has_records.then(|| project.branch()).flatten(),
        handoffs,
        snapshots,
        running: open
            .iter()
            .filter(|open| open.is_running)
            .map(|open| open.session.id.clone())
            .collect(),
        done: state.done,
        ..Situation::default()
    }
}

pub fn contents(
    env: &Environment,
    project: &Project,
    situation: &Situation,
    choice: &Choice,
) -> Contents {
    let own = match &situation.start {
        Start::Compact(own) if situation.load == Load::Auto => Some(own.id.as_str()),
        _ => None,
    };
    let mention = briefing::mention_line(choice, situation.branch.as_deref(), env.now);
    Contents {
        mention,
        ..gather(
            env,
            project,
            choice.handoff,
            choice.snapshot.map(|summary| (&project.store, summary)),
            own,
        )
    }
}

/// Reads the records in full, with the checkpoint that goes with the snapshot, and measures their drift.
pub fn gather(
    env: &Environment,
    project: &Project,
    handoff: Option<&Handoff>,
    snapshot: Option<(&Store, &Summary)>,
    own: Option<&str>,
) -> Contents {
    let session = own
        .or(snapshot.map(|(_, summary)| summary.session.as_str()))
        .and_then(|id| Session::read(env, id));
    let checkpoint =
        session.and_then(|session| catalog::reread(env, project, &session.checkpoint?));
    let checkpoint = checkpoint
        .filter(|checkpoint| handoff.is_none_or(|handoff| handoff.path != checkpoint.path));
    let with_drift = |handoff: Handoff| {
        let drift = Drift::of_handoff(project, &handoff.meta);
        (handoff, drift)
    };
    Contents {
        handoffs: handoff.cloned().into_iter().chain(checkpoint).map(with_drift).collect(),
        snapshot: snapshot.and_then(|(store, summary)| {
            Some((summary.load(store)?, Drift::of_snapshot(project, summary)))
        }),
        mention: None,
        is_own: own.is_some(),
    }
}
