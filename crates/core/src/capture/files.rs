//! Works out which files a session changed. A transcript names those of its editing tools, but only
//! the disk and git can show what a shell command wrote. `dirty` is the list from `git status`, if
//! git answered.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use handoff_transcript::{Digest, Masked};

use crate::Time;
use crate::project::Project;
use crate::sys::git::Repo;
use crate::sys::{Environment, disk, paths};

/// How many files are dated on disk, and how many are compared with HEAD if git does not answer.
const MAX_DATED: usize = 2000;
const MAX_COMPARED: usize = 100;
/// Files are dated by a coarser clock than the transcript.
const TICK: TimeDelta = TimeDelta::milliseconds(20);
const SLACK: TimeDelta = TimeDelta::seconds(1);

/// Where Linux and macOS keep temporary files.
const SCRATCH: [&str; 5] = ["/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var"];

type Dirty<'d> = Option<&'d BTreeSet<PathBuf>>;

/// Adds the files that shell commands changed, and makes all paths relative to the project.
pub fn settle(env: &Environment, project: &Project, digest: &mut Digest, dirty: Dirty) {
    let cwd = digest.cwd.as_deref().map(|cwd| PathBuf::from(handoff_transcript::join(cwd, "")));
    let mut files =
        Vec::from_iter(by_shell(project, digest, dirty).iter().map(|file| Masked::path(file)));
    files
        .extend(digest.files.iter().filter_map(|file| spelled(env, project, cwd.as_deref(), file)));
    // Of a file that is named twice, the later mention stays.
    let mut seen = HashSet::new();
    digest.files = files.into_iter().rev().filter(|file| seen.insert(file.to_string())).collect();
    digest.files.reverse();
    digest.maybe_edited.clear();

    let dirs = digest
        .checks
        .iter_mut()
        .map(|check| &mut check.dir)
        .chain(digest.runs.iter_mut().map(|run| &mut run.dir));
    for path in dirs.chain(&mut digest.looked) {
        if let Some(relative) = relative_by_text(project, cwd.as_deref(), Path::new(&**path)) {
            *path = path.shortened_to(&relative);
        }
    }
}

/// How a briefing names `file`. `None` for a scratch file outside the project.
fn spelled(
    env: &Environment,
    project: &Project,
    cwd: Option<&Path>,
    file: &Masked,
) -> Option<Masked> {
    let path = Path::new(&**file);
    let name = project
        .relative(path)
        .or_else(|| relative_by_text(project, cwd, path))
        .or_else(|| (!is_scratch(env, file)).then(|| env.abbreviate(path)))?;
    Some(file.shortened_to(&name))
}

/// `path` from the project's root or from the session's directory, without asking the disk.
fn relative_by_text(project: &Project, cwd: Option<&Path>, path: &Path) -> Option<String> {
    paths::relative(path, &project.root).or_else(|| paths::relative(path, cwd?))
}

fn is_scratch(env: &Environment, file: &str) -> bool {
    let path = Path::new(file);
    path.starts_with(std::env::temp_dir())
        || SCRATCH.iter().any(|dir| path.starts_with(dir))
        || path.starts_with(env.drafts_dir())
        || file.contains("/.claude/")
}

/// The files that shell commands changed: those that one names, and those that changed while one
/// ran.
fn by_shell(project: &Project, digest: &Digest, dirty: Dirty) -> Vec<String> {
    let repo = project.repo();
    let named = digest.maybe_edited.iter().map(|path| paths::normal(&project.root.join(&**path)));
    let named = named.collect::<BTreeSet<_>>().into_iter().filter(|path| {
        let times = modified(path).zip(digest.started);
        let is_new = times.is_some_and(|(time, started)| time >= started - SLACK);
        dirty.is_some_and(|dirty| dirty.contains(path))
            || (is_new && repo.is_none_or(|repo| !repo.ignores(path)))
    });
    // A formatter names no file. An untracked file that appeared meanwhile is more likely from a
    // build, and is left out.
    let most = if digest.shell_spans.is_empty() { 0 } else { MAX_DATED };
    let unnamed = dirty.into_iter().flatten().take(most).filter(|path| {
        modified(path).is_some_and(|time| is_during_a_command(time, digest))
            && project.is_committed(path)
    });
    named.chain(unnamed.cloned()).filter_map(|path| project.relative(&path)).collect()
}

fn modified(path: &Path) -> Option<Time> {
    Some(disk::modified(&path.symlink_metadata().ok().filter(|file| file.is_file())?))
}

fn is_during_a_command(time: Time, digest: &Digest) -> bool {
    let latest = (time + TICK).timestamp_millis();
    let earliest = (time - SLACK).timestamp_millis();
    digest.shell_spans.iter().any(|&(from, to)| from <= latest && to >= earliest)
}

/// Those of `files` that have uncommitted changes, the most recently edited first. Handoffs are not
/// work, so they do not count.
pub fn uncommitted(project: &Project, repo: &Repo, files: &[Masked], dirty: Dirty) -> Vec<Masked> {
    let most = if dirty.is_some() { usize::MAX } else { MAX_COMPARED };
    let mut latest = Vec::from_iter(files.iter().rev().take(most).cloned());
    latest.retain(|file| &**file != "HANDOFF.md" && !file.starts_with("thoughts/"));
    latest.retain(|file| {
        let path = project.root.join(&**file);
        match dirty {
            Some(dirty) => dirty.contains(&path),
            None => path.starts_with(&repo.top) && !repo.ignores(&path) && repo.differs(&path),
        }
    });
    latest
}
