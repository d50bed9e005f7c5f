//! A briefing has what the model found out, and says nothing false.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{has, lacks};

const FAILED: &str = "FAILED tests/test_totals.py::test_half - assert 2 == 3\n1 failed";

/// The briefing after these commands, each with its status and output.
fn after_running(runs: &[(&str, u8, &str)]) -> String {
    Sandbox::new().after(|work| {
        work.user("Fix the totals").edit("totals.py");
        for (command, code, output) in runs {
            work.bash(command, *code, output);
        }
        work.reply("Done.")
    })
}

#[test]
fn causes_dead_ends_options_and_ids_come_with_the_words_that_answer_them() {
    let briefing = Sandbox::new().after(|work| {
        work.user("Why is a cent missing?")
            .reply(
                "Because `Total::add` rounds each line. Widening the type changed nothing.\n\n\
                 1. Round once at the end\n2. Count in whole cents",
            )
            .user("go with the latter")
            .edit("cents.rs")
            .bash("gh pr create --fill", 0, "https://example.com/acme/app/pull/77")
            .reply("It is up for review.")
            .turn("thanks")
    });
    has!(briefing, "rounds each line", "changed nothing", "Count in whole cents", "pull/77");
}

#[test]
fn narration_is_not_taken_for_the_last_reply() {
    let briefing = Sandbox::new().after(|work| {
        work.user("Fix the totals")
            .reply("Totals are right. What remains is the tax line, in `invoice.rs`.")
            .user("log it too")
            .remark("Let me find the logger.")
            .edit("log.rs")
    });
    has!(briefing, "(last reply): Totals are right.", "cut off\n- Edited log.rs");
}

#[test]
fn a_command_is_given_as_it_was_typed_with_its_directory() {
    let failure = "FAIL: test_half\nFAILED (failures=1)";
    let briefing = after_running(&[("cd api && TZ=UTC python3 -m unittest totals", 1, failure)]);
    has!(briefing, "`TZ=UTC python3 -m unittest totals` (in api)");
}

#[test]
fn a_journal_is_cut_by_entry_and_keeps_its_newest() {
    let filler = "- one more line about what was done on that day\n".repeat(40);
    let entry = |month| format!("## 2026-{month:02}-05\n{filler}### Next\n- Step {month}.\n\n");
    for months in [Vec::from_iter(1..=12), Vec::from_iter((1..=12).rev())] {
        let sandbox = Sandbox::new();
        let entries: String = months.into_iter().map(entry).collect();
        sandbox.write("HANDOFF.md", format!("# Journal\n\n{entries}"));
        has!(sandbox.briefing(), "Step 12.");
        lacks!(sandbox.briefing(), "Step 1.");
    }
}

#[test]
fn tests_count_whatever_ran_them() {
    for command in [
        "mise run ci",
        "./scripts/verify.sh",
        "yarn workspace api test",
        "pnpm -F api test",
        "docker compose exec web pytest",
        "size=$((1<<4))\npytest",
    ] {
        has!(after_running(&[(command, 1, FAILED)]), "## Failing checks", "test_half");
    }
    let swift = "✘ Test halves() failed after 0.002 seconds with 1 issue.";
    has!(after_running(&[("swift test 2>&1 | tail", 0, swift)]), "## Failing checks", "halves()");
}

