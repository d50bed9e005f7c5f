//! A briefing fits its cap, and keeps what matters most.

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
    let text = format!("# Nearly too long\n{}end", "word ".repeat(1895));
    sandbox.write("HANDOFF.md", &text);
    has!(sandbox.briefing(), text);
}

#[test]
fn beside_a_long_handoff_the_snapshot_keeps_what_matters_most() {
    let sandbox = Sandbox::new();
    let handoff = long_handoff("The importer reads each row in turn.", "## Next");
    sandbox.handoff(&["save"]).within("a").stdin(handoff).ok();
    let mut transcript = sandbox.transcript("a");
    for number in 0..60 {
        transcript.unfinished(&format!("Request {number}: {}", "more detail ".repeat(30)));
    }
    sandbox.end("a", "other").ok();
    let briefing = sandbox.briefing();
    assert!(briefing.chars().count() <= 10_000);
    has!(briefing, STEPS, "ON CONFLICT", "Request 0:", "Request 59:", "rounds_down");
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
    assert!(briefing.chars().count() <= 6500, "{briefing}");
    (0..50).for_each(|number| has!(briefing, opening(number), format!("part_{number}.rs")));
    has!(briefing, "--full` has all");
    assert!(briefing.matches(": ok\n").count() <= 1);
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
        "User: Port the ledger",
        "User: Never push to origin\n",
        "Always round half to even",
        "(latest request): Now rename helper number 399"
    );
    lacks!(briefing, "a stale task");
}
