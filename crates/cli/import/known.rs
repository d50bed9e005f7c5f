//! What the stores know already of the sessions that an import finds.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use handoff_core::client::{Client, Transcript};
use handoff_core::id::SessionId;
use handoff_core::project::{Shelf, State, Store};
use handoff_core::records::{self, permit};
use handoff_core::session::Session;
use handoff_core::sys::{Environment, Result, disk, paths};

/// Version 2 kept only the hashes of forgotten keys, so this many of a session's are tried.
const MOST_PARTS: usize = 20;

pub struct Known {
    /// The header files of the snapshots in every store, by session.
    snapshots: HashMap<SessionId, Vec<PathBuf>>,
    states: Vec<State>,
    /// The times of the messages that are not to be stored, by which a fork's copy is known.
    pub unkept_times: HashSet<i64>,
}

impl Known {
    /// This also brings what version 2 forgot or declined into the list for all projects.
    pub fn read(env: &Environment, transcripts: &[(Client, Transcript)]) -> Result<Self> {
        let mut known =
            Self { snapshots: HashMap::new(), states: Vec::new(), unkept_times: HashSet::new() };
        for store in Store::all(env)? {
            known.states.push(State::read(env, &store));
            for path in disk::files_at_depth(env, &store.shelf(Shelf::Sessions), 0, ".jsonl") {
                let name = paths::file_name(&path);
                let session = SessionId::new(name.split('.').next().unwrap_or_default());
                known.snapshots.entry(session).or_default().push(path);
            }
        }
        known.states.retain(State::has_forgotten_any);
        for (client, Transcript { session, path, .. }) in transcripts {
            if !permit::is_refused(env, session)
                && !known.snapshots.contains_key(session)
                && known.is_unkept(env, session)
                && let Ok(reading) = client.format.read(path, None, &[])
            {
                permit::refuse(env, session, reading.digest.entries.iter())?;
            }
        }
        Ok(Self { unkept_times: permit::forgotten_times(env)?, ..known })
    }

    /// Whether the session, or a part of it, was forgotten or ran with snapshots off.
    pub fn is_unkept(&self, env: &Environment, session: &SessionId) -> bool {
        let mut keys = (0..MOST_PARTS).map(|part| session.snapshot_key(part));
        permit::is_refused(env, session)
            || permit::is_declined(env, session)
            || keys.any(|key| self.states.iter().any(|state| state.has_forgotten(&key)))
            || Session::read(env, session).is_some_and(|session| session.declines_snapshots)
    }

    /// Whether a hook has seen the session, or an import has read its transcript at this length.
    pub fn is_stored(&self, env: &Environment, session: &SessionId, length: u64) -> bool {
        let mut snapshots = self.snapshots.get(session).into_iter().flatten();
        snapshots.any(|path| !records::is_open_to_import(path, length))
            || Session::read(env, session).is_some_and(|session| {
                // A session that hooks are following is left to them. One that they captured, and
                // that has no snapshot now, has expired under a shorter `HANDOFF_RETAIN` and may be
                // imported again.
                session.home.is_some()
                    && (session.last_capture.is_none() || session.part.number > 0)
            })
    }
}
