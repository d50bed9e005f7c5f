//! A key is a handoff's name within its store, made from its path. The archived copy is named by
//! the key, so a handoff and its copy can be matched.

use std::path::Path;

use crate::id::RecordId;
use crate::project::{Project, Shelf};
use crate::sys::paths;
use crate::text;

/// The file's name, after those of the folders that tell it from others, joined by `--`.
pub fn of_path(project: &Project, path: &Path) -> String {
    if project.store.shelf(Shelf::Top).parent().is_some_and(|stores| path.starts_with(stores)) {
        return paths::file_name(path);
    }
    let within = path.strip_prefix(&project.root);
    let parts: Vec<_> =
        within.clone().unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
    match parts.iter().rposition(|part| part == "handoffs") {
        Some(folder) if folder > 0 && parts[folder - 1] == "shared" => {
            format!("shared--{}", parts[folder + 1..].join("--"))
        }
        Some(folder) => parts[folder + 1..].join("--"),
        None if within.is_ok() => parts.join("--"),
        None => paths::file_name(path),
    }
}

/// Another key for a file whose usual one is taken, as `handoffs/HANDOFF.md`'s is by the root's.
pub fn when_taken(project: &Project, path: &Path) -> String {
    let spelled = project.relative(path).unwrap_or_else(|| path.display().to_string());
    format!("{}--{}", text::fingerprint(spelled, 7), of_path(project, path))
}

/// The id of a handoff whose comment has none.
pub fn id(seed: &str, key: &str) -> RecordId {
    RecordId::from_seed(&format!("{seed}/{key}"))
}
