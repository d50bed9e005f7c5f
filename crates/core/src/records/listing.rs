//! Finds a project's handoffs and snapshots, wherever they are kept: `thoughts/`, `HANDOFF.md`, the
//! private store and its archive.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::handoff::{Handoff, Kind};
use super::record::{Document, Label, Origin, Record};
use super::snapshot::Header;
use super::{dating, key, older};
use crate::Time;
use crate::project::{Project, Shelf, Store, follow_links};
use crate::sys::disk::{self, Listed};
use crate::sys::{Environment, Error, IoContext, Result, paths};

/// Starts the name of every checkpoint.
pub const CHECKPOINT_PREFIX: &str = "checkpoint-";

/// Sets the origin of each record to `project`. Another worktree's committed handoffs are left out,
/// since they reach this one through git.
pub fn placed(
    env: &Environment,
    project: &Project,
    is_here: bool,
    mut records: Vec<Record>,
) -> Vec<Record> {
    if is_here && let Some(store) = project.launch_store(env) {
        for file in env.or_report(store.handoffs()).unwrap_or_default() {
            records.extend(read_listed(env, project, &file));
        }
    }
    records.retain(|record| is_here || record.document().is_none_or(|own| !own.is_committed));
    older::name_threads(&mut records);
    let origin = Arc::new(Origin {
        root: project.root.clone(),
        store: project.store.clone(),
        seed: project.id_seed(env),
        is_here: is_here || project.is_gone,
    });
    for record in &mut records {
        record.origin = origin.clone();
    }
    records
}

/// Handoffs, and what finding them depended on.
#[derive(Default)]
pub struct HandoffListing {
    pub records: Vec<Record>,
    pub looked_at: Vec<PathBuf>,
    pub asked_git: bool,
}

/// The handoffs, checkpoints and notes that changed after `since`, and the one that is current.
pub fn handoffs(env: &Environment, project: &Project, since: Time) -> HandoffListing {
    let store = &project.store;
    let mut found = HandoffListing {
        looked_at: vec![store.shelf(Shelf::Top), store.shelf(Shelf::Archive)],
        ..HandoffListing::default()
    };
    let copies = env
        .or_report(disk::files(&store.shelf(Shelf::Archive), |name| paths::is_markdown(name)))
        .unwrap_or_default();
    let mut copies: HashMap<String, Listed> =
        copies.into_iter().map(|copy| (paths::file_name(&copy.path), copy)).collect();
    let current = current(env, project, &mut found.looked_at);
    let mut keys = HashSet::new();
    // The files that may have come through git, which is asked for their author and date.
    let mut doubtful = HashSet::new();

    for file in
        originals(env, project, current.as_ref().map(|(path, _)| path), &mut found.looked_at)
    {
        let mut key = key::of_path(project, &file.path);
        if !keys.insert(key.clone()) {
            key = key::when_taken(project, &file.path);
        }
        let copy = copies.remove(&key);
        let pointed =
            current.as_ref().filter(|(path, _)| *path == file.path).map(|(_, time)| *time);
        if disk::modified(&file.metadata) <= since && pointed.is_none() {
            continue;
        }
        found.looked_at.push(file.path.clone());
        let is_private = store.holds(&file.path);
        let Some((label, mut document)) =
            read_document(env, project, &file, key.clone(), copy.is_some() || is_private)
        else {
            // It may have been pruned a moment ago.
            if let Some(copy) = copy
                && !file.path.exists()
            {
                copies.insert(key, copy);
            }
            continue;
        };
        let is_copied = copy.is_some_and(|copy| is_up_to_date(&copy, &file));
        document.pointed = pointed;
        document.needs_copy = !is_copied && (is_private || file.path.starts_with(&project.root));
        let was_filed_here = is_copied && document.filed.is_some();
        if !was_filed_here && !is_private && file.path.starts_with(project.top()) {
            doubtful.insert(file.path);
        }
        found.records.push(Record::Document(label, document));
    }
    found.asked_git = !doubtful.is_empty();
    let doubtful = found.records.iter_mut().filter(|record| doubtful.contains(&record.path));
    dating::by_git(env, project, doubtful.collect(), since);

    copies.retain(|_, copy| disk::modified(&copy.metadata) > since);
    add_archived(env, project, copies, &mut found.records);
    give_own_ids(env, project, &mut found.records);
    found.records.retain(|record| record.time > since || record.pointed().is_some());
    found
}

/// A copy is given its original's time. An empty one is what a power cut left.
fn is_up_to_date(copy: &Listed, original: &Listed) -> bool {
    copy.metadata.len() > 0 && disk::modified(&copy.metadata) == disk::modified(&original.metadata)
}

/// What `CURRENT.md` points to, and since when.
fn current(
    env: &Environment,
    project: &Project,
    looked_at: &mut Vec<PathBuf>,
) -> Option<(PathBuf, Time)> {
    if project.is_gone {
        return None;
    }
    let thoughts = project.thoughts();
    let link = thoughts.dir.join("CURRENT.md");
    looked_at.push(link.clone());
    let target = env.or_report(thoughts.current())??;
    looked_at.push(target.clone());
    Some((target, link.symlink_metadata().map_or(env.now, |link| disk::modified(&link))))
}

