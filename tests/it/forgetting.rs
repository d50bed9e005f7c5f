//! What is forgotten is gone, what is declined is never stored, and everything else stays.

use fastrand::Rng;
use handoff_core::project::Shelf;
use serde_json::json;

use crate::support::{Output, Sandbox, Session, draft, made_up_key};
use crate::{has, lacks};

const PRIVATE: &str = "Something private";

fn forget(sandbox: &Sandbox, name: &str) -> String {
    sandbox.handoff(&["forget", name]).ok()
}

#[test]
fn forgetting_a_file_keeps_the_earlier_job_that_lived_in_it() {
    for is_archived in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.write("HANDOFF.md", draft("Billing export", "Add the header"));
        sandbox.session().end();
        sandbox.write("HANDOFF.md", draft("Login timeout", PRIVATE));
        if is_archived {
            sandbox.session().end();
        }
        has!(forget(&sandbox, "Login timeout"), "Deleted HANDOFF.md");
        has!(sandbox.handoff(&["show", "billing"]).ok(), "Add the header");
        lacks!(sandbox.stored(), PRIVATE);
    }
}

#[test]
fn a_forgotten_session_is_not_stored_again_in_any_project() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../tree");
    let mut session = sandbox.session();
    session.unfinished(PRIVATE);
    session.end();
    forget(&sandbox, &session.snapshot());
    for dir in [sandbox.root.join("tree"), sandbox.repository("other")] {
        session.resume_in(&dir);
        session.turn("Go on");
        session.compact(PRIVATE);
        session.end();
    }
    lacks!(sandbox.stored(), PRIVATE);
}

#[test]
fn forgetting_takes_a_half_written_file_and_a_refused_draft() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished(&format!("{PRIVATE} {}", "and so on ".repeat(900)));
    let payload = json!({ "session_id": session.id, "transcript_path": session.path });
    sandbox.shell("ulimit -c 0; ulimit -f 8; exec pre-compact").stdin(payload.to_string()).output();
    has!(sandbox.stored(), PRIVATE);

    let said = session.handoff(&["draft"]).output().stderr;
    let file = said.split("Draft file: ").nth(1).unwrap().trim();
    sandbox.write(file, draft("Job", &format!("A drafted step with {}", made_up_key())));
    session.handoff(&["save", file]).fails(3);
    forget(&sandbox, session.save("Job", "A drafted step").to_str().unwrap());
    lacks!(sandbox.stored(), "A drafted step");
    forget(&sandbox, &session.snapshot());
    lacks!(sandbox.stored(), PRIVATE);
}

#[test]
fn a_fork_keeps_its_own_words_and_no_copy_of_a_forgotten_parent() {
    for forks_first in [true, false] {
        let sandbox = Sandbox::new();
        let mut parent = sandbox.session();
        parent.minutes_ago(5).unfinished(PRIVATE);
        parent.end();
        if !forks_first {
            forget(&sandbox, &parent.snapshot());
        }
        sandbox.write(sandbox.transcript_path("fork"), sandbox.read(&parent.path));
        sandbox.start("fork", "fork").ok();
        sandbox.transcript("fork").unfinished("The fork's own words");
        sandbox.end("fork", "other").ok();
        if forks_first {
            has!(forget(&sandbox, &parent.snapshot()), "Took the copy of it out");
            lacks!(sandbox.stored(), PRIVATE);
        }
        has!(sandbox.briefing(), "The fork's own words", "rounds_down");
        lacks!(sandbox.stored(), PRIVATE);
    }
}

