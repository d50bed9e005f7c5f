//! Every record of a project, or of all projects, and the one that a NAME means.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::handoff::{self, Handoff};
use crate::project::Project;
use crate::snapshot::{self, Summary};
use crate::store::Store;
use crate::wording::{ago, some_of};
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

    fn has_ticket(&self, ticket: &str) -> bool {
        self.is_handoff() && self.name.rsplit("--").skip(1).any(|folder| folder.eq_ignore_ascii_case(ticket))
    }

    /// The file name without its date, and the title, as slugs.
    fn slugs(&self) -> [String; 2] {
        let file = self.name.rsplit("--").next().unwrap_or_default().trim_end_matches(".md");
        let file = file.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '_');
        let slug = |text: &str| {
            text.to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join("-")
        };
        [if self.is_handoff() { slug(file) } else { String::new() }, slug(&self.describe().0)]
    }
}

/// The project's records, and those of its removed worktrees, the newest first.
pub fn in_project(env: &Environment, project: &Project) -> Vec<Entry> {
    let mut entries = of(env, project);
    if let Some(repository) = project.repo().map(|repo| repo.common_dir()) {
        for store in Store::all(env).into_iter().filter(|store| *store != project.store) {
            let owner =
                store.owner().filter(|owner| owner.repository.as_ref() == Some(&repository) && !owner.project.exists());
            entries.extend(
                owner.map(|owner| shelve(&store, Some(&owner.project), named(store.handoffs()))).unwrap_or_default(),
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
        match owner.as_ref().map(|root| Project::at(env, root)).filter(|project| project.store == store) {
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
    let live = files.into_iter().map(|(path, time)| (archive::name(project, &path), path, time)).collect();
    shelve(&project.store, Some(&project.root), live)
}

fn named(files: Vec<(PathBuf, Time)>) -> Vec<(String, PathBuf, Time)> {
    files
        .into_iter()
        .map(|(path, time)| (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), path, time))
        .collect()
}

/// `live` handoffs, the archived ones that are not among them, and the snapshots.
fn shelve(store: &Store, project: Option<&Path>, live: Vec<(String, PathBuf, Time)>) -> Vec<Entry> {
    let names: HashSet<&str> = live.iter().map(|(name, ..)| name.as_str()).collect();
    let archived = named(disk::files(&store.archive(), |name| handoff::is_markdown(name) && !names.contains(name)));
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
        let file = (summary.session.clone(), snapshot::path(store, &summary.session), summary.active);
        entry(summary.id(), Kind::Snapshot(Box::new(summary)), file)
    });
    handoffs.map(|(kind, file)| entry(catalog::id(&store.dir, &file.0), kind, file)).chain(snapshots).collect()
}

/// How a NAME may match.
#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
    /// Also by a ticket's newest handoff, or by part of a title.
    Generous,
    /// For deleting.
    Exact,
}

/// The record that `name` means: an id, a file, a ticket, a slug, or part of one.
pub fn find<'e>(env: &Environment, entries: &'e [Entry], name: &str, matching: Matching) -> Result<&'e Entry> {
    let (path, slug) = (disk::canonical(&env.resolve(name.as_ref())), handoff::slug(name));
    let is_generous = matching == Matching::Generous;
    let is_wordy = name.contains(char::is_alphanumeric);
    let tests: [&dyn Fn(&Entry) -> bool; 5] = [
        &|entry| {
            entry.id == name || entry.path == path || entry.name == name || entry.name.strip_suffix(".md") == Some(name)
        },
        &|entry| entry.has_ticket(name),
        &|entry| is_wordy && entry.slugs().contains(&slug),
        &|entry| {
            is_generous
                && name.len() >= 4
                && (entry.id.starts_with(name) || (!entry.is_handoff() && entry.name.starts_with(name)))
        },
        &|entry| is_generous && is_wordy && entry.slugs().iter().any(|own| own.contains(&slug)),
    ];
    for test in tests {
        let mut found: Vec<&Entry> = entries.iter().filter(|entry| test(entry)).collect();
        // A session's first words often match the title of the handoff that it filed.
        if found.iter().any(|entry| entry.is_handoff()) {
            found.retain(|entry| entry.is_handoff());
        }
        match found[..] {
            [] => {}
            [only] => return Ok(only),
            [newest, ..] if is_generous && newest.has_ticket(name) => return Ok(newest),
            _ => {
                let described =
                    |entry: &&Entry| format!("{} ({}, {})", entry.id, entry.describe().0, ago(entry.time, env.now));
                let options: Vec<String> =
                    found.iter().take(5).map(described).chain(found.iter().skip(5).map(|_| String::new())).collect();
                return Err(Error::refused(
                    format!("\"{name}\" is ambiguous: it matches {} records", found.len()),
                    format!("use an id: {}", some_of(&options, 5)),
                ));
            }
        }
    }
    Err(Error::refused(format!("no handoff or snapshot is called \"{name}\""), "`handoff list` shows their ids"))
}
