//! The changes that an install or an uninstall will make.

use std::fs;
use std::path::{Path, PathBuf};

use handoff_core::disk::{self, Writing};
use handoff_core::{Doing, Environment, Result};
use handoff_transcript::text;
use similar::TextDiff;

use super::data_dir;
use super::receipt::Receipts;
use crate::ui::{BAD, BOLD, GOOD, paint};

#[derive(Default)]
pub struct Plan {
    /// Things to move out of the way first, and where to.
    pub(super) moves: Vec<(PathBuf, PathBuf)>,
    pub(super) dirs: Vec<PathBuf>,
    edits: Vec<Edit>,
    /// The directory of the binaries.
    pub(super) link: Option<PathBuf>,
    pub(super) receipts: Receipts,
    pub remarks: Vec<String>,
}

/// `None` is no file.
struct Edit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    /// What to call it. The skill's files count as one thing.
    fn subject(&self) -> &Path {
        self.path.ancestors().find(|dir| dir.ends_with("skills/handoff")).unwrap_or(&self.path)
    }

    fn verb(&self) -> usize {
        usize::from(self.before.is_some()) + usize::from(self.after.is_none())
    }
}

impl Plan {
    pub(super) fn edit(&mut self, path: &Path, before: Option<String>, after: Option<String>) {
        if before != after {
            self.edits.push(Edit { path: path.to_owned(), before, after });
        }
    }

    pub fn diff(&self, env: &Environment) -> Vec<String> {
        let mut lines = Vec::from_iter(
            self.moves
                .iter()
                .map(|(from, to)| format!("Would move {} to {}", env.abbreviate(from), env.abbreviate(to))),
        );
        for edit in &self.edits {
            lines.push(paint(
                BOLD,
                format!("Would {} {}", ["create", "update", "remove"][edit.verb()], env.abbreviate(edit.subject())),
            ));
            if edit.subject() == edit.path && !edit.path.starts_with(data_dir(env)) {
                // Settings may hold keys in `env`.
                let [before, after] =
                    [&edit.before, &edit.after].map(|text| text::safe(text.as_deref().unwrap_or_default()));
                lines.extend(TextDiff::from_lines(&before, &after).unified_diff().to_string().lines().map(|line| {
                    match line.as_bytes().first() {
                        Some(b'+') => paint(GOOD, line),
                        Some(b'-') => paint(BAD, line),
                        _ => line.to_owned(),
                    }
                }));
            }
        }
        lines.dedup_by(|a, b| a == b && a.contains("Would "));
        lines
    }

    /// Makes the changes, and says what they were.
    pub fn apply(&self, env: &Environment) -> Result<Vec<String>> {
        let mut receipts = self.receipts.clone();
        let (receipts_path, link) = (Receipts::path(env), data_dir(env).join("bin"));
        let is_installing = self.link.is_some();
        let mut lines = Vec::new();
        for (from, to) in &self.moves {
            to.parent().map_or(Ok(()), disk::private_dir)?;
            fs::rename(from, to).doing("move", from)?;
            lines.push(format!("Moved {} to {}", env.abbreviate(from), env.abbreviate(to)));
        }
        let written = self.edits.iter().filter(|edit| edit.after.is_some()).map(|edit| real(&edit.path));
        let parents: Vec<PathBuf> = written
            .chain(is_installing.then(|| link.clone()))
            .filter_map(|path| Some(path.parent()?.to_owned()))
            .collect();
        for dir in parents.iter().chain(&self.dirs) {
            receipts.made_dirs.extend(dir.ancestors().take_while(|dir| !dir.exists()).map(Path::to_owned));
            if self.dirs.contains(dir) {
                disk::private_dir(dir)
            } else {
                fs::create_dir_all(dir).doing("create", dir)
            }?;
        }
        // The receipts go first, so that an install that is cut short can still be undone.
        if let Some(binaries) = &self.link {
            Writing::private().json(&receipts_path, &receipts)?;
            // Without links, as on Windows, the hooks find the binaries on PATH.
            let _ = disk::symlink(binaries, &link);
        }
        for edit in &self.edits {
            let path = real(&edit.path);
            let writing = if path.starts_with(data_dir(env)) { Writing::private() } else { Writing::like(&path) };
            edit.after.as_ref().map_or_else(|| disk::remove(&path), |text| writing.write(&path, text))?;
            if let Some(mode) =
                disk::mode(0o755).filter(|_| edit.after.as_ref().is_some_and(|text| text.starts_with("#!")))
            {
                fs::set_permissions(&path, mode).doing("write", &path)?;
            }
            lines.push(format!(
                "{} {}",
                ["Created", "Updated", "Removed"][edit.verb()],
                env.abbreviate(edit.subject())
            ));
        }
        if !is_installing {
            if receipts.installs.is_empty() {
                disk::remove(&receipts_path)?;
                let _ = fs::remove_file(&link).or_else(|_| fs::remove_dir(&link));
            }
            let skill_dirs = self
                .edits
                .iter()
                .flat_map(|edit| edit.path.ancestors().skip(1).take_while(|dir| dir.starts_with(edit.subject())));
            receipts.made_dirs.extend(skill_dirs.map(Path::to_owned));
            let is_needed = |dir: &PathBuf| env.root.starts_with(dir) && receipts.codex_root.is_some();
            // Only an empty directory can be removed.
            receipts.made_dirs.iter().rev().filter(|dir| !is_needed(dir)).for_each(|dir| drop(fs::remove_dir(dir)));
            receipts.made_dirs.retain(|dir| dir.exists());
            if !receipts.installs.is_empty() {
                Writing::private().json(&receipts_path, &receipts)?;
            }
        }
        lines.dedup();
        Ok(lines)
    }
}

/// Settings are often a link into a dotfiles repository, and the link must stay one, even if its file is not there yet.
fn real(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}
