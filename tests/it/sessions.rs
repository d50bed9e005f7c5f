//! Sessions that end, crash, run side by side and carry on from each other.

use serde_json::json;

use crate::support::{OPENING, Output, Sandbox, Terminal, Transcript};
use crate::{has, lacks};

#[test]
fn each_loose_end_brings_the_snapshot_and_anything_else_a_card() {
    type Work = fn(&mut Transcript) -> &mut Transcript;
    let cases: [(Work, &str); 6] = [
        (|work| work.todos(&[("Write docs", "pending")]).reply("Paused."), "open tasks"),
        (
            |work| work.bash("go test", 1, "--- FAIL: TestA").reply("It fails."),
            "a check that last failed",
        ),
        (|work| work.bash("ls", 0, ""), "cut off before its final reply"),
        (|work| work.reply("Should the cache be shared between users?"), "an unanswered question"),
        (
            |work| {
                work.call("ExitPlanMode", json!({ "plan": "# P" }), false, "Approved", json!({}))
                    .reply("Ready.")
            },
            "a plan not begun",
        ),
        (|work| work.edit("a.rs").reply("Edited."), "uncommitted edits"),
    ];
    for (work, reason) in cases {
        let sandbox = Sandbox::new();
        work(sandbox.transcript("a").turn("Look around").turn("Look again").user("The task"));
        sandbox.end("a", "other").ok();
        has!(sandbox.briefing(), format!("Left unfinished: {reason}."));
    }
    let sandbox = Sandbox::new();
    let request = "A long and finished task. ".repeat(99);
    sandbox.transcript("a").turn(&request).turn("And more").turn("And the rest");
    sandbox.end("a", "other").ok();
    let card = sandbox.briefing();
    has!(card, "\"A long and finished task.", "handoff resume");
    assert!(card.chars().count() <= 400);
}

#[test]
fn edits_and_merges_are_loose_ends_only_while_they_last() {
    for tie in ["git add -A && git commit -qm it && echo later >> README.md", "git checkout -q ."] {
        let sandbox = Sandbox::new();
        sandbox.transcript("a").user("Edit it").edit("README.md").reply("Edited.");
        sandbox.end("a", "other").ok();
        has!(sandbox.briefing(), OPENING);
        sandbox.sh(tie);
        lacks!(sandbox.briefing(), OPENING);
    }
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb topic && git commit -q --allow-empty -m t && git checkout -q \
                main && git merge -q --no-ff --no-commit topic");
    sandbox.transcript("a").user("Merge it").bash("git merge topic", 0, "").reply("Merging.");
    sandbox.end("a", "other").ok();
    has!(sandbox.briefing(), "a merge under way");
    sandbox.sh("git commit -qm merged");
    lacks!(sandbox.briefing(), OPENING);
}

#[test]
fn a_snapshot_is_as_old_as_its_last_activity() {
    let sandbox = Sandbox::new();
    sandbox.transcript("a").minutes_ago(25 * 60).unfinished("Yesterday's work");
    sandbox.end("a", "other").ok();
    let (context, line) = sandbox.command("load-handoff").told();
    lacks!(context, OPENING);
    has!(line, "Yesterday's work", "25 hours ago");
    has!(sandbox.handoff(&["resume"]).ok(), "User: Yesterday's work");
}

#[test]
fn a_question_a_print_run_or_an_empty_session_does_not_hide_the_real_work() {
    let sandbox = Sandbox::new();
    sandbox.transcript("a").minutes_ago(5).unfinished("The real work");
    sandbox.transcript("b").turn("What time is it?");
    sandbox.transcript("p").unfinished("A scripted run");
    sandbox.transcript("empty").unattributed("<command-name>/exit</command-name>");
    let unattended = |run: crate::support::Run| run.env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    ["a", "b", "empty", "no-transcript"]
        .into_iter()
        .for_each(|session| drop(sandbox.end(session, "other").ok()));
    unattended(sandbox.end("p", "other")).ok();
    assert_eq!(sandbox.list().len(), 3);

    has!(sandbox.briefing(), "User: The real work");
    lacks!(sandbox.briefing(), "A scripted run");
    let for_script = unattended(sandbox.start("q", "startup")).context();
    has!(for_script, "User: A scripted run");
    lacks!(for_script, "The real work");
    // Variables that belong to another session say nothing about this one.
    has!(
        unattended(sandbox.start("r", "startup")).within("outer").context(),
        "User: The real work"
    );
}

