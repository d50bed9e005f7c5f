//! Codex's `config.toml`, which says when Codex compacts and where its sandbox may write.

use std::path::{Path, PathBuf};

use toml_edit::{Document, Item};

use super::codex::PROFILE;
use crate::sys::{Environment, Error, Result, disk};

/// Codex reports 95% of the model's window, and compacts at 90% unless it is told otherwise.
pub fn compaction_point(env: &Environment, window: u64) -> Result<u64> {
    let config = Config::read(env)?;
    let limit = config.setting("model_auto_compact_token_limit").and_then(Item::as_integer);
    let usual = window.saturating_mul(90) / 95;
    Ok(limit.map_or(usual, |limit| usual.min(limit.unsigned_abs())))
}

/// `config.toml`.
pub struct Config(pub Document<String>);

/// Where in the configuration the sandbox's writable paths are listed.
#[derive(PartialEq)]
pub enum Sandbox<'c> {
    Off,
    /// Nothing can be added to it.
    Fixed(&'c str),
    /// `sandbox_workspace_write.writable_roots`
    Roots,
    /// `permissions.NAME.filesystem`
    Profile(&'c str),
}

impl Config {
    pub fn path(env: &Environment) -> PathBuf {
        (PROFILE.config_dir)(env).join("config.toml")
    }

    pub fn read(env: &Environment) -> Result<Self> {
        let text = disk::if_present(disk::read_text(&Self::path(env), 8 << 20))?;
        Self::parse(&Self::path(env), text.unwrap_or_default())
    }

    pub fn parse(path: &Path, text: String) -> Result<Self> {
        Document::parse(text).map(Self).map_err(|error| {
            let place = error.to_string().lines().next().unwrap_or_default().to_owned();
            let problem =
                format!("could not parse {}: {place}: {}", path.display(), error.message());
            Error::refused(problem, "Codex cannot read it either; correct it and try again")
        })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.0.as_item(), |item, key| item.get(key))
    }

    /// A top-level setting, or the chosen profile's.
    fn setting(&self, key: &str) -> Option<&Item> {
        let profile = self.get(&["profile"]).and_then(Item::as_str);
        profile.and_then(|name| self.get(&["profiles", name, key])).or_else(|| self.get(&[key]))
    }

    pub fn sandbox(&self) -> Sandbox<'_> {
        let text = |key: &str| self.setting(key).and_then(Item::as_str);
        // `sandbox_mode` overrules `default_permissions`.
        match (text("sandbox_mode"), text("default_permissions")) {
            (Some("danger-full-access"), _) | (None, Some(":danger-full-access")) => Sandbox::Off,
            (Some(mode @ "read-only"), _) => Sandbox::Fixed(mode),
            (None, Some(name)) if name.starts_with(':') => Sandbox::Fixed(name),
            (None, Some(name)) => Sandbox::Profile(name),
            _ => Sandbox::Roots,
        }
    }

    /// Whether commands in the sandbox can write to the private store.
    pub fn can_write(&self, env: &Environment) -> bool {
        let holds_store =
            |path: &str| env.root.starts_with(env.resolve(path.as_ref())) && path != ".";
        match self.sandbox() {
            Sandbox::Off => true,
            Sandbox::Fixed(_) => false,
            Sandbox::Roots => {
                let roots = self
                    .get(&["sandbox_workspace_write", "writable_roots"])
                    .and_then(Item::as_array);
                roots.into_iter().flatten().filter_map(|root| root.as_str()).any(holds_store)
            }
            Sandbox::Profile(name) => {
                let parent = |name: &&str| self.get(&["permissions", name, "extends"])?.as_str();
                let profiles = std::iter::successors(Some(name), parent).take(8);
                let tables = profiles.filter_map(|name| {
                    self.get(&["permissions", name, "filesystem"])?.as_table_like()
                });
                let mut rules = tables.flat_map(|table| table.iter());
                rules.any(|(path, access)| access.as_str() == Some("write") && holds_store(path))
            }
        }
    }
}
