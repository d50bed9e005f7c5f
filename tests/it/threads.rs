//! Several pieces of work at once: terminals, branches, worktrees and days.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{OPENING, Output, Sandbox, Session, Terminal, draft};
use crate::{has, lacks};

/// Two sessions with a handoff each. The second filed last.
fn side_by_side<'s>(sandbox: &'s Sandbox, terminals: &[Terminal; 2]) -> [Session<'s>; 2] {
    let work = [(0, "Refunds", "Round the halves"), (1, "Search", "Index the titles")];
    work.map(|(terminal, title, step)| {
        let mut session = sandbox.session_in(&terminals[terminal]);
        session.user(format!("Get going on {title}")).edit(&format!("{title}.rs")).reply("Begun.");
        session.save(title, step);
        session
    })
}

fn terminals(sandbox: &Sandbox) -> [Terminal; 2] {
    [Terminal::open(sandbox), Terminal::open(sandbox)]
}

fn status(sandbox: &Sandbox) -> Vec<Value> {
    serde_json::from_str(&sandbox.handoff(&["status", "--json"]).ok()).unwrap()
}

#[test]
fn resume_and_note_stay_with_their_terminal() {
    let sandbox = Sandbox::new();
    let terminals = terminals(&sandbox);
    let [refunds, search] = side_by_side(&sandbox, &terminals);
    let refunds = refunds.clear();
    let resumed = refunds.handoff(&["resume"]).ok();
    has!(resumed, "Round the halves");
    lacks!(resumed, "Index the titles");
    refunds.handoff(&["note", "Halves go to even"]).ok();
    lacks!(search.clear().briefing, "Halves go to even");
    has!(refunds.clear().briefing, "Halves go to even");
}

#[test]
fn done_closes_one_thread_unless_it_is_told_to_close_all() {
    let sandbox = Sandbox::new();
    let terminals = terminals(&sandbox);
    let [refunds, search] = side_by_side(&sandbox, &terminals);
    search.handoff(&["done"]).ok();
    has!(refunds.clear().briefing, "Round the halves");
    lacks!(search.clear().briefing, OPENING, "Search");

    sandbox.handoff(&["resume", "search"]).ok();
    assert_eq!(status(&sandbox).len(), 2);
    sandbox.handoff(&["done", "--all"]).ok();
    assert!(status(&sandbox).is_empty());
}

#[test]
fn next_morning_each_terminal_gets_a_thread_that_is_free() {
    let sandbox = Sandbox::new();
    let terminals = terminals(&sandbox);
    side_by_side(&sandbox, &terminals).iter().for_each(Session::end);
    let mut first = sandbox.session_in(&terminals[0]);
    has!(first.briefing, "Index the titles", "\"Refunds\"");
    lacks!(first.briefing, "Round the halves");
    has!(first.told, "pick up \"Search\"", "Next: Index the titles.", "Also open: \"Refunds\"");

    first.turn("continue");
    let second = sandbox.session_in(&terminals[1]);
    has!(second.briefing, "Round the halves", "in a running session");
    lacks!(second.briefing, "Index the titles");
}

#[test]
fn a_handoff_made_by_hand_is_what_clear_brings() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.user("Write it up yourself").edit("a.rs").reply("Written.");
    sandbox.sh("sleep 0.05");
    sandbox.write("thoughts/CURRENT.md", draft("By hand", "Reread the spec"));
    has!(session.clear().briefing, "Reread the spec");
}

#[test]
fn clearing_finished_work_names_it_once() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.user("Rename the ledger").edit("a.rs").reply("It is now called the journal.");
    let next = session.clear();
    has!(next.briefing, "\"Rename the ledger\"", "began: It is now called the journal.");
    assert!(next.briefing.len() <= 400);
    assert_eq!(next.clear().briefing, "");
}

#[test]
fn a_hotfix_neither_loads_nor_buries_the_feature() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb feature");
    let feature = sandbox.session();
    feature.save("Exports", "Stream the rows");
    feature.end();

    sandbox.sh("git checkout -qb hotfix main");
    let hotfix = sandbox.session();
    has!(hotfix.briefing, "\"Exports\"", "branch feature");
    lacks!(hotfix.briefing, "Stream the rows");
    for attempt in 0..7 {
        hotfix.save("Expired logins", &format!("Attempt {attempt}"));
    }
    hotfix.handoff(&["done"]).ok();
    hotfix.end();

    sandbox.sh("git checkout -q feature");
    has!(sandbox.briefing(), "Stream the rows");
    lacks!(sandbox.briefing(), "Expired logins");
}

