//! Killed writers, a full disk, a hung git and a crowd: nothing filed is lost or torn, and the next
//! start works.

use std::thread;
use std::time::Instant;

use handoff_core::sys::Environment;
use serde_json::json;

use crate::support::{Output, Run, Sandbox};
use crate::{has, lacks};

/// Kills each run at a random moment within the time that a whole one takes, and then checks what
/// is left. `HANDOFF_TEST_KILLS` sets how many times.
fn kill(run: impl Fn(usize) -> Run, check: impl Fn(usize, bool)) {
    let rounds =
        Environment::variable("HANDOFF_TEST_KILLS").map_or(25, |rounds| rounds.parse().unwrap());
    let (mut random, mut killed) = (fastrand::Rng::with_seed(1), 0);
    let mut whole = std::time::Duration::ZERO;
    for round in 0..=rounds {
        let mut child = run(round).spawn();
        let began = Instant::now();
        if round > 0 {
            // The first run was the slowest, so the delays lean towards the start.
            thread::sleep(whole.mul_f64(random.f64() * random.f64().sqrt()));
            child.kill().unwrap();
        }
        let output = Output::of(child);
        whole = if round == 0 { began.elapsed() } else { whole };
        assert!(matches!(output.code, None | Some(0)), "{output:?}");
        killed += usize::from(output.code.is_none());
        check(round, output.code.is_some());
    }
    println!("{killed} of {rounds} died part-way");
    assert!(killed > 0, "every run finished before it could be killed");
}

fn draft(round: usize) -> String {
    format!("# Round {round}\n{}The end of round {round}.", "A line.\n".repeat(500))
}

#[test]
fn a_killed_save_leaves_only_whole_handoffs() {
    for setup in ["true", "handoff init"] {
        let sandbox = Sandbox::new();
        sandbox.sh(setup);
        let filed = std::cell::RefCell::new(Vec::new());
        let check = |round: usize, finished: bool| {
            filed.borrow_mut().extend(finished.then_some(round));
            has!(
                sandbox.handoff(&["show"]).ok(),
                if finished { draft(round) } else { "The end of round".to_owned() }
            );
        };
        kill(|round| sandbox.handoff(&["save"]).within("a").stdin(draft(round)), check);
        let handoffs: Vec<String> = sandbox
            .list()
            .iter()
            .map(|record| sandbox.read(record["path"].as_str().unwrap()))
            .collect();
        assert!(handoffs.iter().all(|text| text.contains("The end of round")));
        assert!(
            filed
                .borrow()
                .iter()
                .all(|&round| handoffs.iter().any(|text| text.ends_with(&draft(round))))
        );
    }
}

#[test]
fn a_killed_note_leaves_the_handoff_and_every_finished_note() {
    let sandbox = Sandbox::new();
    let path = sandbox.save(&draft(0));
    let noted = std::cell::RefCell::new(vec![draft(0)]);
    let check = |round: usize, finished: bool| {
        noted.borrow_mut().extend(finished.then(|| format!(": Note {round}.\n")));
        let text = sandbox.read(&path);
        assert!(text.ends_with(".\n") && noted.borrow().iter().all(|note| text.contains(note)));
    };
    kill(|round| sandbox.handoff(&["note", &format!("Note {round}.")]), check);
}

#[test]
fn a_killed_hook_is_made_good_by_the_next_start() {
    for hook in ["save-handoff", "pre-compact", "load-handoff"] {
        let sandbox = Sandbox::new();
        let run = |round: usize| {
            let session = format!("s{round}");
            // No process has this pid, so the session is over.
            sandbox.start(&session, "startup").pid(u32::MAX).ok();
            sandbox.transcript(&session).unfinished(&format!("Round {round}."));
            sandbox.hook(hook, if hook == "load-handoff" { "next" } else { &session }, json!({}))
        };
        kill(run, |round, _| has!(sandbox.briefing(), format!("User: Round {round}.")));
    }
}

#[test]
fn a_killed_installer_leaves_settings_that_can_be_restored() {
    let sandbox = Sandbox::without_git();
    let original = "{\n\t\"model\": \"opus\"\n}";
    sandbox.write("~/.claude/settings.json", original);
    let check = |_, _| {
        sandbox.handoff(&["uninstall"]).ok();
        assert_eq!(sandbox.read("~/.claude/settings.json"), original);
    };
    kill(|_| sandbox.handoff(&["install"]), check);
}

