//! Lists the files in a folder. A folder that does not exist is empty.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::metadata::modified;
use super::read::if_present;
use super::write::remove;
use crate::Time;
use crate::sys::{Environment, IoContext, Result};

/// What is in `dir`, which need not exist.
pub fn entries(dir: &Path) -> Result<Vec<fs::DirEntry>> {
    let listed = fs::read_dir(dir).and_then(Iterator::collect).context("list", dir);
    Ok(if_present(listed)?.unwrap_or_default())
}

pub struct Listed {
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// The regular files in `dir` whose names pass `is_wanted`, the newest first.
pub fn files(dir: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Listed>> {
    let mut files = Vec::new();
    for entry in entries(dir)? {
        if !is_wanted(&entry.file_name().to_string_lossy()) {
            continue;
        }
        let path = entry.path();
        if let Some(metadata) = if_present(entry.metadata().context("read", &path))?
            && metadata.is_file()
        {
            files.push(Listed { path, metadata });
        }
    }
    // Without its extension, `…-1430-2` follows `…-1430`.
    files.sort_unstable_by(|a, b| {
        (modified(&b.metadata), b.path.file_stem())
            .cmp(&(modified(&a.metadata), a.path.file_stem()))
    });
    Ok(files)
}

/// The paths that are `depth` folders below `dir`, and whose names have this ending.
pub fn files_at_depth(env: &Environment, dir: &Path, depth: usize, ending: &str) -> Vec<PathBuf> {
    let paths = env.or_report(entries(dir)).into_iter().flatten().map(|entry| entry.path());
    match depth.checked_sub(1) {
        Some(depth) => paths.flat_map(|dir| files_at_depth(env, &dir, depth, ending)).collect(),
        None => paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect(),
    }
}

/// Removes the files in `dir` that pass `is_wanted` and were last written before `limit`.
pub fn remove_older(dir: &Path, limit: Time, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    for file in files(dir, is_wanted)? {
        if modified(&file.metadata) < limit {
            remove(&file.path)?;
        }
    }
    Ok(())
}
