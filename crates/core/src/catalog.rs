//! Finds a project's handoffs, and dates them.

use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use handoff_transcript::text;

use crate::git::{Repo, command};
use crate::handoff::{self, Handoff};
use crate::project::Project;
use crate::store::{State, link, reach};
use crate::{Environment, Error, Result, Time, archive, disk, fingerprint};

/// The id of the handoff whose archived copy has this name.
pub(crate) fn id(store: &Path, name: &str) -> String {
    fingerprint(format!("{}/{name}", store.file_name().unwrap_or_default().display()), 7)
}

/// `path` as a person in the project would write it.
pub fn place(env: &Environment, project: &Project, path: &Path) -> String {
    let path = link::in_tree(project, path);
    text::safe_line(
        &disk::relative(&path, &project.root).unwrap_or_else(|| env.abbreviate(&path)),
        300,
    )
}

pub fn read(env: &Environment, project: &Project, path: &Path) -> Result<Handoff> {
    let mut handoff = Handoff::read(path)?;
    (handoff.id, handoff.place) =
        (id(&project.store.dir, &archive::name(project, path)), place(env, project, path));
    Ok(handoff)
}

/// The handoff that was at `path`, from there or from the archive.
pub fn reread(env: &Environment, project: &Project, path: &Path) -> Option<Handoff> {
    // A checkout may have put a link there since.
    let original = if path.starts_with(&project.root) {
        markdown_at(project, path).ok().flatten()
    } else {
        Some(path.to_owned())
    };
    original
        .and_then(|path| read(env, project, &path).ok())
        .or_else(|| read(env, project, &archive::path(project, path)).ok())
}

fn markdown_at(project: &Project, path: &Path) -> Result<Option<PathBuf>> {
    path.symlink_metadata().map_or(Ok(None), |_| {
        reach(project, path, None).and_then(|end| only_markdown(project, end))
    })
}

fn only_markdown(project: &Project, path: PathBuf) -> Result<Option<PathBuf>> {
    match path.metadata() {
        Err(_) => Ok(None),
        Ok(metadata) if metadata.is_file() && handoff::is_markdown(&path) => Ok(Some(path)),
        Ok(_) => {
            let name = project.relative(&path).unwrap_or_else(|| path.display().to_string());
            Err(Error::refused(
                format!("{name} is not a regular .md file"),
                "point thoughts/CURRENT.md to one",
            ))
        }
    }
}

/// What `CURRENT.md` points to, if that is there.
pub(crate) fn pointed_to(project: &Project) -> Result<Option<PathBuf>> {
    project.thoughts().current()?.map_or(Ok(None), |path| only_markdown(project, path))
}

/// Every handoff in the project's tree, with the date of its file.
pub(crate) fn in_tree(project: &Project) -> Vec<(PathBuf, Time)> {
    let mut found = project.thoughts().handoffs("handoffs");
    found.extend(project.thoughts().handoffs("shared/handoffs"));
    for path in [pointed_to(project), markdown_at(project, &project.root.join("HANDOFF.md"))]
        .into_iter()
        .flatten()
        .flatten()
    {
        let is_new =
            found.iter().all(|(known, _)| *known != path) && !path.starts_with(&project.store.dir);
        found.extend(
            path.metadata()
                .ok()
                .filter(|_| is_new)
                .map(|metadata| (path, disk::modified(&metadata))),
        );
    }
    found
}

/// Sorts `files`, the newest first. One that git tracks, unchanged, is never younger than its last commit.
pub(crate) fn sort_by_age(project: &Project, files: &mut [(PathBuf, Time)], horizon: Time) {
    if let Some(repo) = project.repo() {
        let changes = repo.last_changes(
            files.iter().filter(|(_, changed)| *changed > horizon).map(|(path, _)| path.as_path()),
            horizon,
        );
        for (path, changed) in files.iter_mut() {
            if let Some(change) =
                changes.get(path).filter(|change| change.at < *changed && !repo.differs(path))
            {
                *changed = change.at;
            }
        }
    }
    disk::sort_newest_first(files);
}

