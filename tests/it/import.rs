//! `handoff import` takes snapshots of the sessions that no hook saw.

use std::path::Path;

use handoff_core::client::Client;
use serde_json::json;

use crate::recorded::recording;
use crate::support::{Output, Rollout, Sandbox, Transcript};
use crate::{has, lacks};

/// A repository that is older than the sessions which the tests put in it.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("git commit -q --amend --no-edit --date 2020-01-01T00:00:00");
    sandbox
}

fn unseen(sandbox: &Sandbox, dir: &Path, days: i64, request: &str) -> Transcript {
    let id = format!("{:032x}", fastrand::u128(..));
    let mut transcript = Transcript::new(sandbox.transcript_path(&id), dir);
    transcript.minutes_ago(days * 24 * 60).unfinished(request);
    // Messages of one millisecond would be taken for a session and its fork.
    std::thread::sleep(std::time::Duration::from_millis(2));
    transcript
}

fn import(sandbox: &Sandbox) -> String {
    sandbox.handoff(&["import"]).ok()
}

#[test]
fn an_install_brings_in_history_which_is_found_and_resumed_but_never_offered() {
    let sandbox = project();
    unseen(&sandbox, &sandbox.project, 3, "Why does the zeppelin hang?");
    lacks!(sandbox.handoff(&["install", "--no-import"]).ok(), "Imported");
    has!(sandbox.handoff(&["install"]).ok(), "Imported 1 earlier session", "forget --imported");
    has!(sandbox.sh("handoff search zeppelin"), "3 days ago");
    let session = sandbox.session();
    assert_eq!((&*session.briefing, &*session.told), ("", ""));
    has!(sandbox.sh("handoff resume zeppelin"), "rounds_down");
    has!(sandbox.briefing(), "zeppelin");
}

#[test]
fn a_fresh_session_is_offered_and_a_hook_takes_it_over() {
    let sandbox = project();
    let mut live = unseen(&sandbox, &sandbox.project, 0, "Still under way");
    import(&sandbox);
    live.turn("Said since");
    import(&sandbox);
    has!(sandbox.briefing(), "Still under way", "Said since");
    live.turn("And with the hooks");
    sandbox.end(&handoff_core::sys::paths::stem(&live.path), "other").ok();
    has!(sandbox.sh("handoff forget --imported"), "Deleted 0");
    assert_eq!(sandbox.list().len(), 1);
}

#[test]
fn it_can_be_repeated_killed_raced_and_taken_back() {
    let sandbox = project();
    let mut own = sandbox.session();
    own.unfinished("Seen by a hook");
    own.end();
    (0..40).for_each(|n| drop(unseen(&sandbox, &sandbox.project, 2 + n, &format!("Earlier {n}"))));
    let mut killed = sandbox.handoff(&["import"]).spawn();
    std::thread::sleep(std::time::Duration::from_millis(30));
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let racers = [(); 2].map(|()| sandbox.handoff(&["import"]).spawn());
    racers.into_iter().for_each(|racer| drop(Output::of(racer).ok()));
    has!(import(&sandbox), "no earlier session");
    assert_eq!(sandbox.list().len(), 41);
    has!(sandbox.sh("handoff forget --imported"), "Deleted 40");
    has!(sandbox.stored(), "Seen by a hook");
    lacks!(sandbox.stored(), "Earlier");
}

