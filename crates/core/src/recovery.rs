//! Catches up on sessions that ended without a save, and finds out which are still running.

use std::time::{Duration, Instant};

use chrono::TimeDelta;

use crate::capture::{self, Capturer, Moment};
use crate::project::Project;
use crate::session::Session;
use crate::snapshot::Summary;
use crate::{Environment, disk};

/// Where the client gives no pid, a session is running until it has been idle this long.
const IDLE: TimeDelta = TimeDelta::minutes(10);
/// What is not captured by then waits for the next start.
const BUDGET: Duration = Duration::from_secs(1);
/// How many sessions without a pid or a transcript are followed. Most are hooks run by hand.
const MAX_BLANK: usize = 8;

pub struct Open {
    pub session: Session,
    pub is_running: bool,
}

/// The project's open sessions other than `own`, the most recently active first, with their snapshots up to date.
pub fn catch_up(env: &Environment, project: &Project, own: Option<&Session>) -> Vec<Open> {
    let began = Instant::now();
    let mut found = Vec::new();
    for marker in disk::entries(&project.store.open_sessions()) {
        let id = marker.file_name().to_string_lossy().into_owned();
        match Session::read(env, &id).filter(|session| session.project == project.root) {
            _ if own.is_some_and(|own| own.id == id) => {}
            Some(session) => found.push((session.transcript.as_ref().and_then(|path| path.metadata().ok()), session)),
            None => drop(disk::remove(&marker.path())),
        }
    }
    let touched =
        |(file, session): &(Option<std::fs::Metadata>, Session)| file.as_ref().map_or(session.started, disk::modified);
    found.sort_by_key(|entry| std::cmp::Reverse(touched(entry)));
    // One process holds one session at a time, so a later one means that an earlier one is over.
    let starts: Vec<_> = found
        .iter()
        .map(|(_, session)| session)
        .chain(own)
        .map(|session| (session.process.clone(), session.started))
        .collect();

    let capturer = Capturer::new(env, project);
    let (mut open, mut blank) = (Vec::new(), 0);
    for entry in found {
        let (touched, (file, mut session)) = (touched(&entry), entry);
        let is_replaced = session.process.is_some()
            && starts.iter().any(|(process, at)| *process == session.process && *at > session.started);
        let is_alive = if session.ended.is_some() || is_replaced {
            Some(false)
        } else {
            session.process.as_ref().and_then(|process| process.is_alive())
        };
        let has_grown = match &file {
            Some(file) => Some(file.len()) != session.captured || (session.glanced && is_alive == Some(false)),
            None => session.process.is_some() && session.captured.is_none() || is_alive == Some(false),
        };
        let moment = if is_alive == Some(true) { Moment::Glance } else { Moment::Later };
        let is_saved = !has_grown || (began.elapsed() < BUDGET && capturer.save(&mut session, moment).is_ok());
        let active = || {
            file.as_ref()
                .and_then(|_| Summary::read(&project.store, &session.id))
                .map_or(touched, |summary| summary.active)
        };
        let is_running = is_alive.unwrap_or_else(|| env.now - active() < IDLE);

        blank += usize::from(file.is_none() && is_alive.is_none());
        let awaits_successor = session.ended_by_clear && session.ended.is_some_and(|ended| env.now - ended < IDLE);
        let is_over = match is_alive {
            Some(is_alive) => {
                !is_alive && !awaits_successor && (is_saved || env.now - touched > crate::snapshot::LIFETIME)
            }
            // It may only be asleep.
            None => (is_saved && env.now - touched > TimeDelta::days(1)) || (file.is_none() && blank > MAX_BLANK),
        };
        if is_over {
            let _ = capture::close(project, &session);
        }
        open.push(Open { session, is_running });
    }
    open
}

/// The session that `/clear` ended to start `own`.
pub fn predecessor<'o>(open: &'o [Open], own: &Session) -> Option<&'o Session> {
    let sessions = || open.iter().map(|open| &open.session).filter(|session| session.client == own.client);
    let same_process = sessions()
        .filter(|session| own.process.is_some() && session.process == own.process)
        .max_by_key(|session| session.started);
    let unlinked = || sessions().filter(|session| own.process.is_none() || session.process.is_none());
    let just_cleared = || unlinked().filter(|session| session.ended_by_clear).max_by_key(|session| session.ended);
    // Codex does not end the old session before it starts the new one.
    let last_active =
        || unlinked().find(|session| session.ended.is_none() && own.client == crate::client::Client::Codex);
    same_process.or_else(just_cleared).or_else(last_active)
}