#[test]
fn a_session_that_has_run_with_snapshots_off_stores_nothing_more() {
    let mut sandbox = Sandbox::new();
    sandbox.transcript("a").unfinished("Public work");
    sandbox.end("a", "other").ok();
    sandbox.set("HANDOFF_SNAPSHOTS", "off");
    sandbox.set("HANDOFF_RESET_AT", "70k");
    sandbox.start("a", "resume").ok();
    sandbox.transcript("a").turn(PRIVATE);
    assert_eq!(sandbox.handoff(&["reset", "window"]).within("a").ok(), "");
    sandbox.compact("a");
    let summary = json!({ "hook_event_name": "PostCompact", "compact_summary": PRIVATE });
    sandbox.hook("save-handoff", "a", summary).ok();
    sandbox.env.remove("HANDOFF_SNAPSHOTS");
    sandbox.start("a", "resume").ok();
    sandbox.end("a", "other").ok();
    has!(sandbox.stored(), "Public work");
    lacks!(sandbox.stored(), PRIVATE);
}

#[test]
fn sixty_racing_notes_all_arrive_on_one_thread() {
    for has_handoff in [false, true] {
        let mut sandbox = Sandbox::new();
        sandbox.is_nice = true;
        if has_handoff {
            sandbox.save(&draft("Job", "Go on"));
        }
        let racers = Vec::from_iter(
            (0..60).map(|n| sandbox.handoff(&["note", &format!("Racer {n}.")]).spawn()),
        );
        racers.into_iter().for_each(|racer| drop(Output::of(racer).ok()));
        assert_eq!(sandbox.handoff(&["show"]).ok().matches("Racer ").count(), 60);
    }
}

/// A session with a word that no other has.
struct Speaker<'s> {
    session: Session<'s>,
    word: String,
    is_forgotten: bool,
}

fn forget_all_of(sandbox: &Sandbox, speaker: &mut Speaker) {
    // Its snapshot is its last record, since that takes its checkpoints along.
    for kind in ["handoff", "snapshot"] {
        for record in sandbox.list().iter().filter(|record| record["kind"] == kind) {
            let shown = sandbox.handoff(&["show", "--full", record["id"].as_str().unwrap()]).ok();
            if shown.contains(&speaker.word) && record["checkpoint"] == false {
                forget(sandbox, record["id"].as_str().unwrap());
            }
        }
    }
    speaker.is_forgotten = true;
}

fn take_step(sandbox: &Sandbox, speaker: &mut Speaker, random: &mut Rng) {
    let Speaker { session, word, .. } = speaker;
    match random.u8(..8) {
        0 if !speaker.is_forgotten => drop(session.save(&format!("Job {word}"), word)),
        1 if !speaker.is_forgotten => drop(session.handoff(&["note", word]).ok()),
        2 => drop(session.compact(&format!("A summary of {word}"))),
        3 => {
            let mut hook = session.hook("pre-compact", json!({})).spawn();
            std::thread::sleep(std::time::Duration::from_micros(random.u64(..20_000)));
            hook.kill().and_then(|()| hook.wait()).unwrap();
        }
        4 => {
            session.end();
            session.resume_in(&sandbox.root.join(["app", "tree"][random.usize(..2)]));
        }
        5 => forget_all_of(sandbox, speaker),
        _ => drop(session.user(&**word).bash(&format!("./run {word}"), 1, word).reply(word)),
    }
}

#[test]
fn after_random_days_no_byte_holds_a_forgotten_word_and_every_other_can_be_shown() {
    for seed in 0..6 {
        let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(seed));
        sandbox.sh(if seed % 2 == 0 { "handoff init" } else { "true" });
        sandbox.sh("git worktree add -q ../tree");
        let mut speakers = Vec::from_iter(["otter", "heron", "lemur", "tapir"].map(|word| {
            Speaker { session: sandbox.session(), word: word.to_owned(), is_forgotten: false }
        }));
        for speaker in &mut speakers {
            speaker.session.unfinished(&speaker.word);
            speaker.session.handoff(&["note", &speaker.word]).ok();
        }
        for _ in 0..24 {
            take_step(&sandbox, &mut speakers[random.usize(..4)], random);
        }
        speakers.iter().for_each(|speaker| speaker.session.end());
        sandbox
            .shell("mv app moved && git -C moved worktree repair && mkdir app")
            .dir(&sandbox.root)
            .ok();

        let shown =
            sandbox.sh("cd ../moved && handoff list | cut -c1-7 | xargs -rn1 handoff show --full");
        let mut files = sandbox.tree(&sandbox.root);
        files.retain(|path, _| !path.starts_with(sandbox.path("~/.claude/projects")));
        let everything = format!("{files:?}");
        for Speaker { word, is_forgotten, .. } in &speakers {
            assert_eq!(everything.contains(word), !is_forgotten, "seed {seed}: {word}");
            assert_eq!(shown.contains(word), !is_forgotten, "seed {seed}: {word}");
        }
        assert_only_shelves(&sandbox);
    }
}