/// The files that are handoffs, in the order in which they get their keys.
fn originals(
    env: &Environment,
    project: &Project,
    current: Option<&PathBuf>,
    looked_at: &mut Vec<PathBuf>,
) -> Vec<Listed> {
    let mut files = env.or_report(project.store.handoffs()).unwrap_or_default();
    // What is at its path now is another project's.
    if project.is_gone {
        return files;
    }
    for folder in ["handoffs", "shared/handoffs"] {
        let mut tree = env.or_report(project.thoughts().handoffs(folder)).unwrap_or_default();
        tree.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        files.append(&mut tree.files);
        looked_at.append(&mut tree.dirs);
    }
    let in_root = project.root.join("HANDOFF.md");
    let in_root_leads_to =
        in_root.symlink_metadata().is_ok().then(|| follow_links(project, &in_root, None));
    looked_at.push(in_root);
    for path in
        current.cloned().into_iter().chain(in_root_leads_to.and_then(|path| env.or_report(path)))
    {
        if files.iter().all(|file| file.path != path) && !project.store.holds(&path) {
            files.extend(env.or_report(regular_markdown(project, path)).flatten());
        }
    }
    files
}

fn regular_markdown(project: &Project, path: PathBuf) -> Result<Option<Listed>> {
    let Some(metadata) = disk::if_present(path.metadata().context("read", &path))? else {
        return Ok(None);
    };
    if metadata.is_file() && paths::is_markdown(&path) {
        return Ok(Some(Listed { path, metadata }));
    }
    let name = project.relative(&path).unwrap_or_else(|| path.display().to_string());
    Err(Error::refused(
        format!("{name} is not a regular .md file"),
        "point thoughts/CURRENT.md to one",
    ))
}

/// Adds the copies whose originals are gone, and not just renamed.
fn add_archived(
    env: &Environment,
    project: &Project,
    copies: HashMap<String, Listed>,
    records: &mut Vec<Record>,
) {
    let mut sums: HashSet<String> = records.iter().filter_map(identity).collect();
    let mut copies = Vec::from_iter(copies);
    copies.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    for (key, copy) in copies {
        let Some((label, document)) = read_document(env, project, &copy, key, true) else {
            continue;
        };
        let is_archived = document.kind == Kind::Handoff;
        let record = Record::Document(label, Document { is_archived, ..document });
        if identity(&record).is_some_and(|identity| sums.insert(identity)) {
            records.push(record);
        }
    }
}

fn identity(record: &Record) -> Option<String> {
    let document = record.document()?;
    Some(format!("{} {:?}", document.sum, document.filed))
}

/// A file that was copied and then edited has the same id as its original, so it is given a new
/// one.
fn give_own_ids(env: &Environment, project: &Project, records: &mut [Record]) {
    let mut ids = HashSet::new();
    for record in records {
        if !ids.insert(record.id.clone()) {
            record.id = key::id(&project.id_seed(env), &record.key);
        }
    }
}

/// `None` for an empty file, and for one that is reported as unreadable.
fn read_document(
    env: &Environment,
    project: &Project,
    file: &Listed,
    key: String,
    is_known: bool,
) -> Option<(Label, Document)> {
    let handoff = env.or_report(disk::if_present(Handoff::read(&file.path)))??;
    if handoff.is_empty() {
        return None;
    }
    let is_ours = project.store.holds(&file.path);
    let meta = &handoff.meta;
    let by_name = if key.starts_with(CHECKPOINT_PREFIX) { Kind::Checkpoint } else { Kind::Handoff };
    let document = Document {
        kind: if is_ours { meta.kind.unwrap_or(by_name) } else { Kind::Handoff },
        filed: meta.time,
        sum: handoff.sum(),
        done: handoff.done,
        stands_alone: handoff.stands_alone,
        ..Document::default()
    };
    let label = Label {
        id: meta.id.clone().unwrap_or_else(|| key::id(&project.id_seed(env), &key)),
        key,
        path: file.path.clone(),
        title: handoff.title(),
        time: dating::of_text(env, &handoff, &file.metadata, is_known),
        position: meta.position(),
        session: meta.session.clone(),
        thread: handoff.thread(),
        origin: Arc::default(),
    };
    Some((label, document))
}

/// Snapshots, and what was written at compactions.
pub fn session_files(env: &Environment, store: &Store) -> Vec<Listed> {
    let is_record = |name: &str| name.ends_with(".jsonl") || name.ends_with(".md");
    env.or_report(disk::files(&store.shelf(Shelf::Sessions), is_record)).unwrap_or_default()
}

/// The record in a file of a private store.
pub fn read_listed(env: &Environment, project: &Project, file: &Listed) -> Option<Record> {
    if paths::is_markdown(&file.path) {
        let (label, document) =
            read_document(env, project, file, paths::file_name(&file.path), true)?;
        return Some(Record::Document(label, document));
    }
    let header = env.or_report(disk::if_present(Header::read(&file.path)))??;
    Some(Record::of_snapshot(&header, &file.path))
}
