//! A thread follows its branch, and closes itself when the work is merged or has moved on.

use crate::support::{OPENING, Sandbox, draft};
use crate::{has, lacks};

const MERGE: &str = "git add -A && git commit -qm Work && git checkout -q main \
                     && git merge -q --no-ff feat -m Merge && git branch -qd feat";

/// With a handoff and uncommitted edits on the branch `feat`.
fn on_feature() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb feat");
    let mut session = sandbox.session();
    session.user("Add CSV export").edit("a.py").edit("b.py").reply("Half way.");
    session.save("CSV export", "Add the header row");
    session.end();
    sandbox
}

#[test]
fn a_thread_follows_its_branch_through_renames() {
    let sandbox = on_feature();
    sandbox.sh("git branch -m csv && git checkout -q main && git branch -m csv export");
    has!(sandbox.handoff(&["status"]).ok(), "CSV export", "branch export");
    sandbox.sh("git checkout -q export");
    let briefing = sandbox.briefing();
    has!(briefing, "Add the header row");
    lacks!(briefing, "Drift");
}

#[test]
fn a_better_title_after_a_rename_splits_nothing() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb claude/otter");
    let mut session = sandbox.session();
    session.unfinished("Cap bursts");
    session.save("Bursts", "Count them");
    sandbox.sh("git branch -m quota");
    session.save("Quota for bursts", "Cap them");
    assert_eq!(sandbox.unfinished(), ["Quota for bursts"]);
}

#[test]
fn work_from_before_the_first_commit_survives_naming_the_branch() {
    let sandbox = Sandbox::without_git();
    sandbox.sh("git init -qb master");
    let session = sandbox.session();
    session.save("Scaffold", "Add the parser");
    session.end();
    sandbox.sh("git branch -M main && git commit -q --allow-empty -m first");
    has!(sandbox.briefing(), "Add the parser");
}

#[test]
fn merged_work_is_finished_and_can_be_named_and_resumed() {
    let sandbox = on_feature();
    sandbox.sh(MERGE);
    lacks!(sandbox.handoff(&["status"]).ok(), "Unfinished", "header row");
    let card = sandbox.briefing();
    has!(card, "\"CSV export\"", "finished");
    lacks!(card, OPENING);
    assert_eq!(sandbox.list().len(), 2);

    let mut session = sandbox.session();
    has!(session.handoff(&["resume", "csv"]).ok(), "Add the header row");
    session.turn("continue");
    session.end();
    assert_eq!(sandbox.unfinished(), ["CSV export"]);
}

#[test]
fn a_session_that_merges_its_own_branch_has_finished() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb feat");
    let mut session = sandbox.session();
    session.user("Add CSV export").edit("a.py").reply("Written.");
    session.save("CSV export", "Merge it");
    session.user("Merge it").bash(MERGE, 0, &sandbox.sh(MERGE)).branch = "main".into();
    session.reply("Merged.");
    session.end();
    assert_eq!(sandbox.unfinished(), [""; 0]);
}

#[test]
fn a_crashed_session_is_finished_by_a_merge_that_came_before_its_capture() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb feat");
    sandbox.session().user("Add CSV export").edit("a.py");
    sandbox.sh(MERGE);
    assert_eq!(sandbox.unfinished(), [""; 0]);
}

#[test]
fn a_new_branch_under_an_old_name_does_not_revive_the_old_work() {
    let sandbox = on_feature();
    sandbox.sh(&format!("{MERGE} && git checkout -qb feat"));
    lacks!(sandbox.briefing(), OPENING);
}

#[test]
fn a_removed_worktrees_deleted_branch_is_finished() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../tree -b feat");
    let session = sandbox.session_at("../tree");
    session.save("CSV export", "Get it reviewed");
    session.end();
    sandbox.sh("git worktree remove ../tree");
    assert_eq!(sandbox.unfinished(), ["CSV export"]);
    sandbox.sh("git branch -qD feat");
    assert_eq!(sandbox.unfinished(), [""; 0]);
}

#[test]
fn a_branch_that_has_lost_its_upstream_is_finished_unless_it_is_checked_out() {
    let sandbox = on_feature();
    sandbox.sh("git init -q --bare ../forge && git remote add origin ../forge && git add -A \
                && git commit -qm Work && git push -qu origin feat && git checkout -q main");
    assert_eq!(sandbox.unfinished(), ["CSV export"]);
    sandbox.sh("git -C ../forge branch -qD feat && git fetch -qp");
    assert_eq!(sandbox.unfinished(), [""; 0]);
    sandbox.sh("git checkout -q feat");
    assert_eq!(sandbox.unfinished(), ["CSV export"]);
}

#[test]
fn nothing_is_closed_where_git_cannot_say_or_never_had_the_branch() {
    for doubt in [
        "git branch -qD feat && rm -r .git/logs",
        "git branch -m feat csv && git reflog expire --expire=now --all \
         && GIT_COMMITTER_DATE=2099-01-01T00:00:00 git commit -q --allow-empty -m later",
        "git pack-refs --all && echo nonsense > .git/packed-refs",
        "git clone -q --single-branch . ../forge && cd .. && rm -rf app && git clone -q forge app",
    ] {
        let sandbox = on_feature();
        sandbox.sh(&format!("git checkout -q main && {doubt}"));
        assert_eq!(sandbox.unfinished(), ["CSV export"], "{doubt}");
    }
}

