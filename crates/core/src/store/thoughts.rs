//! The store in the project's tree: `thoughts/`, with `CURRENT.md` pointing to the handoff in hand.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use chrono::Local;

use super::reach;
use crate::disk::{self, Writing};
use crate::git::command;
use crate::project::Project;
use crate::{Doing, Result, Time, handoff};

const FOLDERS: [&str; 4] = ["handoffs", "plans", "research", "scratch"];
const MAX_POINTER: u64 = 1024;

pub struct Thoughts<'p> {
    project: &'p Project,
    pub dir: PathBuf,
}

impl<'p> Thoughts<'p> {
    pub(crate) fn of(project: &'p Project) -> Self {
        Self { project, dir: project.root.join("thoughts") }
    }

    pub(crate) fn exist_in(dir: &Path) -> bool {
        dir.join("thoughts/handoffs").is_dir()
            || dir.join("thoughts/CURRENT.md").symlink_metadata().is_ok()
    }

    pub fn exist(&self) -> bool {
        Self::exist_in(&self.project.root)
    }

    /// Where `thoughts/NAME` really is.
    pub fn real(&self, name: &str) -> Result<PathBuf> {
        reach(self.project, &self.dir.join(name), None)
    }

    /// `CURRENT.md` itself, not what it points to.
    pub fn current_link(&self) -> Result<PathBuf> {
        Ok(self.real("")?.join("CURRENT.md"))
    }

