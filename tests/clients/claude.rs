//! One session ends, and the next already knows the work. Any permission prompt fails a test.

use serde_json::json;

use crate::mock::{DRAFT_FILE, Step, bash, call, text};
use crate::rig::Rig;
use crate::support::{OPENING, draft, made_up_key};
use crate::{has, lacks};

/// What the skill has the model do.
pub fn hand_off(handoff: &str) -> [Step; 4] {
    [
        bash("handoff draft"),
        call("Write", json!({ "file_path": DRAFT_FILE, "content": handoff })),
        bash(&format!("handoff save {DRAFT_FILE}")),
        text("Filed."),
    ]
}

/// With a test suite that fails, and the permissions that ordinary work needs.
pub fn workshop() -> Rig {
    let rig = Rig::new(json!({ "permissions": { "allow": ["Edit(**/*.py)", "Bash(make:*)"] } }));
    let recipe =
        "test:\n\t@echo \"FAILED tests/test_totals.py::test_$(or $(NAME),rounding)\"; exit 1\n";
    rig.sandbox.write("Makefile", recipe);
    rig.sandbox.sh("git add -A && git commit -qm tests");
    rig
}

pub fn failing_work(rig: &Rig, file: &str) -> [Step; 3] {
    [
        call("Write", json!({ "file_path": rig.sandbox.path(file), "content": "pass\n" })),
        bash("make test"),
        text("Rounding still fails."),
    ]
}

#[test]
fn a_handoff_with_any_text_is_filed_unprompted_and_loaded_after_clear() {
    let rig = Rig::new(json!({}));
    rig.sandbox.handoff(&["init"]).ok();
    let terminal = rig.claude();
    terminal.say("Keep totals in cents. Never push.", []);
    let handoff =
        draft("Totals", "Expect {\"ok\": true} for $total\u{3000}in a\\ b\nEOF\ntouch ran");
    has!(terminal.say("/handoff the report", hand_off(&handoff)), "## Writing one", "the report");
    has!(rig.mock.last(), "branch `main`", "- Never push", "thoughts/handoffs/");
    assert!(rig.sandbox.tree("~/.local/share/handoff/drafts").is_empty());
    terminal.clear();
    has!(terminal.screen(), "Say 'continue' to pick up \"Totals\"");
    has!(terminal.say("Go on", []), OPENING, handoff, "Never push");
}

#[test]
fn unfinished_work_is_in_the_next_first_request_after_an_exit_or_a_kill() {
    for is_killed in [false, true] {
        let rig = workshop();
        let first = rig.claude();
        first.say("Round totals half to even", failing_work(&rig, "totals.py"));
        if is_killed {
            first.kill()
        } else {
            first.exit("/exit")
        }
        let request = rig.claude().say("Where were we?", []);
        has!(request, OPENING, "half to even", "totals.py", "`make test`", "test_rounding");
    }
}

#[test]
fn two_terminals_each_hand_off_clear_resume_note_and_finish() {
    let rig = workshop();
    let left = rig.claude();
    left.say("Work on the invoices", failing_work(&rig, "invoices.py"));
    let right = rig.claude();
    let request = right.say("Work on the receipts", failing_work(&rig, "receipts.py"));
    has!(request, "\"Work on the invoices\" (just now, in a running session");
    lacks!(request, OPENING);

    let terminals = [(&left, "invoices", "receipts"), (&right, "receipts", "invoices")];
    for (terminal, own, _) in terminals {
        terminal.say("/handoff", hand_off(&draft(own, &format!("Sum the {own}"))));
    }
    for (terminal, own, other) in terminals {
        terminal.clear();
        let steps =
            [bash("handoff resume"), bash(&format!("handoff note 'Summed {own}'")), text("Ok.")];
        terminal.say("/handoff resume", steps);
        has!(rig.mock.last(), format!("Sum the {own}"), "Noted in");
        lacks!(rig.mock.last(), format!("Sum the {other}"));
    }
    for (terminal, own, other) in terminals {
        lacks!(rig.sandbox.handoff(&["show", own]).ok(), format!("Summed {other}"));
        terminal.say("/handoff done", [bash("handoff done"), text("Closed.")]);
        has!(rig.mock.last(), format!("Closed \"{own}\""));
    }
    left.clear();
    lacks!(left.say("Something new", []), OPENING, "not loaded");
}

#[test]
fn a_design_on_main_is_picked_up_in_a_worktree() {
    let rig = Rig::new(json!({}));
    let first = rig.claude();
    first.say("/handoff", hand_off(&draft("Export design", "Stream the rows")));
    first.exit("/exit");
    let steps = [bash("handoff resume export"), text("Resumed.")];
    let request = rig.claude_with("--worktree export").say("Build the export", steps);
    has!(request, "\"Export design\"");
    lacks!(request, "Stream the rows");
    has!(rig.mock.last(), "Stream the rows");
}