#[test]
fn a_handoff_by_hand_that_names_an_unknown_branch_belongs_to_any() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", format!("---\nbranch: phase-one\n---\n{}", draft("Quota", "Cap")));
    has!(sandbox.briefing(), OPENING, "Quota");
}

#[test]
fn resume_opens_a_thread_that_was_closed_by_a_clock_that_is_ahead() {
    let sandbox = on_feature();
    sandbox.handoff(&["done"]).ok();
    let state = sandbox.store().join("state.json");
    let year = chrono::Utc::now().format("\"%Y-").to_string();
    sandbox.write(&state, sandbox.read(&state).replace(&year, "\"2099-"));
    sandbox.handoff(&["resume", "csv"]).ok();
    assert_eq!(sandbox.unfinished(), ["CSV export"]);
    sandbox.handoff(&["done"]).ok();
    assert_eq!(sandbox.unfinished(), [""; 0]);
}

#[test]
fn committing_answers_the_last_question_but_finishes_no_handoff() {
    for commits_before_the_exit in [false, true] {
        let sandbox = Sandbox::new();
        let mut session = sandbox.session();
        session.minutes_ago(9).user("Fix the footer").edit("a.py").reply("Shall I commit it?");
        if !commits_before_the_exit {
            session.end();
            assert_eq!(sandbox.unfinished(), ["Fix the footer"]);
        }
        sandbox.sh("git add -A && git commit -qm Footer");
        session.end();
        assert_eq!(sandbox.unfinished(), [""; 0]);
    }
    let sandbox = on_feature();
    sandbox.sh("git add -A && git commit -qm Work");
    has!(sandbox.briefing(), "Add the header row", "run `handoff done ");
}

#[test]
fn a_failure_or_a_task_list_is_history_after_three_turns_with_edits() {
    for turns in [2, 3] {
        let sandbox = Sandbox::new();
        let mut session = sandbox.session();
        session.user("Add exports").todos(&[("Write the exporter", "pending")]).edit("a.py");
        session.bash("pytest", 1, "FAILED test_a.py::test_rows\n1 failed").reply("Begun.");
        for turn in 0..turns {
            session.turn("What does the footer say?");
            session.user(format!("Change footer {turn}")).edit("a.py").reply("Changed.");
        }
        session.end();
        sandbox.sh("git add -A && git commit -qm Work");
        assert_eq!(sandbox.unfinished().len(), usize::from(turns < 3));
        let briefing = sandbox.handoff(&["resume"]).ok();
        has!(briefing, "Write the exporter", "test_rows");
        assert_eq!(briefing.matches(", as of 20").count(), if turns < 3 { 0 } else { 2 });
    }
}

#[test]
fn a_failure_is_history_once_its_session_has_committed() {
    let sandbox = Sandbox::new();
    let briefing = sandbox.after(|work| {
        work.unfinished("Prove that the guard bites");
        work.user("Commit").bash("git commit -am guard", 0, "[main 1a2b3c4] guard").reply("Done.")
    });
    has!(briefing, "rounds_down", ", as of 20");
    lacks!(briefing, "Failing", "Left unfinished");
}

#[test]
fn done_on_a_shared_handoff_reaches_other_clones_and_so_does_resume() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init", "--shared"]).ok();
    let file = sandbox.session().save("VAT on invoices", "Reverse charge");
    sandbox.write("thoughts/handoffs/by-hand.md", draft("Refunds", "Round them"));
    let before = sandbox.read(&file);
    sandbox.sh("git add -A && git commit -qm Both && handoff done VAT && handoff done Refunds \
                && git commit -qam Done");
    let laptop = Sandbox::without_git();
    laptop.sh(&format!("git clone -q {} .", sandbox.project.display()));
    assert_eq!(laptop.unfinished(), [""; 0]);

    sandbox.sh("handoff resume VAT && git commit -qam Again");
    assert_eq!(sandbox.read(&file), before);
    laptop.sh("git pull -q");
    assert_eq!(laptop.unfinished(), ["VAT on invoices"]);
}

#[test]
fn deleting_a_branch_that_was_only_looked_at_finishes_nothing() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("Fix the totals");
    session.save("Totals", "Round them");
    sandbox.sh("git checkout -qb review");
    session.branch = "review".into();
    session.turn("Read this pull request");
    session.end();
    sandbox.sh("git checkout -q main && git branch -qD review");
    has!(sandbox.briefing(), OPENING, "Round them");
}

#[test]
fn a_failure_after_a_merge_or_a_commit_is_still_open() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb feat");
    let mut session = sandbox.session();
    session.user("Add CSV export").edit("a.py").bash(MERGE, 0, &sandbox.sh(MERGE));
    session.branch = "main".into();
    session.bash("git commit -am wip && pytest", 1, "[main 1a2b3c4] wip\nFAILED a.py::t\n1 failed");
    session.minutes_ago(-1).bash("git commit -qam again | tail", 0, "hook refused").reply("Red.");
    assert_eq!(sandbox.unfinished(), ["Add CSV export"]);
}

#[test]
fn a_task_list_outlasts_one_later_session() {
    let sandbox = Sandbox::new();
    let mut first = sandbox.session();
    first.user("Add exports").todos(&[("Write the exporter", "pending")]).reply("Planned.");
    first.end();
    let briefing = sandbox.after(|work| work.user("continue").edit("a.py").reply("Begun."));
    has!(briefing, "open tasks", "Write the exporter");
}