#[test]
fn a_rule_outlives_a_handoff_and_a_long_chain_of_sessions() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.turn("Add exports. Never touch the schema.");
    session.save("Exports", "Stream the rows");
    for step in 0..20 {
        session = session.clear();
        has!(session.briefing, "Stream the rows", "Never touch the schema");
        session.turn("continue").turn(&format!("Now do column {step}"));
    }
    assert_eq!(status(&sandbox).len(), 1);
}

#[test]
fn what_happened_since_the_handoff_comes_with_it() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.unfinished("Fix the totals");
    session.save("Totals", "Make the test pass");
    let mut session = session.clear();
    has!(session.briefing, "rounds_down");
    session.user("continue").edit("a.rs").bash("cargo test", 0, "").reply("Green. Docs are left.");
    let briefing = session.clear().briefing;
    has!(briefing, "Docs are left", "some of its steps may be done");
    lacks!(briefing, "rounds_down");
}

#[test]
fn work_that_went_on_in_another_terminal_comes_back() {
    let sandbox = Sandbox::new();
    let terminals = terminals(&sandbox);
    let mut here = sandbox.session_in(&terminals[0]);
    here.unfinished("Fix the totals");
    let there = sandbox.session_in(&terminals[1]);
    has!(there.handoff(&["resume", "totals"]).ok(), "rounds_down");
    there.save("Totals, part two", "Handle negative halves");
    there.end();
    has!(here.clear().briefing, "Handle negative halves");
}

#[test]
fn on_monday_the_card_leads_to_fridays_work_and_not_to_a_question() {
    let sandbox = Sandbox::new();
    let (mut friday, mut question) = (sandbox.session(), sandbox.session());
    friday.minutes_ago(64 * 60).unfinished("Fix the totals");
    question.minutes_ago(63 * 60).turn("How do I undo a stash?");
    friday.end();
    question.end();

    let mut monday = sandbox.session();
    has!(monday.briefing, "\"Fix the totals\" (2 days ago", "handoff resume");
    lacks!(monday.briefing, "rounds_down", "stash");
    monday.user("where were we?");
    has!(monday.handoff(&["resume"]).ok(), "rounds_down");
    has!(sandbox.handoff(&["search", "stash"]).ok(), "How do I undo a stash?");
}

#[test]
fn a_worktree_reaches_the_repositorys_threads_and_they_reach_it() {
    let sandbox = Sandbox::new();
    let design = sandbox.session();
    design.save("Export design", "Stream the rows");
    design.end();
    sandbox.sh("git worktree add -q ../tree");

    let mut there = sandbox.session_at("../tree");
    has!(there.briefing, "\"Export design\"");
    lacks!(there.briefing, "Stream the rows");
    has!(there.handoff(&["resume", "export"]).ok(), "Stream the rows");
    there.unfinished("Use a bounded channel");
    there.end();
    has!(sandbox.handoff(&["search", "bounded"]).ok(), "bounded channel");
    has!(sandbox.session_at("../tree").briefing, "Stream the rows", "bounded channel");
    lacks!(sandbox.briefing(), OPENING);
}

#[test]
fn threads_follow_a_folder_that_is_renamed() {
    let mut sandbox = Sandbox::new();
    let session = sandbox.session();
    session.save("Exports", "Stream the rows");
    session.end();
    sandbox.sh("mv ../app ../billing");
    sandbox.project = sandbox.root.join("billing");
    has!(sandbox.session().briefing, "Stream the rows");
}

#[test]
fn scripts_have_an_allowance_of_their_own() {
    let sandbox = Sandbox::new();
    sandbox.after(|work| work.unfinished("Fix the totals"));
    for run in (0..55).map(|number| number.to_string()) {
        sandbox.transcript(&run).turn("Summarise a file");
        sandbox.end(&run, "other").env("CLAUDE_CODE_SESSION_ATTENDED", "0").ok();
    }
    has!(sandbox.briefing(), "Fix the totals", "rounds_down");
    assert_eq!(sandbox.list().len(), 51);
}

