//! Reads what choosing needs, so that choosing need read nothing.

use std::iter;

use crate::capture::recovery::{self, Open};
use crate::project::{Project, State, Store};
use crate::records::{self, LooseEnd, Record};
use crate::session::Session;
use crate::sys::Environment;
use crate::sys::git::Repo;
use crate::thread::choice::{Situation, Start};
use crate::thread::{self, Decisions, Thread};

/// For how many threads a start asks git whether their edits are still uncommitted.
const MOST_RECHECKED: usize = 12;

/// People and scripts never get each other's snapshots.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    People,
    Scripts,
    Everyone,
}

/// A repository's projects and open sessions, with every snapshot up to date.
pub struct Survey<'a> {
    env: &'a Environment,
    pub project: &'a Project,
    pub siblings: Vec<Project>,
    pub open: Vec<Open>,
}

impl Audience {
    pub fn of(session: Option<&Session>) -> Self {
        if session.is_some_and(|session| session.attended == Some(false)) {
            Self::Scripts
        } else {
            Self::People
        }
    }

    fn may_see(self, record: &Record) -> bool {
        let is_for_scripts = record.work.as_ref().map(|work| work.unattended);
        self == Self::Everyone
            || is_for_scripts.is_none_or(|is_for_scripts| is_for_scripts == (self == Self::Scripts))
    }
}

impl<'a> Survey<'a> {
    pub fn new(env: &'a Environment, project: &'a Project, own: Option<&Session>) -> Self {
        let mut survey = Self { env, project, siblings: project.siblings(env), open: Vec::new() };
        survey.open = recovery::catch_up(env, &Vec::from_iter(survey.projects()), own);
        survey
    }

    /// One project as it is stored.
    pub fn of_one(env: &'a Environment, project: &'a Project) -> Self {
        Self { env, project, siblings: Vec::new(), open: Vec::new() }
    }

    /// The project in hand comes first.
    pub fn projects(&self) -> impl Iterator<Item = &Project> {
        iter::once(self.project).chain(&self.siblings)
    }

    /// Quick, and enough for a start.
    pub fn recent_threads(&self, audience: Audience) -> Vec<Thread> {
        self.threads(records::recent, audience, MOST_RECHECKED)
    }

    pub fn all_threads(&self, audience: Audience) -> Vec<Thread> {
        self.threads(records::all, audience, usize::MAX)
    }

    /// Those of every other project on the machine.
    pub fn other_projects_threads(&self) -> Vec<Thread> {
        let mut stores = self.env.or_report(Store::all(self.env)).unwrap_or_default();
        let launch_store = self.project.launch_store(self.env);
        stores.retain(|store| {
            self.projects().all(|own| own.store != *store) && Some(store) != launch_store.as_ref()
        });
        let projects = stores.into_iter().map(|store| Project::of_store(self.env, store));
        projects
            .flat_map(|project| {
                Survey::of_one(self.env, &project).threads(records::all, Audience::Everyone, 0)
            })
            .collect()
    }

    pub fn situation<'t>(&self, start: Start, threads: &'t [Thread]) -> Situation<'t> {
        let env = self.env;
        let position = self.project.position();
        let branch = position.branch.or(position.head.map(|_| records::DETACHED.to_owned()));
        Situation {
            start,
            threads,
            branch,
            now: env.now,
            max_age: env.settings.max_age,
            load: env.settings.load,
        }
    }

    fn threads(
        &self,
        list: fn(&Environment, &Project, bool) -> Vec<Record>,
        audience: Audience,
        most: usize,
    ) -> Vec<Thread> {
        let mut records = Vec::new();
        let mut decisions = Vec::new();
        for (index, project) in self.projects().enumerate() {
            records.extend(
                list(self.env, project, index == 0)
                    .into_iter()
                    .filter(|record| audience.may_see(record)),
            );
            let state = State::read(self.env, &project.store);
            decisions.push(Decisions {
                root: project.root.clone(),
                is_here: index == 0 || !project.root.exists(),
                state,
            });
        }
        let mut threads =
            thread::group(records, &decisions, self.env.now, self.env.settings.max_age);
        let running = self.open.iter().filter(|open| open.is_running);
        let taken: Vec<String> = running.filter_map(|open| open.session.thread_in_hand()).collect();
        for thread in &mut threads {
            thread.is_running = taken.contains(&thread.id);
        }
        // Opening the repository is slow, so at a start only a thread that hangs on it is checked.
        let hangs_on_git = |thread: &&mut Thread| {
            let has_other_ends = thread.is_handed_off() || !thread.loose_ends.iter().all(is_in_git);
            thread.is_open() && thread.is_unfinished() && (most == usize::MAX || !has_other_ends)
        };
        for (index, thread) in threads.iter_mut().filter(hangs_on_git).enumerate() {
            if index < most {
                self.drop_tied_ends(thread);
            } else {
                thread.loose_ends.clear();
            }
        }
        threads
    }

    /// Edits may have been committed since, and a rebase finished.
    pub fn drop_tied_ends(&self, thread: &mut Thread) {
        let project =
            self.projects().find(|project| project.root == thread.dir).unwrap_or(self.project);
        let is_uncommitted = |repo: &Repo, file: &str, then: &Option<String>| {
            let path = project.root.join(file);
            repo.committed(&path) == *then && repo.differs(&path)
        };
        let files = || {
            thread.records.iter().flat_map(|record| &record.work).flat_map(|work| &work.uncommitted)
        };
        thread.loose_ends.retain(|end| match end {
            LooseEnd::Operation => project.repo().is_some_and(|repo| repo.operation().is_some()),
            LooseEnd::Uncommitted => project
                .repo()
                .is_some_and(|repo| files().any(|(file, then)| is_uncommitted(repo, file, then))),
            _ => true,
        });
    }
}

fn is_in_git(end: &LooseEnd) -> bool {
    matches!(end, LooseEnd::Operation | LooseEnd::Uncommitted)
}
