//! What takes a mount namespace to set up: an administrator's policy, and a read-only store.

use serde_json::json;

use crate::has;
use crate::support::{Run, Sandbox};

/// `handoff`, after these arguments to bubblewrap.
fn confined(sandbox: &Sandbox, mounts: &[&str]) -> Run {
    sandbox.command("bwrap").args(&["--dev-bind", "/", "/"]).args(mounts).args(&["handoff"])
}

#[test]
fn doctor_reports_a_policy_that_turns_something_of_ours_off() {
    for (file, policy) in [
        ("managed-settings.json", "allowManagedHooksOnly"),
        ("managed-settings.json", "allowManagedModsOnly"),
        ("managed-settings.json", "allowManagedPermissionRulesOnly"),
        ("managed-settings.d/10-it.json", "disableAllHooks"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.handoff(&["install"]).ok();
        sandbox.write(format!("../etc/claude-code/{file}"), json!({ policy: true }).to_string());
        let etc = sandbox.root.join("etc").display().to_string();
        let output = confined(&sandbox, &["--bind", &etc, "/etc"]).args(&["doctor"]).output();
        has!(output.stdout, format!("fault /etc/claude-code/{file}"), policy);
        assert_eq!(output.code, Some(1));
    }
}

#[test]
fn where_the_store_is_read_only_the_error_names_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.save("# Totals");
    let home = sandbox.home.to_str().unwrap();
    for verb in [&["save"][..], &["note", "Progress"], &["done"]] {
        let run = confined(&sandbox, &["--ro-bind", home, home]).args(verb).stdin("# More");
        has!(run.fails(1), "run `handoff install` outside it");
    }
}
