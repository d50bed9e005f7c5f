//! What was there before each install, so that `uninstall` can leave exactly that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use handoff_core::client::Client;
use handoff_core::{Environment, disk};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::{Document, Empties};
use super::{data_dir, wiring};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipts {
    /// By the path of the settings file.
    pub installs: BTreeMap<String, Receipt>,
    /// The hash of each skill file as it was written, which tells an older version of ours from the user's edit.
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
    /// Those of our permission rules that the user already had.
    pub rules: Vec<Value>,
    pub skill: Option<PathBuf>,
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
        // Where all of it is there already, it came from a teammate's install or from the example.
        let (ours, is_wired) = (wiring::rules(), wiring::is_wired(document));
        let is_users = |rule: &Value| ours.contains(rule) && !is_wired;
        Self {
            blank,
            rules: wiring::allowed(document).into_iter().filter(is_users).collect(),
            ..Self::default()
        }
    }
}

impl Receipts {
    pub fn path(env: &Environment) -> PathBuf {
        data_dir(env).join("installs.json")
    }

    pub fn read(env: &Environment) -> Self {
        disk::read_json(&Self::path(env)).unwrap_or_default()
    }
}