#[test]
fn nothing_that_was_forgotten_or_declined_comes_in_nor_its_copy_in_a_fork() {
    let mut sandbox = project();
    let forgotten = unseen(&sandbox, &sandbox.project, 5, "Private payroll");
    import(&sandbox);
    sandbox.sh("handoff forget Private payroll");
    sandbox.write(sandbox.transcript_path("fork"), sandbox.read(&forgotten.path));
    sandbox.transcript("fork").turn("The fork's own");
    sandbox.set("HANDOFF_SNAPSHOTS", "off");
    sandbox.session().turn("Private and killed");
    sandbox.env.remove("HANDOFF_SNAPSHOTS");
    let quiet = sandbox.repository("quiet");
    sandbox
        .write(quiet.join(".claude/settings.local.json"), r#"{"env":{"HANDOFF_SNAPSHOTS":"off"}}"#);
    unseen(&sandbox, &quiet, 0, "Private by its project");
    sandbox.sh("rm -r ~/.claude/handoff/.sessions");
    has!(import(&sandbox), "Imported 1", "3 forgotten or run with");
    has!(sandbox.stored(), "The fork's own");
    lacks!(sandbox.stored(), "Private");
}

#[test]
fn a_session_goes_to_the_repository_that_was_at_its_path() {
    let sandbox = project();
    unseen(&sandbox, &sandbox.path(".claude/worktrees/gone"), 4, "From a removed worktree");
    unseen(&sandbox, &sandbox.project, 400, "From too long ago");
    unseen(&sandbox, &sandbox.repository("reused"), 4, "From an earlier project");
    has!(import(&sandbox), "Imported 1", "1 older than", "1 of an earlier project");
    assert_eq!(sandbox.list()[0]["title"], "From a removed worktree");
}

#[test]
fn a_transcript_that_cannot_be_read_is_named_and_the_rest_come_in() {
    let sandbox = project();
    unseen(&sandbox, &sandbox.project, 2, "A sound one").raw("{\"torn");
    sandbox.write(sandbox.transcript_path("noise"), "\u{1}\u{2} not JSON\n");
    std::fs::create_dir(sandbox.transcript_path("folder")).unwrap();
    let output = sandbox.handoff(&["import"]).output();
    has!(output.stdout, "Imported 1", "2 that could not be imported");
    has!(output.stderr, "noise.jsonl", "folder.jsonl");
}

#[test]
fn every_client_with_files_is_imported_and_an_install_takes_only_what_it_wired() {
    let sandbox = project();
    Rollout::new(&sandbox, json!({})).user("Asked in Codex").reply("Done.");
    let recorded = |key: &str| {
        let path = recording(key);
        let cwd = Client::from_key(key)
            .unwrap()
            .format
            .read(path.as_ref(), None, &[])
            .unwrap()
            .digest
            .cwd;
        sandbox
            .read(&path)
            .replace(cwd.as_deref().unwrap_or("\0"), sandbox.project.to_str().unwrap())
    };
    sandbox.write("~/.copilot/session-state/c0/events.jsonl", recorded("copilot"));
    sandbox.write("~/.gemini/tmp/app/chats/session-1.jsonl", recorded("gemini"));
    sandbox.write("~/.gemini/tmp/app/.project_root", sandbox.project.to_str().unwrap());
    has!(sandbox.handoff(&["install", "--client", "codex"]).ok(), "Imported 1");
    has!(sandbox.handoff(&["import"]).env("HANDOFF_RETAIN", "forever").ok(), "Imported 2");
    let found = sandbox.sh("handoff search Codex");
    let reference = found.split(['[', ']']).nth(1).unwrap();
    has!(sandbox.handoff(&["show", reference]).ok(), "codex resume ");
}

#[test]
fn forgetting_an_imported_fork_spares_its_parent_and_the_parents_copy_goes_with_the_parent() {
    for (name, kept, gone) in
        [("Fork", "Parents words", "Forks words"), ("Parent", "Forks words", "Parents words")]
    {
        let sandbox = project();
        let mut parent = unseen(&sandbox, &sandbox.project, 5, "Parents words");
        let mark = "{\"forkedFrom\":{\"sessionId\":\"p\"},\"parentUuid\"";
        sandbox.write(
            sandbox.transcript_path("fork"),
            sandbox.read(&parent.path).replace("{\"parentUuid\"", mark),
        );
        parent.named("Parent");
        sandbox.transcript("fork").turn("Forks words").named("Fork");
        import(&sandbox);
        has!(sandbox.sh(&format!("handoff search {name}")), name);
        sandbox.handoff(&["forget", name]).ok();
        has!(sandbox.stored(), kept);
        lacks!(sandbox.stored(), gone);
    }
}

#[test]
fn an_import_shortens_no_projects_retention_and_brings_back_what_a_shorter_one_expired() {
    let mut sandbox = project();
    sandbox.set("HANDOFF_RETAIN", "30d");
    let mut session = sandbox.session();
    session.minutes_ago(40 * 24 * 60).unfinished("Expired early");
    session.end();
    assert_eq!(sandbox.list().len(), 0);
    has!(sandbox.handoff(&["import"]).env("HANDOFF_RETAIN", "forever").ok(), "Imported 1");
    unseen(&sandbox, &sandbox.project, 2, "Newer");
    has!(import(&sandbox), "Imported 1");
    sandbox.env.remove("HANDOFF_RETAIN");
    has!(sandbox.handoff(&["doctor"]).output().stdout, "kept for ever");
}
