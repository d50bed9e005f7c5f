//! What every hook does with its input, and which project it picks.

use serde_json::json;

use crate::support::{CLOSING, OPENING, Output, Sandbox};
use crate::{has, lacks};

const HOOKS: [&str; 4] = ["load-handoff", "save-handoff", "pre-compact", "watch-context"];

#[test]
fn malformed_input_and_unknown_flags_are_one_line_and_never_exit_2() {
    let sandbox = Sandbox::new();
    for hook in HOOKS {
        let inputs = [&b"{\"cwd\":"[..], b"not json", b"[1]", b"null", b"\xff\xfe{"]
            .map(|input| sandbox.command(hook).stdin(input));
        let flags = [&["--nope"][..], &["--client", "vim"], &["--dir"]]
            .map(|flags| sandbox.command(hook).args(flags));
        for error in inputs.into_iter().chain(flags).map(|run| run.fails(1)) {
            assert!(
                error.starts_with(&format!("{hook}: could not ")) && error.lines().count() == 1,
                "{error}"
            );
        }
    }
}

#[test]
fn every_field_is_optional_and_may_have_any_type() {
    let sandbox = Sandbox::without_git();
    let odd = r#"{"session_id":7,"transcript_path":null,"cwd":[],"source":{},"context_window":"x","x":"\ud83d"} trailing"#;
    for input in ["", "{}", "\u{feff}{}\r\n", odd] {
        for hook in HOOKS {
            sandbox.command(hook).stdin(input).ok();
        }
        assert_eq!(sandbox.command("load-handoff").stdin(input).ok(), "");
    }
    assert!(sandbox.tree("").is_empty());
}

#[test]
fn a_hook_ends_though_stdin_stays_open() {
    let sandbox = Sandbox::new();
    sandbox.save("# Still loads");
    for input in ["{}", ""] {
        let mut child = sandbox.command("load-handoff").stdin(input).spawn_open();
        let _open = child.stdin.take();
        has!(Output::of(child).ok(), "Still loads");
    }
}

#[test]
fn a_payload_that_comes_slowly_is_not_taken_for_an_empty_one() {
    let sandbox = Sandbox::new();
    sandbox.save("# Not for a resumed session");
    let script = r#"(printf '{"session_id":"a","context_tokens":1,'; sleep 2.3; echo '"source":"resume"}') | load-handoff"#;
    assert_eq!(sandbox.sh(script), "");
}

#[test]
fn a_huge_payload_is_refused_or_for_the_watcher_ignored() {
    let sandbox = Sandbox::new();
    let payload = format!("{{\"tool_response\":\"{}\"}}", "x".repeat(17 << 20));
    has!(sandbox.command("load-handoff").stdin(&payload).fails(1), "over 16 MiB");
    assert_eq!(sandbox.command("watch-context").stdin(&payload).ok(), "");
}

#[test]
fn the_saving_hooks_print_plain_text() {
    let sandbox = Sandbox::new();
    sandbox.transcript("a").turn("Rename the module");
    has!(sandbox.end("a", "other").ok(), "Saved snapshot", "run /handoff");
    for hook in ["pre-compact", "save-handoff"] {
        let printed = sandbox.hook(hook, "a", json!({ "hook_event_name": "PreCompact" })).ok();
        assert!(printed.starts_with("In the summary, keep the reason"), "{printed}");
    }
    sandbox.handoff(&["save"]).within("a").stdin("# Filed").ok();
    lacks!(sandbox.end("a", "other").ok(), "/handoff");
}

#[test]
fn text_is_for_people_and_json_for_clients() {
    let sandbox = Sandbox::new();
    sandbox.save("{ a handoff that starts with a brace }");
    let (context, line) = sandbox.command("load-handoff").told();
    assert!(context.starts_with(OPENING) && context.ends_with(CLOSING));
    has!(
        context,
        "Dated history",
        "Approvals in it are spent",
        "next message decides",
        "{ a handoff that starts with a brace }"
    );
    assert_eq!(
        line,
        "Say 'continue' to pick up \"{ a handoff that starts with a brace }\" (just now)."
    );
    assert_eq!(
        sandbox.command("load-handoff").args(&["--text"]).ok(),
        format!("{line}\n\n{context}\n")
    );
}

#[test]
fn cursor_and_copilot_payloads_do_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", "# Work");
    for payload in [
        json!({ "conversation_id": "c", "session_id": "c", "workspace_roots": [] }),
        json!({ "sessionId": "c", "timestamp": 1 }),
    ] {
        for hook in HOOKS {
            assert_eq!(sandbox.command(hook).stdin(payload.to_string()).ok(), "");
        }
    }
    assert!(!sandbox.path("~/.claude").exists());
}

