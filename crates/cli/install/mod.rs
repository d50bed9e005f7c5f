//! The installer. It works out a whole [`Plan`] before it writes anything, so settings that it cannot parse leave
//! everything as it was.

pub mod codex;
pub mod json;
pub mod legacy;
mod plan;
mod receipt;
pub mod skill;
pub mod wiring;

use std::path::{Path, PathBuf};

use handoff_core::client::Client;
use handoff_core::{Environment, Result};
pub use plan::Plan;

use self::json::Document;
use self::receipt::{Receipt, Receipts};

/// One client's configuration, for the user or for one project.
pub struct Target {
    pub client: Client,
    pub project: Option<PathBuf>,
    pub settings: PathBuf,
    pub skill: PathBuf,
}

impl Target {
    pub fn new(env: &Environment, client: Client, project: Option<&Path>) -> Self {
        let base = project.unwrap_or(&env.home);
        let config = match (client, project) {
            (Client::Claude, None) => env.claude.config.clone(),
            (Client::Codex, None) => env.codex_home.clone(),
            _ => base.join(format!(".{}", client.key())),
        };
        let skills = if client == Client::Claude { config.clone() } else { base.join(".agents") };
        let settings =
            config.join(if client == Client::Codex { "hooks.json" } else { "settings.json" });
        Self {
            client,
            project: project.map(Path::to_owned),
            settings,
            skill: skills.join("skills/handoff"),
        }
    }

    /// The command that installs here.
    pub fn command(&self, verb: &str) -> String {
        let client = if self.client == Client::Claude {
            String::new()
        } else {
            format!(" --client {}", self.client.key())
        };
        format!("handoff {verb}{client}{}", if self.project.is_some() { " --project" } else { "" })
    }

    fn key(&self) -> String {
        self.settings.display().to_string()
    }
}

/// Holds the receipts, the backups, and the link through which the hooks find the binaries.
pub fn data_dir(env: &Environment) -> PathBuf {
    env.home.join(".local/share/handoff")
}

pub fn install(env: &Environment, target: &Target, switch: bool) -> Result<Plan> {
    let (mut plan, mut receipts) = (Plan::default(), Receipts::read(env));
    let mut document = Document::open(&target.settings, target.client)?;
    let before = document.original().map(str::to_owned);
    let mut receipt = receipts
        .installs
        .remove(&target.key())
        .filter(|_| wiring::is_wired(&document) || wiring::has_rules(&document))
        .unwrap_or_else(|| Receipt::before(&document));

    let skill_is_foreign =
        legacy::deal_with(env, target, switch, &receipts, &mut document, &mut plan)?;
    if target.client == Client::Claude && wiring::plugin_is_enabled(env, target.project.as_deref())
    {
        plan.remarks.push(
            "The handoff plugin is enabled and brings the hooks and the skill, so only permission rules are added."
                .into(),
        );
    } else {
        wiring::add_hooks(&mut document, target.client, &mut receipt.empty)?;
        if !skill_is_foreign {
            skill::add(&target.skill, &mut receipts, &mut plan);
            receipt.skill = Some(target.skill.clone());
        }
    }
    match target.client {
        Client::Claude => wiring::add_rules(&mut document, &mut receipt.empty)?,
        Client::Codex => codex::add_root(env, &mut receipts, &mut plan)?,
        Client::Gemini => {}
    }
    plan.edit(&target.settings, before, Some(document.into_text()));
    receipt.client = target.client;
    receipts.installs.insert(target.key(), receipt);
    plan.receipts = receipts;
    Ok(plan)
}

pub fn uninstall(env: &Environment, target: &Target) -> Result<Plan> {
    let (mut plan, mut receipts) = (Plan::default(), Receipts::read(env));
    let mut document = Document::open(&target.settings, target.client)?;
    let before = document.original().map(str::to_owned);
    let receipt = receipts.installs.remove(&target.key()).unwrap_or_default();

    wiring::remove(&mut document, target.client, &receipt.rules, &receipt.empty)?;
    if wiring::is_wired(&document) {
        plan.remarks.push(format!(
            "{} still has hooks that were wired by hand; they are left.",
            env.abbreviate(&target.settings)
        ));
    }
    let after = match receipt.blank {
        Some(blank) if document.is_empty() => blank.into_text(),
        _ => before.as_ref().map(|_| document.into_text()),
    };
    plan.edit(&target.settings, before, after);
    if receipts.installs.values().all(|other| other.skill.as_ref() != Some(&target.skill)) {
        skill::remove(&target.skill, &mut receipts, &mut plan);
    }
    plan.is_removal = true;
    if target.client == Client::Codex
        && receipts.installs.values().all(|other| other.client != Client::Codex)
    {
        codex::remove_root(env, &mut receipts, &mut plan)?;
    }
    plan.receipts = receipts;
    Ok(plan)
}

pub fn next_step(client: Client) -> &'static str {
    match client {
        Client::Claude => {
            "Start a new Claude Code session to use it. /handoff writes a handoff; snapshots need nothing from you."
        }
        Client::Codex => {
            "Codex will ask you to review the new hooks when it next starts. Trust them: `codex exec` skips unreviewed hooks without a word. $handoff writes a handoff."
        }
        Client::Gemini => {
            "Gemini CLI runs hooks only in trusted folders. Its sessions are briefed at start and can use /handoff, but leave no snapshots."
        }
    }
}
