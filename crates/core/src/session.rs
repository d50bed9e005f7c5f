//! What is remembered about a session under its id. None of it is conversation.
//!
//! Notes are kept beside the stores, not in one, because their first job is to say which project a session belongs to.

use std::fs;
use std::path::PathBuf;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::client::Client;
use crate::disk::{self, Writing};
use crate::handoff::{Handoff, Resumed};
use crate::hook::Call;
use crate::process::Process;
use crate::project::Project;
use crate::store::Store;
use crate::{Environment, Result, Time, catalog, fingerprint, snapshot};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    pub project: PathBuf,
    /// The directory that the client was started in.
    pub launch: PathBuf,
    /// The project that it has just left for another worktree.
    #[serde(skip)]
    left: Option<PathBuf>,
    pub client: Client,
    pub transcript: Option<PathBuf>,
    pub(crate) process: Option<Process>,
    pub attended: Option<bool>,
    /// Its client has `HANDOFF_SNAPSHOTS=off`.
    pub declines_snapshots: bool,
    pub started: Time,
    /// When the first session of its terminal started. Earlier than `started` after `/clear`.
    pub opened: Time,
    pub began_by_clear: bool,
    pub ended: Option<Time>,
    pub ended_by_clear: bool,
    /// Whether the user said anything in it.
    pub spoken_to: bool,
    /// The size of the transcript when it was last captured.
    pub captured: Option<u64>,
    /// That capture was only a glance, taken while it was running.
    pub glanced: bool,
    /// The records that it was given, at its start or by `handoff resume`.
    pub given: Given,
    /// The last handoff that it filed on request, and the last that it filed ahead of a compaction since then.
    pub filed: Option<PathBuf>,
    pub checkpoint: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    pub handoff: Option<PathBuf>,
    /// The session whose snapshot it was given, or told about.
    pub snapshot: Option<String>,
    pub only_mentioned: bool,
    /// When it ran `handoff resume`.
    pub resumed: Option<Time>,
}

/// A session's id as a file name. Ids come from outside, so an unusual one is hashed.
pub fn key(id: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    if (1..=64).contains(&id.len()) && id.bytes().all(is_plain) {
        id.to_owned()
    } else {
        fingerprint(id, 32)
    }
}

pub(crate) fn dir(env: &Environment) -> PathBuf {
    env.root.join(".sessions")
}

fn path(env: &Environment, id: &str) -> PathBuf {
    dir(env).join(key(id) + ".json")
}

impl Session {
    pub fn read(env: &Environment, id: &str) -> Option<Self> {
        disk::read_json(&path(env, id))
    }

    /// The session whose agent is running this command.
    pub fn calling(env: &Environment) -> Option<Self> {
        Self::read(env, env.calling_session()?)
    }

    /// The calling session as it is in `project`, unless `--dir` has named one that is not its own.
    pub fn calling_in(env: &Environment, project: &Project) -> Option<Self> {
        let mut session = Self::calling(env)
            .or_else(|| Some(Self::new(env.calling_session()?, project, env.now)))?;
        if env.dir_flag.is_some() && session.project != project.root {
            return None;
        }
        session.enter(project);
        Some(session)
    }

    fn enter(&mut self, project: &Project) {
        if self.project != project.root {
            (self.left, self.captured) =
                (Some(std::mem::replace(&mut self.project, project.root.clone())), None);
        }
    }

    pub fn new(id: &str, project: &Project, now: Time) -> Self {
        let (launch, project) = (project.launch.clone(), project.root.clone());
        Self { id: key(id), project, launch, started: now, opened: now, ..Self::default() }
    }

    /// `noted`, or a new session, with what this call says about it.
    pub fn updated(noted: Option<Self>, id: &str, call: &Call, project: &Project) -> Self {
        let mut session = noted.unwrap_or_else(|| Self::new(id, project, call.env.now));
        session.enter(project);
        (session.client, session.declines_snapshots) = (call.client, !call.env.settings.snapshots);
        session.transcript = call.transcript().or(session.transcript);
        session.attended = call.attended().or(session.attended);
        session.process = call
            .env
            .claude
            .pid
            .filter(|_| call.owns_variables())
            .map(Process::new)
            .or(session.process);
        session
    }

