//! A survey gathers what is known of a repository: its projects, their threads and the sessions
//! that are still open. Most hooks and commands start from one. `Survey::catch_up` also writes the
//! snapshots that other sessions left unsaved; `Survey::as_stored` writes none.

use std::iter;

use crate::capture::recovery::{self, Open};
use crate::capture::{Capturer, Moment};
use crate::id::ThreadId;
use crate::project::{Project, State, Store};
use crate::records::Snapshot;
use crate::records::{self, LooseEnd, Record};
use crate::session::Session;
use crate::sys::Environment;
use crate::sys::git::Branches;
use crate::thread::choice::{Situation, Start};
use crate::thread::freshness::NAMED_FOR;
use crate::thread::{self, Decisions, Thread};

/// For how many threads a start asks git whether their edits are still uncommitted.
const MOST_RECHECKED: usize = 12;

/// How far back threads are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Quick, and enough for a start.
    Recent,
    All,
}

/// Whose snapshots are wanted. A person is never briefed from an unattended run such as `claude
/// -p`, nor the other way round.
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
    /// The calling session's thread.
    own: Option<ThreadId>,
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
        let is_for_scripts = record.activity().map(|work| work.unattended);
        self == Self::Everyone
            || is_for_scripts.is_none_or(|is_for_scripts| is_for_scripts == (self == Self::Scripts))
    }
}

impl<'a> Survey<'a> {
    /// Stores the snapshots that other sessions have left unsaved, and closes those that are over.
    /// `own` is the calling session, which is left alone and does not count as running. With
    /// `None`, the threads are as a new session would see them.
    pub fn catch_up(env: &'a Environment, project: &'a Project, own: Option<&Session>) -> Self {
        let mut survey = Self::as_stored(env, project);
        survey.open = recovery::catch_up(env, &Vec::from_iter(survey.projects()), own);
        survey.own = own.map(|own| own.thread());
        survey
    }

    /// For a command that acts on the calling session: its own snapshot is brought up to date too.
    pub fn catch_up_with(
        env: &'a Environment,
        project: &'a Project,
        mut own: Option<&mut Session>,
    ) -> Self {
        if let Some(session) = &mut own {
            catch_up_own(env, project, session);
        }
        Self::catch_up(env, project, own.as_deref())
    }

    /// The repository as it is stored. No snapshot is taken.
    pub fn as_stored(env: &'a Environment, project: &'a Project) -> Self {
        Self { env, project, siblings: project.siblings(env), open: Vec::new(), own: None }
    }

    /// The project in hand comes first.
    pub fn projects(&self) -> impl Iterator<Item = &Project> {
        iter::once(self.project).chain(&self.siblings)
    }

    /// Quick, and enough for a start.
    pub fn recent_threads(&self, audience: Audience) -> Vec<Thread> {
        self.threads(Depth::Recent, audience)
    }

