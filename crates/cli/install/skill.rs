//! The files that are wholly ours: the `/handoff` skill, the mod beside it, and some clients'
//! wiring. One that the installer did not write, or that has been edited since, is the user's.

use std::path::{Path, PathBuf};

use handoff_core::sys::{Error, Result};
use handoff_core::text::fingerprint;

use super::Target;
use super::job::Job;
use super::json::read_text;

pub const FULL_TEMPLATE: &str = include_str!("../../../skills/handoff/templates/full.md");
pub const QUICK_TEMPLATE: &str = include_str!("../../../skills/handoff/templates/quick.md");

const SKILL: [(&str, &str); 4] = [
    ("SKILL.md", include_str!("../../../skills/handoff/SKILL.md")),
    ("handoff-path.sh", include_str!("../../../skills/handoff/handoff-path.sh")),
    ("templates/full.md", FULL_TEMPLATE),
    ("templates/quick.md", QUICK_TEMPLATE),
];

/// With these, Claude Code loads the skill's directory as a mod.
const MOD: [(&str, &str); 3] = [
    (
        ".claude-plugin/plugin.json",
        concat!("{ \"name\": \"handoff\", \"version\": \"", env!("CARGO_PKG_VERSION"), "\" }\n"),
    ),
    ("hooks/hooks.json", "{ \"modules\": [\"./register.js\"] }\n"),
    ("hooks/register.js", include_str!("../../../hooks/register.js")),
];

/// The hashes of these files in earlier releases, which a teammate's clone has without a receipt.
const RELEASED: &[&str] = &[
    "8701a954e681018e",
    "192867df1435b416",
    "abcfd876e6cfee3f",
    "fe3cc7564226e56e",
    "f43f4b8f688c875b",
    "0e346a3b623269eb",
    "c2062d02acbfa194",
    "ff9b06dd8b89fab9",
    "4be38d4cde4d52e8",
];

/// The parts of the template that are for the writer to replace.
pub fn placeholders() -> impl Iterator<Item = &'static str> {
    let in_template =
        FULL_TEMPLATE.lines().filter_map(|line| line.get(line.find('<')?..=line.rfind('>')?));
    in_template.chain(["<the goal in one line>"])
}

pub fn files(target: &Target) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let beside: &[_] = if target.client.can_reset { &MOD } else { &[] };
    SKILL.iter().chain(beside).map(|(name, text)| (target.skill.join(name), *text))
}

enum Found {
    Nothing,
    Ours(String),
    Foreign,
}

impl Job<'_> {
    fn find(&self, path: &Path, shipped: &str) -> Result<Found> {
        let Some(text) = read_text(path)? else { return Ok(Found::Nothing) };
        let plain = text.replace("\r\n", "\n");
        let is_ours = plain == shipped
            || RELEASED.contains(&&*fingerprint(&plain, 16))
            || self.receipts.skill_files.get(path) == Some(&fingerprint(&text, 16));
        Ok(if is_ours { Found::Ours(text) } else { Found::Foreign })
    }

    pub(super) fn add_own_file(&mut self, path: &Path, shipped: &str) -> Result<()> {
        let is_moved_away = self.plan.moves.iter().any(|(from, _)| path.starts_with(from));
        let before = match self.find(path, shipped)? {
            _ if is_moved_away => None,
            Found::Nothing => None,
            Found::Ours(text) => Some(text),
            Found::Foreign => {
                let problem = format!("{} is not as the installer left it", path.display());
                return Err(Error::refused(problem, "move it away, and install again"));
            }
        };
        self.plan.edit(path, before, Some(shipped.to_owned()));
        self.receipts.skill_files.insert(path.to_owned(), fingerprint(shipped, 16));
        Ok(())
    }

    pub(super) fn remove_own_file(&mut self, path: &Path, shipped: &str) -> Result<()> {
        match self.find(path, shipped)? {
            Found::Nothing => {}
            Found::Ours(text) => self.plan.edit(path, Some(text), None),
            Found::Foreign => self
                .plan
                .remarks
                .push(format!("{} has been edited, so it is left.", self.env.abbreviate(path))),
        }
        self.receipts.skill_files.remove(path);
        Ok(())
    }
}

pub(super) fn is_foreign(job: &Job) -> Result<bool> {
    for (path, shipped) in files(job.target) {
        if matches!(job.find(&path, shipped)?, Found::Foreign) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn add(job: &mut Job) -> Result<()> {
    files(job.target).try_for_each(|(path, shipped)| job.add_own_file(&path, shipped))
}

pub(super) fn remove(job: &mut Job) -> Result<()> {
    let dir = &job.target.skill;
    // A link to a checkout or to another client's copy was made by the user.
    if !dir.is_symlink() && !is_foreign(job)? {
        files(job.target).try_for_each(|(path, shipped)| job.remove_own_file(&path, shipped))?;
    }
    job.receipts.skill_files.retain(|path, _| !path.starts_with(dir));
    Ok(())
}
