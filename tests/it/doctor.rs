//! Each fault that `doctor` knows, caused.

use crate::support::Sandbox;
use crate::{has, lacks};

fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["install"]).ok();
    sandbox
}

#[rustfmt::skip]
#[test]
fn each_fault_is_found_with_its_fix() {
    let edit = |script: &str| format!("sed '{script}' ~/.claude/settings.json > ~/edited && mv ~/edited ~/.claude/settings.json");
    let local = |settings: &str| format!("mkdir -p .claude && echo '{settings}' > .claude/settings.local.json");
    let own_bin = "rm ~/.local/share/handoff/bin && mkdir ~/.local/share/handoff/bin && cd ~/.local/share/handoff/bin";
    let without_ours = "export PATH=\"${PATH#*:}\"";
    let cases = [
        ("handoff uninstall".to_owned(), "not wired into any client"),
        (edit("s/\"PreCompact\"/\"Notification\"/"), "PreCompact not wired"),
        (local(r#"{"hooks":{"Stop":[{"hooks":[{"command":"/bin/watch-context"}]}]}}"#), "Stop wired twice"),
        (local(r#"{"enabledPlugins":{"handoff@handoff":true}}"#), "wired twice, by the plugin and"),
        (local(r#"{"disableAllHooks":true}"#), "disables all hooks"),
        (local("{,}"), "line 1 column 2"),
        (local(r#"{"env":{"HANDOFF_KEEP":"lots"}}"#), "Bad setting: HANDOFF_KEEP is \"lots\""),
        ("export HANDOFF_LOAD=maybe".to_owned(), "Bad setting: HANDOFF_LOAD"),
        (edit("s/handoff save:/other:/"), "no permission rule for Bash(handoff save:*)"),
        (local(r#"{"permissions":{"ask":["Bash(handoff:*)"]}}"#), "An ask or deny rule covers"),
        (format!("{}; {}", edit("s/allowWrite/other/"), local(r#"{"sandbox":{"enabled":true}}"#)), "sandbox cannot write"),
        ("handoff install --client opencode && echo >> ~/.config/opencode/plugins/handoff.js".to_owned(), "is not this release's"),
        ("rm -r ~/.claude/skills".to_owned(), "has no handoff skill"),
        (without_ours.to_owned(), "handoff is not on PATH"),
        (format!("({own_bin}); {without_ours}"), "load-handoff is missing"),
        (format!("({own_bin} && printf '#!/bin/sh\\necho pre-compact 0.0.1' > pre-compact && chmod +x pre-compact)"), "it says pre-compact 0.0.1"),
        (format!("({own_bin} && printf '#!/bin/sh\\n[ -z \"$1\" ] || \"$BIN\"/save-handoff \"$1\"' > save-handoff && chmod +x save-handoff)"), "did not reach the next one"),
        ("rmdir ~/.claude/handoff && touch ~/.claude/handoff".to_owned(), "is not writable"),
        ("mkdir thoughts && ln -s gone.md thoughts/CURRENT.md".to_owned(), "CURRENT.md is a broken link"),
        ("handoff link && git clean -qxdf".to_owned(), ".claude/handoff is a broken link"),
        ("handoff link && echo '!.claude/**' > .gitignore".to_owned(), "git does not ignore the link"),
        ("handoff link && rm .claude/handoff && touch .claude/handoff".to_owned(), "in place of the link"),
        ("handoff install --client codex && rm ~/.codex/config.toml".to_owned(), "sandbox cannot write"),
        (r#"echo '{"v":2}' > ~/t.jsonl && echo '{"transcript_path":"~/t.jsonl"}' | save-handoff"#.to_owned(), "was not understood"),
    ];
    for (cause, fault) in cases {
        let output = installed().shell(&format!("{{ {cause}; }} >/dev/null; \"$BIN/handoff\" doctor")).env("BIN", Sandbox::binaries()).output();
        let lines: Vec<&str> = output.stdout.lines().collect();
        let is_reported = lines.windows(2).any(|pair| pair[0].starts_with("fault") && pair[0].contains(fault) && pair[1].contains("fix:"));
        assert!(output.code == Some(1) && is_reported, "{cause}: {output:#?}");
    }
}

#[test]
fn a_sound_install_passes_and_says_what_the_next_session_gets_and_why() {
    let sandbox = installed();
    sandbox.handoff(&["install", "--project"]).ok();
    let doctor = || sandbox.handoff(&["doctor"]).ok();
    has!(doctor(), "reached the next one", "loads nothing, because no work is unfinished");
    lacks!(doctor(), "fix:");

    let path = sandbox.save("# Signals");
    sandbox.transcript("a").unfinished("Fix the totals");
    sandbox.end("a", "other").ok();
    has!(doctor(), "gets \"Fix the totals\"", "a check that last failed", "is told of \"Signals\"");
    sandbox.age(path, 30);
    sandbox.handoff(&["forget", "fix-the-totals"]).ok();
    has!(doctor(), "all unfinished work is stale");
}

#[test]
fn old_handoffs_in_the_temp_directory_are_counted() {
    let sandbox = installed();
    let old = ["1", "2"]
        .map(|name| sandbox.write(format!("../tmp/claude-handoff-{name}.md"), "# Unscoped"));
    has!(
        sandbox.handoff(&["doctor"]).ok(),
        "2 old handoffs in the temp directory",
        "handoff save --dir PROJECT"
    );
    sandbox
        .handoff(&["save", "--dir", sandbox.project.to_str().unwrap(), old[0].to_str().unwrap()])
        .ok();
    has!(sandbox.handoff(&["doctor"]).ok(), "1 old handoff in");
}
