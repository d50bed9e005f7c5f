//! Questions for the `git` program. Each has a deadline, and `None` means that git did not answer.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::sys::subprocess::{Errors, Finished, Running};
use crate::sys::{environment, paths};

/// Leaves a save time to finish within the 1.5 s that Claude Code gives SessionEnd.
const STATUS_PATIENCE: Duration = Duration::from_millis(700);
/// For the other questions, whose answers cannot be done without.
const PATIENCE: Duration = Duration::from_secs(3);

fn start<S: AsRef<OsStr>>(
    top: &Path,
    arguments: impl IntoIterator<Item = S>,
    patience: Duration,
) -> Option<Running> {
    let mut command = Command::new("git");
    for name in environment::git_overrides() {
        command.env_remove(name);
    }
    command
        .env("GIT_OPTIONAL_LOCKS", "0")
        .arg("-C")
        .arg(top)
        .args(["-c", "core.fsmonitor=false"])
        .args(arguments);
    Running::start(command, Errors::Dropped, patience)
}

fn succeeded(running: Running) -> Option<String> {
    running.finish().filter(|finished| finished.code == Some(0)).map(|finished| finished.output)
}

/// `git status`, running while the caller does something else.
pub struct GitStatus {
    top: PathBuf,
    running: Option<Running>,
}

impl GitStatus {
    pub fn start(top: &Path) -> Self {
        let arguments = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
        ];
        Self { top: top.to_owned(), running: start(top, arguments, STATUS_PATIENCE) }
    }

    /// The files with uncommitted changes.
    pub fn finish(self) -> Option<BTreeSet<PathBuf>> {
        let output = succeeded(self.running?)?;
        Some(output.split('\0').filter_map(|entry| Some(self.top.join(entry.get(3..)?))).collect())
    }
}

/// The files at or under `path` that are in the index.
pub fn tracked(top: &Path, path: &Path) -> Option<Vec<String>> {
    // On a disk that ignores case, `Thoughts` is the same link as `thoughts`.
    let pathspec = format!(":(literal,icase){}", paths::relative(path, top)?);
    Some(
        succeeded(start(top, ["ls-files", "-z", "--", &pathspec], PATIENCE)?)?
            .split_terminator('\0')
            .map(str::to_owned)
            .collect(),
    )
}

pub fn ignores(top: &Path, path: &Path) -> Option<bool> {
    let path = format!("./{}", paths::relative(path, top)?);
    match start(top, ["check-ignore", "-q", "--", &path], PATIENCE)?.finish()? {
        Finished { code: Some(code @ (0 | 1)), .. } => Some(code == 0),
        _ => None,
    }
}

/// The address that git would put on a commit made now.
pub fn author_email(top: &Path) -> Option<String> {
    let identity = succeeded(start(top, ["var", "GIT_AUTHOR_IDENT"], PATIENCE)?)?;
    Some(identity.split(['<', '>']).nth(1)?.to_owned())
}

pub fn opens(top: &Path) -> bool {
    start(top, ["rev-parse", "--git-dir"], PATIENCE).and_then(succeeded).is_some()
}