#[test]
fn a_failure_that_was_put_right_is_not_failing() {
    let go_failed = "--- FAIL: TestHalf (0.00s)\nFAIL\ttotals\t0.1s";
    let mutation =
        "sed -i s/a/b/ t.go; go test ./totals | tail; git checkout t.go; go test ./totals";
    let mutated = format!("{go_failed}\nok  \ttotals\t0.1s");
    let lint_failed = " 9 pass\n 0 fail\nFound 1 error.\nerror: script \"lint\" exited with code 1";
    for runs in [
        &[("go test ./totals", 1, go_failed), ("mise run test", 0, "ok  \ttotals\t0.1s")][..],
        &[("cargo fmt --check", 1, "Diff in src/a.rs:3:"), ("cargo fmt", 0, "")],
        &[("bun run test && bun run lint", 1, lint_failed), ("bun run lint", 0, "Checked 3 files")],
        &[
            ("bun run lint && bun test | tail", 1, "  × This import is unused."),
            ("bun run lint", 0, ""),
        ],
        &[("bun test", 1, " 2 fail"), ("bun test | tail -3", 0, " 0 fail\nRan 9 tests")],
        &[(mutation, 0, &mutated)],
    ] {
        lacks!(after_running(runs).to_lowercase(), "failing", "failed");
    }
}

#[test]
fn a_run_that_did_not_repeat_the_failing_tests_does_not_clear_them() {
    for (failed, passed, output) in [
        ("pytest", "pytest > log 2>&1 &", ""),
        ("cargo test", "cargo test --no-run", ""),
        ("cargo test -- --ignored", "cargo test", ""),
        ("go test -race ./...", "go test ./...", ""),
        ("npx playwright test", "npm test", ""),
        ("pytest", "./check_links.py", "40 passed, 0 failed"),
    ] {
        let briefing = after_running(&[(failed, 1, FAILED), (passed, 0, output)]);
        let listed = briefing.split("## Conversation").next().unwrap();
        has!(listed, format!("- `{failed}`"));
    }
}

#[test]
fn failures_that_are_not_a_checks_are_not_failing() {
    for run in [
        ("pytest && git push", 1, "12 passed in 0.4s\nerror: failed to push some refs"),
        ("./import.py users.csv", 0, "118 passed, 2 failed validation"),
    ] {
        lacks!(after_running(&[run]), "Failing");
    }
}

#[test]
fn a_check_belongs_to_its_directory() {
    let runs = [
        ("cd web && npm test", 1, "FAIL src/cart.test.js\nTests: 1 failed"),
        ("cd api && npm test", 0, "Tests: 8 passed"),
    ];
    has!(after_running(&runs), "## Failing checks\n- `npm test` (in web)", "cart.test.js");
}

#[test]
fn a_failure_from_before_the_last_edit_is_only_said_to_have_been_seen() {
    let briefing =
        Sandbox::new().after(|work| work.unfinished("Fix it").edit("a.rs").reply("Try now."));
    has!(briefing, "not run again after later edits", "rounds_down");
    lacks!(briefing, "Failing");
}

#[test]
fn what_a_machine_said_is_never_the_users() {
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to \
                   proceed, \
                   the user said:\nThe user wants to clarify these questions.\nMACHINE";
    let briefing = Sandbox::new().after(|work| {
        work.unfinished("Fix the totals");
        work.assistant(json!({ "type": "tool_use", "id": "t", "name": "ToolSearch" }), "tool_use")
            .unattributed(json!([
                { "type": "tool_result", "tool_use_id": "t", "content": [{ "type": "tool_reference" }] },
                { "type": "text", "text": "Tool loaded." },
            ]))
            .reply("Read.");
        work.record(json!({ "type": "system", "subtype": "scheduled_task_fire" }));
        for row in [
            json!({ "type": "queue-operation", "operation": "enqueue", "content": "MACHINE poll" }),
            json!({ "type": "queue-operation", "operation": "dequeue" }),
        ] {
            work.raw(format!("{row}\n"));
        }
        let scheduled = json!({ "content": "MACHINE poll" });
        work.record(json!({ "type": "user", "isMeta": true, "message": scheduled }))
            .reply("Polled.")
            .unattributed(
                "Another Claude session sent a message:\n<teammate-message teammate_id=\"a\">\nMACHINE\n</teammate-message>",
            )
            .reply("Seen.")
            .user("<future-build-event>MACHINE</future-build-event>")
            .reply("Seen.")
            .call("AskUserQuestion", json!({}), true, refusal, Value::Null)
            .reply("Go on.")
    });
    has!(briefing, "- User: Fix the totals");
    lacks!(briefing, "MACHINE", "Tool loaded");
}

