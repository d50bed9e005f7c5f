//! A fork's rollout may hold only a pointer into its parent's.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::wire::{Base, Row};
use crate::lines::open;

const MAX_ANCESTORS: usize = 16;

/// The rollouts that `path` continues, the oldest first, each with the length that it shares.
pub fn ancestors(path: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
    let mut found: Vec<(PathBuf, u64)> = Vec::new();
    while found.len() < MAX_ANCESTORS {
        let child = found.first().map_or(path, |(parent, _)| parent);
        let Some(base) = base_of(child)? else { break };
        // Rollouts lie in `sessions/YEAR/MONTH/DAY/`, or beside that in `archived_sessions/`.
        let sessions = child.ancestors().find(|dir| dir.ends_with("sessions"));
        let dirs = sessions.map(|dir| [dir.to_owned(), dir.with_file_name("archived_sessions")]);
        let ending = format!("{}.jsonl", base.thread_id);
        // The user may have deleted the parent.
        let Some(parent) = dirs.into_iter().flatten().find_map(|dir| find(&dir, &ending, 3)) else {
            break;
        };
        found.insert(0, (parent, base.end_byte_offset));
    }
    Ok(found)
}

fn base_of(path: &Path) -> io::Result<Option<Base>> {
    let mut header = Vec::new();
    BufReader::new(open(path)?.take(1 << 20)).read_until(b'\n', &mut header)?;
    let row = serde_json::from_slice::<Row>(&header).unwrap_or_default();
    Ok(row.payload.history_base.parse())
}

fn find(dir: &Path, ending: &str, depth: u8) -> Option<PathBuf> {
    fs::read_dir(dir).ok()?.flatten().find_map(|entry| {
        if entry.file_name().to_string_lossy().ends_with(ending) {
            return Some(entry.path());
        }
        find(&entry.path(), ending, depth.checked_sub(1)?)
    })
}
