//! A briefing fits its cap, and keeps what matters most.

use serde_json::json;

use crate::support::{CLOSING, Sandbox};
use crate::{has, lacks};

const STEPS: &str = "1. Add the unique index\n2. Rerun the import";

fn long_handoff(filler: &str, heading: &str) -> String {
    let section = |number: usize| {
        format!(
            "## Part {number}\n{}\n```sh\n# Next steps, in a comment\n```\n",
            format!("{filler}\n").repeat(1500 / filler.chars().count())
        )
    };
    format!(
        "# Handoff: Imports\n{}## Learnings\n- ON CONFLICT goes first\n\n{heading}\n{STEPS}\n",
        (1..=8).map(section).collect::<String>()
    )
}

#[test]
fn a_long_handoff_keeps_its_title_next_steps_and_gotchas_in_any_script() {
    for filler in [
        "The importer reads each row in turn.",
        "インポーターは各行を順番に読み取ります。",
        "🚀🔥✨🎉🚀🔥✨🎉🚀🔥✨🎉",
    ] {
        let sandbox = Sandbox::new();
        has!(
            sandbox.handoff(&["save"]).stdin(long_handoff(filler, "## Next Steps")).output().stderr,
            "too long to load whole"
        );
        let (claude, codex) = (
            sandbox.briefing(),
            sandbox.command("load-handoff").args(&["--client", "codex"]).context(),
        );
        assert!(
            (8000..=10_000).contains(&claude.encode_utf16().count())
                && (8000..=10_000).contains(&codex.len())
        );
        for briefing in [claude, codex] {
            has!(
                briefing,
                "# Handoff: Imports",
                STEPS,
                "ON CONFLICT goes first",
                "[Cut to fit",
                "\"Part 8\"",
                "`handoff show ",
                CLOSING
            );
            assert_eq!(briefing.matches("```").count() % 2, 0);
        }
    }
}

#[test]
fn next_steps_are_kept_whatever_they_are_called() {
    let sandbox = Sandbox::new();
    for heading in [
        "## Action Items & Next Steps",
        "### IMMEDIATE priorities",
        "## What’s Next",
        "**To do:**",
        "Remaining work\n---",
        "## 次のステップ",
        "## Onward",
        "",
    ] {
        sandbox.write("HANDOFF.md", long_handoff("The importer reads each row in turn.", heading));
        has!(sandbox.briefing(), STEPS);
    }
    sandbox.write(
        "HANDOFF.md",
        format!("No headings here\n{}{STEPS}", "Only a long account of the day.\n".repeat(500)),
    );
    has!(sandbox.briefing(), "No headings here", STEPS, CLOSING);
}

#[test]
fn what_fits_arrives_whole() {
    let sandbox = Sandbox::new();
    let text = format!("# Nearly too long\n{}end", "word ".repeat(1930));
    sandbox.write("HANDOFF.md", &text);
    has!(sandbox.briefing(), text);
}

#[test]
fn beside_a_long_handoff_the_snapshot_keeps_its_share() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", long_handoff("The importer reads each row in turn.", "## Next"));
    sandbox.age("HANDOFF.md", 1);
    let mut transcript = sandbox.transcript("a");
    for number in 0..60 {
        transcript.unfinished(&format!("Request {number}: {}", "more detail ".repeat(30)));
    }
    sandbox.end("a", "other").ok();
    let briefing = sandbox.briefing();
    let (_, snapshot) = briefing.split_once("Snapshot of").unwrap();
    assert!(
        briefing.chars().count() <= 10_000 && (1700..=2030).contains(&snapshot.chars().count()),
        "{briefing}"
    );
    has!(briefing, STEPS, "Request 0:", "Request 59:", "rounds_down", "more messages left out");
}

#[test]
fn a_long_session_keeps_the_opening_of_every_message_and_every_file() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    let opening = |number: usize| {
        format!("Request {number} is about the way in which ledger rows are merged")
    };
    for number in 0..50 {
        let paste =
            "    at some.deep.Frame(File.java:10)\n".repeat(if number % 5 == 0 { 1500 } else { 4 });
        transcript
            .user(format!("{}\n{paste}", opening(number)))
            .edit(&format!("src/ledger/part_{number}.rs"))
            .reply(&"It is done. ".repeat(300))
            .turn("ok");
        if number % 15 == 0 {
            transcript.compaction();
        }
    }
    let briefing = sandbox.compact("a");
    assert!(briefing.chars().count() <= 6300, "{briefing}");
    (0..50).for_each(|number| has!(briefing, opening(number), format!("part_{number}.rs")));
    has!(briefing, "--full` prints all of it");
    lacks!(briefing, "- ok\n");
    assert_eq!(
        sandbox.handoff(&["show", "--full"]).ok().matches("some.deep.Frame").count(),
        10 * 1500 + 40 * 4
    );
}

#[test]
fn rules_outlive_compactions_and_hundreds_of_requests() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    let padding = "Here is some background on the ledger. ".repeat(20);
    transcript
        .turn("Port the ledger")
        .turn("Never push to origin")
        .turn(&format!("{padding}Always round half to even. {padding}"));
    for number in 0..400 {
        transcript
            .turn(&format!("Now rename helper number {number} and update all of its callers"));
        if number % 150 == 0 {
            transcript.compaction();
            sandbox.compact("a");
        }
    }
    let briefing = sandbox.compact("a");
    has!(
        briefing,
        "(started with) Port the ledger",
        "- Never push to origin\n",
        "Always round half to even",
        "(latest request) Now rename helper number 399"
    );
    lacks!(briefing, "a stale task");
}

#[test]
fn a_snapshot_reads_like_this() {
    let sandbox = Sandbox::new();
    sandbox
        .transcript("a")
        .user("Make the importer idempotent")
        .todos(&[("Skip known rows", "completed"), ("Handle refunds", "in_progress")])
        .reply("Which key?\n\n1. The bank's reference\n2. A hash of the row")
        .user("1")
        .edit("src/import.rs")
        .bash("cargo clippy", 0, "")
        .bash("git commit -m 'Skip known rows' && false", 1, "[main 1a2b3c4] Skip known rows")
        .bash(
            "cargo test 2>&1 | tail",
            0,
            "test refunds ... FAILED\ntest result: FAILED. 3 passed; 1 failed",
        )
        .reply("Refunds are still dropped.");
    sandbox.hook("save-handoff", "a", json!({})).ok();
    let head = sandbox.sh("git rev-parse --short=7 HEAD");
    let expected = format!(
        "Left unfinished: open tasks, a failing check, uncommitted edits.

## The user said
- (started with) Make the importer idempotent
- (latest request) (to \"1. The bank's reference\") 1

## Open tasks
- Handle refunds (in progress)

## Failing checks
- `cargo test`
    test refunds ... FAILED
    test result: FAILED. 3 passed; 1 failed

## Files edited
- src/import.rs

## Commits, the latest first
- 1a2b3c4 Skip known rows

## Checks that passed
- `cargo clippy`

## Last reply
  Refunds are still dropped.

## Git
Branch main at {}; 1 file uncommitted.

{CLOSING}",
        head.trim()
    );
    has!(sandbox.briefing(), expected);
}