    pub fn write(&self, env: &Environment) -> Result<()> {
        let write = || Writing::private().fleeting().json(&path(env, &self.id), self);
        write().or_else(|_| disk::private_dir(&dir(env)).and_then(|()| write()))
    }

    /// Notes it, and that it may come to have something to capture.
    pub fn mark_open(&mut self, env: &Environment, project: &Project) -> Result<()> {
        self.write(env)?;
        let store = project.make_store()?;
        let marker = store.open_sessions().join(&self.id);
        if !marker.exists() {
            disk::private_dir(&store.open_sessions())?;
            disk::touch(&marker)?;
        }
        let Some(left) = self.left.take().map(|root| Store::of(env, &root)) else { return Ok(()) };
        // Left behind, its snapshot would pass for work that was cut off.
        disk::private_dir(&store.snapshots())?;
        let _ = fs::rename(snapshot::path(&left, &self.id), snapshot::path(store, &self.id));
        self.mark_closed(&left)
    }

    pub(crate) fn mark_closed(&self, store: &Store) -> Result<()> {
        disk::remove(&store.open_sessions().join(&self.id))
    }

    /// The handoff that belongs to it: the last one that it filed, or else the one that it was given.
    pub fn handoff(&self, env: &Environment, project: &Project) -> Option<Handoff> {
        let mut handoff =
            catalog::reread(env, project, self.filed.as_ref().or(self.given.handoff.as_ref())?)?;
        handoff.resumed = self
            .given
            .resumed
            .filter(|_| self.filed.is_none())
            .map(|at| Resumed { at, ..Resumed::default() });
        Some(handoff)
    }

    /// From now on its work is what it has resumed, not what it filed before.
    pub fn resume(&mut self, handoff: Option<PathBuf>, snapshot: Option<String>, now: Time) {
        self.filed.take_if(|_| handoff.is_some());
        self.given = Given { handoff, snapshot, only_mentioned: false, resumed: Some(now) };
    }

    /// Where the transcript is now. Claude Code moves it to a sibling folder when the session enters a worktree.
    pub fn find_transcript(&self, env: &Environment) -> Option<PathBuf> {
        if let Some(path) = self.transcript.as_ref().filter(|path| path.exists()) {
            return Some(path.clone());
        }
        let standard = (env.claude.config.join("projects"), format!("{}.jsonl", self.id).into());
        let beside = self.transcript.as_ref().and_then(|path| {
            Some((path.parent()?.parent()?.to_owned(), path.file_name()?.to_owned()))
        });
        let search = |(projects, name): (PathBuf, std::ffi::OsString)| {
            disk::entries(&projects)
                .take(5000)
                .map(|folder| folder.path().join(&name))
                .find(|path| path.is_file())
        };
        let is_standard = beside.as_ref() == Some(&standard);
        beside.into_iter().chain((!is_standard).then_some(standard)).find_map(search)
    }
}

/// Once a day, removes the notes and snapshots that have had their time, also those of projects no longer worked on.
pub(crate) fn prune(env: &Environment) {
    let stamp = dir(env).join("pruned");
    if fs::metadata(&stamp)
        .is_ok_and(|metadata| env.now - disk::modified(&metadata) < TimeDelta::days(1))
    {
        return;
    }
    let dirs = Store::all(env)
        .into_iter()
        .filter(|store| store.owner().is_some())
        .map(|store| store.snapshots())
        .chain([dir(env)]);
    for (path, _) in dirs
        .flat_map(|dir| disk::files(&dir, |_| true))
        .filter(|(_, time)| env.now - *time > snapshot::LIFETIME)
    {
        let _ = disk::remove(&path);
    }
    let _ = Writing::private().fleeting().write(&stamp, "");
}
