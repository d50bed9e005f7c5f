//! A store belongs to a repository, not to a path.

use crate::support::{Sandbox, draft};
use crate::{has, lacks};

const WORDS: &str = "Words of the first project";

fn with_history(sandbox: Sandbox) -> Sandbox {
    let mut session = sandbox.session();
    session.unfinished(WORDS);
    session.end();
    sandbox
}

fn beside(sandbox: &Sandbox, script: &str) -> String {
    sandbox.shell(script).dir(&sandbox.root).ok()
}

#[test]
fn a_new_repository_at_an_old_path_starts_empty_and_the_old_one_keeps_its_store() {
    let sandbox = with_history(Sandbox::new());
    let id = sandbox.list()[0]["id"].as_str().unwrap().to_owned();
    beside(&sandbox, "mv app app-old");
    sandbox.repository("app");
    let mut session = sandbox.session();
    assert_eq!((&*session.briefing, &*session.told), ("", ""));
    session.unfinished("Words of the second");
    session.end();
    let old = beside(&sandbox, "cd app-old && handoff list");
    has!(old, WORDS, id);
    lacks!(old, "the second");
    lacks!(sandbox.handoff(&["list"]).ok(), WORDS);
}

#[test]
fn two_folders_that_swap_names_keep_their_own_stores() {
    let sandbox = with_history(Sandbox::new());
    beside(&sandbox, "git clone -q app twin && cd twin && echo '# The twin' | handoff save");
    beside(&sandbox, "mv app x && mv twin app && mv x twin");
    has!(sandbox.handoff(&["list"]).ok(), "The twin");
    has!(beside(&sandbox, "cd twin && handoff list"), WORDS);
}

#[test]
fn a_session_whose_folder_is_replaced_under_it_stays_with_that_folder() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished(WORDS);
    beside(&sandbox, "mv app app-old");
    sandbox.repository("app");
    session.end();
    assert_eq!(sandbox.briefing(), "");
    has!(beside(&sandbox, "cd app-old && handoff list"), WORDS);
}

#[test]
fn a_fresh_clone_in_place_keeps_its_history() {
    let sandbox = with_history(Sandbox::new());
    beside(&sandbox, "git clone -q --bare app forge && rm -rf app && git clone -q forge app");
    has!(sandbox.briefing(), WORDS);
}

#[test]
fn a_worktrees_path_that_another_repository_reuses_mixes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../tree -b a");
    let mut first = sandbox.session_at("../tree");
    first.unfinished(WORDS);
    first.end();
    sandbox.repository("two");
    beside(
        &sandbox,
        "git -C app worktree remove ../tree && git -C two worktree add -q ../tree -b b",
    );
    sandbox.write("../tree/HANDOFF.md", draft("The other repository's file", "Go on"));
    lacks!(sandbox.handoff(&["list"]).ok(), "other repository");
    let mut second = sandbox.session_at("../tree");
    lacks!(second.briefing, WORDS);
    second.unfinished("Words of the other repository");
    second.end();
    let listed = sandbox.handoff(&["list"]).ok();
    has!(listed, WORDS);
    lacks!(listed, "other repository");
}

#[test]
fn a_store_that_may_be_anyones_is_kept_unread_and_doctor_says_how_to_claim_it() {
    let sandbox = Sandbox::without_git();
    let mut session = sandbox.session();
    session.minutes_ago(60).unfinished(WORDS);
    session.end();
    let store = sandbox.store();
    sandbox.sh("echo '# Older and closed' | handoff save && handoff done");
    beside(&sandbox, "cp -R app copy && rm -rf app && mv copy app");
    let session = sandbox.session();
    assert_eq!(session.briefing, "");
    has!(session.told, ".unclaimed-1");
    has!(sandbox.handoff(&["doctor"]).output().stdout, ".unclaimed-1", "handoff claim");
    sandbox.sh("echo '# Newer and closed' | handoff save && handoff done");
    sandbox.sh(&format!("handoff claim {}.unclaimed-1", store.file_name().unwrap().display()));
    assert_eq!(sandbox.unfinished(), [WORDS]);
    has!(sandbox.handoff(&["list"]).ok(), "Older and closed", "Newer and closed");
    lacks!(sandbox.handoff(&["doctor"]).output().stdout, "handoff claim");
}

#[test]
fn a_project_that_is_gone_keeps_its_handoffs_and_its_snapshots_expire_as_usual() {
    let sandbox = Sandbox::new();
    let gone = sandbox.repository("gone");
    for (days, words) in [(400, "Words of last year"), (3, "Words of this week")] {
        let mut session = sandbox.session_at(&gone);
        session.minutes_ago(days * 24 * 60).unfinished(words);
        session.hook("pre-compact", serde_json::json!({})).ok();
    }
    beside(&sandbox, "cd gone && echo '# A kept handoff' | handoff save && rm -rf ../gone");
    sandbox.session().end();
    has!(sandbox.stored(), "A kept handoff", "Words of this week");
    lacks!(sandbox.stored(), "Words of last year");
}

#[test]
fn an_agents_save_reaches_no_other_project_and_takes_no_script() {
    let sandbox = Sandbox::new();
    sandbox.repository("other");
    let session = sandbox.session();
    has!(session.handoff(&["save", "--dir", "../other"]).stdin("# Planted").fails(1), "--outside");
    for (name, text) in [
        ("bench.py", "print(1)\n"),
        ("bench", "#!/bin/sh\ntrue\n"),
        ("Makefile", "# All\n"),
        ("tmp.py", "# A\n"),
    ] {
        let script = sandbox.write(format!("thoughts/scratch/{name}"), text);
        session.handoff(&["save", script.to_str().unwrap()]).fails(1);
        assert!(script.exists());
    }
    lacks!(sandbox.stored(), "Planted");
}

#[test]
fn a_renamed_folder_gets_its_own_records_back_from_a_clone_at_its_old_path() {
    let sandbox = with_history(Sandbox::new());
    std::thread::sleep(std::time::Duration::from_millis(30));
    beside(&sandbox, "mv app app-old && git clone -q app-old app");
    sandbox.save(&draft("The clone's own", "Go on"));
    let old = beside(&sandbox, "cd app-old && handoff list");
    has!(old, WORDS);
    lacks!(old, "clone's own");
    has!(sandbox.handoff(&["list"]).ok(), "clone's own");
}

#[test]
fn an_index_that_was_made_before_a_move_hides_nothing() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    sandbox.list();
    session.unfinished(WORDS);
    session.end();
    has!(beside(&sandbox, "mv app moved && cd moved && handoff list"), WORDS);
}

#[test]
fn a_repository_that_only_fetched_the_old_one_is_another_and_can_forget_its_records() {
    let sandbox = with_history(Sandbox::new());
    beside(&sandbox, "mv app app-old");
    sandbox.repository("app");
    sandbox.sh("git fetch -q ../app-old");
    assert_eq!(sandbox.briefing(), "");
    has!(sandbox.handoff(&["doctor"]).output().stdout, ".earlier-1");
    sandbox.handoff(&["forget", "--all", WORDS]).ok();
    lacks!(sandbox.stored(), WORDS);
}
