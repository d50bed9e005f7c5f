//! Work begun in one agent carries on in another.

use crate::agents::{self, Agent};
use crate::claude::{failing_work, workshop};
use crate::mock::{Kind, call, text};
use crate::rig::Rig;
use crate::support::{OPENING, draft};
use crate::{has, lacks};

const PROMPT: &str = "Round totals half to even. Never push.";
const REQUEST: &str = "The context will soon be compacted";

fn with_all_agents() -> Rig {
    let mut rig = workshop();
    agents::add_all(&mut rig);
    rig
}

#[test]
fn one_piece_of_work_goes_through_five_agents_and_back() {
    let rig = with_all_agents();
    rig.sandbox.handoff(&["doctor"]).ok();
    let claude = rig.claude();
    claude.say(PROMPT, failing_work(&rig, "totals.py"));
    claude.exit("/exit");

    let mut failing = "test_rounding".to_owned();
    for agent in [Agent::Codex, Agent::Gemini, Agent::Copilot, Agent::OpenCode] {
        let terminal = agent.start(&rig);
        let steps = [agent.shell(&format!("NAME={agent:?} make test")), text("It still fails.")];
        has!(terminal.say("continue", steps), OPENING, "Never push", failing);
        terminal.exit(agent.exit_command());
        failing = format!("test_{agent:?}");
    }
    let request = rig.claude().say("continue", []);
    has!(request, "Snapshot of 5 sessions", "Never push", failing);
    lacks!(request, "test_rounding", "not loaded");
    lacks!(rig.sandbox.handoff(&["doctor"]).ok(), "Logged");
}

/// The work outlives a compaction, `/clear` and a kill.
fn assert_work_survives(agent: Agent, compact: &str) {
    let rig = with_all_agents();
    let terminal = agent.start(&rig);
    // A client will not compact a context that is shorter than its summary.
    let long_reply: String = (0..200).map(|case| format!("Case {} fails. ", case * 37)).collect();
    let failure = |name: &str| [agent.shell(&format!("NAME={name} make test")), text(&long_reply)];
    terminal.say(PROMPT, failure("first"));
    terminal.say("Try it once more", failure("second"));

    terminal.enter(compact);
    terminal.wait("the compaction", || !rig.mock.requests(Kind::Compaction).is_empty());
    terminal.settle();
    has!(terminal.say("Go on after the compaction", []), OPENING, "Never push", "test_second");

    terminal.enter(agent.clear_command());
    terminal.settle();
    let request = terminal.say("continue", failure("third"));
    has!(request, OPENING, "Never push", "test_second");

    terminal.kill();
    has!(rig.sandbox.briefing(), "Never push", "test_third");
}

#[test]
fn work_in_gemini_survives() {
    assert_work_survives(Agent::Gemini, "/compress");
}

#[test]
fn work_in_copilot_survives() {
    assert_work_survives(Agent::Copilot, "/compact");
}

#[test]
fn work_in_opencode_survives() {
    assert_work_survives(Agent::OpenCode, "/compact");
}

#[test]
fn work_in_codex_survives() {
    assert_work_survives(Agent::Codex, "/compact");
}

#[test]
fn codex_files_a_checkpoint_in_its_sandbox_before_it_compacts() {
    let (rig, codex) = (with_all_agents(), Agent::Codex);
    let save =
        "handoff save --checkpoint <<'END_OF_HANDOFF_7Q4Z'\n# The checkpoint\nEND_OF_HANDOFF_7Q4Z";
    rig.mock.react(REQUEST, codex.shell(save));
    let sizes = [160_000, 175_000, 180_000, 185_000, 201_000];
    let steps = sizes.map(|tokens| codex.shell("touch ~/outside").at(tokens));
    codex.start(&rig).say(PROMPT, steps.into_iter().chain([text("Finished.")]));
    assert!(!rig.sandbox.path("~/outside").exists());
    let contexts = rig.mock.requests(Kind::Compaction);
    assert_eq!(
        Vec::from_iter(contexts.iter().map(|context| context.matches(REQUEST).count())),
        [1]
    );
    has!(rig.mock.last(), OPENING, "\n\n# The checkpoint", PROMPT);
}

/// A conversation that is resumed has its briefing, and the skill's argument counts as typed.
fn assert_resumes_and_takes_an_argument(agent: Agent, skill: &str) {
    let rig = with_all_agents();
    rig.sandbox.save(&draft("Totals", "Convert the report"));
    let terminal = agent.start(&rig);
    has!(terminal.say("continue", [text("Starting on it.")]), "Convert the report");
    terminal.exit(agent.exit_command());

    let terminal = agent.resume(&rig, "Starting on it.");
    let request = terminal.say("Go on from there", [agent.shell("make test"), text("It fails.")]);
    assert_eq!(request.matches(OPENING).count(), 1, "{request}");
    let typed = format!("{skill} the tax line");
    has!(terminal.say(&typed, [text("I will write it.")]), "## Writing one", "the tax line");
    terminal.exit(agent.exit_command());

    let shown = rig.sandbox.handoff(&["show", "--full"]).ok();
    has!(shown, "- Agent: It fails.\n", format!("- User: {typed}\n- Agent: I will write it."));
    lacks!(shown, "Writing one", "interrupted", "Skipped");
}

#[test]
fn gemini_resumes_and_takes_an_argument() {
    assert_resumes_and_takes_an_argument(Agent::Gemini, "/handoff");
}

#[test]
fn copilot_resumes_and_takes_an_argument() {
    assert_resumes_and_takes_an_argument(Agent::Copilot, "/handoff");
}

#[test]
fn opencode_resumes_and_takes_an_argument() {
    assert_resumes_and_takes_an_argument(Agent::OpenCode, "/handoff");
}

#[test]
fn codex_resumes_and_takes_an_argument() {
    assert_resumes_and_takes_an_argument(Agent::Codex, "$handoff");
}

#[test]
fn claude_resumes_and_takes_an_argument() {
    let rig = workshop();
    rig.sandbox.save(&draft("Totals", "Convert the report"));
    let terminal = rig.claude();
    terminal.say("continue", [text("Starting on it.")]);
    terminal.exit("/exit");
    let terminal = rig.claude_with("--continue");
    let request = terminal.say("/handoff the tax line", [text("I will write it.")]);
    assert_eq!(request.matches(OPENING).count(), 1);
    terminal.exit("/exit");
    has!(rig.sandbox.handoff(&["show", "--full"]).ok(), "- User: /handoff the tax line\n");
}

#[test]
fn a_slow_check_in_copilot_has_its_result() {
    let (rig, copilot) = (with_all_agents(), Agent::Copilot);
    let poll = call("read_bash", serde_json::json!({ "shellId": "0", "delay": 20 }));
    let terminal = copilot.start(&rig);
    terminal.say(PROMPT, [copilot.shell("sleep 33; make test"), poll, text("It fails.")]);
    has!(rig.mock.last(), "is still running");
    terminal.exit("/exit");
    has!(rig.sandbox.briefing(), "## Failing checks", "test_rounding");
}
