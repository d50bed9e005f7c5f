//! The installer. It works out a whole [`Plan`] before it writes anything, so settings that it
//! cannot parse leave everything as it was.

pub mod claude;
pub mod clients;
mod codex;
mod gemini;
pub mod hook;
mod job;
pub mod json;
pub mod legacy;
pub mod permissions;
mod plan;
pub mod receipt;
mod reset_at;
mod rules;
pub mod search_path;
pub mod skill;
mod target;
pub mod wiring;

use self::json::Document;
use self::permissions::Permissions;
use std::env::consts::EXE_SUFFIX;

use handoff_core::client::Client;
use handoff_core::sys::{Environment, Result};
pub use plan::Plan;
pub use target::Target;

use self::clients::Wiring;
use self::job::Job;
use self::receipt::{Receipt, Receipts};

const PLUGIN_REMARK: &str = "The handoff plugin is enabled and brings the hooks and the skill, so \
    only permission rules are added.";

/// Whether the client has been run here, or could be.
pub fn is_found(env: &Environment, client: Client) -> bool {
    let names = [EXE_SUFFIX, ".cmd"].map(|suffix| format!("{}{suffix}", client.key));
    let is_on_path = || {
        Environment::search_path()
            .iter()
            .any(|dir| names.iter().any(|name| dir.join(name).is_file()))
    };
    // Our own store may be all that its directory holds.
    let has_config = std::fs::read_dir((client.config_dir)(env)).is_ok_and(|mut entries| {
        entries.any(|entry| entry.is_ok_and(|entry| entry.path() != env.root))
    });
    has_config || is_on_path()
}

pub fn install(
    env: &Environment,
    target: &Target,
    switch: bool,
    reset_at: Option<&str>,
) -> Result<Plan> {
    let mut receipts = Receipts::read(env)?;
    let earlier = receipts.installs.remove(&target.key());
    let mut job = Job { env, target, receipts, receipt: Receipt::default(), plan: Plan::default() };
    let has_foreign_skill = legacy::deal_with_skill(&mut job, switch)?;
    let has_plugin = permissions::has_plugin(env, target.client, target.project.as_deref());
    match target.installer.wiring {
        Wiring::OwnFile(text) => {
            job.add_own_file(&target.settings, &wiring::for_this_system(text, target)?)?
        }
        Wiring::InSettings(_) => {
            let mut document = target.open()?;
            let before = document.original().map(str::to_owned);
            let is_still_there = hook::is_wired(&document) || claude::has_released_rules(&document);
            job.receipt = earlier.filter(|_| is_still_there).unwrap_or(Receipt::before(&document));
            legacy::deal_with_hooks(&mut job, switch, &mut document)?;
            if has_plugin {
                job.plan.remarks.push(PLUGIN_REMARK.into());
            } else {
                wiring::bring_up_to_date(&mut document, target, &mut job.receipt)?;
            }
            (Permissions::of(target.client).allow)(&mut job, &mut document)?;
            if target.client.can_reset {
                set_or_mention_resets(&mut job, &mut document, reset_at)?;
            }
            job.plan.edit(&target.settings, before, Some(document.into_text()));
        }
    }
    if !has_foreign_skill && !has_plugin {
        skill::add(&mut job)?;
        job.receipt.skill = Some(target.skill.clone());
    }
    job.receipt.client = target.client;
    job.receipts.installs.insert(target.key(), job.receipt);
    Ok(Plan { receipts: job.receipts, ..job.plan })
}

fn set_or_mention_resets(job: &mut Job, document: &mut Document, size: Option<&str>) -> Result<()> {
    if let Some(size) = size {
        let Receipt { reset_at: change, empty, .. } = &mut job.receipt;
        *change = Some(reset_at::set(document, size, change.take(), empty)?);
    } else if !reset_at::is_set(document) {
        job.plan.remarks.push(format!(
            "`{} --reset-at 70k` also replaces a full context with a handoff, mid-turn.",
            job.target.command("install")
        ));
    }
    Ok(())
}

pub fn uninstall(env: &Environment, target: &Target) -> Result<Plan> {
    let mut receipts = Receipts::read(env)?;
    let receipt = receipts.installs.remove(&target.key()).unwrap_or_default();
    let mut job =
        Job { env, target, receipts, receipt, plan: Plan { is_removal: true, ..Plan::default() } };
    match target.installer.wiring {
        Wiring::OwnFile(text) => {
            job.remove_own_file(&target.settings, &wiring::for_this_system(text, target)?)?
        }
        Wiring::InSettings(_) => {
            let mut document = target.open()?;
            let before = document.original().map(str::to_owned);
            if let Some(change) = &job.receipt.reset_at {
                reset_at::take_back(&mut document, change, &job.receipt.empty)?;
            }
            (Permissions::of(target.client).disallow)(&mut job, &mut document)?;
            wiring::remove(&mut document, target, &job.receipt)?;
            if hook::is_wired(&document) {
                let place = env.abbreviate(&target.settings);
                job.plan.remarks.push(format!(
                    "{place} still has hooks that were wired by hand; they are left."
                ));
            }
            let after = match job.receipt.blank.take() {
                Some(blank) if document.is_empty() => blank.into_text(),
                _ => before.as_ref().map(|_| document.into_text()),
            };
            job.plan.edit(&target.settings, before, after);
        }
    }
    if job.receipts.installs.values().all(|other| other.skill.as_ref() != Some(&target.skill)) {
        skill::remove(&mut job)?;
    }
    Ok(Plan { receipts: job.receipts, ..job.plan })
}
