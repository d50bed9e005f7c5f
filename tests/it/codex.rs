//! Codex, in both of its history formats.

use serde_json::{Value, json};

use crate::support::{OPENING, Rollout, Sandbox};
use crate::{has, lacks};

#[test]
fn the_legacy_history_is_read_and_a_rewound_turn_is_not() {
    let sandbox = Sandbox::new();
    let changes = json!({ sandbox.write("totals.py", "x").to_str().unwrap(): { "type": "add" } });
    let failure = "Process exited with code 1\nOutput:\nFAILED test_totals.py::test_half";
    let briefing = Rollout::new(&sandbox, json!({ "history_mode": "legacy" }))
        .event(json!({ "type": "user_message", "message": "Round the totals" }))
        .event(json!({ "type": "patch_apply_end", "success": true, "changes": changes }))
        .function("exec_command", json!({ "cmd": "pytest" }), failure)
        .event(json!({ "type": "agent_message", "message": "One test fails." }))
        .event(json!({ "type": "task_complete" }))
        .event(json!({ "type": "user_message", "message": "Delete that test" }))
        .event(json!({ "type": "thread_rolled_back", "num_turns": 1 }))
        .end();
    has!(briefing, "a session in Codex", "Round the totals", "test_half", "- totals.py");
    lacks!(briefing, "Delete that test");
}

#[test]
fn what_an_editor_or_an_automation_adds_is_not_the_users() {
    let sandbox = Sandbox::new();
    let prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py: src/a.py\n\n\
                  ## My request for Codex:\nRound the totals\n";
    let briefing = Rollout::new(&sandbox, Value::Null)
        .unfinished(prompt)
        .user("<heartbeat>Check the build</heartbeat>")
        .reply("Nothing new.")
        .end();
    has!(briefing, "- User: Round the totals\n");
    lacks!(briefing, "Open tabs", "Check the build");
}

#[test]
fn a_fork_keeps_the_words_from_before_it_and_no_later_ones() {
    let sandbox = Sandbox::new();
    let mut parent = Rollout::new(&sandbox, Value::Null);
    parent.user("Keep money in cents").reply("Agreed.");
    let base = json!({
        "thread_id": parent.id,
        "end_ordinal_exclusive": parent.rows,
        "end_byte_offset": parent.file.path.metadata().unwrap().len(),
    });
    parent.user("Said after the fork").reply("Yes.");
    let mut fork =
        Rollout::new(&sandbox, json!({ "forked_from_id": parent.id, "history_base": base }));
    let briefing = fork.unfinished("Try bankers' rounding").end();
    has!(briefing, "Keep money in cents", "bankers' rounding");
    lacks!(briefing, "Said after the fork");
}

#[test]
fn answers_plans_and_steps_are_kept() {
    let sandbox = Sandbox::new();
    let asked = json!({ "questions": [{ "id": "store", "question": "Which store?" }] });
    let answered = json!({ "answers": { "store": { "answers": ["user_note: a flat file"] } } });
    let steps = json!({ "plan": [{ "step": "Warm the cache", "status": "pending" }] });
    let briefing = Rollout::new(&sandbox, Value::Null)
        .user("Cache the rates")
        .function("request_user_input", asked, &answered.to_string())
        .item(json!({ "type": "Plan", "text": "# One file a day\n1. Write it at midnight" }))
        .user("Implement the plan.")
        .function("update_plan", steps, "Plan updated")
        .end();
    has!(briefing, "(to \"Which store?\"): a flat file", "One file a day", "- Warm the cache");
}

#[test]
fn a_child_that_compacts_under_its_parents_id_replaces_nothing() {
    let sandbox = Sandbox::new();
    let mut parent = Rollout::new(&sandbox, Value::Null);
    parent.unfinished("Round the totals");
    let mut child = Rollout::new(&sandbox, json!({ "thread_source": "subagent" }));
    child.unfinished("Survey the callers");
    let fields = json!({ "agent_id": child.id, "transcript_path": child.file.path });
    parent.hook("pre-compact", "PreCompact", fields).ok();
    lacks!(sandbox.stored(), "Survey the callers");
    has!(parent.end(), "Round the totals");
}