    pub fn all_threads(&self, audience: Audience) -> Vec<Thread> {
        self.threads(Depth::All, audience)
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
                Survey {
                    env: self.env,
                    project: &project,
                    siblings: Vec::new(),
                    open: Vec::new(),
                    own: None,
                }
                .stored_threads(Depth::All, Audience::Everyone)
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

    /// The threads, with what git and the running sessions say of them.
    pub fn threads(&self, depth: Depth, audience: Audience) -> Vec<Thread> {
        let mut threads = self.stored_threads(depth, audience);
        let running = self.open.iter().filter(|open| open.is_running);
        let taken = Vec::from_iter(running.filter_map(|open| open.session.thread_in_hand()));
        let branches = self.project.checkout.as_ref().map(Branches::of);
        let named_for = NAMED_FOR.max(self.env.settings.max_age);
        let mut rechecks_left = MOST_RECHECKED;
        for thread in threads.iter_mut().filter(|thread| thread.is_open()) {
            thread.is_running = taken.contains(&thread.id);
            if depth == Depth::Recent && !thread.is_fresh(self.env.now, named_for) {
                continue;
            }
            if let Some(branches) = &branches {
                self.follow_branch(thread, branches);
            }
            // Opening the repository is slow, so a start asks only where the answer decides.
            if depth == Depth::All {
                self.recheck_loose_ends(thread);
            } else if depends_on_git(thread) && rechecks_left > 0 {
                rechecks_left -= 1;
                self.recheck_loose_ends(thread);
            } else if depends_on_git(thread) {
                thread.loose_ends.clear();
            }
        }
        threads
    }

    fn follow_branch(&self, thread: &mut Thread, branches: &Branches) {
        thread.follow_branch(branches);
        if thread.is_unfinished() && thread.has_left_lost_branch(branches) {
            // Edits that are still uncommitted have come along to the present branch.
            self.recheck_loose_ends(thread);
            thread.has_lost_branch = !thread.loose_ends.contains(&LooseEnd::Uncommitted);
        }
    }

    /// The threads as their records have them.
    pub fn stored_threads(&self, depth: Depth, audience: Audience) -> Vec<Thread> {
        let env = self.env;
        let decisions =
            Vec::from_iter(self.projects().enumerate().map(|(index, project)| Decisions {
                root: project.root.clone(),
                is_here: index == 0 || project.is_gone,
                state: State::read(env, &project.store),
            }));
        // However old their records are, these threads are being worked on.
        let resumed = decisions.iter().flat_map(|decisions| &decisions.state.resumed);
        let resumed = resumed
            .filter(|(_, resumed)| env.now - resumed.at < NAMED_FOR.max(env.settings.max_age));
        let mut wanted = Vec::from_iter(resumed.map(|(id, _)| id.clone()).chain(self.own.clone()));
        wanted.extend(self.open.iter().map(|open| open.session.thread()));

        let mut records = Vec::new();
        for (index, project) in self.projects().enumerate() {
            records.extend(match depth {
                Depth::Recent => records::recent(env, project, index == 0, &wanted),
                Depth::All => records::all(env, project, index == 0),
            });
        }
        records.retain(|record| audience.may_see(record));
        thread::group(records, &decisions, self.env.now, self.env.settings.max_age)
    }

    /// Drops the loose ends that git shows to be settled. Edits may have been committed, which also
    /// answers "shall I commit this?", and a rebase may have been finished.
    pub fn recheck_loose_ends(&self, thread: &mut Thread) {
        let project =
            self.projects().find(|project| project.root == thread.dir).unwrap_or(self.project);
        let mut works = thread.records.iter().filter_map(|record| record.activity());
        let ends = &mut thread.loose_ends;
        if ends.contains(&LooseEnd::Operation) {
            let is_under_way = project.repo().is_some_and(|repo| repo.operation().is_some());
            ends.retain(|end| *end != LooseEnd::Operation || is_under_way);
        }
        if !ends.contains(&LooseEnd::Uncommitted) {
            return;
        }
        let mut edits = works.clone().flat_map(|work| &work.uncommitted);
        if edits.any(|(file, then)| edit_state(project, file, then) == EditState::Uncommitted) {
            return;
        }
        let mut last_edits = works.next().into_iter().flat_map(|work| &work.uncommitted);
        let is_answered =
            last_edits.any(|(file, then)| edit_state(project, file, then) == EditState::Committed);
        ends.retain(|end| match end {
            LooseEnd::Uncommitted => false,
            LooseEnd::Question => !is_answered,
            _ => true,
        });
    }
}

/// Brings the calling session's snapshot up to date, which also settles its thread.
pub fn catch_up_own(
    env: &Environment,
    project: &Project,
    session: &mut Session,
) -> Option<Snapshot> {
    env.or_report(session.update(env, |session| session.settle_in(project)))?;
    env.or_report(session.mark_open(env, project))?;
    env.or_report(Capturer::new(env, project).save(session, Moment::InSession))?
}

#[derive(PartialEq)]
enum EditState {
    Uncommitted,
    Committed,
    Undone,
}

/// `then` is what HEAD had in the file's place when the edit was captured.
fn edit_state(project: &Project, file: &str, then: &Option<String>) -> EditState {
    let path = project.root.join(file);
    match project.repo() {
        Some(repo) if repo.committed(&path) != *then => EditState::Committed,
        Some(repo) if repo.differs(&path) => EditState::Uncommitted,
        _ => EditState::Undone,
    }
}

/// Whether only git can say if the thread is still unfinished.
fn depends_on_git(thread: &Thread) -> bool {
    let has_edits = thread.loose_ends.contains(&LooseEnd::Uncommitted);
    thread.is_unfinished()
        && !thread.is_handed_off()
        && thread.loose_ends.iter().all(|end| match end {
            LooseEnd::Operation | LooseEnd::Uncommitted => true,
            LooseEnd::Question => has_edits,
            _ => false,
        })
}
