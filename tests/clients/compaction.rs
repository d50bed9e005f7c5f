//! Claude Code's own compaction, and resets.

use serde_json::{Value, json};

use crate::mock::{Kind, SUBAGENT, SUMMARY, Step, api_error, bash, call, text};
use crate::rig::Rig;
use crate::support::{OPENING, made_up_key};
use crate::{has, lacks};

const PROMPT: &str = "Port the ledger. Never push to origin.";
const REMINDER: &str = "This is a good moment for /handoff";

/// Two calls in parallel, which take long enough for the client to write its transcript.
fn work(label: &str, tokens: u64) -> Step {
    bash("sleep 0.3")
        .and("Bash", json!({ "command": format!("echo result of {label}") }))
        .at(tokens)
}

fn handoff(number: usize) -> Step {
    text(&format!("# Handoff: Ledger\n## Next Steps\n1. Take step {number}"))
}

fn resetting_at(size: &str) -> Value {
    json!({ "env": { "HANDOFF_RESET_AT": size } })
}

/// The first request after each compaction.
fn after_compactions(rig: &Rig) -> Vec<String> {
    let log = rig
        .mock
        .log()
        .into_iter()
        .filter(|(kind, _)| matches!(kind, Kind::Main | Kind::Compaction));
    let log = Vec::from_iter(log);
    let follows =
        |pair: &&[(Kind, String)]| pair[0].0 == Kind::Compaction && pair[1].0 == Kind::Main;
    log.windows(2).filter(follows).map(|pair| pair[1].1.clone()).collect()
}

/// One turn in which the context fills `times` times.
fn long_turn(times: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for round in 1..=times {
        // The client gives up on a context that refills within three turns.
        steps.extend([20_000, 30_000, 40_000, 50_000].map(|tokens| work("early work", tokens)));
        steps.push(work(&format!("round {round}"), 72_000));
    }
    steps.extend([work("the rest", 20_000), text("Finished.")]);
    steps
}

fn assert_three_resets(rig: &Rig) {
    let requests = after_compactions(rig);
    assert_eq!(requests.len(), 3);
    for (round, request) in (1..).zip(requests) {
        has!(request, format!("Take step {round}"), PROMPT, format!("result of round {round}"));
        lacks!(request, format!("Take step {}", round - 1));
        assert_eq!(request.matches(OPENING).count(), 1);
    }
}

#[test]
fn one_prompt_runs_through_three_resets_also_in_plan_mode() {
    for arguments in ["", "--permission-mode plan"] {
        let rig = Rig::new(resetting_at("70k"));
        rig.mock.script_fork((1..=3).map(handoff));
        let terminal = rig.claude_with(arguments);
        terminal.say(PROMPT, long_turn(3));
        assert_three_resets(&rig);
        assert_eq!(rig.mock.last().contains("Plan mode is"), !arguments.is_empty());
        has!(terminal.screen(), "Context reset with the handoff \"Ledger\"");
        lacks!(terminal.screen(), REMINDER);
        lacks!(rig.sandbox.handoff(&["doctor"]).ok(), "Logged");
    }
}

#[test]
fn a_print_run_resets_too() {
    let rig = Rig::new(resetting_at("70k"));
    rig.mock.script_fork((1..=3).map(handoff));
    rig.mock.script(long_turn(3));
    has!(rig.sandbox.command("claude").args(&["-p", PROMPT]).ok(), "Finished.");
    assert_three_resets(&rig);
}

#[test]
fn a_size_that_is_too_small_is_raised_and_text_after_compact_reaches_the_model() {
    let rig = Rig::new(resetting_at("20k"));
    rig.mock.script_fork([handoff(1)]);
    let terminal = rig.claude();
    terminal.say(PROMPT, [work("a start", 60_000), text("Begun.")]);
    assert_eq!(terminal.screen().matches("raised to 67k").count(), 1, "{}", terminal.screen());
    assert!(rig.mock.requests(Kind::Fork).is_empty());
    terminal.enter("/compact mind the schema");
    terminal.wait("the compaction", || !rig.mock.requests(Kind::Compaction).is_empty());
    terminal.settle();
    has!(rig.mock.requests(Kind::Fork)[0], "mind the schema");
    has!(terminal.say("Go on", []), "Take step 1");
}

/// The second of two resets fails. The work goes on after the client's own compaction.
fn assert_falls_back(failure: Vec<Step>, cause: &str) {
    let rig = Rig::new(resetting_at("70k"));
    rig.mock.script_fork([handoff(1)].into_iter().chain(failure));
    rig.mock.script(long_turn(2));
    has!(rig.sandbox.command("claude").args(&["-p", PROMPT]).ok(), "Finished.");
    let request = after_compactions(&rig).remove(1);
    has!(request, SUMMARY, PROMPT);
    lacks!(request, "Take step 1");
    has!(rig.sandbox.handoff(&["doctor"]).ok(), "compacted as usual", cause);
}

