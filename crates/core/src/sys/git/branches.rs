//! Says whether the branch on which some work was done still exists, was renamed or was deleted. A
//! thread follows its branch through a rename, and is finished once the branch is gone.
//!
//! Git keeps no list of deleted branches, so the answer comes from its reflogs: `git branch -m`
//! writes a line in them, and so does each checkout.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use git2::{ErrorCode, Oid, Reflog, Repository};

use super::checkout::{Checkout, Position};
use super::repo::GitResult;
use crate::Time;
use crate::sys::{disk, paths};

/// A branch may be made this long after the last thing that the transcript shows of its session.
const MADE_WITHIN_SECONDS: i64 = 300;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// It is still there, under this name.
    Alive(String),
    /// It was deleted, or it is not checked out and its upstream is gone.
    Finished,
    /// This clone never had it.
    NeverHere,
    /// Git cannot say, as when it keeps no reflogs.
    Unknown,
}

/// Answers for any number of branches, and reads each of git's files once.
pub struct Branches<'c> {
    checkout: &'c Checkout,
    in_use: OnceCell<Vec<String>>,
    /// The first lines of each branch's reflog.
    log_starts: RefCell<HashMap<String, String>>,
    history: OnceCell<Option<History>>,
}

/// What the reflogs say of checkouts and renames.
#[derive(Default)]
struct History {
    /// The time from which nothing has expired from HEAD's reflog.
    complete_since: i64,
    /// For each branch, the commits at which HEAD came to it or left it, and when.
    visits: HashMap<String, Vec<(Oid, i64)>>,
    /// When, from which name and to which, the earliest first.
    renames: Vec<(i64, String, String)>,
}

impl<'c> Branches<'c> {
    pub fn of(checkout: &'c Checkout) -> Self {
        let (in_use, log_starts, history) = Default::default();
        Self { checkout, in_use, log_starts, history }
    }

    /// The fate of the branch on which the work tree stood at `position`, at `time`.
    pub fn fate(&self, position: &Position, time: Time) -> Fate {
        // A name that is not Unicode cannot be looked up again.
        let Some(name) = position.branch.as_deref().filter(|name| !name.contains('\u{fffd}'))
        else {
            return Fate::Unknown;
        };
        // This is the usual case, and it is settled without opening the repository.
        if self.is_in_use(name) && self.predates(name, position, time) {
            return Fate::Alive(name.to_owned());
        }
        let Ok(repo) = self.checkout.repo() else { return Fate::Unknown };
        self.trace(&repo.repo, name, position, time).unwrap_or(Fate::Unknown)
    }

    /// When HEAD last came to the branch or left it.
    pub fn last_visit(&self, name: &str) -> Option<Time> {
        let (_, time) = self.history()?.visits.get(name)?.first()?;
        Time::from_timestamp(*time, 0)
    }

    fn is_in_use(&self, name: &str) -> bool {
        let in_use = || self.checkout.branches_in_use().unwrap_or_default();
        self.checkout.position().branch.as_deref() == Some(name)
            || self.in_use.get_or_init(in_use).iter().any(|branch| branch == name)
    }

    /// Whether the branch that now has this name already existed at `time`, and is not a later one
    /// of the same name.
    fn predates(&self, name: &str, position: &Position, time: Time) -> bool {
        let mut starts = self.log_starts.borrow_mut();
        let log = starts.entry(name.to_owned()).or_insert_with(|| self.read_log_start(name));
        // A line is `OLD NEW NAME <ADDRESS> SECONDS ZONE`, a tab, and a message.
        let created = log.split('\t').next().and_then(|line| line.rsplit(' ').nth(1)?.parse().ok());
        let Some((created, head)): Option<(i64, _)> = created.zip(position.head.as_ref()) else {
            return true;
        };
        let delay = created - time.timestamp();
        delay < 0 || (delay < MADE_WITHIN_SECONDS && log.contains(head))
    }

    /// Empty if git keeps no such file.
    fn read_log_start(&self, name: &str) -> String {
        let path = self.checkout.common_dir.join("logs/refs/heads").join(name);
        if !paths::stays_inside(name) {
            return String::new();
        }
        disk::read_start(&path, 4096).unwrap_or_default()
    }

