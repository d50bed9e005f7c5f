//! The installer keeps every byte that is not ours, and `uninstall` is its inverse.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{has, lacks};

const SETTINGS: &str = "~/.claude/settings.json";

fn json(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

/// Installs twice and uninstalls, checks that nothing has changed, and returns the file as it was
/// in between.
pub fn round_trip(sandbox: &Sandbox, client: &str, file: &str) -> String {
    let before = sandbox.tree("~");
    sandbox.handoff(&["install", "--client", client]).ok();
    let installed = sandbox.tree("~");
    has!(
        sandbox.handoff(&["install", "--client", client]).dir(&sandbox.root).ok(),
        "Already installed"
    );
    assert_eq!(sandbox.tree("~"), installed);
    let text = sandbox.read(file);
    sandbox.handoff(&["uninstall", "--client", client]).ok();
    assert_eq!(sandbox.tree("~"), before);
    text
}

#[test]
fn an_install_says_how_to_put_the_command_on_the_path_if_it_is_not() {
    let sandbox = Sandbox::without_git();
    lacks!(sandbox.handoff(&["install"]).ok(), "PATH");
    let off_path = sandbox.shell("PATH=${PATH#*:} \"$BIN/handoff\" install");
    has!(off_path.env("BIN", Sandbox::binaries()).ok(), "handoff is not on PATH", "export PATH=");
}

#[test]
fn the_example_settings_are_the_wiring() {
    assert_eq!(
        round_trip(&Sandbox::without_git(), "claude", SETTINGS),
        include_str!("../../settings.example.json")
    );
    assert_eq!(
        json(include_str!("../../.claude-plugin/plugin.json"))["version"],
        env!("CARGO_PKG_VERSION")
    );
}

#[test]
fn settings_as_people_save_them_come_back_byte_for_byte() {
    let theirs = r#"{"hooks": [{"type": "command", "command": "other pre-compact"}, {"command": "~/hooks/pre-compact"}]}"#;
    for settings in [
        String::new(),
        "{}".to_owned(),
        "{ }\n\n".to_owned(),
        format!(
            "\u{feff}{{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {{\r\n\t\t\"PreCompact\": \
             [\r\n\t\t\t{theirs}\r\n\t\t]\r\n\t}},\r\n\t\"a\": \"\\u00e9\"\r\n}}"
        ),
        r#"{"hooks":{"Stop":[ ]},"permissions":{"allow":["Bash(handoff save:*)"],"deny":[]}}"#
            .to_owned(),
        "{\n    \"hooks\": {\n    },\n    \"permissions\": {}\n}\n".to_owned(),
    ] {
        let sandbox = Sandbox::without_git();
        sandbox.write(SETTINGS, &settings);
        let installed = round_trip(&sandbox, "claude", SETTINGS);
        assert_eq!(
            (
                installed.matches("exec pre-compact").count(),
                json(&installed)["permissions"]["allow"].as_array().unwrap().len()
            ),
            (1, 13)
        );
        assert!(
            !settings.contains('\r')
                || !installed.replace("\r\n", "").contains('\n') && !installed.contains("  "),
            "{installed}"
        );
    }
}

#[test]
fn what_the_user_adds_later_stays() {
    let sandbox = Sandbox::without_git();
    sandbox.handoff(&["install"]).ok();
    let mut settings = json(&sandbox.read(SETTINGS));
    let theirs = json!({ "type": "command", "command": "say done" });
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    settings["model"] = "opus".into();
    sandbox.write(SETTINGS, format!("{settings:#}"));
    sandbox.handoff(&["uninstall"]).ok();
    assert_eq!(
        json(&sandbox.read(SETTINGS)),
        json!({ "hooks": { "Stop": [{ "hooks": [theirs] }] }, "model": "opus" })
    );
}

#[test]
fn a_link_and_its_files_mode_are_kept_and_the_config_directory_is_honoured() {
    let mut sandbox = Sandbox::without_git();
    let real = sandbox.write("~/dotfiles/claude.json", "{\"a\": 1}\n");
    sandbox
        .sh("chmod 600 ~/dotfiles/claude.json && mkdir ~/config && ln -s ../dotfiles/claude.json \
         ~/config/settings.json");
    sandbox.set("CLAUDE_CONFIG_DIR", sandbox.path("~/config"));
    has!(round_trip(&sandbox, "claude", "~/dotfiles/claude.json"), "load-handoff");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn settings_that_the_client_cannot_read_are_refused_with_their_place() {
    for (settings, place) in [
        ("{\n  \"a\": 1,\n}", "line 3 column 1"),
        ("{\n  // comment\n}", "line 2 column 3"),
        ("[]", "line 1 column 1"),
        (
            "{\n  \"hooks\": {\"Stop\": {}}\n}",
            "\"hooks.Stop\" should be an array at line 2 column 21",
        ),
    ] {
        let sandbox = Sandbox::without_git();
        sandbox.write(SETTINGS, settings);
        let before = sandbox.tree("~");
        has!(sandbox.handoff(&["install"]).fails(1), "settings.json", place);
        assert_eq!(sandbox.tree("~"), before);
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree(&sandbox.root);
    has!(
        sandbox.handoff(&["install", "--project", "--dry-run"]).ok(),
        "Would create",
        "+    \"SessionStart\": ["
    );
    assert!(sandbox.tree(&sandbox.root) == before);
}

#[test]
fn the_wired_command_works_from_any_path_and_is_silent_without_the_binaries() {
    let mut sandbox = Sandbox::new();
    let (home, bin) = (sandbox.root.join("it's $HOME"), sandbox.root.join("it's $a bin"));
    sandbox
        .shell("mkdir \"$1\" \"$2\" && cp \"$3/handoff\" \"$3/load-handoff\" \"$2\"")
        .args(&[
            "sh",
            home.to_str().unwrap(),
            bin.to_str().unwrap(),
            Sandbox::binaries().to_str().unwrap(),
        ])
        .ok();
    sandbox.set("HOME", &home);
    let path = sandbox.env["PATH"].clone();
    sandbox.set("PATH", path.split_once(':').unwrap().1);
    sandbox.command(bin.join("handoff")).args(&["install"]).ok();
    sandbox.command(bin.join("handoff")).args(&["install", "--project", "."]).ok();
    assert_eq!(
        sandbox.read(".claude/settings.json"),
        sandbox.read(home.join(".claude/settings.json"))
    );
    assert!(sandbox.path("thoughts/handoffs").is_dir());

    sandbox.write("HANDOFF.md", "# It works");
    let settings = json(&sandbox.read(".claude/settings.json"));
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    has!(sandbox.shell(command).context(), "It works");
    let teammate = sandbox.shell(command).env("HOME", &sandbox.home).output();
    assert_eq!((teammate.code, teammate.stdout + &teammate.stderr), (Some(0), String::new()));
}

#[test]
fn the_shell_tools_are_reported_and_replaced_only_on_request() {
    let sandbox = Sandbox::new();
    let hook = |command: &str| json!({ "hooks": [{ "type": "command", "command": command }] });
    let hooks = json!({ "SessionStart": [hook("bash ~/.claude/hooks/detect.sh"), hook("other-tool")], "SessionEnd": [hook("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/save-handoff.sh")] });
    sandbox.write(SETTINGS, json!({ "hooks": hooks }).to_string());
    sandbox.write("~/.claude/hooks/detect.sh", "ls claude-handoff-*.md");
    sandbox.write("~/.claude/skills/handoff/SKILL.md", "The shell skill");
    sandbox.write("~/.claude/commands/handoff.md", "The shell command");
    has!(
        sandbox.handoff(&["install"]).ok(),
        "shell handoff hook is still wired",
        "skills/handoff is not ours",
        "handoff install --switch"
    );
    sandbox.handoff(&["uninstall"]).ok();
    assert_eq!(sandbox.read("~/.claude/skills/handoff/SKILL.md"), "The shell skill");

    sandbox.handoff(&["install", "--switch"]).ok();
    has!(sandbox.read(SETTINGS), "other-tool", "exec save-handoff");
    lacks!(sandbox.read(SETTINGS), ".sh");
    has!(sandbox.read("~/.claude/skills/handoff/SKILL.md"), "name: handoff");
    has!(
        sandbox.tree("~").into_values().collect::<String>(),
        "The shell skill",
        "The shell command",
        "detect.sh\""
    );
}

#[test]
fn codex_gets_its_hooks_its_skill_and_a_writable_root_in_any_config() {
    for config in [
        None,
        Some("model = \"m\" # no newline"),
        Some("[sandbox_workspace_write] # mine\r\nnetwork_access = true\r\n[other]\r\n"),
        Some("[sandbox_workspace_write]\nwritable_roots = [\n  '/data', # kept\n]\n"),
        Some("sandbox_workspace_write = { network_access = true }\n"),
        Some("sandbox_workspace_write.network_access = true\n[other]\n"),
    ] {
        let sandbox = Sandbox::without_git();
        config.map(|config| sandbox.write("~/.codex/config.toml", config));
        has!(
            round_trip(&sandbox, "codex", "~/.codex/hooks.json"),
            "exec load-handoff --client codex"
        );
        has!(sandbox.handoff(&["install", "--client", "codex"]).ok(), "review the new hooks");
        has!(sandbox.handoff(&["doctor"]).ok(), "Codex is wired");
    }
}

#[test]
fn gemini_keeps_its_comments_and_shares_the_skill_with_codex() {
    let sandbox = Sandbox::without_git();
    sandbox.write(
        "~/.gemini/settings.json",
        "// mine\n{\n  \"hooks\": { /* none */ }, // so far\n  \"a\": 1 // last\n}\n",
    );
    has!(
        round_trip(&sandbox, "gemini", "~/.gemini/settings.json"),
        "--client gemini",
        "\"timeout\": 30000",
        "// so far"
    );
    sandbox.sh("handoff install --client gemini && handoff install --client codex && handoff \
             uninstall --client gemini");
    assert!(sandbox.path("~/.agents/skills/handoff/SKILL.md").exists());
}

#[test]
fn a_projects_tracked_link_does_not_redirect_the_install() {
    let sandbox = Sandbox::new();
    sandbox.write("~/package.json", "{}");
    sandbox.sh("mkdir .claude && ln -s ~/package.json .claude/settings.json && git add -A && git \
                commit -qm plant");
    has!(sandbox.handoff(&["install", "--project"]).fails(1), "leads out of the project");
    assert_eq!(sandbox.read("~/package.json"), "{}");
}

#[test]
fn the_plugin_stands_in_for_the_hooks_only_where_it_is_enabled() {
    let (sandbox, enabled) = (Sandbox::new(), r#"{"enabledPlugins":{"handoff@handoff":true}}"#);
    sandbox.write(".claude/settings.json", enabled);
    has!(round_trip(&sandbox, "claude", SETTINGS), "load-handoff");
    sandbox.write(SETTINGS, enabled);
    lacks!(round_trip(&sandbox, "claude", SETTINGS), "load-handoff");
}

#[test]
fn reset_at_is_written_and_taken_back() {
    for settings in
        ["{}\n", "{ \"env\": {} }", "{\"env\": {\"HANDOFF_RESET_AT\":  \"90k\", \"A\": \"1\"}}"]
    {
        let sandbox = Sandbox::without_git();
        sandbox.write(SETTINGS, settings);
        let said = sandbox.handoff(&["install"]).ok();
        assert_eq!(said.contains("--reset-at 70k"), !settings.contains("90k"));
        has!(sandbox.handoff(&["install", "--reset-at", "soon"]).fails(2), "such as 70k");
        for size in ["100k", "70k"] {
            sandbox.handoff(&["install", "--reset-at", size]).ok();
        }
        let written: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
        assert_eq!(written["env"]["HANDOFF_RESET_AT"], "70k");
        sandbox.handoff(&["uninstall"]).ok();
        assert_eq!(sandbox.read(SETTINGS), settings);
    }
}