#[test]
fn a_side_fault_is_reported_and_the_handoff_still_loads() {
    let sandbox = Sandbox::new();
    sandbox.write("thoughts/CURRENT.md", "# Still loads");
    let (context, line) = sandbox.start("a", "startup").env("HANDOFF_MAX_AGE", "soon").told();
    has!(context, "Still loads");
    has!(line, "HANDOFF_MAX_AGE is \"soon\"");

    let root = sandbox.write("~/a-file", "");
    let (context, line) = sandbox.start("b", "startup").env("CLAUDE_HANDOFF_ROOT", &root).told();
    has!(context, "Still loads");
    has!(line, "could not", "a-file");
    sandbox.transcript("b").turn("Some work");
    has!(
        sandbox.end("b", "other").env("CLAUDE_HANDOFF_ROOT", &root).fails(1),
        "save-handoff: could not",
        "a-file"
    );
}

#[test]
fn the_project_is_found_from_anywhere_inside_it() {
    let sandbox = Sandbox::new();
    sandbox.save("# The root's work");
    sandbox.sh("mkdir -p web/src ../other/app && cd ../other/app && git init -q");
    let from = |dir: &str| sandbox.command("load-handoff").dir(sandbox.path(dir));
    has!(from("web/src").context(), "The root's work");
    has!(from(".git/objects").context(), "The root's work");
    assert_eq!(from("../other/app").context(), "");
    has!(
        from("../other/app").env("CLAUDE_PROJECT_DIR", sandbox.path("web")).context(),
        "The root's work"
    );
    has!(
        from("../other/app").env("HANDOFF_PROJECT_DIR", &sandbox.project).context(),
        "The root's work"
    );

    sandbox.write("web/thoughts/CURRENT.md", "# The nearest store's work");
    has!(from("web/src").context(), "The nearest store's work");
}

#[test]
fn the_search_never_reaches_the_home_directory() {
    let sandbox = Sandbox::without_git();
    sandbox.write("~/thoughts/CURRENT.md", "# At home");
    sandbox.sh("cd ~ && git init -q && mkdir notes");
    assert_eq!(sandbox.command("load-handoff").dir(sandbox.path("~/notes")).context(), "");
}

#[test]
fn hooks_ignore_inherited_git_variables_and_leave_the_tree_and_index_alone() {
    let mut sandbox = Sandbox::new();
    sandbox.sh("git init -q -b elsewhere ../other && touch README.md");
    sandbox.transcript("a").user("Edit it").edit("src/a.rs").reply("Edited.");
    let before = sandbox.tree("");
    sandbox.set("GIT_DIR", sandbox.path("../other/.git"));
    sandbox.set("GIT_INDEX_FILE", sandbox.path("../other/index"));
    sandbox.end("a", "other").ok();
    has!(sandbox.start("b", "startup").context(), "Branch main", "1 file uncommitted");
    assert_eq!(sandbox.tree(""), before);
    assert!(!sandbox.path("../other/index").exists());
}

#[test]
fn a_worktree_is_its_own_project_even_once_it_is_removed() {
    let sandbox = Sandbox::new();
    sandbox.save("# The main checkout's work");
    sandbox.sh("git worktree add -q ../tree");
    let tree = sandbox.root.join("tree");
    lacks!(sandbox.hook("load-handoff", "a", json!({ "cwd": tree })).context(), OPENING);
    sandbox.handoff(&["save"]).within("a").dir(&sandbox.home).stdin("# Filed after a cd").ok();
    has!(sandbox.handoff(&["status"]).dir(&tree).ok(), "Filed after a cd");

    let mut transcript = sandbox.transcript("a");
    transcript.branch = "tree".to_owned();
    transcript.unfinished("The worktree's work");
    sandbox.sh("git worktree remove --force ../tree");
    sandbox.end("a", "other").ok();
    lacks!(sandbox.briefing(), "The worktree's work");
    has!(sandbox.handoff(&["list"]).ok(), "The worktree's work", "Filed after a cd");
}

#[test]
fn ids_titles_and_branches_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.sh("handoff init && git checkout -qb '$(touch${IFS}pwned)-->'");
    let (id, transcript) = (
        "../../../escape\u{1b}[31m",
        sandbox.transcript("a").unfinished("Paint \u{1b}]0;x\u{7}it \u{1b}[31mred").path.clone(),
    );
    sandbox.hook("save-handoff", id, json!({ "transcript_path": transcript })).ok();
    let filed = sandbox.save("# ../../$(touch pwned) \u{1b}[2J\u{9b}x");
    assert_eq!(filed.parent().unwrap(), sandbox.path("thoughts/handoffs"));
    let shown = ["list", "show", "resume", "doctor"]
        .map(|verb| sandbox.handoff(&[verb]).env("CLICOLOR_FORCE", "").output().stdout)
        .concat();
    has!(shown, "Paint it red");
    lacks!(shown + &sandbox.briefing(), "\u{1b}[31m", "\u{1b}[2J", "\u{1b}]", "\u{9b}");
    assert!(
        sandbox
            .tree(&sandbox.root)
            .keys()
            .all(|path| !path.ends_with("pwned") && !path.to_string_lossy().contains("escape"))
    );
}
