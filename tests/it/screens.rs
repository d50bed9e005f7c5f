//! What people and models see, whole. `cargo insta review` shows what a change does to it.

use serde_json::json;

use crate::support::{Run, Sandbox, Terminal, draft, made_up_key};

/// Holds `text` to its snapshot, without what differs from one run to the next.
#[track_caller]
pub fn assert_screen(name: &str, sandbox: &Sandbox, text: &str) {
    let mut text = text.replace(sandbox.root.to_str().unwrap(), "");
    for (pattern, steady) in [
        (r"[0-9]{4}-[0-9]{2}-[0-9]{2}[-_ ][0-9]{2}[-:]?[0-9]{2}", "[DATE]"),
        (r"(?-u:\b)[0-9a-f]{7,8}(?-u:\b)", "[ID]"),
        (r"[0-9]+ characters in all", "[SOME] characters in all"),
        (r"[0-9]+ (minute|hour|day)s? ago|just now", "[AGE]"),
        (env!("CARGO_PKG_VERSION"), "[VERSION]"),
    ] {
        text = regex::Regex::new(pattern).unwrap().replace_all(&text, steady).into_owned();
    }
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}

/// A feature with a handoff and later work, a fix on another branch, and a finished rename.
fn working_day() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("handoff install && handoff init && git checkout -qb hotfix");
    let mut fix = sandbox.session();
    fix.minutes_ago(90).unfinished("Logins expire too early");
    fix.end();

    sandbox.sh("git checkout -q main");
    let mut rename = sandbox.session();
    rename.minutes_ago(60).user("Rename the ledger").edit("journal.rs").reply("Renamed.");
    sandbox.sh("git add -A && git commit -qm 'Rename the ledger'");
    rename.end();

    let terminal = Terminal::open(&sandbox);
    let mut session = sandbox.session_in(&terminal);
    session.user("Make the importer idempotent. Never change the schema.").reply("Begun.");
    session.save("Idempotent imports", "Choose a key for rows");
    let mut session = session.clear();
    session
        .user("continue")
        .todos(&[("Skip known rows", "completed"), ("Handle refunds", "in_progress")])
        .reply(
            "Rows repeat because nothing is unique. Which key?\n\n1. The bank's reference\n2. \
                A hash",
        )
        .user("1")
        .call("Read", json!({ "file_path": sandbox.path("src/bank.rs") }), false, "", json!({}))
        .edit("src/import.rs")
        .bash("cargo clippy", 0, "")
        .bash("DB=test.db cargo run -- import sample.csv", 0, "")
        .bash(
            "cargo test 2>&1 | tail",
            0,
            "test refunds ... FAILED\ntest result: FAILED. 3 \
                            passed; 1 failed",
        )
        .reply("Rows no longer repeat, but a refund is dropped: it has its payment's reference.");
    session.end();
    drop((session, fix, rename));
    sandbox
}

#[test]
fn a_start_after_a_working_day() {
    let sandbox = working_day();
    assert_screen("start", &sandbox, &sandbox.sh("load-handoff --text"));
    assert_screen("status", &sandbox, &sandbox.sh("handoff"));
    assert_screen("doctor", &sandbox, &sandbox.sh("handoff doctor"));
    sandbox.sh("git checkout -qb other");
    assert_screen("card", &sandbox, &sandbox.sh("load-handoff --text"));
}

#[test]
fn errors_name_the_cause_and_the_way_out() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/settings.json", "{\"a\": 1,}");
    let shown = |command: &str, run: Run| {
        let output = run.output();
        format!("$ {command}\n{}{}exit {}\n\n", output.stdout, output.stderr, output.code.unwrap())
    };
    let commands = [
        "handoff resume",
        "handoff show nothing",
        "handoff save",
        "handoff save ~/.gitconfig",
        "handoff note ' '",
        "handoff install",
        "echo nonsense | load-handoff",
    ];
    let mut screen: String =
        commands.map(|command| shown(command, sandbox.shell(command))).concat();
    screen += &shown(
        "handoff save < key.md",
        sandbox.handoff(&["save"]).stdin(draft("Keys", &made_up_key())),
    );
    assert_screen("errors", &sandbox, &screen);
}

#[test]
fn long_output_is_paged_only_for_a_person_at_a_terminal() {
    use rustix::{pty, termios};

    let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and(pty::unlockpt(&screen)).unwrap();
    let device = pty::ptsname(&screen, []).unwrap().into_string().unwrap();
    let terminal = std::fs::File::options().write(true).open(&device).unwrap();
    let size = termios::Winsize { ws_row: 10, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    termios::tcsetwinsize(&terminal, size).unwrap();

    let sandbox = Sandbox::new();
    sandbox.save(&format!("# Totals\n{}", "- A step\n".repeat(20)));
    for (command, is_paged) in [
        (format!("handoff show > {device}"), true),
        (format!("handoff list > {device}"), false),
        (format!("handoff show | cat > {device}"), false),
        (format!("CLAUDE_CODE_SESSION_ID=s handoff show > {device}"), false),
    ] {
        sandbox.write("~/paged", "");
        sandbox.sh(&format!("export PAGER='cat > ~/paged'; {command}"));
        assert_eq!(sandbox.read("~/paged").contains("- A step"), is_paged, "{command}");
    }
}