#[test]
fn a_prompt_counts_by_where_the_client_says_that_it_came_from() {
    let briefing = Sandbox::new().after(|work| {
        for source in ["local", "hook"] {
            let message = json!({ "content": format!("From {source}") });
            work.record(json!({ "type": "user", "rowSource": source, "message": message }))
                .reply("Yes.");
        }
        work
    });
    has!(briefing, "User: From local");
    lacks!(briefing, "From hook");
}

#[test]
fn an_answer_that_is_only_a_note_is_the_note() {
    let details = json!({
        "answers": { "Which store?": "(notes only)" },
        "annotations": { "Which store?": { "notes": "a flat file will do" } },
    });
    let briefing = Sandbox::new().after(|work| {
        work.unfinished("Cache it").call("AskUserQuestion", json!({}), false, "", details)
    });
    has!(briefing, "(to \"Which store?\"): a flat file will do");
}

#[test]
fn a_short_rule_is_kept_in_any_language() {
    let rule = "本番のデータは触らないで";
    let briefing = Sandbox::new().after(|work| {
        work.unfinished("請求書の合計を直してください").turn(rule);
        for page in 0..300 {
            work.turn(&format!("{page}ページ目の見出しをもう少し大きくして、余白も他のページと同じにそろえて、表示も確認してください"));
        }
        work
    });
    has!(briefing, rule);
}

#[test]
fn history_that_is_replayed_in_the_file_does_not_happen_again() {
    let briefing = Sandbox::new().after(|work| {
        work.user("Begin").todos(&[("Sketch it", "in_progress")]).unfinished("Test it");
        let early = std::fs::read(&work.path).unwrap();
        work.user("Finish").bash("cargo test", 0, "").todos(&[("Sketch it", "completed")]);
        work.reply("Green.").raw(early).user("Tidy up").edit("a.rs").reply("Tidied.")
    });
    lacks!(briefing, "rounds_down", "Sketch it");
}

#[test]
fn a_task_that_a_teammate_closed_is_not_open() {
    let closed = json!({ "tasks": [{ "id": "1", "subject": "Warm it", "status": "completed" }] });
    let briefing = Sandbox::new().after(|work| {
        work.unfinished("Cache it")
            .call(
                "TaskCreate",
                json!({ "subject": "Warm it" }),
                false,
                "",
                json!({ "task": { "id": "1" } }),
            )
            .call("TaskList", json!({}), false, "", closed)
    });
    lacks!(briefing, "Open tasks");
}

#[test]
fn a_plan_is_in_hand_only_until_it_has_been_reported_on() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    let plan =
        json!({ "plan": "# Split the ledger\nKeep the old name as an alias in src/**/*.rs" });
    session.user("Plan it").call("ExitPlanMode", plan, false, "Approved", json!({})).edit("a.rs");
    has!(sandbox.handoff(&["show"]).ok(), "## Plan in hand", "alias in src/**/*.rs");
    session.reply("All of it is done.");
    has!(sandbox.handoff(&["show"]).ok(), "## Plan that was worked on and reported on");
}

#[test]
fn a_session_that_opened_with_a_picture_alone_is_kept() {
    let picture = json!([{ "type": "image", "source": { "data": "QUJD".repeat(50_000) } }]);
    let briefing = Sandbox::new().after(|work| work.user(picture).bash("pytest", 1, FAILED));
    has!(briefing, "test_half");
    lacks!(briefing, "QUJD");
}

