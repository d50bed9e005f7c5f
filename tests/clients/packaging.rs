//! The repository as a plugin and a marketplace.

use serde_json::json;

use crate::has;
use crate::rig::Rig;
use crate::support::OPENING;

#[test]
fn the_plugin_is_valid_and_loads_a_handoff() {
    let rig = Rig::bare(json!({}));
    let (sandbox, plugin) = (&rig.sandbox, rig.sandbox.root.join("plugin"));
    // Installing copies the whole directory, and a checkout has its build in it.
    sandbox
        .shell("mkdir \"$TO\" && cp -R .claude-plugin hooks skills \"$TO\"")
        .env("TO", &plugin)
        .dir(env!("CARGO_MANIFEST_DIR"))
        .ok();
    let claude = |arguments: &[&str]| sandbox.command("claude").args(arguments).ok();
    for manifest in [plugin.clone(), plugin.join(".claude-plugin/plugin.json")] {
        claude(&["plugin", "validate", "--strict", manifest.to_str().unwrap()]);
    }
    claude(&["plugin", "marketplace", "add", plugin.to_str().unwrap()]);
    claude(&["plugin", "install", "handoff@handoff"]);
    has!(sandbox.handoff(&["install"]).ok(), "only permission rules are added");
    has!(sandbox.handoff(&["doctor"]).ok(), "wired by the plugin");

    sandbox.save("# Handoff: Totals in cents");
    claude(&["-p", "Where were we?"]);
    has!(rig.mock.last(), "# Handoff: Totals in cents");
    assert_eq!(rig.mock.last().matches(OPENING).count(), 1);
}
