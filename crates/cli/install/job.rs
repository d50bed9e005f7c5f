//! A [`Job`] is an install or an uninstall while it is being worked out. Each step adds to its plan
//! and its receipt, and nothing is written until the plan is applied.

use handoff_core::sys::{Environment, Result};

use super::json::Document;
use super::plan::Plan;
use super::receipt::{Receipt, Receipts};
use super::target::Target;

/// A list in the settings, and an entry that it should have.
pub type ListEntry = (&'static [&'static str], String);

/// An install or an uninstall that is being worked out.
pub struct Job<'a> {
    pub env: &'a Environment,
    pub target: &'a Target,
    /// Those of the other installs.
    pub receipts: Receipts,
    pub receipt: Receipt,
    pub plan: Plan,
}

impl Job<'_> {
    pub fn add_entries(&mut self, document: &mut Document, entries: Vec<ListEntry>) -> Result<()> {
        for (list, entry) in entries {
            let is_known = self.receipt.known.as_ref().is_none_or(|known| known.contains(&entry));
            if !document.strings(list).contains(&entry) {
                document.push(list, &entry.clone().into(), &mut self.receipt.empty)?;
            } else if !is_known {
                self.receipt.rules.push(entry.clone());
            }
            if !is_known && let Some(known) = &mut self.receipt.known {
                known.push(entry);
            }
        }
        Ok(())
    }

    /// Removes our entries from these lists, except those that the user had before the install.
    pub fn remove_entries(&self, document: &mut Document, shipped: Vec<ListEntry>) -> Result<()> {
        let (mut lists, shipped): (Vec<_>, Vec<_>) = shipped.into_iter().unzip();
        let mut ours = self.receipt.known.clone().unwrap_or(shipped);
        ours.retain(|entry| !self.receipt.rules.contains(entry));
        lists.dedup();
        for list in lists.into_iter().rev() {
            let present = document.strings(list);
            for index in (0..present.len()).rev().filter(|&index| ours.contains(&present[index])) {
                document.remove(&[list, &[&index.to_string()]].concat(), &self.receipt.empty)?;
            }
        }
        Ok(())
    }
}
