//! The handoff gets written before compaction, and the user's words outlive it.

use serde_json::{Value, json};

use crate::mock::{Kind, SUBAGENT, Step, bash, call, text, too_long};
use crate::rig::Rig;
use crate::support::OPENING;
use crate::{has, lacks};

pub const REQUEST: &str = "The context will soon be compacted";
const REMINDER: &str = "This is a good moment for /handoff";

/// Two calls in parallel, which take long enough for the client to write its transcript.
fn work(tokens: u64) -> Step {
    bash("sleep 0.3").and("Bash", json!({ "command": "echo two" })).at(tokens)
}

fn checkpoint(title: &str) -> Step {
    bash(&format!("handoff save --checkpoint <<'EOF'\n# {title}\nEOF"))
}

/// How often the model was asked in the context that each compaction, and then the last request, saw.
fn asks(rig: &Rig) -> Vec<usize> {
    let contexts = rig.mock.requests(Kind::Compaction).into_iter().chain([rig.mock.last()]);
    contexts.map(|context| context.matches(REQUEST).count()).collect()
}

fn after_last_compaction(rig: &Rig) -> String {
    let log = rig.mock.log();
    let compaction = log
        .iter()
        .rposition(|(kind, _)| *kind == Kind::Compaction)
        .expect("the client did not compact");
    log.into_iter().skip(compaction).find(|(kind, _)| *kind == Kind::Main).unwrap().1
}

#[test]
fn each_cycle_has_one_reminder_and_one_request() {
    let rig = Rig::new(json!({ "autoCompactWindow": 200_000 }));
    let terminal = rig.claude();
    terminal.say("Port the ledger. Never push to origin.", [text("Begun.").at(60_000)]);
    for cycle in 1..=2 {
        let (requests, reminders) =
            (rig.mock.requests(Kind::Main).len(), terminal.screen().matches(REMINDER).count());
        terminal.say(&format!("Step one of round {cycle}"), [work(71_000), text("One.")]);
        assert_eq!(
            terminal.screen().matches(REMINDER).count(),
            reminders + 1,
            "{}",
            terminal.screen()
        );
        terminal.say(&format!("Step two of round {cycle}"), [text("Two.").at(80_000)]);
        assert_eq!(
            terminal.screen().matches(REMINDER).count(),
            reminders + 1,
            "{}",
            terminal.screen()
        );
        assert_eq!(rig.mock.requests(Kind::Main).len(), requests + 3);

        let title = format!("The checkpoint of round {cycle}");
        rig.mock.react(REQUEST, checkpoint(&title));
        let steps = [120_000, 135_000, 145_000, 150_000, 155_000, 160_000, 168_000].map(work);
        terminal.say(
            &format!("The long step of round {cycle}"),
            steps.into_iter().chain([text("Finished.").at(30_000)]),
        );
        has!(
            after_last_compaction(&rig),
            OPENING,
            format!("\n\n# {title}"),
            "(started with) Port the ledger. Never push to origin."
        );
    }
    assert_eq!(asks(&rig), [1, 1, 0]);
    has!(rig.mock.requests(Kind::Compaction)[0], "keep the reason for each decision");
    assert!(rig.sandbox.list().iter().all(|record| record["current"] == false));
}

/// The model is asked just past 85% of `point`, and the client compacts only after `last_straw`.
fn assert_compaction_point(settings: Value, point: u64, last_straw: Step) {
    let rig = Rig::new(settings);
    let terminal = rig.claude();
    let turn = |tokens: u64| {
        terminal.say(&format!("Work up to {tokens}"), [work(tokens), work(tokens), text("Done.")])
    };
    // A session whose first request is already large is given a larger window.
    turn(20_000);
    turn(point * 85 / 100 - 1000);
    assert_eq!(asks(&rig), [0]);
    turn(point * 85 / 100 + 1000);
    turn(point - 2000);
    assert_eq!(asks(&rig), [1]);
    terminal.say("And a little more", [last_straw, text("Done.")]);
    // After a refusal, the client keeps the latest messages out of the summary.
    assert!(matches!(asks(&rig)[..], [1, 0] | [0, 1]), "{:?}", asks(&rig));
    has!(after_last_compaction(&rig), OPENING, "(started with) Work up to 20000");
}

#[test]
fn the_default_model_compacts_where_we_expect() {
    assert_compaction_point(json!({}), 367_000, work(368_000));
}

#[test]
fn a_200k_model_is_asked_before_the_api_refuses_it() {
    assert_compaction_point(json!({ "model": "claude-sonnet-4-5" }), 167_000, too_long());
}

#[test]
fn a_percentage_override_compacts_where_we_expect() {
    assert_compaction_point(
        json!({ "autoCompactWindow": 300_000, "env": { "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50" } }),
        140_000,
        work(141_000),
    );
}

#[test]
fn a_subagent_a_print_run_and_the_off_settings_get_nothing() {
    let long_turn = || [work(150_000), work(155_000), text("Done.")];
    let rig = Rig::new(json!({ "autoCompactWindow": 200_000 }));
    rig.mock.script(long_turn());
    rig.sandbox.command("claude").args(&["-p", "Work unattended"]).ok();
    assert!(rig.mock.is_played());

    rig.mock.script_subagent(long_turn());
    let terminal = rig.claude();
    let delegate = call(
        "Agent",
        json!({ "description": "help", "prompt": SUBAGENT, "subagent_type": "general-purpose" }),
    );
    terminal.say("Delegate it", [delegate.at(20_000), text("Delegated.")]);
    terminal.wait("the subagent", || rig.mock.requests(Kind::Subagent).len() >= 3);
    terminal.settle();
    lacks!(terminal.screen(), REMINDER);
    lacks!(rig.mock.log().into_iter().map(|(_, text)| text).collect::<String>(), REQUEST);

    let rig = Rig::new(
        json!({ "autoCompactWindow": 200_000, "env": { "HANDOFF_REMIND_AT": "off", "HANDOFF_WRITE_AT": "off" } }),
    );
    let terminal = rig.claude();
    terminal.say("Work for long", long_turn());
    lacks!(terminal.screen() + &rig.mock.last(), REMINDER, REQUEST);
}
