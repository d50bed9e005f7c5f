//! One call of a hook, and what it tells of its session.

use std::path::PathBuf;

use super::Payload;
use crate::client::{Client, Presence};
use crate::project::{Project, Store};
use crate::session::{self, Session};
use crate::sys::{Environment, Result};

pub struct Call<'e> {
    pub env: &'e Environment,
    pub payload: Payload,
    pub client: Client,
}

impl Call<'_> {
    pub fn session_id(&self) -> Option<String> {
        self.payload.text("session_id")
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.payload.text("transcript_path").map(|path| self.env.resolve(path.as_ref()))
    }

    /// A client that is written in JavaScript garbles a path that is not Unicode.
    pub fn cwd(&self) -> PathBuf {
        let named = self.payload.text("cwd").map(|cwd| self.env.resolve(cwd.as_ref()));
        named.filter(|cwd| session::is_real(cwd)).unwrap_or_else(|| self.env.cwd.clone())
    }

    pub fn presence(&self) -> Option<Presence> {
        (self.client.presence)(&self.session_id()?, self.transcript().as_deref())
    }

    pub fn project(&self, known: Option<&Session>) -> Project {
        let transcript = self.transcript().or_else(|| known?.transcript.clone());
        session::project_of(self.env, self.client, known, &self.cwd(), transcript.as_deref())
    }

    /// The calling session as it was last noted, and its project.
    pub fn session(&self, id: &str) -> (Session, Project) {
        let known = Session::read(self.env, id);
        let project = self.project(known.as_ref());
        (known.unwrap_or_else(|| Session::new(id, self.client, self.env.now)), project)
    }

    /// Writes into `session` what this call says of it.
    pub fn describe(&self, session: &mut Session, project: &Project) {
        session.client = self.client;
        session.settle_in(project);
        session.transcript = self.transcript().or(session.transcript.take());
        session.attended =
            self.presence().map(|presence| presence == Presence::Person).or(session.attended);
        session.declines_snapshots = !self.env.settings.snapshots;
    }

    /// Stores what this call says of the session, with `change`, and marks the session open.
    pub fn note(
        &self,
        session: &mut Session,
        project: &Project,
        change: impl FnOnce(&mut Session),
    ) -> Result<()> {
        let before = session.update(self.env, |session| {
            let before = session.project.clone();
            self.describe(session, project);
            change(session);
            before
        })?;
        if before != project.root && !before.as_os_str().is_empty() {
            session.mark_closed(&Store::of(self.env, &before))?;
        }
        session.mark_open(self.env, project)
    }
}
