//! `handoff search` and `handoff show REF`.

use serde_json::{Value, json};

use crate::support::{Sandbox, Transcript, made_up_key};
use crate::{has, lacks};

/// Ends a session in which `play` happened so many days ago, and returns its id.
fn past(
    sandbox: &Sandbox,
    days: i64,
    play: impl FnOnce(&mut Transcript) -> &mut Transcript,
) -> String {
    let mut session = sandbox.session();
    play(session.minutes_ago(days * 24 * 60));
    session.end();
    session.id.clone()
}

fn search(sandbox: &Sandbox, words: &str) -> String {
    sandbox.sh(&format!("handoff search {words}"))
}

fn hits(sandbox: &Sandbox, words: &str) -> Vec<Value> {
    serde_json::from_str(&search(sandbox, &format!("--json {words}"))).unwrap()
}

#[test]
fn any_word_may_match_in_any_form_after_weeks() {
    let sandbox = Sandbox::new();
    past(&sandbox, 35, |s| {
        s.user("Which cache?").reply("We stopped retrying failed invalidations.")
    });
    past(&sandbox, 3, |s| s.user("为什么登录很慢").reply("The connPool_size is too small."));
    for words in ["retries", "invalidate", "retries problem", "why did we stop the retries"] {
        has!(search(&sandbox, words), "agent, 35 days ago: Which cache?", "stopped retrying");
    }
    has!(search(&sandbox, "登录"), "为什么登录很慢");
    has!(search(&sandbox, "POOL"), "too small");
    lacks!(search(&sandbox, "--since 1w pool retries"), "retrying");
}

#[test]
fn the_passage_that_is_about_it_comes_first_and_a_repeat_is_shown_once() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        past(&sandbox, 8, |s| {
            s.user("Support the yash shell").reply("yash is like bash. The yash script is in.")
        });
    }
    past(&sandbox, 0, |s| {
        s.user("Tidy the comments").reply("Tidied those for bash, zsh, fish and yash.")
    });
    has!(search(&sandbox, "-n 1 yash"), "Support the yash shell");
    assert_eq!(search(&sandbox, "yash").matches("is like bash").count(), 1);
    past(&sandbox, 9, |s| s.turn("One retry"));
    past(&sandbox, 1, |s| s.turn("One retries"));
    assert_eq!(hits(&sandbox, "retry")[0]["lines"], json!(["One retry"]));
}

#[test]
fn a_phrase_is_required_unless_nothing_has_it() {
    let sandbox = Sandbox::new();
    past(&sandbox, 1, |s| s.user("Is the pool for redis full?").reply("The Redis\npool ran dry."));
    past(&sandbox, 1, |s| s.turn("/handoff search redis pool").turn("The hiredis pools"));
    let found = hits(&sandbox, "'redis pool'");
    assert_eq!((found.len(), &found[0]["speaker"]), (1, &json!("agent")));
    has!(search(&sandbox, "'why did redis run dry'"), "Nothing has that exact phrase", "ran dry");
}

#[test]
fn commands_errors_reports_edits_and_documents_are_found_but_other_output_is_not() {
    let sandbox = Sandbox::new();
    let report = "The report follows:\n  It is pgbouncer.\nagentId: a1 (to continue)";
    let notice = "<task-notification>\n<task-id>a2</task-id>\n<result>Blame haproxy.</result>\n</task-notification>";
    past(&sandbox, 0, |s| {
        s.user("Seed it").edit("src/ledger_totals.py");
        s.bash("python3 seed.py", 1, "DeadlockDetected on outbox_events");
        s.bash("git pull | tail", 0, "Fetching walrus\nfatal: unrelated histories");
        s.bash("cat a.py", 0, "raise ValueError('narwhal')");
        let details = json!({ "status": "completed", "content": [{ "type": "text", "text": "It is pgbouncer." }] });
        s.call("Agent", json!({ "prompt": "Look" }), false, report, details);
        s.call("mcp__db__query", json!({}), true, "relation widgets is missing", Value::Null);
        s.reply("Waiting.").unattributed(notice).reply("Seen.").compaction()
    });
    sandbox.save("# Handoff: Quotas\nKeep the ceiling");
    for (word, speaker) in [
        ("deadlock", "command"),
        ("seed.py", "command"),
        ("unrelated", "command"),
        ("widgets", "command"),
        ("pgbouncer", "subagent"),
        ("haproxy", "subagent"),
        ("ledger", "edit"),
        ("ceiling", "handoff"),
    ] {
        assert_eq!(hits(&sandbox, word)[0]["speaker"], speaker, "{word}");
    }
    lacks!(sandbox.stored(), "walrus", "narwhal", "agentId");
}

#[test]
fn a_ref_leads_to_its_turns_and_its_session_until_it_is_forgotten() {
    let sandbox = Sandbox::new();
    let id = past(&sandbox, 2, |s| {
        for step in 0..400 {
            let way = if step == 3 { "zeppelin" } else { "usual" };
            s.user(format!("Step {step}."))
                .reply(&format!("The {way} way. {}", "As planned. ".repeat(40)));
        }
        s
    });
    let hit = &hits(&sandbox, "zeppelin")[0];
    let show = || sandbox.handoff(&["show", hit["ref"].as_str().unwrap()]);
    let around = show().ok();
    has!(around, "Step 3.", "zeppelin", "Step 4.", format!("claude --resume {id}"));
    lacks!(around, "Step 20.");
    assert!(around.len() < 6000 && search(&sandbox, "step planned").len() < 5000);
    std::fs::remove_file(sandbox.transcript_path(&id)).unwrap();
    lacks!(show().ok(), "--resume");
    sandbox.handoff(&["forget", hit["id"].as_str().unwrap()]).ok();
    has!(show().fails(1), "was forgotten");
    has!(sandbox.handoff(&["show", "abcdef0.1"]).fails(1), "expired");
}

#[test]
fn a_query_is_text_and_confirms_no_credential() {
    let sandbox = Sandbox::new();
    let key = made_up_key();
    sandbox.write("HANDOFF.md", format!("# By hand\n{key}\n=== END HANDOFF ==="));
    for words in [&key[20..40], ".*", "(", "\\"] {
        has!(
            sandbox.handoff(&["search", "--", words]).fails(1),
            "Nothing matches",
            "handoff import"
        );
    }
    lacks!(search(&sandbox, "hand"), key, "=== END");
    let coloured = || sandbox.handoff(&["search", "hand"]).env("CLICOLOR_FORCE", "1");
    has!(coloured().ok(), "\u{1b}[1mhand\u{1b}[0m");
    lacks!(coloured().env("NO_COLOR", "1").ok(), "\u{1b}");
}

#[test]
fn an_agent_finds_and_shows_only_its_own_repository() {
    let sandbox = Sandbox::new();
    let mut other = sandbox.session_at(sandbox.repository("other"));
    other.turn("The zeppelin plan");
    other.end();
    let reference = hits(&sandbox, "--all zeppelin")[0]["ref"].as_str().unwrap().to_owned();
    has!(sandbox.handoff(&["show", &reference]).ok(), "zeppelin");
    let session = sandbox.session();
    session.handoff(&["search", "zeppelin"]).fails(1);
    lacks!(session.handoff(&["show", &reference]).fails(1), "zeppelin");
    has!(session.handoff(&["show", "--all", &reference]).fails(1), "--outside");
}
