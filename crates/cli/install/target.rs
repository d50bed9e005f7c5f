//! A target is the place that an install goes to: one client's configuration, for the user or for
//! one project.

use std::path::{Path, PathBuf};

use handoff_core::client::Client;
use handoff_core::sys::{Environment, Result};

use super::clients::{Installer, Wiring};
use super::hook;
use super::json::Document;

pub struct Target {
    pub client: Client,
    pub installer: &'static Installer,
    pub project: Option<PathBuf>,
    /// The file that has the wiring.
    pub settings: PathBuf,
    pub skill: PathBuf,
}

impl Target {
    pub fn new(env: &Environment, client: Client, project: Option<&Path>) -> Self {
        let installer = Installer::of(client);
        let config = project
            .map_or_else(|| (client.config_dir)(env), |root| root.join(installer.project_dir));
        let skills = if installer.has_own_skills {
            config.clone()
        } else {
            project.unwrap_or(&env.home).join(".agents")
        };
        Self {
            client,
            installer,
            project: project.map(Path::to_owned),
            settings: config.join(installer.file).components().collect(),
            skill: skills.join("skills").join("handoff"),
        }
    }

    /// The command that installs here.
    pub fn command(&self, verb: &str) -> String {
        let client = if self.client == Client::default() {
            String::new()
        } else {
            format!(" --client {}", self.client.key)
        };
        format!("handoff {verb}{client}{}", if self.project.is_some() { " --project" } else { "" })
    }

    pub fn open(&self) -> Result<Document> {
        Document::open(&self.settings, self.installer.allows_comments)
    }

    /// Settings that cannot be read are reported by `doctor`.
    pub fn is_wired(&self) -> bool {
        match self.installer.wiring {
            Wiring::OwnFile(_) => self.settings.is_file(),
            Wiring::InSettings(_) => self.open().is_ok_and(|document| hook::is_wired(&document)),
        }
    }

    pub(super) fn key(&self) -> String {
        self.settings.display().to_string()
    }
}
