//! One session ends, and the next already knows the work.

use serde_json::json;

use crate::mock::{Step, bash, call, text};
use crate::rig::Rig;
use crate::support::{OPENING, made_up_key};
use crate::{has, lacks};

pub fn save(draft: &str) -> Step {
    bash(&format!("handoff save <<'EOF'\n{draft}\nEOF"))
}

/// With a test suite that fails, and the permissions that ordinary work needs.
pub fn workshop() -> Rig {
    let rig = Rig::new(json!({ "permissions": { "allow": ["Write", "Edit", "Bash(make:*)"] } }));
    rig.sandbox
        .write("Makefile", "test:\n\t@echo 'FAILED tests/test_totals.py::test_rounding'; exit 1\n");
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
fn a_handoff_is_in_the_first_request_after_clear() {
    let rig = Rig::new(json!({}));
    rig.sandbox.handoff(&["init"]).ok();
    let terminal = rig.claude();
    terminal.say("Let us keep totals in cents", []);
    let draft = "# Handoff: Totals in cents\n## Next steps\n1. Convert `report.py`, where $total is a \"float\"";
    has!(
        terminal.say("/handoff the report", [bash("handoff draft"), save(draft), text("Filed.")]),
        "## Writing one",
        "the report"
    );
    has!(rig.mock.last(), "branch `main`", "thoughts/handoffs/");
    terminal.clear();
    has!(terminal.screen(), "Loaded the handoff \"Totals in cents\"");
    let request = terminal.say("Go on", []);
    has!(request, OPENING, draft);
    lacks!(request, "Let us keep totals in cents");
}

#[test]
fn unfinished_work_is_in_the_next_sessions_first_request() {
    let rig = workshop();
    let first = rig.claude();
    first.say("Round totals half to even", failing_work(&rig, "totals.py"));
    first.exit("/exit");
    has!(
        rig.claude().say("Where were we?", []),
        OPENING,
        "Round totals half to even",
        "totals.py",
        "`make test`",
        "test_rounding"
    );
}

#[test]
fn a_killed_session_is_recovered() {
    let rig = workshop();
    let first = rig.claude();
    first.say("Round totals half to even", failing_work(&rig, "totals.py"));
    first.kill();
    has!(
        rig.claude().say("Where were we?", []),
        OPENING,
        "Round totals half to even",
        "test_rounding"
    );
}

#[test]
fn each_terminal_gets_its_own_work_and_a_second_clear_is_blank() {
    let rig = workshop();
    let left = rig.claude();
    left.say("Work on the invoices", failing_work(&rig, "invoices.py"));
    let right = rig.claude();
    let request = right.say("Work on the receipts", failing_work(&rig, "receipts.py"));
    has!(request, "still running, \"Work on the invoices\"");
    lacks!(request, OPENING);
    for (terminal, own, other) in
        [(&left, "invoices", "receipts"), (&right, "receipts", "invoices")]
    {
        terminal.clear();
        let request = terminal.say("Go on", [bash("make test"), text("It still fails.")]);
        has!(request, OPENING, format!("Work on the {own}"));
        lacks!(request, format!("Work on the {other}"), format!("{other}.py,"));
    }
    left.clear();
    left.clear();
    lacks!(left.say("Something new", []), OPENING, "Not loaded");
}

#[test]
fn every_mode_of_the_skill_runs_unprompted_and_a_key_is_refused() {
    let (rig, key) = (Rig::new(json!({})), made_up_key());
    let terminal = rig.claude();
    let draft = |value: &str| format!("# Handoff: Rotate keys\n## Next steps\n1. Replace {value}");
    terminal.say(
        "/handoff quick",
        [bash("handoff draft --quick"), save(&draft(&key)), text("It was refused.")],
    );
    has!(rig.mock.last(), "Exit code 3", "line 3: secret: 1. Replace [REDACTED");
    assert!(rig.sandbox.list().iter().all(|record| record["kind"] != "handoff"));
    // A later turn, in which the skill's own permissions have lapsed.
    terminal.say("Redact it", [save(&draft("the key in the vault")), text("Filed.")]);
    terminal.exit("/exit");

    let terminal = rig.claude();
    let steps = [
        bash("handoff resume"),
        bash("handoff note 'Replaced the first key'"),
        bash("handoff done"),
        text("All done."),
    ];
    terminal.say("/handoff resume", steps);
    has!(rig.mock.last(), "Noted in", "Retired \"Rotate keys\"");
    terminal.say(
        "Let us wrap up",
        [
            call("Skill", json!({ "skill": "handoff" })),
            bash("handoff draft"),
            save("# Handoff: Wrapped up"),
            text("Filed."),
        ],
    );
    has!(rig.sandbox.briefing(), "Wrapped up");
    lacks!(rig.sandbox.tree("~/.claude/handoff").into_values().collect::<String>(), key);
}

#[test]
fn the_skill_works_when_the_binaries_are_not_on_the_clients_path() {
    let mut rig = Rig::new(json!({}));
    let path = rig.sandbox.env["PATH"].clone();
    rig.sandbox.set(
        "PATH",
        path.replace(&format!(":{}:", crate::support::Sandbox::binaries().display()), ":"),
    );
    rig.claude().say("/handoff quick", [save("# Handoff: Found all the same"), text("Filed.")]);
    rig.sandbox.set("PATH", path);
    has!(rig.sandbox.briefing(), "Found all the same");
}
