//! A receipt says what an install added and what was there before, so that `uninstall` can leave
//! the settings byte for byte as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use handoff_core::client::Client;
use handoff_core::sys::{Environment, Result, disk};
use serde::{Deserialize, Serialize};

use super::json::{Document, Empties};
use super::{hook, rules};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipts {
    /// By the path of the settings file.
    pub installs: BTreeMap<String, Receipt>,
    /// The hash of each file of ours as it was written, which tells an older version from an edit.
    pub skill_files: BTreeMap<PathBuf, String>,
    /// The text that was put into Codex's `config.toml`, and whether that made the file.
    pub codex_root: Option<(String, bool)>,
    pub made_dirs: BTreeSet<PathBuf>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub client: Client,
    pub blank: Option<Blank>,
    pub empty: Empties,
    /// The commands of the hooks that were written.
    pub commands: Vec<String>,
    /// The permission rules and paths that our installs have asked for. `None` means that they were
    /// there before any install of ours, and `uninstall` then removes all that this release ships.
    #[serde(default = "known_to_version_1")]
    pub known: Option<Vec<String>>,
    /// Those of `known` that the user had before, which `uninstall` leaves.
    pub rules: Vec<String>,
    pub skill: Option<PathBuf>,
    pub reset_at: Option<super::reset_at::Change>,
}

fn known_to_version_1() -> Option<Vec<String>> {
    Some(rules::released_rules())
}

/// A settings file that held no JSON at all.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Blank {
    Missing,
    Text(String),
}

impl Blank {
    pub fn into_text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Receipt {
    pub fn before(document: &Document) -> Self {
        let blank = match document.original() {
            None => Some(Blank::Missing),
            Some(text) => text
                .trim_start_matches('\u{feff}')
                .trim()
                .is_empty()
                .then(|| Blank::Text(text.to_owned())),
        };
        // Where the hooks are there already, all of it came from a teammate or from the example.
        Self { blank, known: (!hook::is_wired(document)).then(Vec::new), ..Self::default() }
    }
}

impl Receipts {
    pub fn path(env: &Environment) -> PathBuf {
        env.data_dir().join("installs.json")
    }

    pub fn read(env: &Environment) -> Result<Self> {
        Ok(disk::read_json(&Self::path(env))?.unwrap_or_default())
    }
}
