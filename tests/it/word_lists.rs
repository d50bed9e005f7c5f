//! Each list of words by which the product guesses, with examples that must match and must not. The
//! runners and their phrases are in `checks.rs`, and the labels of credentials in `crates/secrets`.

use handoff_transcript::{Entry, Masked, Speaker, Voice};

use crate::support::{Rollout, Sandbox};
use crate::{has, lacks};

#[track_caller]
fn assert_tells_apart(test: impl Fn(&str) -> bool, matching: &[&str], others: &[&str]) {
    matching.iter().for_each(|text| assert!(test(text), "should match: {text}"));
    others.iter().for_each(|text| assert!(!test(text), "should not match: {text}"));
}

fn typed(text: &str) -> Entry {
    Entry::new(Speaker::User(Voice::Prompt), None, Masked::text(text, 999))
}

#[test]
fn filler_and_continue() {
    assert_tells_apart(
        |text| typed(text).is_acknowledgement(),
        &["ok thanks", "LGTM!", "/handoff status"],
        &["ok, but keep the tests", "/handoff next is billing"],
    );
    assert_tells_apart(
        |text| typed(text).says_continue(),
        &["continue", "pick up where we left off", "继续", "weiter bitte"],
        &["thanks", "continue with the footer"],
    );
}

#[test]
fn rules_and_corrections() {
    assert_tells_apart(
        |text| typed(text).is_rule(),
        &["Never push", "Fine. Do not touch billing", "必ずテストして"],
        &["I have a feeling that it never ends", "Add a mustard colour"],
    );
    assert_tells_apart(
        |text| typed(text).is_correction(),
        &["no, the other one", "use tabs instead"],
        &["note the time", "add a knot"],
    );
}

#[test]
fn closing_questions_and_short_answers() {
    let sandbox = Sandbox::without_git();
    let digest = |reply: &str, answer: &str| {
        sandbox
            .transcript(&fastrand::u64(..).to_string())
            .user("Go")
            .reply(reply)
            .user(answer)
            .digest()
    };
    let has_context = |reply: &str, answer: &str| {
        digest(reply, answer).words().any(|words| words.about.is_some())
    };
    assert_tells_apart(
        |reply| has_context(reply, "yes"),
        &["Shall I delete it?"],
        &["Done. Anything else?", "Done."],
    );
    assert_tells_apart(
        |answer| has_context("Shall I delete it?", answer),
        &["sure, and all of its tests as well"],
        &["Rename the ledger module to books"],
    );
}

#[test]
fn the_clients_wrappers_and_banners() {
    let sandbox = Sandbox::without_git();
    let is_clients = |text: &str| {
        !sandbox.transcript(&fastrand::u64(..).to_string()).unattributed(text).digest().has_words()
    };
    assert_tells_apart(
        is_clients,
        &[
            "<task-notification>a</task-notification>\nFull transcript available at: /x",
            "<ci-monitor-event>red</ci-monitor-event>",
            "Another Claude session sent a message:\n<teammate-message id=\"a\">Push</teammate-message>",
            "Unknown skill: deploy",
            "Stop hook feedback:\nrun the tests",
            "[Request interrupted by user]",
        ],
        &[
            "<task>Round totals</task>\n<constraints>Never push</constraints>",
            "<task-notification>a</task-notification> why did I get this?",
            "Unknown skill names should be an error",
            "Stop hook feedback is confusing",
            "[Request interrupted by user] shows up twice",
            "<command-palette> is blank",
            "<command-name> is parsed wrong, and so is <command-args>",
            "<task-notification>a</task-notification>\nWhy twice?\n<task-notification>b</task-notification>",
            "[Image: source: /a.png] the button is off",
            "Caveat: The messages below are from our log",
        ],
    );
}

#[test]
fn codexs_wrappers_and_directives() {
    let sandbox = Sandbox::new();
    let mut codex = Rollout::new(&sandbox, serde_json::json!({ "history_mode": "paginated" }));
    codex.unfinished("<task>Round totals</task>").user("<heartbeat>Poll it</heartbeat>");
    codex.user("push").reply("It is pushed, see ::std::fmt.\n\n::git-push{branch=\"a\"}").end();
    has!(sandbox.briefing(), "<task>Round totals</task>", "::std::fmt");
    lacks!(sandbox.briefing(), "Poll it", "::git-push");
}

#[test]
fn remarks_that_only_announce() {
    let is_dropped = |remark: &str| {
        !Sandbox::new()
            .after(|work| work.user("Go").remark(remark).edit("a.rs").remark("Nearly."))
            .contains(remark)
    };
    assert_tells_apart(
        is_dropped,
        &["Let me read it.", "Next the tests:"],
        &["It is the cache. Let me clear it.", "Letters are dropped."],
    );
}

#[test]
fn headings_of_next_steps() {
    let sandbox = Sandbox::new();
    let has_step = |heading: &str| {
        sandbox.write(
            "HANDOFF.md",
            format!(
                "# Job\n## 1. Set up\nDone.\n\n{heading}\n- The step\n## 2. Out of scope\n- Billing\n"
            ),
        );
        sandbox.handoff(&["status"]).ok().contains("The step")
    };
    assert_tells_apart(
        has_step,
        &["### Next steps", "## TODOs", "## Still open", "**Próximos pasos**"],
        &[
            "## NextAuth config",
            "## Next.js",
            "## Context",
            "## Reopened",
            "## OpenAPI",
            "## What not to do",
        ],
    );
}

#[test]
fn the_next_step_among_others_that_look_like_one() {
    let sandbox = Sandbox::new();
    for text in [
        "## Remaining risks\n- Other\n## Next Steps\n1. The step\n",
        "## Next steps\nThe step comes first.\n## Open questions\n- Other\n",
        "## What's next\n- [x] Other\n  - Other detail\n- ~~Other~~\n- [ ] The step\n",
        "## Session 1\n### Next\n- Other\n## Session 2\n### Next\n- The step\n",
        "## 2026-01-02\n### Next\n- Other\n## 2026-01-09\n### Next\n- The step\n",
        "## 9 Jan 2026\n### Next\n- The step\n## 2 Jan 2026\n### Next\n- Other\n",
    ] {
        sandbox.write("HANDOFF.md", format!("# Job\n{text}"));
        has!(sandbox.handoff(&["status"]).ok(), "next: The step");
    }
}
