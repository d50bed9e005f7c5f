//! Looking at records, resuming them and finishing them.

use crate::support::{OPENING, Output, Sandbox, made_up_key};
use crate::{has, lacks};

fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init"]).ok();
    sandbox.age(sandbox.save("# Handoff: Login timeouts\nThe Redis pool is too small"), 72);
    sandbox.transcript("a").minutes_ago(125).turn("Why is 登录 slow with redis?");
    sandbox.end("a", "other").ok();
    sandbox.save("# Handoff: Login page\nThe form is done");
    sandbox
}

fn without_ids(text: &str) -> Vec<String> {
    let ids = regex::Regex::new("(thread )?[0-9a-f]{7}  ").unwrap();
    text.lines().map(|line| ids.replace_all(line, "").into_owned()).collect()
}

#[test]
fn list_has_aligned_columns_and_ages_in_words() {
    let sandbox = stocked();
    let expected = [
        "current   just now     main  Login page",
        "snapshot  2 hours ago  main  Why is 登录 slow with redis?",
        "handoff   3 days ago   main  Login timeouts",
    ];
    assert_eq!(without_ids(&sandbox.handoff(&["list"]).ok()), expected);
    assert_eq!(sandbox.handoff(&["list", "-n", "1"]).ok().lines().count(), 1);
    assert_eq!(sandbox.handoff(&["list"]).dir(&sandbox.home).ok(), "");
    assert_eq!(sandbox.handoff(&["list", "--all"]).dir(&sandbox.home).ok().lines().count(), 3);
}

#[test]
fn a_name_is_an_id_a_slug_or_words_and_never_a_guess() {
    let sandbox = stocked();
    let id = sandbox.list()[2]["id"].as_str().unwrap().to_owned();
    for name in [&id, &id[..5], "login-timeouts", "timeouts"] {
        has!(sandbox.handoff(&["show", name]).ok(), "The Redis pool");
    }
    has!(sandbox.handoff(&["show", "slow", "with"]).ok(), "## Conversation");
    has!(sandbox.handoff(&["resume", "logout"]).fails(1), "handoff list");
    has!(sandbox.briefing(), "The form is done");
}

#[test]
fn resume_makes_a_handoff_current_and_done_leaves_none() {
    let sandbox = stocked();
    has!(sandbox.handoff(&["resume", "timeouts"]).ok(), OPENING, "The Redis pool", "3 days ago");
    has!(sandbox.read("thoughts/CURRENT.md") + &sandbox.briefing(), "The Redis pool");
    lacks!(sandbox.briefing(), "The form");

    sandbox.handoff(&["note", "Raised", "the pool"]).ok();
    sandbox.handoff(&["note", "Added a test"]).ok();
    assert_eq!(sandbox.briefing().matches("## Progress notes").count(), 1);
    has!(sandbox.briefing(), ": Raised the pool\n- 20");

    has!(sandbox.handoff(&["done"]).ok(), "Closed \"Login timeouts\"");
    assert_eq!(sandbox.command("load-handoff").ok(), "");
    has!(sandbox.handoff(&["resume"]).fails(1), "marked done");
    sandbox.sh("sleep 0.02; echo 'One more thing' >> thoughts/CURRENT.md");
    has!(sandbox.briefing(), "One more thing");
}

#[test]
fn a_note_goes_to_the_sessions_own_handoff() {
    let sandbox = Sandbox::new();
    let own = sandbox.handoff(&["save"]).within("a").stdin("# Mine").ok();
    sandbox.handoff(&["save"]).within("b").stdin("# Theirs").ok();
    sandbox.handoff(&["note", "Progress"]).within("a").ok();
    has!(sandbox.read(own.trim_end()), "Progress");
}

#[test]
fn a_root_handoff_and_ticket_folders_are_found() {
    let sandbox = Sandbox::new();
    sandbox.age(
        sandbox.write("~/synced/handoffs/ENG-7/2027-01-01_09-00-00_first.md", "# The first try"),
        50,
    );
    sandbox.age(
        sandbox.write("~/synced/handoffs/ENG-7/2027-01-02_09-00-00_second.md", "# The second try"),
        40,
    );
    sandbox.sh("mkdir thoughts && ln -s ~/synced thoughts/shared");
    has!(sandbox.handoff(&["show"]).ok(), "The second try");
    sandbox.age(sandbox.write("HANDOFF.md", "# At the root"), 30);
    has!(sandbox.handoff(&["resume"]).ok(), "At the root");
    has!(sandbox.handoff(&["resume", "eng-7"]).ok(), "The second try");
    has!(sandbox.briefing(), "The second try");
    has!(sandbox.handoff(&["forget", "ENG-7"]).fails(1), "ambiguous");
}

#[test]
fn scan_reports_masked_lines_and_exits_1() {
    let (sandbox, key) = (Sandbox::new(), made_up_key());
    assert_eq!(sandbox.handoff(&["scan", "README.md"]).ok(), "");
    let output = sandbox.handoff(&["scan", "-"]).stdin(format!("fine\nUse {key} here")).output();
    assert_eq!(
        (output.code, output.stdout.as_str()),
        (Some(1), "line 2: secret: Use [REDACTED anthropic-key] here\n")
    );
    has!(sandbox.handoff(&["scan", "missing.md"]).fails(2), "could not read missing.md");
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", "A line\n".repeat(100_000));
    let mut child = sandbox.handoff(&["show"]).spawn();
    child.stdout.take();
    let output = Output::of(child);
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
}

#[test]
fn completions_know_the_verbs() {
    let sandbox = Sandbox::without_git();
    for shell in ["bash", "zsh", "fish"] {
        has!(sandbox.handoff(&["completions", shell]).ok(), "resume", "transcript");
    }
}

#[test]
fn a_note_can_check_off_one_step() {
    let sandbox = Sandbox::new();
    sandbox.save("# Work\n- [ ] Add the index\n1. [P0] Add the tests\n");
    has!(sandbox.handoff(&["note", "--tick", "add", "Did both"]).fails(1), "2 open items");
    sandbox.handoff(&["note", "--tick", "index", "- in migration 42"]).ok();
    sandbox.handoff(&["note", "They pass", "--tick", "add"]).ok();
    has!(
        sandbox.briefing(),
        "- [x] Add the index\n1. [x] [P0] Add the tests\n",
        ": - in migration 42"
    );
}

#[test]
fn a_stale_handoff_and_a_mistyped_project_are_called_what_they_are() {
    let sandbox = Sandbox::new();
    sandbox.age(sandbox.save("# Old"), 72);
    has!(sandbox.handoff(&["list"]).ok(), "stale  3 days ago");
    for verb in ["list", "doctor", "init"] {
        has!(sandbox.handoff(&[verb, "--dir", "nope"]).fails(1), "nope is not a directory");
    }
}
