//! The changes that an install or an uninstall will make.

use std::fs;
use std::path::{Path, PathBuf};

use handoff_core::sys::disk::{self, Writing};
use handoff_core::sys::{Environment, IoContext, Result};
use handoff_core::text;
use similar::TextDiff;

use super::hook;
use super::receipt::Receipts;
use crate::ui::{BAD, BOLD, GOOD, paint};

#[derive(Default)]
pub struct Plan {
    /// Things to move out of the way first, and where to.
    pub(super) moves: Vec<(PathBuf, PathBuf)>,
    pub(super) dirs: Vec<PathBuf>,
    pub(super) edits: Vec<Edit>,
    pub(super) is_removal: bool,
    pub(super) receipts: Receipts,
    pub remarks: Vec<String>,
}

/// `None` is no file.
pub(super) struct Edit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    /// What to call it. The skill's files count as one thing.
    fn subject(&self) -> &Path {
        self.path.ancestors().find(|dir| dir.ends_with("skills/handoff")).unwrap_or(&self.path)
    }

    /// To do it, and having done it.
    fn verbs(&self) -> (&'static str, &'static str) {
        match (&self.before, &self.after) {
            (None, _) => ("create", "Created"),
            (_, None) => ("remove", "Removed"),
            _ => ("update", "Updated"),
        }
    }

    fn diff(&self) -> Vec<String> {
        // Settings may hold keys in `env`.
        let [before, after] =
            [&self.before, &self.after].map(|text| text::safe(text.as_deref().unwrap_or_default()));
        TextDiff::from_lines(&before, &after)
            .unified_diff()
            .to_string()
            .lines()
            .map(painted)
            .collect()
    }

    fn make(&self, env: &Environment) -> Result<()> {
        let path = real(&self.path);
        let Some(text) = &self.after else { return disk::remove(&path) };
        if path.starts_with(env.data_dir()) { Writing::private() } else { Writing::like(&path) }
            .write(&path, text)?;
        if text.starts_with("#!") { disk::set_mode(&path, 0o755) } else { Ok(()) }
    }
}

/// A line of a diff, in the colour of its sign.
fn painted(line: &str) -> String {
    match line.as_bytes().first() {
        Some(b'+') => paint(GOOD, line),
        Some(b'-') => paint(BAD, line),
        _ => line.to_owned(),
    }
}

impl Plan {
    pub(super) fn edit(&mut self, path: &Path, before: Option<String>, after: Option<String>) {
        if before != after {
            self.edits.push(Edit { path: path.to_owned(), before, after });
        }
    }

    /// The first edit of each thing that is changed.
    fn subjects(&self) -> impl Iterator<Item = &Edit> {
        self.edits.chunk_by(|a, b| a.subject() == b.subject()).map(|edits| &edits[0])
    }

    pub fn diff(&self, env: &Environment) -> Vec<String> {
        let mut lines = Vec::from_iter(self.moves.iter().map(|(from, to)| {
            format!("Would move {} to {}", env.abbreviate(from), env.abbreviate(to))
        }));
        for edit in self.subjects() {
            lines.push(paint(
                BOLD,
                format!("Would {} {}", edit.verbs().0, env.abbreviate(edit.subject())),
            ));
            if edit.subject() == edit.path && !edit.path.starts_with(env.data_dir()) {
                lines.extend(edit.diff());
            }
        }
        lines
    }

    /// Makes the changes, and says what they were.
    pub fn apply(&self, env: &Environment) -> Result<Vec<String>> {
        for (from, to) in &self.moves {
            disk::rename(from, to)?;
        }
        if !self.is_removal {
            self.prepare(env)?;
        }
        self.edits.iter().try_for_each(|edit| edit.make(env))?;
        if self.is_removal {
            self.tidy_up(env)?;
        }
        let moved = self
            .moves
            .iter()
            .map(|(from, to)| format!("Moved {} to {}", env.abbreviate(from), env.abbreviate(to)));
        Ok(moved
            .chain(
                self.subjects()
                    .map(|edit| format!("{} {}", edit.verbs().1, env.abbreviate(edit.subject()))),
            )
            .collect())
    }

    /// Makes the directories and the link. The receipts go before any edit, so that an install cut
    /// short can be undone.
    fn prepare(&self, env: &Environment) -> Result<()> {
        let mut receipts = self.receipts.clone();
        let parents =
            self.edits.iter().filter_map(|edit| Some(real(&edit.path).parent()?.to_owned()));
        for dir in parents.chain([env.data_dir()]).chain(self.dirs.clone()) {
            receipts
                .made_dirs
                .extend(dir.ancestors().take_while(|dir| !dir.exists()).map(Path::to_owned));
            if self.dirs.contains(&dir) {
                disk::private_dir(&dir)
            } else {
                fs::create_dir_all(&dir).context("create", &dir)
            }?;
        }
        Writing::private().json(&Receipts::path(env), &receipts)?;
        // On Windows the hooks name the binaries in full.
        if cfg!(windows) {
            Ok(())
        } else {
            disk::symlink(&hook::binaries_dir()?, &env.data_dir().join("bin"))
        }
    }

    /// Removes the directories that we made and that are now empty, and with the last install, the
    /// receipts and the link.
    fn tidy_up(&self, env: &Environment) -> Result<()> {
        let mut receipts = self.receipts.clone();
        if receipts.installs.is_empty() {
            disk::remove(&Receipts::path(env))?;
            disk::remove(&env.data_dir().join("bin"))?;
        }
        let skill_dirs = self.edits.iter().flat_map(|edit| {
            edit.path.ancestors().skip(1).take_while(|dir| dir.starts_with(edit.subject()))
        });
        receipts.made_dirs.extend(skill_dirs.map(Path::to_owned));
        let is_needed = |dir: &PathBuf| {
            !receipts.installs.is_empty() && (*dir == env.root || *dir == env.drafts_dir())
        };
        // A directory that has anything in it stays.
        receipts
            .made_dirs
            .iter()
            .rev()
            .filter(|dir| !is_needed(dir))
            .for_each(|dir| drop(fs::remove_dir(dir)));
        receipts.made_dirs.retain(|dir| dir.exists());
        if receipts.installs.is_empty() {
            Ok(())
        } else {
            Writing::private().json(&Receipts::path(env), &receipts)
        }
    }
}

/// Settings are often a link into a dotfiles repository, and the link must stay one, even if its
/// file is not there yet.
fn real(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}
