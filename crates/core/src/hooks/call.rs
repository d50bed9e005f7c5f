//! A [`HookCall`] is one run of a hook: its payload, its client and its environment. It answers
//! which session and project the hook was called for.

use std::path::PathBuf;

use super::Payload;
use crate::client::{Client, Presence};
use crate::id::SessionId;
use crate::project::{Project, Store};
use crate::records::permit;
use crate::session::{self, Session};
use crate::sys::{Environment, Result};

pub struct HookCall<'e> {
    pub env: &'e Environment,
    pub payload: Payload,
    pub client: Client,
}

impl HookCall<'_> {
    pub fn session_id(&self) -> Option<SessionId> {
        self.payload.text("session_id").map(|id| SessionId::new(&id))
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.payload.text("transcript_path").map(|path| self.env.resolve(path.as_ref()))
    }

    /// A client that is written in JavaScript garbles a path that is not Unicode.
    pub fn cwd(&self) -> PathBuf {
        let named = self.payload.text("cwd").map(|cwd| self.env.resolve(cwd.as_ref()));
        named.filter(|cwd| session::is_real(cwd)).unwrap_or_else(|| self.env.cwd.clone())
    }

    /// Whether the client's variables describe this session, and not one that it was started from.
    pub fn has_own_variables(&self) -> bool {
        self.payload.text("session_id").is_some_and(|id| self.client.is_in_session(&id))
    }

    pub fn presence(&self) -> Option<Presence> {
        (self.client.presence)(&self.payload.text("session_id")?, self.transcript().as_deref())
    }

    pub fn project(&self, known: Option<&Session>) -> Project {
        let transcript = self.transcript().or_else(|| known?.transcript.clone());
        session::project_of(self.env, self.client, known, &self.cwd(), transcript.as_deref())
    }

    /// The calling session as it was last noted, and its project.
    pub fn session(&self, id: &SessionId) -> (Session, Project) {
        let known = Session::read(self.env, id);
        let project = self.project(known.as_ref());
        (known.unwrap_or_else(|| Session::new(id.clone(), self.client, self.env.now)), project)
    }

    /// Writes into `session` what this call says of it.
    pub fn describe(&self, session: &mut Session, project: &Project) {
        let attended = self.presence().map(|presence| presence == Presence::Person);
        session.identify(self.client, self.transcript(), attended);
        session.settle_in(project);
        if !self.env.settings.snapshots {
            session.decline_snapshots();
        }
    }

    /// Stores what this call says of the session, with `change`, and marks the session open.
    pub fn record(
        &self,
        session: &mut Session,
        project: &Project,
        change: impl FnOnce(&mut Session),
    ) -> Result<()> {
        let before = session.update(self.env, |session| {
            let before = session.home.as_ref().map(|home| home.root.clone());
            self.describe(session, project);
            change(session);
            before
        })?;
        if let Some(before) = before.filter(|before| *before != project.root) {
            session.mark_closed(&Store::of(self.env, &before))?;
        }
        if session.declines_snapshots {
            permit::decline(self.env, &session.id)?;
        }
        session.mark_open(self.env, project)
    }
}
