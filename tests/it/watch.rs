//! One reminder and one request in each compaction cycle, and never more.

use serde_json::{Value, json};

use crate::support::{Output, Run, Sandbox, made_up_key};
use crate::{has, lacks};

fn watched() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["install"]).ok();
    sandbox.start("a", "startup").ok();
    sandbox
}

fn event(sandbox: &Sandbox, name: &str, extra: Value) -> Run {
    let mut fields = json!({ "hook_event_name": name, "permission_mode": "default", "context_window": { "context_window_size": 200_000 } });
    fields.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
    sandbox.hook("watch-context", "a", fields)
}

/// What is said at this event once the context holds `tokens`.
fn at(sandbox: &Sandbox, tokens: u64, run: Run) -> &'static str {
    sandbox.transcript("a").tokens(tokens).turn("Work");
    match run.told() {
        (to_model, to_user) if to_model.is_empty() && to_user.is_empty() => "nothing",
        (to_model, to_user)
            if to_model.is_empty()
                && to_user.contains("good moment for /handoff")
                && !to_user.contains(['%', '\n']) =>
        {
            "reminder"
        }
        (to_model, to_user) if to_user.is_empty() && to_model.contains("handoff save") => "request",
        told => panic!("{told:?}"),
    }
}

fn stop(sandbox: &Sandbox, tokens: u64) -> &'static str {
    at(sandbox, tokens, event(sandbox, "Stop", Value::Null))
}

fn tool(sandbox: &Sandbox, tokens: u64) -> &'static str {
    at(sandbox, tokens, event(sandbox, "PostToolUse", Value::Null))
}

#[test]
fn each_fires_once_in_a_cycle_however_the_compaction_is_learnt_of() {
    for hooks_are_told in [true, false] {
        let sandbox = watched();
        for _ in 0..2 {
            assert_eq!(
                [stop(&sandbox, 69_000), tool(&sandbox, 71_000), stop(&sandbox, 71_000)],
                ["nothing", "nothing", "reminder"]
            );
            assert!((0..20).all(|turn| stop(&sandbox, 72_000 + turn * 3000) == "nothing"));
            assert_eq!([tool(&sandbox, 141_000), tool(&sandbox, 142_000)], ["nothing", "request"]);
            assert_eq!([tool(&sandbox, 150_000), stop(&sandbox, 165_000)], ["nothing", "nothing"]);
            hooks_are_told.then(|| sandbox.compact("a"));
            // The transcript still ends with the count from before.
            assert_eq!(event(&sandbox, "PostToolUse", Value::Null).ok(), "");
            sandbox.transcript("a").compaction();
            assert_eq!(event(&sandbox, "Stop", Value::Null).ok(), "");
        }
    }
}

#[test]
fn parallel_hooks_ask_once() {
    let sandbox = watched();
    sandbox.transcript("a").tokens(150_000).turn("Work");
    let hooks: Vec<_> =
        (0..16).map(|_| event(&sandbox, "PostToolUse", Value::Null).spawn()).collect();
    assert_eq!(
        hooks.into_iter().map(|hook| Output::of(hook).ok()).filter(|said| !said.is_empty()).count(),
        1
    );
}

#[test]
fn the_point_follows_the_window_and_the_users_settings() {
    let million = json!({ "context_window": { "context_window_size": 1_000_000 } });
    for (payload, setting, variable, threshold) in [
        (&million, json!({}), ("UNUSED", ""), 311_950),
        (&million, json!({ "autoCompactWindow": 200_000 }), ("UNUSED", ""), 141_950),
        (
            &million,
            json!({ "autoCompactWindow": 200_000 }),
            ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "133000"),
            85_000,
        ),
        (&json!({ "context_window": null }), json!({}), ("UNUSED", ""), 141_950),
        (&million, json!({}), ("HANDOFF_WRITE_AT", "90k"), 90_000),
        (&million, json!({}), ("HANDOFF_WRITE_AT", "50%"), 183_500),
    ] {
        let sandbox = watched();
        sandbox.write(".claude/settings.local.json", setting.to_string());
        let said = [threshold - 1, threshold].map(|tokens| {
            at(
                &sandbox,
                tokens,
                event(&sandbox, "PostToolUse", payload.clone()).env(variable.0, variable.1),
            )
        });
        assert_eq!(said, ["nothing", "request"], "{threshold}");
    }
}

#[test]
fn nothing_is_said_where_it_would_be_in_the_way() {
    let sandbox = watched();
    let with = |fields: Value| event(&sandbox, "PostToolUse", fields);
    for run in [
        with(json!({ "agent_id": "helper" })),
        with(json!({ "permission_mode": "plan" })),
        with(json!({ "transcript_path": "/missing.jsonl" })),
        with(Value::Null).env("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        with(Value::Null).env("HANDOFF_WRITE_AT", "off"),
        with(Value::Null).env("CLAUDE_CONFIG_DIR", sandbox.path("~/no-rules")),
        event(&sandbox, "Stop", json!({ "stop_hook_active": true }))
            .env("HANDOFF_REMIND_AT", "off"),
    ] {
        assert_eq!(at(&sandbox, 150_000, run), "nothing");
    }
    assert_eq!(stop(&sandbox, 150_000), "request");
}

#[test]
fn a_handoff_that_was_just_filed_is_enough() {
    let sandbox = watched();
    assert_eq!(tool(&sandbox, 130_000), "nothing");
    sandbox.handoff(&["save"]).within("a").stdin("# Just now").ok();
    assert_eq!(
        [stop(&sandbox, 131_000), tool(&sandbox, 145_000), tool(&sandbox, 151_000)],
        ["nothing", "nothing", "request"]
    );
}

#[test]
fn a_checkpoint_goes_with_its_session_and_displaces_nothing() {
    for flags in [&["save", "--checkpoint"][..], &["save"]] {
        let sandbox = watched();
        sandbox.handoff(&["init"]).ok();
        sandbox.save("# The current one");
        assert_eq!(tool(&sandbox, 150_000), "request");
        sandbox.handoff(flags).within("a").stdin(made_up_key()).fails(3);
        sandbox.transcript("a").tokens(151_000).bash("handoff save", 3, "Refused");
        assert_eq!(event(&sandbox, "PostToolUse", Value::Null).ok(), "");
        sandbox.handoff(flags).within("a").stdin("# The checkpoint").ok();
        has!(sandbox.read("thoughts/CURRENT.md"), "The current one");
        lacks!(sandbox.briefing(), "The checkpoint");
        has!(sandbox.handoff(&["list"]).ok(), "  checkpoint  ");

        has!(sandbox.compact("a"), "# The checkpoint");
        sandbox.transcript("a").unfinished("More work");
        sandbox.end("a", "other").ok();
        has!(sandbox.briefing(), "# The current one", "# The checkpoint", "More work");
    }
}

#[test]
fn after_an_ignored_or_interrupted_request_the_users_own_handoff_is_current() {
    for is_interrupted in [false, true] {
        let sandbox = watched();
        assert_eq!(tool(&sandbox, 150_000), "request");
        if is_interrupted {
            sandbox
                .transcript("a")
                .user("[Request interrupted by user]")
                .user("File a proper handoff");
        } else {
            has!(event(&sandbox, "Stop", Value::Null).told().1, "good moment");
        }
        sandbox.handoff(&["save"]).within("a").stdin("# On purpose").ok();
        assert_eq!(sandbox.list()[0]["current"], true);
    }
}