/// No store has a folder that the table of shelves does not know.
fn assert_only_shelves(sandbox: &Sandbox) {
    let root = sandbox.path("~/.claude/handoff");
    for dir in sandbox.tree(&root).into_keys().filter(|path| path.is_dir()) {
        let within = std::path::PathBuf::from_iter(dir.strip_prefix(&root).unwrap().iter().skip(1));
        assert!(Shelf::ALL.iter().any(|shelf| within == *shelf.folder()), "{dir:?}");
    }
}

fn fork_of(sandbox: &Sandbox, parents_rows: &str) {
    sandbox.write(sandbox.transcript_path("fork"), parents_rows);
    sandbox.start("fork", "fork").ok();
    sandbox.transcript("fork").unfinished("The fork's own words");
    sandbox.compact("fork");
    let summary = json!({ "hook_event_name": "PostCompact", "compact_summary": PRIVATE });
    sandbox.hook("save-handoff", "fork", summary).ok();
    sandbox.end("fork", "other").ok();
}

#[test]
fn a_fork_stores_nothing_that_its_parent_did_not() {
    for is_declined in [true, false] {
        let mut sandbox = Sandbox::new();
        sandbox.set("HANDOFF_SNAPSHOTS", if is_declined { "off" } else { "on" });
        let mut parent = sandbox.session();
        parent.minutes_ago(5).unfinished("The first words");
        parent.end();
        if !is_declined {
            forget(&sandbox, &parent.snapshot());
        }
        parent.turn(PRIVATE);
        parent.end();
        let copy = sandbox.read(&parent.path);
        sandbox.env.remove("HANDOFF_SNAPSHOTS");
        fork_of(&sandbox, &copy);
        has!(sandbox.stored(), "The fork's own words");
        lacks!(sandbox.stored(), PRIVATE, "The first words");
    }
}

#[test]
fn forgetting_reaches_a_forks_summary_and_another_project_and_spares_the_forks_failure() {
    let sandbox = Sandbox::new();
    let mut parent = sandbox.session();
    parent.minutes_ago(5).turn(PRIVATE);
    parent.end();
    fork_of(&sandbox, &sandbox.read(&parent.path));
    std::fs::remove_file(sandbox.transcript_path("fork")).unwrap();
    parent.resume_in(&sandbox.repository("other"));
    parent.end();
    forget(&sandbox, &parent.snapshot());
    lacks!(sandbox.stored(), PRIVATE);
    has!(sandbox.briefing(), "rounds_down");
}

#[test]
fn forgetting_takes_its_own_draft_and_not_another_job_from_the_same_template() {
    let sandbox = Sandbox::new();
    let context = "\n## Context\nThe service is in src/billing, and `make deploy` ships it.\n";
    let own = sandbox.write("thoughts/scratch/a.md", draft("Job A", "One") + context);
    let other = sandbox.write("thoughts/scratch/b.md", draft("Job B", "Two") + context);
    sandbox.save(&sandbox.read(&own));
    forget(&sandbox, "Job A");
    assert_eq!((own.exists(), other.exists()), (false, true));
}
