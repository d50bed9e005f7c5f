//! The environment is what a process is told from outside: its variables, its directories and the
//! time at which it began. It is read once and passed along, so that all code sees the same values.
//! It also collects the faults that do not stop the work.
#![expect(clippy::disallowed_methods, reason = "this is the one place")]

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::settings::Settings;
use super::{Error, Result};
use crate::Time;

#[derive(Clone, Debug)]
pub struct Environment {
    pub now: Time,
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// Where the private stores are.
    pub root: PathBuf,
    pub settings: Settings,
    /// `--dir`, or else `HANDOFF_PROJECT_DIR`.
    pub named_project: Option<PathBuf>,
    /// What has gone wrong on the side. Whoever ends the process shows and logs it.
    faults: Arc<Mutex<Faults>>,
}

#[derive(Debug, Default)]
struct Faults {
    distinct: Vec<Error>,
    /// With repeats.
    count: usize,
}

impl Environment {
    pub fn read() -> Result<Self> {
        // Windows does not ask the environment for the home directory, but the clients do.
        let profile =
            if cfg!(windows) { env::var_os("USERPROFILE").map(PathBuf::from) } else { None };
        let Some(home) = profile.or_else(dirs::home_dir).filter(|home| home.is_absolute()) else {
            let problem = "could not find your home directory, where the records are kept";
            return Err(Error::refused(problem, "set HOME to an absolute path"));
        };
        let mut env = Self {
            now: chrono::Utc::now(),
            root: home.join(".claude").join("handoff"),
            home,
            // It may have been deleted, and then the payload's directory is used.
            cwd: env::current_dir().unwrap_or_default(),
            settings: Settings::read(Self::variable),
            named_project: None,
            faults: Arc::default(),
        };
        if let Some(root) = env.path_variable("CLAUDE_HANDOFF_ROOT") {
            env.root = root;
        }
        env.named_project = env.path_variable("HANDOFF_PROJECT_DIR");
        Ok(env)
    }

    pub fn variable(name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| !value.trim().is_empty())
    }

    /// A client's settings pass `~` on as it is, so it is expanded here.
    pub fn path_variable(&self, name: &str) -> Option<PathBuf> {
        let value = env::var_os(name).filter(|value| !value.is_empty())?;
        Some(self.resolve(value.as_ref()))
    }

    pub fn search_path() -> Vec<PathBuf> {
        env::var_os("PATH").map(|path| env::split_paths(&path).collect()).unwrap_or_default()
    }

    /// Holds the installer's receipts and backups, its link to the binaries, and drafts.
    pub fn data_dir(&self) -> PathBuf {
        self.home.join(".local").join("share").join("handoff")
    }

    /// Where a model may write a draft without being asked for permission.
    pub fn drafts_dir(&self) -> PathBuf {
        self.data_dir().join("drafts")
    }

    /// `path` as an absolute path, with `~` expanded.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.cwd.join(path),
        }
    }

    /// `path` as a person would write it.
    pub fn abbreviate(&self, path: &Path) -> String {
        let short: PathBuf = match path.strip_prefix(&self.home) {
            Ok(rest) if self.home.parent().is_some() => Path::new("~").iter().chain(rest).collect(),
            _ => path.components().collect(),
        };
        short.display().to_string()
    }

    /// Notes a fault that does not stop the work in hand.
    pub fn report(&self, fault: Error) {
        let mut faults = self.faults();
        faults.count += 1;
        let text = fault.to_string();
        if faults.distinct.len() < 20 && faults.distinct.iter().all(|own| own.to_string() != text) {
            faults.distinct.push(fault);
        }
    }

    fn faults(&self) -> MutexGuard<'_, Faults> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The value, or `None` once the fault has been noted.
    pub fn or_report<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|fault| self.report(fault)).ok()
    }

    /// How many times a fault has been reported, repeats included.
    pub fn fault_count(&self) -> usize {
        self.faults().count
    }

    pub fn first_fault(&self) -> Option<String> {
        self.faults().distinct.first().map(Error::to_string)
    }

    pub fn take_faults(&self) -> Vec<Error> {
        std::mem::take(&mut self.faults().distinct)
    }
}

/// The names of the variables that would point `git` at another repository or index.
pub fn git_overrides() -> impl Iterator<Item = OsString> {
    const KEPT: [&str; 3] = ["GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_AUTHOR_EMAIL"];
    let names = env::vars_os().map(|(name, _)| name);
    names.filter(|name| {
        name.to_str().is_some_and(|name| {
            name.starts_with("GIT_") && !KEPT.iter().any(|kept| name.starts_with(kept))
        })
    })
}
