//! Each session's state is one small file. The files are kept beside the stores, not in one,
//! because their first job is to say which project a session belongs to.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::flat::FlatSession;
use super::state::SessionState;
use super::steps::Session;
use crate::id::SessionId;
use crate::project::{Project, SESSION_STATES, Shelf, Store};
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Error, Result, paths};

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

fn dir(env: &Environment) -> PathBuf {
    env.root.join(SESSION_STATES)
}

fn path(env: &Environment, id: &SessionId) -> PathBuf {
    dir(env).join(format!("{id}.json"))
}

fn read(env: &Environment, id: &SessionId) -> Result<Option<Session>> {
    let path = path(env, id);
    let Some(json) = disk::read_json::<Value>(&path)? else { return Ok(None) };
    let state = match json.get("run") {
        Some(_) => SessionState::deserialize(json),
        None => FlatSession::deserialize(json).map(SessionState::from),
    };
    state.map(|state| Some(Session(state))).map_err(|error| Error::bad_json(&path, &error))
}

/// Removes the states that were last changed before `limit`. One whose transcript is still there
/// stays, since the session can be resumed and must then be on the same thread and part.
pub fn remove_older(env: &Environment, limit: crate::Time) -> Result<()> {
    for file in disk::files(&dir(env), |name| name != ".lock")? {
        if disk::modified(&file.metadata) < limit {
            let id = SessionId::new(&paths::stem(&file.path));
            let transcript = read(env, &id).ok().flatten().and_then(|session| session.0.transcript);
            if transcript.is_none_or(|path| !path.exists()) {
                disk::remove(&file.path)?;
            }
        }
    }
    Ok(())
}

impl Session {
    /// `None` for a session that is unknown, or whose file is reported as unreadable.
    pub fn read(env: &Environment, id: &SessionId) -> Option<Self> {
        env.or_report(read(env, id))?
    }

    /// Takes `steps` on the session as it is stored now, stores the result, and makes `self` that.
    /// The hooks and commands of one session run in parallel, so this is done under a lock.
    pub fn update<T>(
        &mut self,
        env: &Environment,
        steps: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let _lock = disk::lock(&dir(env).join(".lock"), LOCK_PATIENCE)?;
        let path = path(env, &self.id);
        let stored = disk::set_aside_if_damaged(env, &path, read(env, &self.id))?;
        if let Some(stored) = &stored {
            self.clone_from(stored);
        }
        let outcome = steps(self);
        if stored.as_ref() != Some(self) {
            Writing::private().unflushed().json(&path, &self.0)?;
        }
        Ok(outcome)
    }

    /// Notes in the project's store that the session may come to have something to capture.
    pub fn mark_open(&self, env: &Environment, project: &Project) -> Result<()> {
        disk::touch(&project.make_store(env)?.shelf(Shelf::Open).join(&*self.id)).map(drop)
    }

    pub fn mark_closed(&self, store: &Store) -> Result<()> {
        disk::remove(&store.shelf(Shelf::Open).join(&*self.id))
    }

    /// The sessions that are marked open in `store`, other than `own`.
    pub fn open_in(env: &Environment, store: &Store, own: Option<&SessionId>) -> Vec<Self> {
        let mut sessions = Vec::new();
        for marker in env.or_report(disk::entries(&store.shelf(Shelf::Open))).unwrap_or_default() {
            let id = SessionId::new(&marker.file_name().to_string_lossy());
            if own == Some(&id) {
                continue;
            }
            match env.or_report(read(env, &id)) {
                Some(Some(session)) => sessions.push(session),
                // Its file has expired.
                Some(None) => env.or_report(disk::remove(&marker.path())).unwrap_or_default(),
                None => {}
            }
        }
        sessions
    }

    /// Where the transcript is now.
    pub fn find_transcript(&self, env: &Environment) -> Option<PathBuf> {
        let last = self.transcript.as_deref();
        match last.filter(|path| path.exists()) {
            Some(path) => Some(path.to_owned()),
            None => (self.client.find_transcript)(env, &self.id, last),
        }
    }
}