#[test]
fn an_api_error_ends_in_the_usual_compaction() {
    assert_falls_back(vec![api_error(); 12], "the model gave no handoff");
}

#[test]
fn a_refused_draft_ends_in_the_usual_compaction() {
    assert_falls_back(
        vec![text(&format!("# Handoff: Ledger\nUse {}", made_up_key()))],
        "credential",
    );
}

#[test]
fn a_reply_that_is_no_handoff_ends_in_the_usual_compaction() {
    assert_falls_back(vec![text("I will carry on.")], "was not a handoff");
}

#[test]
fn without_the_binary_or_the_mod_the_client_compacts_as_usual() {
    let without_binary =
        "cd ~/.local/share/handoff && mv bin all && mkdir bin && ln -s \"$PWD\"/all/*-* bin";
    for sabotage in [without_binary, "rm -r ~/.claude/skills/handoff/hooks"] {
        let mut settings = resetting_at("70k");
        settings["autoCompactWindow"] = 100_000.into();
        let mut rig = Rig::new(settings);
        rig.sandbox.sh(sabotage);
        let doctor = rig.sandbox.handoff(&["doctor"]);
        rig.hide_binaries();
        rig.mock.script(long_turn(1));
        has!(rig.sandbox.command("claude").args(&["-p", PROMPT]).ok(), "Finished.");
        has!(after_compactions(&rig)[0], SUMMARY, PROMPT);
        has!(doctor.output().stdout, "the mod did not run");
    }
}

#[test]
fn by_default_a_compaction_costs_no_call_and_its_summary_is_kept() {
    let rig = Rig::new(json!({ "autoCompactWindow": 200_000 }));
    let terminal = rig.claude();
    terminal.say(PROMPT, [text("Begun.").at(60_000)]);
    for tokens in [71_000, 80_000] {
        terminal.say(&format!("Work up to {tokens}"), [work("a step", tokens), text("Done.")]);
        assert_eq!(terminal.screen().matches(REMINDER).count(), 1, "{}", terminal.screen());
    }
    terminal.say("The long step", [work("a step", 168_000), text("Finished.").at(30_000)]);
    assert_eq!([Kind::Fork, Kind::Compaction].map(|kind| rig.mock.requests(kind).len()), [0, 1]);
    has!(rig.mock.requests(Kind::Compaction)[0], "keep the reason for each decision");
    has!(rig.mock.last(), OPENING, PROMPT);
    assert_eq!(rig.mock.last().matches(SUMMARY).count(), 1);
    has!(rig.sandbox.handoff(&["search", SUMMARY]).ok(), "checkpoint", SUMMARY);
}

#[test]
fn a_subagent_gets_no_briefing_and_causes_no_reminder() {
    let rig = Rig::new(json!({}));
    rig.sandbox.save("# Handoff: Totals");
    rig.mock.script_subagent([work("help", 150_000), work("help", 155_000), text("Done.")]);
    let terminal = rig.claude();
    let task =
        json!({ "description": "help", "prompt": SUBAGENT, "subagent_type": "general-purpose" });
    terminal.say("Delegate it", [call("Agent", task).at(20_000), text("Delegated.")]);
    terminal.wait("the subagent", || rig.mock.requests(Kind::Subagent).len() >= 3);
    terminal.settle();
    lacks!(terminal.screen(), REMINDER);
    lacks!(rig.mock.requests(Kind::Subagent).concat(), OPENING);
}

#[test]
fn two_resets_in_a_row_lose_no_tool_result() {
    for is_interactive in [true, false] {
        let rig = Rig::bare(json!({}));
        rig.sandbox.handoff(&["install", "--reset-at", "70k"]).ok();
        rig.mock.script_fork((1..=2).map(handoff));
        let steps = [20_000, 30_000, 72_000].map(|tokens| work("early work", tokens));
        let steps =
            steps.into_iter().chain([work("the last step", 72_000), text("Finished.").at(20_000)]);
        if is_interactive {
            rig.claude().say(PROMPT, steps);
        } else {
            rig.mock.script(steps);
            rig.sandbox.command("claude").args(&["-p", PROMPT]).ok();
        }
        let request = rig.mock.last();
        has!(request, "Take step 2", PROMPT);
        assert!(request.lines().any(|line| line == "result of the last step"), "{request}");
    }
}
