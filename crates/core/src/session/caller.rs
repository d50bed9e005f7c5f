//! Who is running the `handoff` command: a person in a shell, or an agent in a session.

use std::path::PathBuf;

use super::steps::Session;
use super::whereabouts::project_of;
use crate::client::{Client, Terminal};
use crate::id::SessionId;
use crate::project::Project;
use crate::sys::Environment;
use crate::sys::process::Process;

pub struct Caller {
    pub project: Project,
    /// `None` in a plain shell, and where the command is about another project than the session's.
    pub session: Option<Session>,
    /// Whether an agent is running the command, whatever project it is about.
    pub is_agent: bool,
    /// The root of the project whose files the caller may file.
    pub own_root: PathBuf,
}

impl Caller {
    pub fn find(env: &mut Environment) -> Self {
        let named = env.named_project.take();
        let mut caller = Self::in_own_project(env);
        if let Some(dir) = &named {
            let project = Project::at(env, dir);
            caller.session.take_if(|_| project.root != caller.project.root);
            if !caller.is_agent {
                caller.own_root.clone_from(&project.root);
            }
            caller.project = project;
        }
        env.named_project = named;
        caller
    }

    fn in_own_project(env: &Environment) -> Self {
        let Some(session) = named_by_variable(env) else {
            let project = project_of(env, Client::default(), None, &env.cwd, None);
            let session = running_above(env, &project);
            return Self {
                own_root: project.root.clone(),
                project,
                is_agent: session.is_some(),
                session,
            };
        };
        let transcript = session.find_transcript(env).or(session.transcript.clone());
        let project =
            project_of(env, session.client, Some(&session), &env.cwd, transcript.as_deref());
        Self { own_root: project.root.clone(), project, session: Some(session), is_agent: true }
    }
}

/// One agent may have been started from another's shell. The later session is the inner one.
fn named_by_variable(env: &Environment) -> Option<Session> {
    let mut sessions = Vec::new();
    for client in Client::all() {
        let Some(id) = client.session_variable.and_then(Environment::variable) else { continue };
        let id = SessionId::new(&id);
        sessions.push(match Session::read(env, &id) {
            Some(session) => (Some(session.run.started), session),
            None => (None, Session::new(id, client, env.now)),
        });
    }
    sessions.into_iter().max_by_key(|(started, _)| *started).map(|(_, session)| session)
}

/// The session of a client that tells its shell nothing, but is this command's ancestor.
fn running_above(env: &Environment, project: &Project) -> Option<Session> {
    let mut sessions = Session::open_in(env, &project.store, None);
    sessions.retain(|session| match session.client.terminal {
        Terminal::Ancestor(programs) => {
            session.run.process.is_some() && session.run.process == Process::above(programs)
        }
        _ => false,
    });
    sessions.into_iter().max_by_key(|session| session.run.started)
}
