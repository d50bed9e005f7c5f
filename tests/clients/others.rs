//! Work begun in one agent carries on in another.

use serde_json::json;

use crate::claude::{failing_work, workshop};
use crate::compaction::REQUEST;
use crate::has;
use crate::mock::{Kind, Step, call, text};
use crate::rig::{Rig, Terminal};
use crate::support::OPENING;

fn shell(command: &str) -> Step {
    call("exec_command", json!({ "cmd": command }))
}

fn add_codex(rig: &Rig) {
    let config = format!(
        "model_provider = 'mock'\ncheck_for_update_on_startup = false\nsandbox_mode = 'workspace-write'\n\
         [model_providers.mock]\nname = 'mock'\nbase_url = '{}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n\
         [analytics]\nenabled = false\n[features]\ndaemon_updates = false\napps = false\nremote_plugin = false\n\
         [projects.'{}']\ntrust_level = 'trusted'\n",
        rig.mock.url,
        rig.sandbox.project.display()
    );
    rig.sandbox.write("~/.codex/config.toml", config);
    // Its commands run in a login shell, which sets PATH anew.
    rig.sandbox.write("~/.profile", format!("PATH={}", rig.sandbox.env["PATH"]));
    rig.sandbox.handoff(&["install", "--client", "codex"]).ok();
}

/// An interactive Codex, in which the user has reviewed the hooks and trusted them.
fn codex(rig: &Rig) -> Terminal<'_> {
    let terminal = rig.terminal("codex");
    terminal.wait_for("Trust all");
    terminal.settle();
    terminal.press("Down");
    terminal.press("Enter");
    terminal.settle();
    terminal
}

#[test]
fn unfinished_work_in_claude_code_is_in_codexs_first_request() {
    let rig = workshop();
    add_codex(&rig);
    let claude = rig.claude();
    claude.say("Round totals half to even", failing_work(&rig, "totals.py"));
    claude.exit("/exit");
    has!(
        codex(&rig).say("Where were we?", []),
        OPENING,
        "Round totals half to even",
        "totals.py",
        "test_rounding"
    );
}

#[test]
fn unfinished_work_in_codex_is_in_claude_codes_first_request_before_codex_ends_the_session() {
    let rig = workshop();
    add_codex(&rig);
    let terminal = codex(&rig);
    let patch = call(
        "apply_patch",
        json!("*** Begin Patch\n*** Add File: totals.py\n+pass\n*** End Patch\n"),
    );
    terminal.say(
        "Round totals half to even",
        [patch, shell("make test"), text("Rounding still fails.")],
    );
    has!(rig.sandbox.briefing(), "still running");
    terminal.exit("/quit");
    has!(
        rig.claude().say("Where were we?", []),
        OPENING,
        "a Codex session",
        "Round totals half to even",
        "totals.py",
        "test_rounding"
    );
}

#[test]
fn a_handoff_filed_in_codexs_sandbox_loads_in_gemini() {
    let rig = Rig::new(json!({}));
    add_codex(&rig);
    let draft = "# Handoff: Totals in cents\n## Next steps\n1. Convert the report";
    let steps = [
        shell("touch ~/outside"),
        shell(&format!("handoff save <<'EOF'\n{draft}\nEOF")),
        text("Filed."),
    ];
    has!(codex(&rig).say("$handoff quick", steps), "## Writing one");
    assert!(!rig.sandbox.path("~/outside").exists());

    let settings = json!({
        "general": { "enableAutoUpdate": false },
        "privacy": { "usageStatisticsEnabled": false },
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "model": { "name": "gemini-2.5-pro" },
    });
    rig.sandbox
        .write("~/.gemini/settings.json", format!("// Gemini allows comments.\n{settings:#}"));
    rig.sandbox.write(
        "~/.gemini/trustedFolders.json",
        json!({ rig.sandbox.project.to_str().unwrap(): "TRUST_FOLDER" }).to_string(),
    );
    rig.sandbox.handoff(&["install", "--client", "gemini"]).ok();
    rig.sandbox.command("gemini").args(&["-p", "Where were we, Gemini?"]).ok();
    has!(rig.mock.last(), "Where were we, Gemini?", OPENING, draft);
}

#[test]
fn codex_is_asked_for_a_handoff_before_it_compacts() {
    let rig = Rig::new(json!({}));
    add_codex(&rig);
    let config = rig.sandbox.read("~/.codex/config.toml");
    rig.sandbox.write(
        "~/.codex/config.toml",
        format!("model_auto_compact_token_limit = 200_000\n{config}"),
    );
    rig.mock.react(REQUEST, shell("handoff save --checkpoint <<'EOF'\n# The checkpoint\nEOF"));
    let steps = [160_000, 175_000, 180_000, 185_000, 201_000]
        .map(|tokens| shell("echo working").at(tokens));
    codex(&rig).say("Port the ledger. Never push.", steps.into_iter().chain([text("Finished.")]));
    assert_eq!(
        rig.mock
            .requests(Kind::Compaction)
            .iter()
            .map(|context| context.matches(REQUEST).count())
            .collect::<Vec<_>>(),
        [1]
    );
    has!(rig.mock.last(), OPENING, "\n\n# The checkpoint", "- Port the ledger. Never push.");
}