/// The handoffs that could be current. What could not be read is added to `faults`.
pub(crate) fn candidates(
    env: &Environment,
    project: &Project,
    state: &State,
    horizon: Time,
    faults: &mut Vec<Error>,
) -> Vec<Handoff> {
    let [pointed, root] =
        [pointed_to(project), markdown_at(project, &project.root.join("HANDOFF.md"))]
            .map(|found| found.map_err(|fault| faults.push(fault)).ok().flatten());
    let private = project
        .stores(env)
        .into_iter()
        .filter_map(|store| store.newest_handoff())
        .map(|(path, _)| path);
    let paths = pointed
        .clone()
        .or_else(|| newest_in_thoughts(project, horizon))
        .into_iter()
        .chain(private)
        .chain(root);
    let mut handoffs: Vec<Handoff> = paths
        .filter_map(|path| read(env, project, &path).map_err(|fault| faults.push(fault)).ok())
        .collect();

    handoffs.extend(
        displaced_on_this_branch(project, state, &handoffs)
            .and_then(|path| reread(env, project, path)),
    );
    if let Some(pin) = state.pin.as_ref().filter(|pin| pointed.is_none() || pin.current == pointed)
    {
        handoffs.retain(|handoff| handoff.path != pin.path);
        handoffs.extend(reread(env, project, &pin.path).map(|mut handoff| {
            handoff.resumed = Some(pin.resumed.clone());
            handoff
        }));
    }
    handoffs.retain(|handoff| !handoff.is_empty());
    let top = project.git_root().unwrap_or(&project.root);
    handoffs
        .iter_mut()
        .filter(|handoff| handoff.path.starts_with(top))
        .for_each(|handoff| date_and_attribute(project, handoff, horizon));
    handoffs
}

fn newest_in_thoughts(project: &Project, horizon: Time) -> Option<PathBuf> {
    let mut files = project.thoughts().handoffs("handoffs");
    sort_by_age(project, &mut files, horizon);
    files.into_iter().next().map(|(path, _)| path)
}

/// Filing on another branch moves the pointers on, but not the work on this one.
fn displaced_on_this_branch<'s>(
    project: &Project,
    state: &'s State,
    handoffs: &[Handoff],
) -> Option<&'s Path> {
    let branch = (!state.latest.is_empty()).then(|| project.branch()).flatten()?;
    let path = state.latest.get(&branch)?;
    let changed = disk::modified(&path.metadata().ok()?);
    let displaces = |other: &Handoff| {
        other.changed > changed
            && other.meta.branch.as_ref().is_some_and(|theirs| *theirs != branch)
    };
    handoffs.iter().any(displaces).then_some(path)
}

/// A clone is not news, and a teammate's handoff is not this user's work.
fn date_and_attribute(project: &Project, handoff: &mut Handoff, horizon: Time) {
    let mut between = handoff
        .path
        .ancestors()
        .skip(1)
        .take_while(|dir| dir.starts_with(&project.root) && *dir != project.root);
    let submodule = between.find(|dir| dir.join(".git").exists()).and_then(Repo::open);
    let Some(repo) = submodule.as_ref().or_else(|| project.repo()) else { return };
    let change = repo.last_changes([handoff.path.as_path()], horizon).remove(&handoff.path);
    let Some(mut change) = change.filter(|_| !repo.differs(&handoff.path)) else { return };
    // The edge of a shallow clone counts as the handoff's own commit only if the handoff was filed just before it.
    if change.is_edge
        && handoff.meta.time.is_none_or(|filed| change.at - filed > TimeDelta::hours(1))
    {
        (change.at, change.author) = (handoff.meta.time.unwrap_or(change.at), None);
    }
    handoff.changed = handoff.changed.min(change.at);
    let is_mine = |email: &str| {
        let matches = |mine: String| mine.eq_ignore_ascii_case(email);
        repo.user_email().is_some_and(matches)
            || command::author_email(&repo.top).is_some_and(matches)
    };
    handoff.committer = match &change.author {
        Some((_, email)) if is_mine(email) => None,
        Some((name, _)) => Some(text::safe_line(name, 40)),
        None => Some("someone".to_owned()),
    };
}