    fn trace(&self, repo: &Repository, name: &str, at: &Position, time: Time) -> GitResult<Fate> {
        if exists(repo, &format!("refs/heads/{name}"))?
            && (self.predates(name, at, time) || !self.is_name_reused(repo, name, at)?)
        {
            return self.fate_of_existing(repo, name);
        }
        let Some(history) = self.history() else { return Ok(Fate::Unknown) };
        let mut latest = name;
        for (when, from, to) in &history.renames {
            if from == latest && *when >= time.timestamp() {
                latest = to;
            }
        }
        if latest != name && exists(repo, &format!("refs/heads/{latest}"))? {
            return self.fate_of_existing(repo, latest);
        }
        let is_own_clone = at.clone.is_some() && at.clone == self.checkout.position().clone;
        Ok(if latest != name || history.visits.contains_key(name) {
            Fate::Finished
        } else if !is_own_clone {
            Fate::NeverHere
        } else if history.complete_since <= time.timestamp() {
            // It was only ever checked out in a worktree, whose reflog has gone with it.
            Fate::Finished
        } else {
            Fate::Unknown
        })
    }

    /// Whether HEAD was once on a branch of this name that is not the one that has it now.
    fn is_name_reused(&self, repo: &Repository, name: &str, at: &Position) -> GitResult<bool> {
        let log = repo.reflog(&format!("refs/heads/{name}"))?;
        let Some(creation) = log.iter().next_back() else { return Ok(false) };
        let tips: Vec<Oid> = log.iter().map(|entry| entry.id_new()).collect();
        let head = at.head.as_deref().unwrap_or_default();
        // A branch that is put back at its old commit, after a mistake, is the same branch.
        let is_restored = tips.iter().any(|tip| tip.to_string().starts_with(head))
            && creation.message_bytes().is_none_or(|message| !message.ends_with(b"from HEAD"));
        let visits = self.history().and_then(|history| history.visits.get(name));
        let created = creation.committer().when().seconds();
        let mut visits = visits.into_iter().flatten();
        Ok(!is_restored && visits.any(|(commit, when)| *when < created || !tips.contains(commit)))
    }

    fn fate_of_existing(&self, repo: &Repository, name: &str) -> GitResult<Fate> {
        // An error here means that the branch has no upstream, or one that is never fetched.
        if !self.is_in_use(name)
            && let Ok(upstream) = repo.branch_upstream_name(&format!("refs/heads/{name}"))
            && !exists(repo, &String::from_utf8_lossy(&upstream))?
            // A clone of an empty repository gives its first branch an upstream that never was.
            && !self.read_log_start(name).contains("\tcommit (initial)")
        {
            return Ok(Fate::Finished);
        }
        Ok(Fate::Alive(name.to_owned()))
    }

    /// `None` if there are no reflogs to go by.
    fn history(&self) -> Option<&History> {
        let read = || History::read(&self.checkout.repo().ok()?.repo).ok()?;
        self.history.get_or_init(read).as_ref()
    }
}

impl History {
    fn read(repo: &Repository) -> GitResult<Option<Self>> {
        let of_head = repo.reflog("HEAD")?;
        let Some(oldest) = of_head.iter().next_back() else { return Ok(None) };
        let mut history = Self::default();
        if !oldest.id_old().is_zero() {
            history.complete_since = oldest.committer().when().seconds();
        }
        history.add(&of_head);
        // A branch that is renamed while it is not checked out has that in its own log alone.
        for branch in repo.references_glob("refs/heads/*")? {
            history.add(&repo.reflog(&String::from_utf8_lossy(branch?.name_bytes()))?);
        }
        // A reflog is read from its newest line, and the sort keeps the order within a second.
        history.renames.reverse();
        history.renames.sort_by_key(|(when, ..)| *when);
        Ok(Some(history))
    }

    fn add(&mut self, log: &Reflog) {
        for entry in log.iter() {
            let message = String::from_utf8_lossy(entry.message_bytes().unwrap_or_default());
            let when = entry.committer().when().seconds();
            if let Some(names) = message.strip_prefix("checkout: moving from ")
                && let Some((from, to)) = names.split_once(" to ")
            {
                for (name, commit) in [(from, entry.id_old()), (to, entry.id_new())] {
                    self.visits.entry(name.to_owned()).or_default().push((commit, when));
                }
            } else if let Some(names) = message.strip_prefix("Branch: renamed refs/heads/")
                && let Some((from, to)) = names.split_once(" to refs/heads/")
            {
                self.renames.push((when, from.to_owned(), to.to_owned()));
            }
        }
    }
}

fn exists(repo: &Repository, reference: &str) -> GitResult<bool> {
    match repo.find_reference(reference) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(false),
        found => found.map(|_| true),
    }
}
