//! Catches up on sessions that ended without a save, and finds out which are still running.

use std::time::{Duration, Instant};

use chrono::TimeDelta;

use super::capturer::Capturer;
use super::snapshot::Moment;
use crate::Time;
use crate::client::Clearing;
use crate::project::Project;
use crate::session::{IDLE, Life, Session};
use crate::sys::{Environment, disk};

/// What is not captured by then waits for the next start.
const BUDGET: Duration = Duration::from_secs(1);
/// A session that cannot be captured, or whose process cannot be seen, is given up after this time.
const TRIED_FOR: TimeDelta = TimeDelta::days(30);
/// How many sessions without a process or a transcript are followed. Most are hooks run by hand.
const MAX_BLANK: usize = 4;

pub struct Open {
    pub session: Session,
    /// It is still at work on its thread. One that a usage limit has stopped is not.
    pub is_running: bool,
}

/// An open session, with its transcript's size and the time of its last sign of life.
struct Candidate<'p> {
    project: &'p Project,
    session: Session,
    size: Option<u64>,
    touched: Time,
}

/// The open sessions other than `own`, the most recently active first, with their snapshots up
/// to date.
pub fn catch_up(env: &Environment, projects: &[&Project], own: Option<&Session>) -> Vec<Open> {
    let began = Instant::now();
    let capturers: Vec<Capturer> =
        projects.iter().map(|project| Capturer::new(env, project)).collect();
    let mut candidates = Vec::new();
    for (project, capturer) in projects.iter().zip(&capturers) {
        let sessions = Session::open_in(env, &project.store, own.map(|own| &own.id));
        candidates.extend(
            sessions.into_iter().map(|session| (Candidate::new(project, session), capturer)),
        );
    }
    candidates.sort_by_key(|(candidate, _)| std::cmp::Reverse(candidate.touched));
    let everyone = || candidates.iter().map(|(candidate, _)| &candidate.session).chain(own);
    let lives: Vec<Life> =
        candidates.iter().map(|(candidate, _)| candidate.session.life(everyone())).collect();

    let mut open = Vec::new();
    let mut blanks = 0;
    for ((mut candidate, capturer), life) in candidates.into_iter().zip(lives) {
        let moment = if life == Life::Running { Moment::WhileRunning } else { Moment::AfterEnd };
        let is_saved = !candidate.needs_capture(life)
            || (began.elapsed() < BUDGET
                // This process may store nothing, but one with the session's own settings will.
                && (env.settings.snapshots || candidate.session.declines_snapshots)
                && env.or_report(capturer.save(&mut candidate.session, moment)).is_some());
        let is_blank = candidate.size.is_none() && life == Life::Unknown;
        blanks += usize::from(is_blank);
        if candidate.can_close(life, is_saved, env.now) || (is_blank && blanks > MAX_BLANK) {
            env.or_report(candidate.session.mark_closed(&candidate.project.store));
        }
        let last_active = candidate.session.active().unwrap_or(candidate.touched);
        let is_alive =
            life == Life::Running || (life == Life::Unknown && env.now - last_active < IDLE);
        let is_stuck =
            candidate.session.last_capture.as_ref().is_some_and(|last| last.hit_usage_limit);
        let is_running = is_alive && !is_stuck;
        open.push(Open { session: candidate.session, is_running });
    }
    open
}

impl<'p> Candidate<'p> {
    fn new(project: &'p Project, session: Session) -> Self {
        let file = session.transcript.as_ref().and_then(|path| path.metadata().ok());
        let touched = file.as_ref().map_or(session.run.started, disk::modified);
        Self { project, session, size: file.map(|file| file.len()), touched }
    }

    fn needs_capture(&self, life: Life) -> bool {
        match self.size {
            Some(size) => {
                !self.session.is_captured_at(size)
                    || (self.session.was_captured_without_git() && life == Life::Over)
            }
            // Its transcript may have moved, which takes a search to find out.
            None => life != Life::Unknown,
        }
    }

    fn can_close(&self, life: Life, is_saved: bool, now: Time) -> bool {
        match life {
            Life::Running => false,
            Life::Over => {
                !awaits_successor(&self.session, now)
                    && (is_saved || now - self.touched > TRIED_FOR)
            }
            // It may be a terminal that was left open, so it is followed for a long time.
            Life::Unknown => is_saved && now - self.touched > TRIED_FOR,
        }
    }
}

/// Whether it must stay marked open, because the session that follows it after `/clear` has yet to
/// find it.
pub fn awaits_successor(session: &Session, now: Time) -> bool {
    let Some(ended) = session.run.ended else { return false };
    match session.client.clearing {
        Clearing::Unannounced => {
            now - ended.at < TimeDelta::days(1)
                && session
                    .run
                    .process
                    .as_ref()
                    .is_some_and(|process| process.is_alive() == Some(true))
        }
        _ => ended.by_clear && now - ended.at < IDLE,
    }
}

/// The session that had this terminal before `own`.
pub fn predecessor<'o>(open: &'o [Open], own: &Session) -> Option<&'o Session> {
    let sessions =
        || open.iter().map(|open| &open.session).filter(|session| session.client == own.client);
    let in_same_process = sessions()
        .filter(|session| own.run.process.is_some() && session.run.process == own.run.process);
    let unlinked =
        sessions().filter(|session| own.run.process.is_none() || session.run.process.is_none());
    let cleared = unlinked.filter(|session| session.run.ended.is_some_and(|end| end.by_clear));
    let just_cleared = cleared.max_by_key(|session| session.run.ended.map(|end| end.at));
    in_same_process.max_by_key(|session| session.run.started).or(just_cleared)
}