#[test]
fn a_running_session_gets_a_line_and_a_killed_one_is_recovered() {
    let sandbox = Sandbox::new();
    let mut client = Terminal::open(&sandbox);
    sandbox.start("a", "startup").pid(client.pid()).ok();
    sandbox.handoff(&["save"]).within("a").stdin("# Its handoff\nThe details").ok();
    let mut transcript = sandbox.transcript("a");
    transcript.unfinished("Work in progress");
    has!(sandbox.briefing(), "\"Its handoff\" (just now, in a running session");
    lacks!(sandbox.briefing(), OPENING);

    transcript.user("Its last words");
    // Not waited for, so it stays a zombie.
    client.0.kill().unwrap();
    sandbox.sh(&format!(
        "while ps -o stat= -p {} 2>/dev/null | grep -qv Z; do sleep 0.01; done; sleep 0.05",
        client.pid()
    ));
    has!(sandbox.briefing(), "The details", "Work in progress", "(latest request): Its last words");
}

#[test]
fn a_reused_pid_is_not_the_session() {
    let sandbox = Sandbox::new();
    let client = Terminal::open(&sandbox);
    sandbox.start("a", "startup").pid(client.pid()).ok();
    sandbox.transcript("a").unfinished("Before the reboot");
    let note = "~/.claude/handoff/.sessions/a.json";
    sandbox.write(note, sandbox.read(note).replace("\"birth\":\"", "\"birth\":\"1"));
    has!(sandbox.briefing(), "User: Before the reboot");
}

#[test]
fn with_no_pid_a_session_runs_until_it_has_been_idle_for_ten_minutes() {
    for (idle, expected) in [(9, "in a running session"), (11, OPENING)] {
        let sandbox = Sandbox::new();
        sandbox.start("a", "startup").ok();
        sandbox.transcript("a").minutes_ago(idle).unfinished("Some work");
        has!(sandbox.briefing(), expected);
    }
}

#[test]
fn a_pile_of_unsaved_sessions_gives_the_newest_and_blank_ones_do_not_pile_up() {
    let sandbox = Sandbox::new();
    for number in 0..30 {
        sandbox.start(&format!("s{number}"), "startup").ok();
        sandbox.start(&format!("blank{number}"), "startup").ok();
        sandbox
            .transcript(&format!("s{number}"))
            .minutes_ago(100 - number)
            .unfinished(&format!("Work number {number}"));
    }
    has!(sandbox.briefing(), "User: Work number 29\n", "\"Work number 28\"");
    assert!(
        sandbox
            .tree(sandbox.store().join("open"))
            .keys()
            .filter(|path| path.to_string_lossy().contains("blank"))
            .count()
            <= 8
    );
}

#[test]
fn two_terminals_that_save_at_once_each_get_their_own() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init"]).ok();
    let clients = [("a", Terminal::open(&sandbox)), ("b", Terminal::open(&sandbox))];
    for (session, client) in &clients {
        sandbox.start(session, "startup").pid(client.pid()).ok();
    }
    let saves = ["a", "b"].map(|session| {
        sandbox
            .handoff(&["save"])
            .within(session)
            .stdin(format!("# Work\nHandoff of {session}"))
            .spawn()
    });
    saves.into_iter().for_each(|save| drop(Output::of(save).ok()));
    for ((session, client), other) in clients.iter().zip(["b", "a"]) {
        sandbox.transcript(session).unfinished(&format!("Words of {session}"));
        let compacted = sandbox.compact(session);
        sandbox.end(session, "clear").pid(client.pid()).ok();
        let cleared = sandbox.start(&format!("{session}2"), "clear").pid(client.pid()).context();
        for briefing in [compacted, cleared] {
            has!(briefing, format!("Handoff of {session}"), format!("Words of {session}"));
            lacks!(briefing, format!("Handoff of {other}"), format!("Words of {other}"));
        }
        sandbox.end(&format!("{session}2"), "clear").pid(client.pid()).ok();
        assert_eq!(sandbox.start(&format!("{session}3"), "clear").pid(client.pid()).ok(), "");
    }
}

#[test]
fn resuming_loads_nothing_unless_nothing_is_known_of_the_session() {
    let sandbox = Sandbox::new();
    sandbox.save("# The handoff");
    sandbox.transcript("a").turn("Some work");
    assert_eq!(sandbox.start("a", "resume").ok(), "");
    assert_eq!(
        sandbox
            .hook("load-handoff", "forked", json!({ "source": "fork", "context_tokens": 20_000 }))
            .ok(),
        ""
    );
    for source in ["resume", "fork", "compact", "clear"] {
        has!(sandbox.start(&format!("unknown-{source}"), source).context(), "# The handoff");
    }
}