#[test]
fn a_note_needs_no_handoff_and_touches_no_other_work() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", "# Pager duty\n");
    sandbox
        .shell("git add -A && git commit -qm docs --author 'Teammate <mate@example.com>'")
        .env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        .ok();
    let mut session = sandbox.session();
    session.turn("Fix the totals");
    session.handoff(&["note", "It is the rounding"]).ok();
    session.end();
    assert_eq!(sandbox.read("HANDOFF.md"), "# Pager duty\n");
    has!(sandbox.briefing(), "Fix the totals", "It is the rounding");
}

#[test]
fn teammates_file_at_once_without_a_conflict_and_see_the_same_ids() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "handoff init --shared && git add -A && git commit -qm share && git clone -q . ../mate",
    );
    sandbox.sh("echo '# Mine' | handoff save && git add -A && git commit -qm mine");
    sandbox
        .sh("cd ../mate && echo '# Theirs' | handoff save && git add -A && git commit -qm theirs");
    sandbox.sh("cd ../mate && git pull -q --no-rebase --no-edit");
    let id = sandbox.list()[0]["id"].as_str().unwrap().to_owned();
    has!(sandbox.handoff(&["show", &id]).dir(sandbox.path("../mate")).ok(), "# Mine");
}

#[test]
fn a_thread_is_one_row_under_its_first_real_request() {
    let sandbox = Sandbox::new();
    for prompt in ["Fix the totals", "continue", "Continue."] {
        let mut session = sandbox.session();
        session.unfinished(prompt);
        session.end();
    }
    let rows = status(&sandbox);
    assert_eq!((rows.len(), &rows[0]["title"]), (1, &json!("Fix the totals")));
    assert!(sandbox.list().iter().all(|record| record["thread"] == rows[0]["id"]));
}

#[test]
fn a_wrong_clock_makes_no_handoff_the_newest() {
    let sandbox = Sandbox::new();
    let older = std::fs::File::open(sandbox.save(&draft("Job", "The old step"))).unwrap();
    older.set_modified(SystemTime::now() + Duration::from_secs(7200)).unwrap();
    sandbox.save(&draft("Job", "The new step"));
    has!(sandbox.briefing(), "The new step");
}

#[test]
fn an_ambiguous_name_lists_the_threads_and_changes_nothing() {
    let sandbox = Sandbox::new();
    for title in ["Login page", "Login timeouts"] {
        let session = sandbox.session();
        session.save(title, "Go on");
        session.end();
    }
    let before = status(&sandbox);
    for verb in ["resume", "done"] {
        has!(
            sandbox.handoff(&[verb, "login"]).fails(1),
            "2 threads",
            "Login page",
            "Login timeouts"
        );
    }
    assert_eq!(status(&sandbox), before);
}

#[test]
fn a_name_does_not_match_within_a_word_or_a_number() {
    let sandbox = Sandbox::new();
    sandbox.save("# ENG-123 rapid import");
    for name in ["api", "ENG-12"] {
        has!(sandbox.handoff(&["done", name]).fails(1), "no thread");
    }
    has!(sandbox.handoff(&["done", "eng-123", "rap"]).ok(), "Closed");
}

#[test]
fn work_stays_where_it_was_done_when_the_branch_is_switched_before_the_exit() {
    for place in ["-b feature", "--detach"] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("git checkout -q {place} && sleep 0.02"));
        let mut session = sandbox.session();
        session.unfinished("Fix the totals");
        if place == "--detach" {
            session.end();
        }
        sandbox.sh("sleep 0.02 && git checkout -q main");
        if place != "--detach" {
            session.end();
        }
        lacks!(sandbox.briefing(), OPENING);
        sandbox.sh(&format!("git checkout -q {}", place.trim_start_matches("-b ")));
        has!(sandbox.briefing(), "rounds_down");
    }
}

#[test]
fn a_rule_from_before_done_comes_back_after_a_compaction() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("Fix the totals. Never push.");
    session.handoff(&["done"]).ok();
    sandbox.sh("sleep 0.01");
    session.user("Now the docs").edit("docs.md");
    let briefing = session.compact("");
    has!(briefing, "Never push", "Now the docs");
    lacks!(briefing, "rounds_down");
}