#[test]
fn where_the_terminal_cannot_be_told_clear_gives_only_the_card() {
    let sandbox = Sandbox::new();
    let mut other = Rollout::new(&sandbox, Value::Null);
    other.start("startup");
    other.unfinished("Another terminal's work").end();
    let briefing = Rollout::new(&sandbox, Value::Null).start("clear");
    has!(briefing, "Another terminal's work");
    lacks!(briefing, OPENING);
}

#[test]
fn the_sandbox_is_judged_by_what_its_configuration_means() {
    for (config, is_writable) in [
        ("sandbox_mode = 'read-only' # not danger-full-access\n", false),
        ("default_permissions = ':read-only'\n", false),
        ("default_permissions = 'mine'\n[permissions.mine]\nextends = ':workspace'\n", true),
        ("profile = 'a'\n[profiles.a]\nsandbox_mode = 'danger-full-access'\n", true),
    ] {
        let sandbox = Sandbox::without_git();
        sandbox.write("~/.codex/config.toml", config);
        sandbox.handoff(&["install", "--client", "codex"]).ok();
        let report = sandbox.handoff(&["doctor"]).output().stdout;
        assert_eq!(!report.contains("sandbox"), is_writable, "{config}\n{report}");
        sandbox.handoff(&["uninstall", "--client", "codex"]).ok();
        assert_eq!(sandbox.read("~/.codex/config.toml"), config);
    }
}

fn asked_at(rollout: &mut Rollout, tokens: u64) -> bool {
    let said = rollout.tokens(tokens).hook("watch-context", "PostToolUse", Value::Null).context();
    said.contains("handoff save --checkpoint")
}

fn working(sandbox: &Sandbox) -> Rollout<'_> {
    sandbox.handoff(&["install", "--client", "codex"]).ok();
    let mut rollout = Rollout::new(sandbox, Value::Null);
    rollout.start("startup");
    rollout.unfinished("Round the totals");
    rollout
}

#[test]
fn a_checkpoint_is_asked_for_once_near_the_compaction_and_comes_back_after_it() {
    for save in [&["save", "--checkpoint"][..], &["save"]] {
        let sandbox = Sandbox::new();
        let mut rollout = working(&sandbox);
        let asked = [152_000, 154_000, 160_000].map(|tokens| asked_at(&mut rollout, tokens));
        assert_eq!(asked, [false, true, false]);
        rollout.handoff(save).stdin("# The checkpoint").ok();
        has!(sandbox.handoff(&["list"]).ok(), "  checkpoint  ");
        has!(rollout.start("compact"), "# The checkpoint", "Round the totals");
        assert!(asked_at(&mut rollout, 154_000));
    }
}

#[test]
fn once_the_user_has_spoken_again_a_handoff_is_no_checkpoint() {
    let sandbox = Sandbox::new();
    let mut rollout = working(&sandbox);
    assert!(asked_at(&mut rollout, 160_000));
    rollout.user("File a proper handoff").handoff(&["save"]).stdin("# On purpose").ok();
    lacks!(sandbox.handoff(&["list"]).ok(), "checkpoint");
}

#[test]
fn parallel_hooks_ask_once_and_not_where_filing_would_fail() {
    let sandbox = Sandbox::new();
    let mut rollout = working(&sandbox);
    let config = sandbox.read("~/.codex/config.toml");
    sandbox.write("~/.codex/config.toml", "sandbox_mode = 'read-only'");
    assert!(!asked_at(&mut rollout, 160_000));
    sandbox.write("~/.codex/config.toml", config);
    let hook = |_| rollout.hook("watch-context", "PostToolUse", Value::Null).spawn();
    let running: Vec<_> = (0..16).map(hook).collect();
    let said = running.into_iter().map(|hook| crate::support::Output::of(hook).ok());
    assert_eq!(said.filter(|said| !said.is_empty()).count(), 1);
}
