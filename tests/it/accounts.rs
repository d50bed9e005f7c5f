//! Whole briefings, so that a change in one is seen in review.

use serde_json::json;

use crate::screens::assert_screen;
use crate::support::{Sandbox, Transcript, draft};

fn assert_briefing(name: &str, play: impl FnOnce(&mut Transcript) -> &mut Transcript) {
    let sandbox = Sandbox::new();
    assert_screen(&format!("briefing_{name}"), &sandbox, &sandbox.after(play));
}

const OPTIONS: &str = "Bursts get through because `Window::roll` drops milliseconds.\n\n\
    Two ways out:\n\n1. Keep milliseconds in the key\n2. Switch to a token bucket\n\nWhich one?";
const FAILED: &str = "FAILED tests/test_quota.py::test_burst - assert 3 == 4\n1 failed, 9 passed";

#[test]
fn a_question_and_its_answer() {
    assert_briefing("answer", |work| {
        work.user("Why do bursts get through?").reply(OPTIONS).user("2").edit("bucket.rs");
        work.bash("cargo test", 0, "").reply("The bucket is in, and the tests pass.")
    });
}

#[test]
fn checks_in_every_state() {
    assert_briefing("checks", |work| {
        work.user("Get it green").bash(
            "cd web && npm test",
            1,
            "FAIL src/cart.test.js\nTests: 1 failed",
        );
        work.bash("go test ./...", 1, "--- FAIL: TestRefund (0.00s)\nFAIL").edit("refund.go");
        work.bash("go test -run TestRefund ./...", 0, "ok").bash("ruff check . | grep E5", 1, "");
        work.bash("pytest -q", 1, FAILED).reply("The quota test still fails.")
    });
}

#[test]
fn a_failure_and_tasks_that_the_work_left_behind() {
    assert_briefing("history", |work| {
        work.user("Add quotas")
            .todos(&[("Write the limiter", "in_progress")])
            .bash("pytest", 1, FAILED)
            .reply("Red.");
        for page in ["footer", "header", "about"] {
            work.user(format!("Now mend the {page}"))
                .edit(&format!("{page}.html"))
                .reply("Mended.");
        }
        work
    });
}

#[test]
fn a_turn_that_was_cut_off() {
    assert_briefing("cut_off", |work| {
        work.user("Why is the export slow?").remark("Let me time it.").bash(
            "DB=staging ./report --time",
            0,
            "41 s",
        );
        work.remark("Nearly all of it is one query. It reads every order.")
            .edit("migrations/7.sql");
        work.bash("psql -f migrations/7.sql", 3, "ERROR:  column \"created\" does not exist")
    });
}

#[test]
fn a_plan_in_hand() {
    assert_briefing("plan", |work| {
        let plan = "# Split the ledger\n\n## Steps\n1. Move accounts\n2. Move totals\n\n## Not in scope\n- Tax";
        work.user("Plan the split").call(
            "ExitPlanMode",
            json!({ "plan": plan }),
            false,
            "Approved",
            json!({}),
        );
        work.todos(&[("Move accounts", "completed"), ("Move totals", "in_progress")])
            .edit("accounts.rs")
    });
}

#[test]
fn a_long_conversation() {
    assert_briefing("long", |work| {
        work.user("Port the importers. Never change the schema.");
        for bank in 1..=9 {
            let findings = (1..=6).map(|n| {
                format!(
                    "- Column {n} of bank {bank} needs trimming before it is parsed as an amount\n"
                )
            });
            work.edit(&format!("banks/b{bank}.rs")).reply(&format!(
                "Bank {bank} is ported.\n\nWhat I found:\n\n{}\nLeft as it is:\n\n- The old fixtures\n\nShall I go on?",
                String::from_iter(findings)
            ));
            work.user(format!("Yes, take bank {} next", bank + 1));
        }
        work
    });
}

#[test]
fn corrections_and_a_recap() {
    assert_briefing("corrections", |work| {
        let refusal =
            "The user doesn't want to proceed. To tell you how, the user said:\nKeep that table";
        work.user("Clean up the database").call(
            "Bash",
            json!({ "command": "psql -f drop.sql" }),
            true,
            refusal,
            json!({}),
        );
        work.unattributed("[Request interrupted by user]")
            .user("Only the indexes")
            .edit("indexes.sql");
        work.reply("Three unused indexes are dropped in `indexes.sql`.");
        work.record(json!({ "type": "system", "subtype": "away_summary", "content": "Dropping unused indexes. Next: run it." }))
    });
}

#[test]
fn a_usage_limit() {
    assert_briefing("usage_limit", |work| work.user("Add retries").edit("retry.rs").usage_limit());
}

#[test]
fn a_handoff_with_later_work_and_drift() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.user("Make imports idempotent. Always use cents.").edit("import.rs").reply("Begun.");
    session.handoff(&["save"]).stdin(draft("Idempotent imports", "Test `import.rs`")).ok();
    let mut session = session.clear();
    session.user("continue").bash("pytest", 1, FAILED).reply("One test fails, in the quota code.");
    session.end();
    sandbox.sh("git add -A && git commit -qm 'Skip known rows'");
    assert_screen("briefing_handoff", &sandbox, &sandbox.briefing());
}

#[test]
fn beside_the_clients_summary() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session
        .user("Why do bursts get through?")
        .reply(OPTIONS)
        .user("1, and never push")
        .edit("window.rs");
    session
        .bash("pytest", 1, FAILED)
        .reply("The key has milliseconds now, but one test still fails.");
    assert_screen("briefing_compaction", &sandbox, &session.compact("A summary"));
}
