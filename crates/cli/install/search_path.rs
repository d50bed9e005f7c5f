//! The search path is the list of directories in `PATH`. A user can type `handoff` only if it is in
//! one of them, so `install` and `doctor` both look.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use handoff_core::sys::Environment;
use handoff_core::text::wording::shell_word;

pub fn find(name: &str, dirs: &[PathBuf]) -> Option<PathBuf> {
    dirs.iter().map(|dir| dir.join(format!("{name}{EXE_SUFFIX}"))).find(|path| path.is_file())
}

/// How to put `own_dir` on the search path. `None` if a shell finds `handoff` already.
pub fn cure(own_dir: &Path) -> Option<String> {
    let dirs = Environment::search_path();
    let has_npm_shim = cfg!(windows) && dirs.iter().any(|dir| dir.join("handoff.cmd").is_file());
    if has_npm_shim || find("handoff", &dirs).is_some() {
        return None;
    }
    let dir = own_dir.to_string_lossy();
    Some(match cfg!(windows) {
        true => format!("add {dir} to Path in your account's environment variables"),
        false => format!("add to your shell's profile: export PATH={}:\"$PATH\"", shell_word(&dir)),
    })
}
