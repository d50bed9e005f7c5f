//! Catches up on sessions that ended without a save, and finds out which are still running.

use std::time::{Duration, Instant};

use chrono::TimeDelta;

use crate::capture::{Capturer, Moment};
use crate::client::Client;
use crate::project::Project;
use crate::session::Session;
use crate::snapshot::{self, Summary};
use crate::{Environment, Time, disk};

/// Where its process is unknown, a session is running until it has been idle this long.
const IDLE: TimeDelta = TimeDelta::minutes(10);
/// What is not captured by then waits for the next start.
const BUDGET: Duration = Duration::from_secs(1);
/// How many sessions without a process or a transcript are followed. Most are hooks run by hand.
const MAX_BLANK: usize = 8;

pub struct Open {
    pub session: Session,
    pub is_running: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Running,
    Over,
    Unknown,
}

/// An open session, with its transcript's size and the time of its last sign of life.
struct Found {
    session: Session,
    size: Option<u64>,
    touched: Time,
}

/// The project's open sessions other than `own`, the most recently active first, with their snapshots up to date.
pub fn catch_up(env: &Environment, project: &Project, own: Option<&Session>) -> Vec<Open> {
    let (began, capturer) = (Instant::now(), Capturer::new(env, project));
    let found = find(env, project, own);
    let everyone: Vec<&Session> = found.iter().map(|found| &found.session).chain(own).collect();
    let lives: Vec<Life> = found.iter().map(|found| found.life(&everyone)).collect();

    let (mut open, mut blanks) = (Vec::new(), 0);
    for (mut found, life) in found.into_iter().zip(lives) {
        let moment = if life == Life::Running { Moment::Glance } else { Moment::Later };
        if found.needs_capture(life) {
            // Another start may have got there first.
            found.session = Session::read(env, &found.session.id).unwrap_or(found.session);
        }
        let is_saved = !found.needs_capture(life)
            || (began.elapsed() < BUDGET && capturer.save(&mut found.session, moment).is_ok());
        let is_blank = found.size.is_none() && life == Life::Unknown;
        blanks += usize::from(is_blank);
        if found.can_close(life, is_saved, env.now) || (is_blank && blanks > MAX_BLANK) {
            let _ = found.session.mark_closed(&project.store);
        }
        let is_running = life == Life::Running
            || (life == Life::Unknown && env.now - found.active(project) < IDLE);
        open.push(Open { session: found.session, is_running });
    }
    open
}

fn find(env: &Environment, project: &Project, own: Option<&Session>) -> Vec<Found> {
    let mut found = Vec::new();
    for marker in disk::entries(&project.store.open_sessions())
        .filter(|marker| own.is_none_or(|own| marker.file_name() != *own.id))
    {
        let Some(session) = Session::read(env, &marker.file_name().to_string_lossy())
            .filter(|session| session.project == project.root)
        else {
            let _ = disk::remove(&marker.path());
            continue;
        };
        let file = session.transcript.as_ref().and_then(|path| path.metadata().ok());
        found.push(Found {
            size: file.as_ref().map(|file| file.len()),
            touched: file.as_ref().map_or(session.started, disk::modified),
            session,
        });
    }
    found.sort_by_key(|found| std::cmp::Reverse(found.touched));
    found
}

impl Found {
    fn life(&self, everyone: &[&Session]) -> Life {
        let session = &self.session;
        // One process holds one session at a time, so a later one means that an earlier one is over.
        let is_replaced = || {
            everyone
                .iter()
                .any(|other| other.process == session.process && other.started > session.started)
        };
        match &session.process {
            _ if session.ended.is_some() => Life::Over,
            Some(_) if is_replaced() => Life::Over,
            Some(process) => process.is_alive().map_or(Life::Unknown, |is_alive| {
                if is_alive { Life::Running } else { Life::Over }
            }),
            None => Life::Unknown,
        }
    }

    fn needs_capture(&self, life: Life) -> bool {
        match self.size {
            Some(_) => {
                self.size != self.session.captured || (self.session.glanced && life == Life::Over)
            }
            // Its transcript may have moved, which takes a search to find out.
            None => life != Life::Unknown,
        }
    }

    fn can_close(&self, life: Life, is_saved: bool, now: Time) -> bool {
        let awaits_successor = self.session.ended_by_clear
            && self.session.ended.is_some_and(|ended| now - ended < IDLE);
        match life {
            Life::Running => false,
            Life::Over => {
                !awaits_successor && (is_saved || now - self.touched > snapshot::LIFETIME)
            }
            // It may only be asleep.
            Life::Unknown => is_saved && now - self.touched > TimeDelta::days(1),
        }
    }

    fn active(&self, project: &Project) -> Time {
        self.size
            .and_then(|_| Summary::read(&project.store, &self.session.id))
            .map_or(self.touched, |summary| summary.active)
    }
}

/// The session that `/clear` ended to start `own`.
pub fn predecessor<'o>(open: &'o [Open], own: &Session) -> Option<&'o Session> {
    let sessions =
        || open.iter().map(|open| &open.session).filter(|session| session.client == own.client);
    let same_process = sessions()
        .filter(|session| own.process.is_some() && session.process == own.process)
        .max_by_key(|session| session.started);
    let unlinked =
        || sessions().filter(|session| own.process.is_none() || session.process.is_none());
    let just_cleared =
        || unlinked().filter(|session| session.ended_by_clear).max_by_key(|session| session.ended);
    // Codex does not end the old session before it starts the new one.
    let last_active =
        || unlinked().find(|session| session.ended.is_none() && own.client == Client::Codex);
    same_process.or_else(just_cleared).or_else(last_active)
}
