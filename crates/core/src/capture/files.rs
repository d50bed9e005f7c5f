//! Which files a session really changed. `dirty` is what `git status` lists, if it answered.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use handoff_transcript::{Digest, text};

use crate::git::Repo;
use crate::project::Project;
use crate::{Environment, Time, disk};

/// How many files are dated on disk, and how many are compared with HEAD when git does not answer.
const MAX_DATED: usize = 2000;
const MAX_COMPARED: usize = 100;
/// Files are dated by a coarser clock than the transcript.
const TICK: TimeDelta = TimeDelta::milliseconds(20);
const SLACK: TimeDelta = TimeDelta::seconds(1);

/// What shell commands changed, and then what the editing tools did, the most recent last.
pub fn edited(
    env: &Environment,
    project: &Project,
    digest: &Digest,
    dirty: Option<&BTreeSet<PathBuf>>,
) -> Vec<String> {
    let by_tool = digest.files.iter().filter_map(|file| {
        let path = Path::new(file);
        let is_aside =
            path.starts_with(&env.temp) || path.starts_with("/tmp") || file.contains("/.claude/");
        let within_cwd = || disk::relative(path, digest.cwd.as_ref()?.as_ref());
        project
            .relative(path)
            .or_else(within_cwd)
            .or_else(|| (!is_aside).then(|| env.abbreviate(path)))
    });
    let mut files: Vec<String> =
        by_shell(project, digest, dirty).into_iter().chain(by_tool).rev().collect();
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    files.reverse();
    files
}

fn by_shell(project: &Project, digest: &Digest, dirty: Option<&BTreeSet<PathBuf>>) -> Vec<String> {
    let repo = project.repo();
    let modified = |path: &Path| {
        path.symlink_metadata().ok().filter(|file| file.is_file()).map(|file| disk::modified(&file))
    };

    let named = digest
        .shell_writes
        .iter()
        .filter_map(|path| Some(project.root.join(project.relative(path.as_ref())?)));
    let named = named.filter(|path| {
        let is_new = modified(path)
            .zip(digest.started)
            .is_some_and(|(time, started)| time >= started - SLACK);
        dirty.is_some_and(|dirty| dirty.contains(path))
            || (is_new && repo.is_none_or(|repo| !repo.ignores(path)))
    });
    // A formatter names no file. An untracked file that appeared meanwhile is more likely a build's leavings.
    let in_command = |time: Time| {
        digest.shell_spans.iter().any(|&(from, to)| (from - TICK..=to + SLACK).contains(&time))
    };
    let is_tracked = |path: &Path| repo.is_some_and(|repo| repo.committed(path).is_some());
    let unnamed =
        dirty.filter(|_| !digest.shell_spans.is_empty()).into_iter().flatten().take(MAX_DATED);
    let unnamed = unnamed.filter(|path| modified(path).is_some_and(in_command) && is_tracked(path));
    named
        .chain(unnamed.cloned())
        .filter_map(|path| project.relative(&path))
        .map(|path| text::safe_line(&path, 400))
        .collect()
}

/// Those of `files` that have uncommitted changes, the most recently edited first.
pub fn uncommitted(
    project: &Project,
    repo: &Repo,
    files: &[String],
    dirty: Option<&BTreeSet<PathBuf>>,
) -> Vec<String> {
    let differs =
        |path: &Path| path.starts_with(&repo.top) && !repo.ignores(path) && repo.differs(path);
    let is_dirty = |file: &&String| {
        let path = project.root.join(file);
        dirty.map_or_else(|| differs(&path), |dirty| dirty.contains(&path))
    };
    let is_work = |file: &&String| *file != "HANDOFF.md" && !file.starts_with("thoughts/");
    files
        .iter()
        .rev()
        .take(if dirty.is_some() { usize::MAX } else { MAX_COMPARED })
        .filter(is_work)
        .filter(is_dirty)
        .cloned()
        .collect()
}
