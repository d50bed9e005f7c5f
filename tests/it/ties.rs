//! What puts a session on an earlier thread, and what a thread is called.

use crate::support::{Sandbox, Session, Terminal};
use crate::{has, lacks};

/// A session that has been given a thread whose only file is `main.py`.
fn after_rate_limiter<'s>(sandbox: &'s Sandbox, terminal: &Terminal) -> Session<'s> {
    let mut first = sandbox.session_in(terminal);
    first.user("Add a rate limiter. Never touch billing.").edit("main.py").reply("It is in.");
    first.save("Rate limiter", "Test `main.py`");
    first.clear()
}

#[test]
fn a_threads_only_file_ties_a_session_only_while_it_touches_no_other() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut second = after_rate_limiter(&sandbox, &terminal);
    second.user("Fix the rounding of invoices").edit("main.py");
    assert_eq!(sandbox.unfinished(), ["Rate limiter"]);
    second.edit("billing.py").reply("Fixed.");
    second.save("Invoice rounding", "Test `billing.py`");
    lacks!(second.clear().briefing, "Never touch billing");
    assert_eq!(sandbox.unfinished(), ["Invoice rounding", "Rate limiter"]);
}

#[test]
fn citing_another_file_undoes_the_tie_by_the_only_file() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut second = after_rate_limiter(&sandbox, &terminal);
    second.user("Fix the banner").edit("main.py").reply("Fixed.");
    second.save("Banner", "Describe it in `README.md`");
    lacks!(second.clear().briefing, "Never touch billing");
}

#[test]
fn a_note_after_unrelated_edits_stays_off_the_thread_that_was_given() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut second = after_rate_limiter(&sandbox, &terminal);
    second.user("Fix the rounding of invoices").edit("billing.py").reply("Fixed.");
    second.handoff(&["note", "Rounded"]).ok();
    lacks!(sandbox.handoff(&["show", "Rate limiter"]).ok(), "Rounded");
}

#[test]
fn a_better_title_splits_nothing_if_it_cites_two_of_the_threads_files() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut first = sandbox.session();
    first.user("Add backoff. Never add a dependency.").edit("a.py").edit("b.py").reply("Begun.");
    first.end();
    let mut second = sandbox.session_in(&terminal);
    second.turn("where had we got to with this?");
    second.save("Webhook retry backoff", "Add the cap in `a.py` and `b.py`");
    has!(second.clear().briefing, "Never add a dependency");
    assert_eq!(sandbox.unfinished(), ["Webhook retry backoff"]);
}

#[test]
fn the_card_after_clear_names_other_unfinished_work() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut docs = after_rate_limiter(&sandbox, &terminal);
    docs.user("Write an install page").edit("install.md").reply("The page is written.");
    let card = docs.clear().briefing;
    has!(card, "install page", "began: The page is written.\n- \"Rate limiter\"");
}

#[test]
fn a_title_is_the_best_name_that_the_work_has() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("https://forge.example/an-organisation/a-repository/issues/7340 flickers");
    assert_eq!(sandbox.unfinished(), ["#7340 flickers"]);
    session.titled("Stop the flicker");
    assert_eq!(sandbox.unfinished(), ["Stop the flicker"]);
    session.save("Flicker on resize", "Debounce");
    assert_eq!(sandbox.unfinished(), ["Flicker on resize"]);
    session.named("otter").named("#7340 flickers (Branch)");
    assert_eq!(sandbox.unfinished(), ["otter"]);
    has!(sandbox.handoff(&["resume", "otter"]).ok(), "Debounce");
}

#[test]
fn a_name_that_the_client_carries_over_clear_does_not_name_the_next_task() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.named("otter").command("clear").unfinished("Fix the totals").named("otter");
    assert_eq!(sandbox.unfinished(), ["Fix the totals"]);
}

#[test]
fn status_fits_a_small_terminal_and_counts_the_rest() {
    let sandbox = Sandbox::new();
    for job in (0..30).rev() {
        let mut session = sandbox.session();
        let request = format!("Job {job}: {}", "make the 導入 of statements idempotent ".repeat(3));
        session.minutes_ago(job * 15 * 60).unfinished(&request);
        session.end();
    }
    let status = sandbox.handoff(&["status"]).ok();
    let widths = status.lines().map(unicode_width::UnicodeWidthStr::width);
    assert!(widths.clone().count() < 24 && widths.max() <= Some(80), "{status}");
    let listed = status.matches("Job ").count();
    has!(status, "gets:\n", "Job 0:", "Job 9:", format!("Not shown: {} more", 30 - listed));
}

#[test]
fn a_fork_finds_its_parent_though_that_has_gone_on() {
    let sandbox = Sandbox::new();
    let mut parent = sandbox.session();
    parent.unfinished("Fix the totals");
    sandbox.write(sandbox.transcript_path("fork"), sandbox.read(&parent.path));
    parent.minutes_ago(-1).unfinished("Mind the halves");
    sandbox.start("fork", "fork").ok();
    sandbox.transcript("fork").unfinished("Try it with decimals");
    assert_eq!(sandbox.unfinished(), ["Fix the totals"]);
}

#[test]
fn neither_an_early_note_nor_the_drafts_title_joins_unrelated_work() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    let mut second = after_rate_limiter(&sandbox, &terminal);
    second.user("Fix the rounding of invoices");
    second.handoff(&["note", "Found the cause"]).ok();
    second.edit("billing.py").reply("Fixed.");
    has!(second.handoff(&["draft"]).ok(), "# Handoff: <the goal");
    second.save("Invoice rounding", "Test it");
    lacks!(second.clear().briefing, "Never touch billing");
}
