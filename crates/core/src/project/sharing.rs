//! Keeps handoffs out of git, unless the project shares them.
//!
//! The folder ignores itself. That needs no `git`, holds before `git init`, and no rule further up
//! can overrule it.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::thoughts::{CURRENT, Thoughts, Tree, create_if_missing};
use crate::Time;
use crate::sys::disk::{self, Writing};
use crate::sys::git::Exclude;
use crate::sys::{Environment, Error, Result, paths};

/// The first line of a handoff that was filed as private.
pub const SENSITIVE: &str = "<!-- HIGHLY SENSITIVE. Do not share this file. -->";

/// The first line of an ignore file of ours.
const BANNER: &str = "# Written by handoff. `handoff init --shared` lets git track new handoffs.\n";

impl Thoughts<'_> {
    /// Whether someone has run `init --shared`, or this user has committed a handoff on purpose.
    pub fn are_shared(&self) -> Result<bool> {
        if self.dir.join(".shared").exists() {
            return Ok(true);
        }
        let folder = self.dir.join("handoffs");
        let Some(repo) = self.project.repo().filter(|repo| repo.committed(&folder).is_some())
        else {
            return Ok(false);
        };
        let tree = self.handoffs("handoffs")?;
        let mut files: Vec<&Path> = tree.files.iter().map(|file| file.path.as_path()).collect();
        files.retain(|file| !paths::file_name(file).to_lowercase().contains("template"));
        let changes = repo.last_changes(&files, Time::MIN_UTC)?;
        let authors = changes
            .into_values()
            .filter(|change| !change.is_edge)
            .filter_map(|change| change.author);
        let addresses: std::collections::HashSet<String> =
            authors.map(|(_, email)| email).collect();
        Ok(addresses.iter().any(|email| repo.is_users_address(email)))
    }

    pub fn start_sharing(&self) -> Result<()> {
        create_if_missing(&self.real("")?.join(".shared"), "This project commits its handoffs.\n")
    }

    /// Makes git ignore what it should, and says whether new handoffs are shared.
    pub fn settle_with_git(&self, env: &Environment) -> Result<bool> {
        let folder = self.real("handoffs")?;
        let is_shared = self.are_shared()?;
        if is_shared {
            self.ignore_only_sensitive(&folder)?;
        } else if folder.starts_with(self.project.top()) {
            self.ignore_all(&folder)?;
        }
        // Each clone has its own `CURRENT.md`, or two people who filed would get a merge conflict.
        env.or_report(self.ignore_current());
        Ok(is_shared)
    }

    /// Whether git tracks `CURRENT.md`, so that repointing it would conflict with a teammate's.
    pub fn is_current_committed(&self) -> bool {
        self.project.repo().is_some_and(|repo| repo.committed(&self.dir.join(CURRENT)).is_some())
    }

    fn ignore_all(&self, folder: &Path) -> Result<()> {
        let is_ours = write_rules(folder, "*\n")?;
        if is_ours
            || self.project.repo().is_some_and(|repo| repo.ignores(&folder.join("handoff.md")))
        {
            return Ok(());
        }
        let hint = "add a line with `*` to it, or share handoffs with `handoff init --shared`";
        Err(Error::refused("thoughts/handoffs/.gitignore would not keep it out of git", hint))
    }

    /// What was filed as sensitive stays out of git.
    fn ignore_only_sensitive(&self, folder: &Path) -> Result<()> {
        let rules_file = folder.join(".gitignore");
        let rules = disk::if_present(disk::read(&rules_file, 16 << 20))?.unwrap_or_default();
        if rules.starts_with(BANNER.as_bytes()) && rules.ends_with(b"\n*\n") {
            let names = sensitive_under(folder)?
                .into_iter()
                .filter_map(|path| paths::relative(&path, folder));
            let rules: String = names.map(|name| Exclude::rule_for(&name) + "\n").collect();
            write_rules(folder, &format!("/.gitignore\n{rules}"))?;
        }
        // Version 1 had one rule for the folder in `.git/info/exclude`, for all worktrees.
        let Some(checkout) = &self.project.checkout else { return Ok(()) };
        let Ok(within) = folder.strip_prefix(&checkout.top) else { return Ok(()) };
        Exclude::of(checkout).narrow(folder, || {
            let mut as_if_here = Vec::new();
            for top in checkout.worktrees()? {
                let found = sensitive_under(&top.join(within))?;
                let relative = found.iter().filter_map(|path| paths::relative(path, &top));
                as_if_here.extend(relative.map(|path| checkout.top.join(path)));
            }
            Ok(as_if_here)
        })
    }

    fn ignore_current(&self) -> Result<()> {
        let dir = self.real("")?;
        if !dir.starts_with(self.project.top())
            || write_rules(&dir, &format!("/.gitignore\n/{CURRENT}\n"))?
        {
            return Ok(());
        }
        match &self.project.checkout {
            Some(checkout) if !self.is_current_committed() => {
                Exclude::of(checkout).ensure(&dir.join(CURRENT))
            }
            _ => Ok(()),
        }
    }
}

/// Writes `dir/.gitignore`, unless there is one that is not ours. Says whether it is ours.
fn write_rules(dir: &Path, rules: &str) -> Result<bool> {
    let path = dir.join(".gitignore");
    let wanted = format!("{BANNER}{rules}");
    match disk::if_present(disk::read(&path, 16 << 20))? {
        Some(text) if text == wanted.as_bytes() => {}
        Some(text) if !text.starts_with(BANNER.as_bytes()) => return Ok(false),
        _ => Writing::like(&path).write(&path, wanted)?,
    }
    Ok(true)
}

fn sensitive_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for file in Tree::under(folder)?.files {
        let mut start = [0; SENSITIVE.len()];
        if disk::open(&file.path)?.read_exact(&mut start).is_ok() && start == SENSITIVE.as_bytes() {
            found.push(file.path);
        }
    }
    Ok(found)
}
