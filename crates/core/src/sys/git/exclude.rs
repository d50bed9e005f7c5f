//! Rules in `.git/info/exclude`, which is local to the clone and shows in nobody's diff.

use std::path::{Path, PathBuf};

use super::{Checkout, command};
use crate::sys::disk::{self, Writing};
use crate::sys::{Error, Result, paths};

pub struct Exclude<'c> {
    top: &'c Path,
    file: PathBuf,
}

impl<'c> Exclude<'c> {
    pub fn of(checkout: &'c Checkout) -> Self {
        Self {
            top: &checkout.top,
            file: paths::canonical(&checkout.common_dir.join("info/exclude")),
        }
    }

    /// Makes sure that git ignores `path`. A `.gitignore` can overrule our rule, so git itself is
    /// asked, and the rule is taken back if it does not work.
    pub fn ensure(&self, path: &Path) -> Result<()> {
        let name = paths::relative(path, self.top).unwrap_or_default();
        let Some(is_ignored) = command::ignores(self.top, path) else {
            let problem = format!("git did not say whether it ignores {name}");
            return Err(Error::refused(problem, "check that `git status` works here"));
        };
        if is_ignored {
            return Ok(());
        }
        let before = self.read()?;
        let separator = if before.last().is_some_and(|&byte| byte != b'\n') { "\n" } else { "" };
        self.write(&[&before, format!("{separator}{}\n", self.rule(path)).as_bytes()].concat())?;
        if command::ignores(self.top, path) == Some(true) {
            return Ok(());
        }
        self.write(&before)?;
        let hint = format!("look for a `!` rule that matches it: git check-ignore -v {name}");
        Err(Error::refused(format!("git would not ignore {name}"), hint))
    }

    /// Replaces the rule for `path`, if there is one, with rules for `narrower`.
    pub fn narrow(&self, path: &Path, narrower: impl Fn() -> Result<Vec<PathBuf>>) -> Result<()> {
        let before = self.read()?;
        let rule = self.rule(path);
        let mut after = Vec::new();
        for line in before.split_inclusive(|&byte| byte == b'\n') {
            if line.trim_ascii_end() != rule.as_bytes() {
                after.extend(line);
                continue;
            }
            for path in narrower()? {
                after.extend(format!("{}\n", self.rule(&path)).bytes());
            }
        }
        if after == before { Ok(()) } else { self.write(&after) }
    }

    fn rule(&self, path: &Path) -> String {
        Self::rule_for(&paths::relative(path, self.top).unwrap_or_default())
    }

    /// The line of an ignore file that matches exactly this relative path.
    pub fn rule_for(path: &str) -> String {
        let mut rule = String::from("/");
        for c in path.chars() {
            match c {
                '*' | '?' | '[' | '\\' => rule.extend(['\\', c]),
                '\n' => rule.push('?'),
                _ => rule.push(c),
            }
        }
        rule
    }

    fn read(&self) -> Result<Vec<u8>> {
        Ok(disk::if_present(disk::read(&self.file, 16 << 20))?.unwrap_or_default())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        Writing::like(&self.file).write(&self.file, bytes)
    }
}