#[test]
fn words_are_carried_along_a_chain_of_sessions_and_nowhere_else() {
    let sandbox = Sandbox::new();
    let session = |id: &str, prompt: &str, files: &[&str], resumes: bool| {
        sandbox.start(id, "startup").ok();
        let mut transcript = sandbox.transcript(id);
        transcript.user(prompt);
        resumes.then(|| sandbox.handoff(&["resume"]).within(id).ok());
        files
            .iter()
            .fold(&mut transcript, |transcript, file| transcript.edit(file))
            .reply("Paused.");
        sandbox.end(id, "other").ok();
        sandbox.briefing()
    };
    session("a", "Port the ledger. Never push.", &["a.rs", "b.rs", "c.rs"], false);
    session("b", "continue", &["a.rs", "b.rs"], false);
    let briefing = session("c", "continue", &["d.rs"], true);
    has!(briefing, "Snapshot of 3 sessions", "User: Port the ledger. Never push.");
    lacks!(briefing, "not loaded");

    let first = sandbox.list().pop().unwrap();
    let unrelated = session("d", "Fix the typo", &["a.rs", "docs.md"], false);
    lacks!(unrelated.split("not loaded").next().unwrap(), "Never push");
    sandbox.handoff(&["forget", first["id"].as_str().unwrap()]).ok();
    sandbox.end("a", "other").ok();
    lacks!(sandbox.stored(), "Never push");
}

#[test]
fn the_settings_offer_load_nothing_or_store_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.save("# The handoff\nThe details");
    let with = |value: &str| sandbox.command("load-handoff").env("HANDOFF_LOAD", value);
    has!(with("offer").context(), "not loaded:\n- \"The handoff\"");
    lacks!(with("offer").context(), "The details");
    assert_eq!(with("off").ok(), "");

    sandbox.set("HANDOFF_SNAPSHOTS", "off");
    sandbox.start("a", "startup").ok();
    sandbox.transcript("a").turn("continue").unfinished("Private words");
    has!(sandbox.compact("a"), "The details");
    sandbox.end("a", "other").ok();
    lacks!(sandbox.stored(), "Private words");
}

#[test]
fn a_session_that_declines_snapshots_is_not_captured_by_anyone_else() {
    let sandbox = Sandbox::new();
    sandbox.start("a", "startup").env("HANDOFF_SNAPSHOTS", "off").ok();
    sandbox.transcript("a").unfinished("Private words");
    assert!(sandbox.list().is_empty());
    lacks!(sandbox.briefing() + &sandbox.stored(), "Private words");
}

#[test]
fn a_session_that_enters_a_worktree_takes_its_records_along() {
    let sandbox = Sandbox::new();
    sandbox.start("a", "startup").ok();
    sandbox.transcript("a").user("Begun in the checkout");
    sandbox.compact("a");
    sandbox.sh("git worktree add -q ../tree");
    let tree = sandbox.root.join("tree");
    sandbox.handoff(&["save"]).within("a").dir(&tree).stdin("# Filed in the worktree").ok();
    has!(
        sandbox.hook("load-handoff", "a", json!({ "source": "compact", "cwd": tree })).context(),
        "# Filed in the worktree",
        "Begun in the checkout"
    );
    lacks!(sandbox.briefing(), OPENING);
}

#[test]
fn a_process_in_another_namespace_is_not_taken_for_dead() {
    let sandbox = Sandbox::new();
    sandbox.start("a", "startup").pid(u32::MAX).ok();
    sandbox.transcript("a").unfinished("In a container");
    let path = "~/.claude/handoff/.sessions/a.json";
    let mut note: serde_json::Value = serde_json::from_str(&sandbox.read(path)).unwrap();
    note["run"]["process"]["space"] = "pid:[1]".into();
    sandbox.write(path, note.to_string());
    has!(sandbox.briefing(), "in a running session");
}

#[test]
fn a_handoff_resumed_after_done_is_the_sessions_until_done_again() {
    let sandbox = Sandbox::new();
    sandbox.save("# Signals");
    sandbox.sh("handoff done");
    sandbox.handoff(&["resume", "signals"]).within("a").ok();
    sandbox.transcript("a").turn("Go on");
    has!(sandbox.compact("a"), "# Signals");
    sandbox.sh("handoff done");
    lacks!(sandbox.compact("a"), "# Signals");
}

#[test]
fn what_was_committed_after_a_crash_is_drift() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("git commit -q --amend --no-edit")
        .env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        .ok();
    sandbox.start("a", "startup").pid(u32::MAX).ok();
    sandbox.age(&sandbox.transcript("a").minutes_ago(60).unfinished("Before the crash").path, 1);
    sandbox.sh("git commit -q --allow-empty -m 'Made afterwards'");
    has!(sandbox.briefing(), "Drift: 1 commit since", "Made afterwards");
}
