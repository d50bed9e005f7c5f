//! Every record of a project, or of all projects, and the one that a NAME means.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::handoff::{self, Handoff};
use crate::project::Project;
use crate::snapshot::{self, Summary};
use crate::store::{CHECKPOINT_PREFIX, Store};
use crate::wording::ago;
use crate::{Environment, Error, Result, Time, archive, catalog, disk};

#[derive(Clone, Debug)]
pub struct Entry {
    pub id: String,
    pub kind: Kind,
    pub path: PathBuf,
    pub time: Time,
    /// The name of a handoff's archived copy, or a snapshot's session.
    pub name: String,
    pub store: Store,
    /// Unknown for a store that only the shell skill has used.
    pub project: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Handoff,
    /// A handoff of which only the archived copy is left.
    Archived,
    Snapshot(Box<Summary>),
}

impl Entry {
    pub fn is_handoff(&self) -> bool {
        !matches!(self.kind, Kind::Snapshot(_))
    }

    /// Its title and branch.
    pub fn describe(&self) -> (String, Option<String>) {
        match &self.kind {
            Kind::Snapshot(summary) => (summary.title.clone(), summary.branch.clone()),
            _ => Handoff::read_start(&self.path)
                .map_or(("(unreadable)".into(), None), |start| (start.title(), start.meta.branch)),
        }
    }

    pub fn is_checkpoint(&self) -> bool {
        self.kind == Kind::Archived && self.name.starts_with(CHECKPOINT_PREFIX)
    }

    fn answers_to(&self, by: By, name: &str, path: &Path) -> bool {
        let slugs = || {
            let file = self.name.rsplit("--").next().unwrap_or_default().trim_end_matches(".md");
            let undated =
                file.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '_');
            self.is_handoff()
                .then(|| handoff::words(undated))
                .into_iter()
                .chain([handoff::words(&self.describe().0)])
        };
        let words = handoff::words(name);
        match by {
            By::Name => {
                self.id == name
                    || self.path == path
                    || self.name == name
                    || self.name.strip_suffix(".md") == Some(name)
            }
            By::Ticket => {
                self.is_handoff()
                    && self
                        .name
                        .rsplit("--")
                        .skip(1)
                        .any(|folder| folder.eq_ignore_ascii_case(name))
            }
            By::Slug => !words.is_empty() && slugs().any(|own| own == words),
            By::StartOfId => {
                name.len() >= 4
                    && (self.id.starts_with(name)
                        || (!self.is_handoff() && self.name.starts_with(name)))
            }
            By::PartOfSlug => !words.is_empty() && slugs().any(|own| own.contains(&words)),
        }
    }
}

/// The project's records, and those of its removed worktrees, the newest first.
pub fn in_project(env: &Environment, project: &Project) -> Vec<Entry> {
    let mut entries = of(env, project);
    if let Some(repository) = project.repo().map(|repo| repo.common_dir()) {
        for store in Store::all(env).into_iter().filter(|store| *store != project.store) {
            let owner = store.owner().filter(|owner| {
                owner.repository.as_ref() == Some(&repository) && !owner.project.exists()
            });
            entries.extend(
                owner
                    .map(|owner| shelve(&store, Some(&owner.project), named(store.handoffs())))
                    .unwrap_or_default(),
            );
        }
    }
    newest_first(entries)
}

pub fn everywhere(env: &Environment, here: &Project) -> Vec<Entry> {
    let mut entries = of(env, here);
    let own = here.stores(env);
    for store in Store::all(env).into_iter().filter(|store| !own.contains(store)) {
        let owner = store.owner().map(|owner| owner.project);
        match owner
            .as_ref()
            .map(|root| Project::at(env, root))
            .filter(|project| project.store == store)
        {
            Some(project) => entries.extend(of(env, &project)),
            None => entries.extend(shelve(&store, owner.as_deref(), named(store.handoffs()))),
        }
    }
    newest_first(entries)
}

fn newest_first(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.time));
    entries
}

fn of(env: &Environment, project: &Project) -> Vec<Entry> {
    let mut files = catalog::in_tree(project);
    catalog::sort_by_age(project, &mut files, Time::MIN_UTC);
    files.extend(project.stores(env).iter().flat_map(Store::handoffs));
    let live =
        files.into_iter().map(|(path, time)| (archive::name(project, &path), path, time)).collect();
    shelve(&project.store, Some(&project.root), live)
}

fn named(files: Vec<(PathBuf, Time)>) -> Vec<(String, PathBuf, Time)> {
    files
        .into_iter()
        .map(|(path, time)| {
            (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), path, time)
        })
        .collect()
}

/// `live` handoffs, the archived ones that are not among them, and the snapshots.
fn shelve(store: &Store, project: Option<&Path>, live: Vec<(String, PathBuf, Time)>) -> Vec<Entry> {
    let names: HashSet<&str> = live.iter().map(|(name, ..)| name.as_str()).collect();
    let archived = named(disk::files(&store.archive(), |name| {
        handoff::is_markdown(name) && !names.contains(name)
    }));
    let entry = |id, kind, (name, path, time)| Entry {
        id,
        kind,
        path,
        time,
        name,
        store: store.clone(),
        project: project.map(Path::to_owned),
    };
    let handoffs = live
        .into_iter()
        .map(|file| (Kind::Handoff, file))
        .chain(archived.into_iter().map(|file| (Kind::Archived, file)));
    let snapshots = Summary::all(store, Time::MIN_UTC).into_iter().map(|summary| {
        let file =
            (summary.session.clone(), snapshot::path(store, &summary.session), summary.active);
        entry(summary.id(), Kind::Snapshot(Box::new(summary)), file)
    });
    handoffs
        .map(|(kind, file)| entry(catalog::id(&store.dir, &file.0), kind, file))
        .chain(snapshots)
        .collect()
}

/// The ways in which a NAME can match, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum By {
    Name,
    Ticket,
    Slug,
    StartOfId,
    PartOfSlug,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
    /// Also by a ticket's newest handoff, or by part of an id or a title.
    Generous,
    /// For deleting.
    Exact,
}

/// The record that `name` means.
pub fn find<'e>(
    env: &Environment,
    entries: &'e [Entry],
    name: &str,
    matching: Matching,
) -> Result<&'e Entry> {
    let path = disk::canonical(&env.resolve(name.as_ref()));
    for by in [By::Name, By::Ticket, By::Slug, By::StartOfId, By::PartOfSlug] {
        let mut found: Vec<&Entry> =
            entries.iter().filter(|entry| entry.answers_to(by, name, &path)).collect();
        // A session's first words often match the title of the handoff that it filed.
        if found.iter().any(|entry| entry.is_handoff()) {
            found.retain(|entry| entry.is_handoff());
        }
        let problem = match (&found[..], matching) {
            ([], _) => continue,
            ([_], Matching::Exact) if by > By::Slug => "is only part of a name".to_owned(),
            ([only], _) => return Ok(only),
            ([newest, ..], Matching::Generous) if by == By::Ticket => return Ok(newest),
            _ => format!("is ambiguous: it matches {} records", found.len()),
        };
        let options: Vec<String> = found
            .iter()
            .take(5)
            .map(|entry| {
                format!("{} ({}, {})", entry.id, entry.describe().0, ago(entry.time, env.now))
            })
            .collect();
        return Err(Error::refused(
            format!("\"{name}\" {problem}"),
            format!("use an id: {}", options.join(", ")),
        ));
    }
    Err(Error::refused(
        format!("no handoff or snapshot is called \"{name}\""),
        "`handoff list` shows their ids",
    ))
}