#[test]
fn edits_count_through_any_tool_and_before_their_result_is_written() {
    let sandbox = Sandbox::new();
    let briefing = sandbox.after(|work| {
        let [readme, new] = ["README.md", "new.rs"].map(|file| sandbox.write(file, "changed"));
        let write = json!({ "type": "tool_use", "id": "t", "name": "Write", "input": { "file_path": new } });
        work.user("Reword it")
            .call("mcp__files__edit_file", json!({ "path": readme }), false, "ok", Value::Null)
            .assistant(write, "tool_use")
    });
    has!(briefing, "## Files edited\n- new.rs, README.md", "uncommitted edits");
}

#[test]
fn what_is_cut_can_be_shown_and_searched() {
    let sandbox = Sandbox::new();
    let briefing = sandbox.after(|work| {
        work.user("Begin").reply("The heron is grey, as it happens, and stands quite still.");
        for number in 0..80 {
            work.user(format!("Step {number}"));
            work.reply(
                &format!("Step {number} failed because `parse_{number}` is missing. ").repeat(5),
            );
        }
        work.unfinished("Test it")
    });
    lacks!(briefing, "heron");
    let command = briefing.split('`').find(|code| code.starts_with("handoff show")).unwrap();
    has!(sandbox.sh(command), "The heron is grey");
    has!(sandbox.handoff(&["search", "heron"]).ok(), "The heron is grey");
}

#[test]
fn writing_the_draft_of_a_handoff_is_no_edit() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("Round the totals");
    let told = session.handoff(&["draft"]).output().stderr;
    let draft = told.split_once("Draft file: ").unwrap().1.trim();
    for file in [draft.into(), std::path::Path::new(draft).with_file_name("mine.md")] {
        session.call("Write", json!({ "file_path": file }), false, "Created.", json!({}));
    }
    session.end();
    has!(sandbox.briefing(), "## Failing checks");
}

#[test]
fn the_lines_of_a_failure_stand_in_the_order_of_the_output() {
    let sandbox = Sandbox::new();
    let output = "FAIL: test_sums\nTraceback (most recent call last):\nAssertionError: 1 != 2\nFAILED (failures=1)";
    let mut session = sandbox.session();
    session.user("Round the totals").edit("totals.py");
    session.bash("python -m unittest", 1, output);
    session.end();
    has!(
        sandbox.briefing(),
        "FAIL: test_sums\n    Traceback (most recent call last):\n    AssertionError: 1 != 2\n    FAILED ("
    );
}

#[test]
fn a_request_that_the_user_stopped_is_not_told_as_still_wanted() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    transcript.user("Round the totals").edit("totals.py").reply("Shall I push?").user("yes");
    let path = transcript.path.display().to_string();
    lacks!(sandbox.handoff(&["show", "--transcript", &path]).ok(), "interrupted");
    transcript.unattributed("[Request interrupted by user]");
    has!(
        sandbox.handoff(&["show", "--transcript", &path]).ok(),
        "The user interrupted its last turn."
    );
}

#[test]
fn a_failure_goes_with_a_removed_file_only_if_the_check_names_that_file() {
    for (command, stands) in [("pytest ./a.py::test_sums", false), ("pytest tests/a.py", true)] {
        let sandbox = Sandbox::new();
        let mut session = sandbox.session();
        session.user("Round the totals").edit("totals.py").edit("a.py");
        session.bash(command, 1, "1 failed");
        std::fs::remove_file(sandbox.path("a.py")).unwrap();
        session.end();
        assert_eq!(sandbox.briefing().contains("## Failing checks"), stands, "{command}");
    }
}

#[test]
fn a_failure_outlasts_a_later_sessions_handoff() {
    let sandbox = Sandbox::new();
    let mut first = sandbox.session();
    first.minutes_ago(30).unfinished("Round the totals");
    first.end();
    let mut second = sandbox.session();
    second.user("continue").reply("I will write it down.");
    second.save("Totals", "Fix the halves");
    second.end();
    has!(sandbox.briefing(), "Fix the halves", "## Failing checks\n- `cargo test`");
}
