//! The permission rules that let Claude Code run `handoff` without a prompt.

use serde_json::Value;

/// How many of the rules, from the first, version 1 wrote.
const RELEASED: usize = 6;

pub fn shipped_rules() -> Vec<String> {
    let mut source: Value =
        serde_json::from_str(include_str!("../../../hooks/permissions.json")).unwrap_or_default();
    serde_json::from_value(source["permissions"]["allow"].take()).unwrap_or_default()
}

pub fn released_rules() -> Vec<String> {
    shipped_rules().into_iter().take(RELEASED).collect()
}
