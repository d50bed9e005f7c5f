//! Keeps paths out of git through `.git/info/exclude`, which is local to the clone and shows in nobody's diff.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Repo, command};
use crate::disk::{self, Writing};
use crate::{Doing, Error, Result};

pub struct Exclude {
    pub top: PathBuf,
    file: PathBuf,
}

impl Exclude {
    pub fn of(repo: &Repo) -> Self {
        Self {
            top: repo.top.clone(),
            file: disk::canonical(&repo.common_dir().join("info/exclude")),
        }
    }

    /// Makes sure that git ignores `probe`, adding a rule for `path` if need be. A `.gitignore` can overrule that
    /// rule, so git itself is asked, and the rule is taken back if it does not work.
    pub fn ensure(&self, path: &Path, probe: &Path) -> Result<()> {
        let name = disk::relative(path, &self.top).unwrap_or_default();
        let is_ignored = || {
            let unanswered = || {
                Error::refused(
                    format!("git did not say whether it ignores {name}"),
                    "check that `git status` works here",
                )
            };
            command::ignores(&self.top, probe).ok_or_else(unanswered)
        };
        if is_ignored()? {
            return Ok(());
        }
        let (rule, before) = (self.rule(path), self.read()?);
        if !before.split(|&byte| byte == b'\n').any(|line| line.trim_ascii_end() == rule.as_bytes())
        {
            let separator: &[u8] =
                if before.last().is_some_and(|&byte| byte != b'\n') { b"\n" } else { b"" };
            self.write(&[&before, separator, rule.as_bytes(), b"\n"].concat())?;
            if is_ignored().unwrap_or(false) {
                return Ok(());
            }
            self.write(&before)?;
        }
        let hint = format!("look for a `!` rule that matches it: git check-ignore -v {name}");
        Err(Error::refused(format!("git would not ignore {name}"), hint))
    }

    /// Replaces the rule for `path`, if there is one, with rules for `narrower`.
    pub fn narrow(&self, path: &Path, narrower: impl Fn() -> Vec<PathBuf>) -> Result<()> {
        let (rule, before) = (self.rule(path), self.read()?);
        let replace = |line: &[u8]| match line.trim_ascii_end() == rule.as_bytes() {
            true => {
                narrower().iter().flat_map(|path| (self.rule(path) + "\n").into_bytes()).collect()
            }
            false => line.to_vec(),
        };
        let after: Vec<u8> =
            before.split_inclusive(|&byte| byte == b'\n').flat_map(replace).collect();
        if after == before { Ok(()) } else { self.write(&after) }
    }

    fn rule(&self, path: &Path) -> String {
        let escape = |c: char| match c {
            '*' | '?' | '[' | '\\' => format!("\\{c}"),
            '\n' => "?".to_owned(),
            _ => c.to_string(),
        };
        format!(
            "/{}",
            disk::relative(path, &self.top)
                .unwrap_or_default()
                .chars()
                .map(escape)
                .collect::<String>()
        )
    }

    fn read(&self) -> Result<Vec<u8>> {
        disk::read(&self.file, 16 << 20)
            .or_else(|error| if error.is_missing() { Ok(Vec::new()) } else { Err(error) })
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.file.parent().map_or(Ok(()), fs::create_dir_all).doing("write", &self.file)?;
        Writing::like(&self.file).write(&self.file, bytes)
    }
}
