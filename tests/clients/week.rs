//! A working week in Claude Code. Nobody answers a permission prompt or types `done`, and at the
//! end `status` lists only what is really unfinished.

use serde_json::json;

use crate::claude::{failing_work, hand_off, workshop};
use crate::mock::{Step, bash, call, text};
use crate::rig::{Rig, Terminal};
use crate::support::{OPENING, draft};
use crate::{has, lacks};

fn write(rig: &Rig, file: &str) -> Step {
    call("Write", json!({ "file_path": rig.sandbox.path(file), "content": format!("# {file}\n") }))
}

#[track_caller]
fn assert_unfinished(rig: &Rig, titles: &[&str]) {
    let status = rig.sandbox.handoff(&["status"]).ok();
    let mut unfinished = rig.sandbox.unfinished();
    unfinished.sort();
    assert_eq!(unfinished, titles, "{status}");
    assert!(titles.iter().all(|title| status.contains(title)), "{status}");
}

#[test]
fn each_task_is_its_own_thread_and_finished_work_closes_itself() {
    let rig = workshop();
    let first = rig.claude();
    three_tasks_in_one_terminal(&rig, &first);
    a_second_terminal_and_a_background_fork(&rig);
    a_branch_is_renamed_merged_and_deleted(&rig, &first);

    first.say("Find out why logins expire", failing_work(&rig, "login.py"));
    first.kill();
    let last = rig.claude();
    let request = last.say("continue", [bash("handoff share logins"), text("Here it is.")]);
    has!(request, OPENING, "logins expire", "test_rounding");
    lacks!(request, "Never touch the billing", "header row");
    has!(rig.mock.last(), "# Handoff: Find out why logins expire");
    assert_unfinished(&rig, &["Find out why logins expire", "Invoice rounding"]);
    lacks!(rig.sandbox.handoff(&["status"]).ok(), "Rate limiter", "CSV", "footer");
}

fn three_tasks_in_one_terminal(rig: &Rig, terminal: &Terminal) {
    let limiter = [write(rig, "limit.py"), write(rig, "main.py"), text("It is in.")];
    lacks!(terminal.say("Add a limiter. Never touch the billing module.", limiter), OPENING);
    terminal.say("/handoff", hand_off(&draft("Rate limiter", "Test `limit.py`")));
    terminal.clear();
    assert_unfinished(rig, &["Rate limiter"]);

    let rounding = [write(rig, "billing.py"), write(rig, "tax.py"), text("Fixed.")];
    has!(terminal.say("Fix the rounding of invoices", rounding), OPENING, "Test `limit.py`");
    terminal.say("/handoff", hand_off(&draft("Invoice rounding", "Test `billing.py`")));
    terminal.clear();
    assert_unfinished(rig, &["Invoice rounding", "Rate limiter"]);

    let footer = [write(rig, "footer.py"), text("Fixed. Shall I commit it?")];
    let request = terminal.say("Correct the footer", footer);
    has!(request, "Test `billing.py`", "\"Rate limiter\"");
    lacks!(request, "Never touch the billing");
    terminal.clear();
    assert_unfinished(rig, &["Correct the footer", "Invoice rounding", "Rate limiter"]);
    rig.sandbox.sh("git add -A && git commit -qm Monday");
    assert_unfinished(rig, &["Invoice rounding", "Rate limiter"]);
}

fn a_second_terminal_and_a_background_fork(rig: &Rig) {
    let second = rig.claude();
    let resume = [bash("handoff resume limiter"), text("Resumed.")];
    has!(second.say("Back to the limiter", resume), "Test `billing.py`", "\"Rate limiter\"");
    has!(rig.mock.last(), "Never touch the billing", "run `handoff done ");

    rig.mock.script([bash("handoff note 'Tested the limiter'"), text("It is tested.")]);
    second.enter("/bg Test it");
    second.wait("the background's work", || rig.mock.is_played());
    second.settle();
    assert_unfinished(rig, &["Invoice rounding", "Rate limiter"]);

    // The model does as its briefing asks.
    let third = rig.claude();
    let finish = [bash("handoff resume limiter"), bash("handoff done"), text("Finished.")];
    third.say("Is the limiter finished?", finish);
    has!(rig.mock.last(), "Tested the limiter", "Closed \"Rate limiter\"");
    third.exit("/exit");
    assert_unfinished(rig, &["Invoice rounding"]);
}

fn a_branch_is_renamed_merged_and_deleted(rig: &Rig, terminal: &Terminal) {
    rig.sandbox.sh("git checkout -qb claude/otter");
    let request = terminal.say("Add CSV export", [write(rig, "export.py"), text("Half way.")]);
    has!(request, "\"Correct the footer\"");
    lacks!(request, OPENING);
    terminal.say("/handoff", hand_off(&draft("CSV export", "Add the header row")));
    rig.sandbox.sh("git branch -m csv");
    terminal.clear();
    assert_unfinished(rig, &["CSV export", "Invoice rounding"]);

    let request = terminal.say("continue", [write(rig, "header.py"), text("The row is in.")]);
    has!(request, OPENING, "Add the header row");
    rig.sandbox.sh("git add -A && git commit -qm CSV && git checkout -q main \
                    && git merge -q csv && git branch -qd csv");
    terminal.clear();
    assert_unfinished(rig, &["Invoice rounding"]);
}