#[test]
fn when_nothing_can_be_written_the_error_is_clear_and_nothing_changes() {
    for setup in ["true", "handoff init"] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!(
            "{setup} && echo '# The good one' | handoff save && echo '# A draft' > ../tmp/draft.md"
        ));
        sandbox.transcript("a").unfinished("Some work");
        std::fs::create_dir_all(sandbox.store().join("cache")).unwrap();
        let records = || {
            Vec::from_iter(
                sandbox
                    .tree(&sandbox.root)
                    .into_iter()
                    .filter(|(path, _)| path.extension().is_none_or(|end| end != "index")),
            )
        };
        let before = records();
        // A limit on the size of files fails each write as a full disk does, and needs no
        // privileges.
        let full = |command: &str| sandbox.shell(&format!("trap '' XFSZ; ulimit -f 0; {command}"));
        for command in ["handoff save ../tmp/draft.md", "handoff note progress", "handoff done"] {
            has!(full(command).fails(1), "could not write");
        }
        assert_eq!(records(), before);
        let payload = json!({ "session_id": "a", "transcript_path": sandbox.transcript_path("a") })
            .to_string();
        has!(full("save-handoff").stdin(&payload).fails(1), "could not write");
        has!(full("load-handoff").stdin(&payload).context(), "The good one");
    }
}

#[test]
fn with_an_unwritable_private_store_thoughts_still_work() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_HANDOFF_ROOT", sandbox.write("~/a-file", ""));
    has!(sandbox.handoff(&["save"]).stdin("# Nowhere to go").fails(1), "could not create");
    sandbox.handoff(&["init"]).ok();
    has!(
        sandbox.handoff(&["save"]).stdin("# In the tree").output().stderr,
        "warning: could not create"
    );
    has!(sandbox.briefing(), "In the tree");
}

#[test]
fn a_hung_git_costs_nothing_but_a_moment() {
    let mut sandbox = Sandbox::new();
    sandbox.handoff(&["init"]).ok();
    sandbox.write("~/bin/git", "#!/bin/sh\nexec sleep 600\n");
    sandbox.sh("chmod +x ~/bin/git");
    sandbox.set("PATH", format!("{}/bin:{}", sandbox.home.display(), sandbox.env["PATH"]));
    sandbox.handoff(&["save"]).within("a").stdin("# The handoff").ok();
    sandbox.transcript("a").user("Edit it").edit("a.rs").reply("Edited.");
    sandbox.end("a", "other").ok();
    has!(sandbox.briefing(), "# The handoff", "uncommitted edits", "- a.rs");
}

#[test]
fn fifty_sessions_at_once_each_keep_their_own() {
    let mut sandbox = Sandbox::new();
    sandbox.is_nice = true;
    thread::scope(|scope| {
        for session in (0..50).map(|number| format!("s{number}")) {
            let sandbox = &sandbox;
            scope.spawn(move || {
                sandbox.start(&session, "startup").ok();
                sandbox.transcript(&session).unfinished(&format!("Words of {session}."));
                sandbox
                    .handoff(&["save"])
                    .within(&session)
                    .stdin(format!("# Handoff of {session}."))
                    .ok();
                let briefing = sandbox.compact(&session);
                has!(briefing, format!("Words of {session}."), format!("Handoff of {session}."));
                assert_eq!(briefing.matches(" of s").count(), 2);
                sandbox.end(&session, "other").ok();
            });
        }
    });
    assert_eq!(sandbox.list().len(), 100);
    lacks!(sandbox.command("load-handoff").told().1, "could not");
}

#[test]
fn a_link_in_place_of_a_cache_is_not_written_through() {
    let sandbox = Sandbox::new();
    sandbox.save("# Totals");
    sandbox.write("~/notes.txt", "Mine");
    sandbox
        .sh("cd \"$(handoff path)\" && mkdir -p cache && ln -sf ~/notes.txt cache/handoffs.index");
    std::thread::sleep(std::time::Duration::from_millis(50));
    has!(sandbox.sh("handoff list && find \"$(handoff path)\" -type f"), "cache/handoffs.index");
    assert_eq!(sandbox.read("~/notes.txt"), "Mine");
}