#[test]
fn two_sessions_on_one_thread_lose_no_note() {
    let sandbox = Sandbox::new();
    sandbox.save(&draft("Exports", "Stream the rows"));
    let sessions = [sandbox.session(), sandbox.session()];
    let note = |number: usize| sessions[number % 2].handoff(&["note", &format!("Note {number}.")]);
    let running: Vec<_> = (0..16).map(|number| note(number).spawn()).collect();
    for child in running {
        Output::of(child).ok();
    }
    let handoff = sandbox.handoff(&["show", "exports"]).ok();
    (0..16).for_each(|number| has!(handoff, format!("Note {number}.")));
}

#[test]
fn a_handoff_remembers_its_folder_of_a_monorepo() {
    let sandbox = Sandbox::new();
    sandbox.write("web/src/app.ts", "1");
    let session = sandbox.session_at("web");
    session.save("The form", "Finish `src/app.ts`");
    session.end();
    sandbox.write("web/src/app.ts", "2");
    has!(sandbox.briefing(), "in web/, where its paths start", "file changed (web/src/app.ts)");
}

#[test]
fn cd_moves_a_session_to_the_other_project() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q ../other");
    let other = sandbox.root.join("other");
    let mut session = sandbox.session();
    session.unfinished("Fix the totals");
    // The client says so only by filing the transcript under the new directory.
    let folder = other.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let moved = format!("~/.claude/projects/{folder}/{}.jsonl", session.id);
    sandbox.write(moved, sandbox.read(&session.path));
    std::fs::remove_file(&session.path).unwrap();
    session.handoff(&["save"]).dir(&other).stdin("# Filed after the move").ok();
    has!(sandbox.handoff(&["list"]).dir(&other).ok(), "Filed after the move");
    lacks!(sandbox.handoff(&["list"]).ok(), "Filed after the move");
}

#[test]
fn a_pre_approved_command_reads_no_other_project_and_no_file() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q ../other && cd ../other && echo '# Elsewhere' | handoff save");
    let session = sandbox.session();
    let transcript = sandbox.transcript("x").unfinished("Elsewhere").path.display().to_string();
    for call in [
        &["list", "--all"][..],
        &["search", "--all", "elsewhere"],
        &["show", "--dir", "../other"],
        &["resume", "--dir", "../other"],
        &["show", "--transcript", &transcript],
    ] {
        has!(session.handoff(call).fails(1), "handoff --outside");
        has!(session.handoff(&["--outside"]).args(call).ok(), "Elsewhere");
    }
}

#[test]
fn a_background_fork_is_on_its_parents_thread_and_a_teammate_is_told_nothing() {
    let sandbox = Sandbox::new();
    let mut parent = sandbox.session();
    parent.unfinished("Fix the totals");
    parent.end();
    let from_daemon = |run: crate::support::Run| {
        run.env("CLAUDE_CODE_SESSION_ATTENDED", "0").env("CLAUDE_CODE_ENTRYPOINT", "cli")
    };
    assert_eq!(from_daemon(sandbox.start("teammate", "startup")).ok(), "");

    sandbox.write(sandbox.transcript_path("fork"), sandbox.read(&parent.path));
    from_daemon(sandbox.start("fork", "fork")).env("CLAUDE_JOB_DIR", "/job").ok();
    sandbox.transcript("fork").unfinished("Mind the negative halves");
    from_daemon(sandbox.end("fork", "other")).env("CLAUDE_JOB_DIR", "/job").ok();
    has!(sandbox.briefing(), "Mind the negative halves");
    assert_eq!(status(&sandbox).len(), 1);
}

#[test]
fn a_new_task_after_clear_is_a_new_thread() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut first = sandbox.session_in(&terminal);
    first.user("Add a rate limiter. Never touch billing.").edit("limit.py").reply("It is in.");
    first.save("Rate limiter", "Test it");
    let mut second = first.clear();
    second.user("Fix the rounding of invoices").edit("billing.py").reply("Fixed.");
    second.save("Invoice rounding", "Test it");
    let briefing = second.clear().briefing;
    has!(briefing, "Invoice rounding");
    lacks!(briefing, "Never touch billing");
    assert_eq!(status(&sandbox).len(), 2);
}
