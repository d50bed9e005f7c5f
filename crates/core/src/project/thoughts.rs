//! `thoughts/` is the optional folder for handoffs inside a project, where people and other tools
//! can read them. `thoughts/CURRENT.md` points to the latest one.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::Local;

use super::model::Project;
use super::reach::follow_links;
use crate::sys::disk::{self, Listed, Writing};
use crate::sys::{Environment, IoContext, Result, paths};
use crate::text::markdown;
use crate::{Time, text};

pub const CURRENT: &str = "CURRENT.md";
const FOLDERS: [&str; 4] = ["handoffs", "plans", "research", "scratch"];
/// A longer `CURRENT.md` holds a handoff, not a path.
const MAX_POINTER: u64 = 1024;
const MAX_DEPTH: usize = 3;

pub struct Thoughts<'p> {
    pub(super) project: &'p Project,
    pub dir: PathBuf,
}

/// The handoffs under a folder, and the directories that were looked in.
#[derive(Default)]
pub struct Tree {
    pub files: Vec<Listed>,
    pub dirs: Vec<PathBuf>,
}

impl Project {
    pub fn thoughts(&self) -> Thoughts<'_> {
        Thoughts { project: self, dir: self.root.join("thoughts") }
    }
}

impl Thoughts<'_> {
    pub(super) fn exist_in(dir: &Path) -> bool {
        let thoughts = dir.join("thoughts");
        // Git carries no empty folder, so a new clone of a project that shares has only the marker.
        let signs = ["handoffs/", CURRENT, ".shared"];
        signs.iter().any(|sign| thoughts.join(sign).symlink_metadata().is_ok())
    }

    pub fn exist(&self) -> bool {
        Self::exist_in(&self.project.root)
    }

    /// Where `thoughts/NAME` really is.
    pub fn real(&self, name: &str) -> Result<PathBuf> {
        follow_links(self.project, &self.dir.join(name), None)
    }

    /// `CURRENT.md` itself, not what it points to.
    pub fn current_link(&self) -> Result<PathBuf> {
        Ok(self.real("")?.join(CURRENT))
    }

    /// What `CURRENT.md` points to, which may be missing; or the file itself, if it is a handoff.
    pub fn current(&self) -> Result<Option<PathBuf>> {
        let link = self.dir.join(CURRENT);
        let Some(metadata) = disk::if_present(link.symlink_metadata().context("read", &link))?
        else {
            return Ok(None);
        };
        if !metadata.is_file() || metadata.len() > MAX_POINTER {
            return self.real(CURRENT).map(Some);
        }
        let line = disk::read_text(&link, MAX_POINTER)?.replace('\\', "/");
        let named = line.trim();
        if named.contains('\n') || !paths::is_markdown(named) {
            return self.real(CURRENT).map(Some);
        }
        let candidates = [self.dir.join(named), self.project.root.join(named)];
        match candidates.into_iter().find(|path| path.exists()) {
            Some(target) => {
                follow_links(self.project, &target, Some(&self.current_link()?)).map(Some)
            }
            // "Carry on with README.md" is a handoff.
            None if named.contains(' ') => self.real(CURRENT).map(Some),
            None => Ok(Some(self.dir.join(named))),
        }
    }

    /// The handoffs in and under `thoughts/FOLDER`.
    pub fn handoffs(&self, folder: &str) -> Result<Tree> {
        let dir = self.dir.join(folder);
        if !dir.is_dir() {
            return Ok(Tree { dirs: vec![dir], ..Tree::default() });
        }
        Tree::under(&self.real(folder)?)
    }

    /// Makes the folders.
    pub fn init(&self) -> Result<()> {
        for folder in FOLDERS {
            let dir = self.real(folder)?;
            fs::create_dir_all(&dir).context("create", &dir)?;
        }
        // The rule covers its own file, so that `init` leaves nothing to commit.
        create_if_missing(&self.real("scratch")?.join(".gitignore"), "*\n")
    }

    /// `suffix` tells it from what someone else files in the same minute.
    pub fn new_path(
        &self,
        env: &Environment,
        title: &str,
        time: Time,
        suffix: &str,
    ) -> Result<PathBuf> {
        let minute = time.with_timezone(&Local).format("%Y-%m-%d_%H-%M");
        let stem = format!("{minute}_{}{suffix}", text::slug(title));
        Ok(self.project.store.unused_path(env, &self.real("handoffs")?, &stem))
    }

    /// Points `CURRENT.md` to `handoff`. If it is a handoff itself, that joins the others first.
    pub fn point_to(&self, env: &Environment, handoff: &Path) -> Result<()> {
        let link = self.current_link()?;
        if link.symlink_metadata().is_ok_and(|file| file.is_file()) {
            self.move_out_of_current(env, &link)?;
        }
        let target = self.spell_from_inside(handoff);
        if cfg!(unix) && disk::symlink(target.as_ref(), &link).is_ok() {
            return Ok(());
        }
        // Windows lets few users make links, and some file systems have none.
        Writing::private().write(&link, target + "\n")
    }

    fn move_out_of_current(&self, env: &Environment, link: &Path) -> Result<()> {
        if self.current().is_ok_and(|target| target.as_deref() != Some(link)) {
            return Ok(());
        }
        let bytes = disk::read(link, 1 << 30)?;
        if bytes.trim_ascii().is_empty() {
            return Ok(());
        }
        let time = disk::modified(&link.metadata().context("read", link)?);
        let kept =
            self.new_path(env, &markdown::title(&String::from_utf8_lossy(&bytes)), time, "")?;
        Writing::like(link).dated(time).exclusive().write(&kept, bytes)
    }

    /// `handoff` as a path from `thoughts/`, through any linked folder.
    fn spell_from_inside(&self, handoff: &Path) -> String {
        for folder in ["handoffs", "shared"] {
            if let Ok(real) = self.real(folder)
                && let Some(rest) = paths::relative(handoff, &real)
            {
                return format!("{folder}/{rest}");
            }
        }
        handoff.display().to_string()
    }
}

impl Tree {
    pub fn under(dir: &Path) -> Result<Self> {
        let mut tree = Self::default();
        tree.add(dir, 0)?;
        Ok(tree)
    }

    fn add(&mut self, dir: &Path, depth: usize) -> Result<()> {
        self.dirs.push(dir.to_owned());
        for entry in disk::entries(dir)? {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = entry.path();
            if name.starts_with('.') || name.eq_ignore_ascii_case("README.md") {
                continue;
            }
            let Some(metadata) = disk::if_present(entry.metadata().context("read", &path))? else {
                continue;
            };
            if metadata.is_dir() && depth < MAX_DEPTH {
                self.add(&path, depth + 1)?;
            } else if metadata.is_file() && paths::is_markdown(&name) {
                self.files.push(Listed { path, metadata });
            }
        }
        Ok(())
    }
}

pub(super) fn create_if_missing(path: &Path, text: &str) -> Result<()> {
    if path.symlink_metadata().is_ok() { Ok(()) } else { Writing::like(path).write(path, text) }
}