    /// What `CURRENT.md` points to, which may be missing; or the file itself, if it holds a handoff.
    pub fn current(&self) -> Result<Option<PathBuf>> {
        let link = self.dir.join("CURRENT.md");
        let Ok(metadata) = link.symlink_metadata() else { return Ok(None) };
        let text = (metadata.is_file() && metadata.len() <= MAX_POINTER)
            .then(|| disk::read(&link, MAX_POINTER))
            .transpose()?;
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default()).replace('\\', "/");
        let named = text.trim_start_matches('\u{feff}').trim();
        if named.contains('\n') || !handoff::is_markdown(named) {
            return self.real("CURRENT.md").map(Some);
        }
        match [&self.dir, &self.project.root]
            .map(|base| base.join(named))
            .into_iter()
            .find(|path| path.exists())
        {
            Some(target) => reach(self.project, &target, Some(&self.current_link()?)).map(Some),
            None if named.contains(' ') => self.real("CURRENT.md").map(Some),
            None => Ok(Some(self.dir.join(named))),
        }
    }

    /// The handoffs in and under `thoughts/FOLDER`.
    pub fn handoffs(&self, folder: &str) -> Vec<(PathBuf, Time)> {
        self.dir
            .join(folder)
            .is_dir()
            .then(|| self.real(folder).ok())
            .flatten()
            .map(handoffs_under)
            .unwrap_or_default()
    }

    /// Whether the project commits its handoffs.
    pub fn are_shared(&self) -> bool {
        let is_handoff = |path: &String| handoff::is_markdown(path) && !path.ends_with("README.md");
        let tracked = || command::tracked(self.project.git_root()?, &self.dir.join("handoffs"));
        self.dir.join(".shared").exists()
            || tracked().is_some_and(|files| files.iter().any(is_handoff))
    }

    /// Makes the folders, and says whether handoffs are shared.
    pub fn init(&self, share: bool) -> Result<bool> {
        for folder in FOLDERS {
            let dir = self.real(folder)?;
            fs::create_dir_all(&dir).doing("create", &dir)?;
        }
        let create = |path: PathBuf, text: &str| {
            if path.symlink_metadata().is_ok() {
                Ok(())
            } else {
                Writing::like(&path).write(&path, text)
            }
        };
        // The rule covers its own file, so that `init` leaves nothing to commit.
        create(self.real("scratch")?.join(".gitignore"), "*\n")?;
        if share {
            create(self.real("")?.join(".shared"), "This project commits its handoffs.\n")?;
        }
        self.settle_with_git(&self.real("handoffs")?.join("handoff.md"))
    }

    /// Makes git ignore `handoff` and `CURRENT.md`, or stop ignoring them if the project shares them, and says which.
    pub(crate) fn settle_with_git(&self, handoff: &Path) -> Result<bool> {
        let shared = self.are_shared();
        let Some(exclude) = self.project.exclude()? else { return Ok(shared) };
        let (top, folder, link) = (&exclude.top, self.real("handoffs")?, self.current_link()?);
        if shared {
            exclude
                .narrow(&folder, || self.sensitive_in_any_worktree(&folder).unwrap_or_default())?;
            exclude.narrow(&link, Vec::new)?;
        } else if folder.starts_with(top) {
            exclude.ensure(&folder, handoff)?;
            if link.starts_with(top)
                && self.project.repo().is_some_and(|repo| repo.committed(&link).is_none())
            {
                exclude.ensure(&link, &link)?;
            }
        }
        Ok(shared)
    }

    /// What was filed as sensitive must stay out of git, and all worktrees go by one list of rules.
    fn sensitive_in_any_worktree(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let repo = self.project.repo()?;
        let folder = folder.strip_prefix(&repo.top).ok()?;
        let as_if_here = |top: PathBuf| {
            let sensitive =
                handoffs_under(top.join(folder)).into_iter().filter(|(path, _)| is_sensitive(path));
            sensitive
                .filter_map(move |(path, _)| Some(repo.top.join(path.strip_prefix(&top).ok()?)))
        };
        Some(repo.worktrees().into_iter().flat_map(as_if_here).collect())
    }

    pub(crate) fn new_path(&self, title: &str, time: Time) -> Result<PathBuf> {
        let stem = format!(
            "{}_{}",
            time.with_timezone(&Local).format("%Y-%m-%d_%H-%M"),
            handoff::slug(title)
        );
        Ok(self.project.store.unused_path(&self.real("handoffs")?, &stem))
    }

    /// Points `CURRENT.md` to `handoff`. If it holds a handoff itself, that is kept with the others first.
    pub(crate) fn point_to(&self, handoff: &Path) -> Result<()> {
        let link = self.current_link()?;
        if self.current().ok().flatten().as_ref() == Some(&link) {
            let metadata = link.metadata().doing("read", &link)?;
            let bytes = disk::read(&link, 1 << 30)?;
            if !bytes.trim_ascii().is_empty() {
                let time = disk::modified(&metadata);
                let kept =
                    self.new_path(&handoff::title(&String::from_utf8_lossy(&bytes)), time)?;
                kept.parent().map_or(Ok(()), fs::create_dir_all).doing("write", &kept)?;
                Writing::like(&link).dated(time).exclusive().write(&kept, bytes)?;
                // It is archived anew under the name that it now has.
                let _ = disk::remove(&crate::archive::path(self.project, &link));
            }
        }
        let through = |folder: &str| {
            Some(format!("{folder}/{}", disk::relative(handoff, &self.real(folder).ok()?)?))
        };
        let target = through("handoffs")
            .or_else(|| through("shared"))
            .unwrap_or_else(|| handoff.display().to_string());
        disk::symlink(target.as_ref(), &link)
            .or_else(|_| Writing::private().write(&link, target + "\n"))
    }
}

fn handoffs_under(dir: PathBuf) -> Vec<(PathBuf, Time)> {
    let (mut found, mut dirs) = (Vec::new(), vec![(dir, 3)]);
    while let Some((dir, depth)) = dirs.pop() {
        for entry in disk::entries(&dir) {
            let name = entry.file_name();
            let (Some(name), Ok(metadata)) =
                (name.to_str().filter(|name| !name.starts_with('.')), entry.metadata())
            else {
                continue;
            };
            if metadata.is_dir() && depth > 0 {
                dirs.push((entry.path(), depth - 1));
            } else if metadata.is_file()
                && handoff::is_markdown(name)
                && !name.eq_ignore_ascii_case("README.md")
            {
                found.push((entry.path(), disk::modified(&metadata)));
            }
        }
    }
    found
}

fn is_sensitive(path: &Path) -> bool {
    let mut start = [0; handoff::SENSITIVE.len()];
    disk::open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && start == handoff::SENSITIVE.as_bytes()
}