#[test]
fn on_monday_the_card_leads_to_fridays_work() {
    let rig = Rig::new(json!({}));
    let mut friday = rig.sandbox.session();
    friday.minutes_ago(64 * 60).unfinished("Fix the totals");
    friday.end();
    let terminal = rig.claude();
    has!(terminal.screen(), "Earlier work: \"Fix the totals\" (2 days ago");
    let card = rig.sandbox.briefing();
    let steps = [
        bash(card.split('`').nth(1).unwrap()),
        bash("handoff status"),
        bash("handoff search totals"),
        bash("handoff show --full"),
        text("We were on the totals."),
    ];
    has!(terminal.say("where were we?", steps), card);
    has!(rig.mock.last(), "rounds_down", "in this session");
    lacks!(rig.mock.last(), "Exit code");
}

#[test]
fn a_key_is_refused_and_the_model_may_use_the_skill_by_itself() {
    let (rig, key) = (Rig::new(json!({})), made_up_key());
    let terminal = rig.claude();
    terminal.say("/handoff quick", hand_off(&draft("Rotate", &format!("Replace {key}"))));
    has!(rig.mock.last(), "Exit code 3", "line 4: secret: 1. Replace [REDACTED");
    // A later turn, in which the skill's own permissions have lapsed.
    let skill = call("Skill", json!({ "skill": "handoff" }));
    terminal.say("Let us wrap up", [skill].into_iter().chain(hand_off("# Wrapped up")));
    terminal.exit("/exit");
    has!(rig.sandbox.briefing(), "Wrapped up");
    lacks!(rig.sandbox.stored(), key);
}

#[test]
fn the_skill_works_when_the_binaries_are_not_on_the_clients_path() {
    let mut rig = Rig::new(json!({}));
    let show = rig.sandbox.handoff(&["show"]);
    rig.hide_binaries();
    rig.claude().say("/handoff quick", hand_off("# Found all the same"));
    has!(show.ok(), "Found all the same");
}

#[test]
fn the_skills_whole_flow_works_in_the_sandbox() {
    let rig = Rig::new(json!({
        "sandbox": { "enabled": true, "enableWeakerNestedSandbox": true },
        "permissions": { "allow": ["Bash(sh:*)"] },
    }));
    rig.sandbox.write("escape.sh", "touch ~/outside");
    let terminal = rig.claude();
    terminal.say("Try it", [bash("sh ./escape.sh"), text("Tried.")]);
    has!(rig.mock.last(), "Read-only file system");
    terminal.say("/handoff", hand_off(&draft("Totals", "Convert the report")));
    terminal.clear();
    let verbs = ["resume", "note 'Converted'", "status", "done"];
    let steps = verbs.map(|verb| bash(&format!("handoff {verb}")));
    has!(
        terminal.say("continue", steps.into_iter().chain([text("Finished.")])),
        "Convert the report"
    );
    has!(rig.mock.last(), "Noted in", "Closed \"Totals\"");
    lacks!(rig.mock.last(), "warning:", "Exit code");
}

#[test]
fn what_a_session_does_in_the_background_reaches_the_next_terminal() {
    let rig = workshop();
    let first = rig.claude();
    first.say("Round totals half to even", failing_work(&rig, "totals.py"));
    rig.mock.script([bash("make test NAME=later"), text("Another test fails now.")]);
    first.enter("/bg Carry on with the tax line");
    first.wait("the background's work", || rig.mock.is_played());
    first.settle();

    let request = rig.claude().say("Where were we?", [bash("handoff resume"), text("Here.")]);
    assert_eq!(request.matches("\"Round totals half to even\"").count(), 1, "{request}");
    has!(rig.mock.last(), "tax line", "test_later");
}

#[test]
fn a_decision_from_before_the_install_is_found_and_shown_unprompted() {
    let rig = Rig::bare(json!({}));
    let before = rig.claude();
    before.say("Which queue shall we use?", [text("SQS, not Kafka: it costs a tenth as much.")]);
    before.exit("/exit");
    has!(rig.sandbox.handoff(&["install"]).ok(), "Imported 1 earlier session");

    let terminal = rig.claude();
    let search = [bash("handoff search why not kafka"), text("Let me look closer.")];
    lacks!(terminal.say("Why did we not take Kafka?", search), "a tenth");
    let found = rig.mock.last();
    let reference = regex::Regex::new(r"\[([0-9a-f]{7}\.\d+)\] agent").unwrap();
    let reference = &reference.captures(&found).expect(&found)[1];
    terminal.say("Do", [bash(&format!("handoff show {reference}")), text("For its cost.")]);
    has!(rig.mock.last(), "Which queue shall we use?", "a tenth as much", "claude --resume ");
}
