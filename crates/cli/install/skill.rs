//! The `/handoff` skill's files. One that was not written by the installer, or has been edited since, is the user's.

use std::path::Path;

use handoff_core::fingerprint;

use super::Plan;
use super::json::read_text;
use super::receipt::Receipts;

pub const FULL_TEMPLATE: &str = include_str!("../../../skills/handoff/templates/full.md");
pub const QUICK_TEMPLATE: &str = include_str!("../../../skills/handoff/templates/quick.md");

const FILES: [(&str, &str); 4] = [
    ("SKILL.md", include_str!("../../../skills/handoff/SKILL.md")),
    ("handoff-path.sh", include_str!("../../../skills/handoff/handoff-path.sh")),
    ("templates/full.md", FULL_TEMPLATE),
    ("templates/quick.md", QUICK_TEMPLATE),
];

/// The parts of the template that are for the writer to replace.
pub fn placeholders() -> impl Iterator<Item = &'static str> {
    FULL_TEMPLATE.lines().filter_map(|line| line.get(line.find('<')?..=line.rfind('>')?))
}

/// What is in the file if we wrote it, `Ok(None)` if there is none, and `Err` if it is somebody else's.
fn ours(path: &Path, shipped: &str, receipts: &Receipts) -> Result<Option<String>, ()> {
    let is_ours = |text: &String| {
        text.replace("\r\n", "\n") == shipped
            || receipts.skill_files.get(path) == Some(&fingerprint(text, 16))
    };
    read_text(path).ok().filter(|text| text.as_ref().is_none_or(is_ours)).ok_or(())
}

pub(super) fn is_foreign(dir: &Path, receipts: &Receipts) -> bool {
    FILES.iter().any(|(name, shipped)| ours(&dir.join(name), shipped, receipts).is_err())
}

pub(super) fn add(dir: &Path, receipts: &mut Receipts, plan: &mut Plan) {
    let is_moved_away = plan.moves.iter().any(|(from, _)| from == dir);
    for (name, shipped) in FILES {
        let path = dir.join(name);
        plan.edit(
            &path,
            ours(&path, shipped, receipts).ok().flatten().filter(|_| !is_moved_away),
            Some(shipped.to_owned()),
        );
        receipts.skill_files.insert(path, fingerprint(shipped, 16));
    }
}

pub(super) fn remove(dir: &Path, receipts: &mut Receipts, plan: &mut Plan) {
    // A link to a checkout or to another client's copy was made by the user.
    if !dir.is_symlink() && !is_foreign(dir, receipts) {
        for (name, shipped) in FILES {
            plan.edit(
                &dir.join(name),
                ours(&dir.join(name), shipped, receipts).ok().flatten(),
                None,
            );
        }
    }
    receipts.skill_files.retain(|path, _| !path.starts_with(dir));
}
