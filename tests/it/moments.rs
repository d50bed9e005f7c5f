//! A cold resume, a usage limit, and work that moves to another machine.

use serde_json::json;

use crate::support::{OPENING, Sandbox, Session, Terminal, draft, made_up_key};
use crate::{has, lacks};

/// What the model and the user are told when `session` is resumed.
fn resume(session: &Session, tokens: u64, has_expired: bool) -> (String, String) {
    let fields = json!({
        "hook_event_name": "SessionStart", "source": "resume", "context_tokens": tokens,
        "seconds_since_last_response": 7200, "prompt_cache_likely_expired": has_expired,
    });
    session.hook("load-handoff", fields).told()
}

#[test]
fn clear_after_a_cold_large_resume_gives_the_thread_however_old_or_finished() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.minutes_ago(20 * 24 * 60).user("Fix the footer").edit("a.py").reply("It is fixed.");
    session.handoff(&["done"]).ok();
    session.end();
    assert_eq!(resume(&session, 150_000, false), Default::default());
    assert_eq!(resume(&session, 20_000, true), Default::default());
    let (to_model, to_user) = resume(&session, 150_000, true);
    has!(to_user, "150k tokens", "/clear");
    assert_eq!(to_model, "");
    has!(session.clear().briefing, OPENING, "Fix the footer", "It is fixed.");
}

#[test]
fn a_later_clear_of_a_cold_resume_is_an_ordinary_one() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.minutes_ago(120).user("Fix the footer").edit("a.py").reply("It is fixed.");
    resume(&session, 150_000, true);
    session.minutes_ago(-1).turn("And the header");
    lacks!(session.clear().briefing, OPENING);
}

#[test]
fn a_session_that_a_usage_limit_stopped_lets_go_of_its_thread_until_it_goes_on() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut stuck = sandbox.session_in(&terminal);
    stuck.user("Add VAT to invoices").edit("tax.py").usage_limit();
    has!(sandbox.briefing(), OPENING, "tax.py", "stopped by a usage limit");
    stuck.user("Try again").edit("vat.py");
    has!(sandbox.briefing(), "in a running session");
}

#[test]
fn a_shared_thread_stands_alone_on_another_machine() {
    let (sandbox, key) = (Sandbox::new(), made_up_key());
    let mut session = sandbox.session();
    let request = format!("Cap bursts in {}. Never round.", sandbox.path("src/a.py").display());
    session.unfinished(&request);
    let file = session.save("Bursts", &format!("Read {}", sandbox.path("~/notes.md").display()));
    session.end();
    sandbox.write(&file, format!("{}Use {key}\n", sandbox.read(&file)));

    let text = sandbox.handoff(&["share"]).ok();
    has!(text, "# Handoff: Bursts\n", "in src/a.py.", "~/notes.md", "[REDACTED");
    let thread = sandbox.list()[0]["thread"].as_str().unwrap().to_owned();
    lacks!(text, sandbox.root.display().to_string(), key, session.id, thread, "just now");

    let laptop = Sandbox::new();
    laptop.save(&text);
    let arrived = laptop.session();
    has!(arrived.briefing, "Never round", "rounds_down");
    has!(arrived.told, "\"Bursts\"", "Next: Read ~/notes.md");
}

#[test]
fn shared_threads_are_known_by_their_titles() {
    let (sandbox, laptop) = (Sandbox::new(), Sandbox::new());
    for request in ["Cap bursts", "Find out why logins expire"] {
        sandbox.session().unfinished(request);
    }
    laptop.save(&draft("Local work", "Go on"));
    for name in ["bursts", "logins", "bursts"] {
        laptop.save(&sandbox.handoff(&["share", name]).ok());
    }
    assert_eq!(laptop.unfinished(), ["Cap bursts", "Find out why logins expire", "Local work"]);
    sandbox.sh("handoff init --shared && handoff share bursts | handoff save");
    assert_eq!(sandbox.unfinished(), ["Cap bursts", "Find out why logins expire"]);
}

#[test]
fn an_ambiguous_name_shares_nothing() {
    let sandbox = Sandbox::new();
    sandbox.session().unfinished("Fix the login page");
    sandbox.session().unfinished("Fix the login token");
    let output = sandbox.handoff(&["share", "login"]).output();
    assert_eq!((output.code, &*output.stdout), (Some(1), ""));
    has!(output.stderr, "login page", "login token");
}

#[test]
fn an_arrived_thread_keeps_its_rules_and_leaves_a_namesake_alone() {
    let (sandbox, laptop) = (Sandbox::new(), Sandbox::new());
    sandbox.session().minutes_ago(5).unfinished("Fix the tests").turn("Never round per line.");
    let mut namesake = laptop.session();
    namesake.unfinished("Fix the tests");
    namesake.end();
    laptop.save(&sandbox.handoff(&["share"]).ok());
    let mut session = laptop.session();
    session.turn("continue");
    session.save("Rounding", "Round the sum");
    session.end();
    has!(laptop.briefing(), "Round the sum", "Never round per line");
    assert_eq!(laptop.unfinished(), ["Rounding", "Fix the tests"]);
}

#[test]
fn a_request_that_hit_the_limit_at_once_is_not_a_quick_question() {
    let sandbox = Sandbox::new();
    sandbox.session().user("Rewrite the scheduler").usage_limit();
    has!(sandbox.briefing(), OPENING, "Rewrite the scheduler");
}
