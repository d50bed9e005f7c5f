//! Claude Code's reminder, its own summary, and the steps of a reset.

use serde_json::json;

use crate::support::{Sandbox, Session, made_up_key};
use crate::{has, lacks};

const REPLY: &str = "# Handoff: Totals\n## Findings\nEach line is rounded twice.\n";

fn is_reminded_at(session: &mut Session, tokens: u64) -> bool {
    session.tokens(tokens).turn("Go on with it");
    let (to_model, to_user) =
        session.hook("watch-context", json!({ "hook_event_name": "Stop" })).told();
    assert_eq!(to_model, "");
    to_user.contains("good moment for /handoff")
}

#[test]
fn the_reminder_comes_once_in_a_cycle_however_the_compaction_is_learnt_of() {
    for hooks_are_told in [true, false] {
        let sandbox = Sandbox::new();
        let mut session = sandbox.session();
        for _ in 0..2 {
            let reminded =
                [69_000, 71_000, 150_000].map(|tokens| is_reminded_at(&mut session, tokens));
            assert_eq!(reminded, [false, true, false]);
            if hooks_are_told {
                session.compact("");
            } else {
                session.compaction();
            }
        }
    }
}

#[test]
fn there_is_no_reminder_where_it_would_be_in_the_way() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.tokens(90_000).turn("Go on with it");
    let stop = || session.hook("watch-context", json!({ "hook_event_name": "Stop" }));
    for run in [
        stop().env("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        stop().env("HANDOFF_REMIND_AT", "off"),
        stop().env("HANDOFF_RESET_AT", "100k"),
        session.hook("watch-context", json!({ "hook_event_name": "Stop", "agent_id": "helper" })),
        // Version 1 wired this event.
        session.hook("watch-context", json!({ "hook_event_name": "PostToolUse" })),
    ] {
        assert_eq!(run.ok(), "");
    }
    session.save("Just now", "Go on");
    assert_eq!([95_000, 111_000].map(|tokens| is_reminded_at(&mut session, tokens)), [false, true]);
}

#[test]
fn the_clients_summary_is_kept_masked_for_search_and_for_later_sessions() {
    let (sandbox, key) = (Sandbox::new(), made_up_key());
    let mut session = sandbox.session();
    session.unfinished("Fix the totals");
    session.compact(&format!("<analysis>Musing</analysis><summary>Rounded twice. {key}</summary>"));
    has!(sandbox.handoff(&["search", "twice"]).ok(), "Rounded twice");
    lacks!(sandbox.stored(), key, "Musing");
    lacks!(session.compact("Halves go to even."), "Rounded twice");
    session.end();
    has!(sandbox.briefing(), "Halves go to even", "rounds_down");
}

#[test]
fn a_reset_files_the_reply_and_gives_it_back_with_the_users_words() {
    let mut sandbox = Sandbox::new();
    sandbox.set("HANDOFF_RESET_AT", "90k");
    let mut session = sandbox.session();
    session.unfinished("Fix the totals. Never push.");
    has!(session.handoff(&["reset", "window"]).ok(), "\"123000\"", "\"notice\":null");
    has!(
        session.handoff(&["reset", "ask"]).stdin("mind the tax").ok(),
        "# Handoff",
        "mind the tax"
    );
    has!(session.handoff(&["reset", "file"]).stdin(REPLY).ok(), "Context reset", "Totals");
    has!(session.compact("A stub"), "rounded twice", "Never push");
    lacks!(sandbox.stored(), "A stub");
}

#[test]
fn a_reset_that_fails_is_logged_and_no_older_checkpoint_stands_in() {
    for (step, input, cause) in [
        ("file", "I would rather not.".to_owned(), "was not a handoff"),
        ("file", format!("{REPLY}{}", made_up_key()), "credential"),
        ("failed", "api-error".to_owned(), "api-error"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set("HANDOFF_RESET_AT", "90k");
        let mut session = sandbox.session();
        session.unfinished("Fix the totals");
        session.handoff(&["reset", "ask"]).ok();
        session.handoff(&["reset", "file"]).stdin(REPLY).ok();
        session.compact("A stub");

        session.handoff(&["reset", "ask"]).ok();
        assert_ne!(session.handoff(&["reset", step]).stdin(input).output().code, Some(0));
        lacks!(session.compact("The usual summary"), "rounded twice");
        has!(sandbox.handoff(&["doctor"]).output().stdout, "compacted as usual", cause);
        has!(sandbox.stored(), "The usual summary");
    }
}

#[test]
fn a_size_below_the_least_window_is_raised_and_off_is_the_default() {
    let sandbox = Sandbox::new();
    let window = || sandbox.handoff(&["reset", "window"]);
    assert_eq!(window().ok(), "");
    has!(window().env("HANDOFF_RESET_AT", "20k").ok(), "\"100000\"", "raised to 67k");
}
