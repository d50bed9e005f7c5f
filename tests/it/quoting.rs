//! A briefing changes nothing that it quotes, cuts nothing out of its sense, and names nothing that
//! is gone.

use handoff_core::text::abridge::Blocks;
use serde_json::json;

use crate::support::{Sandbox, draft};
use crate::{has, lacks};

#[test]
fn an_item_keeps_its_lead_in_and_a_lead_in_never_stands_alone() {
    let reply = "Both were weighed.\n\nTake this:\n\n- plain files\n  - one per key\n\n\
                 ## Stay away from\n\n1. `legacy_kv`\n2. the cloud, which costs far too much for us\n\n\
                 Run it as:\n\n```sh\n# no heading\n\nmake  store\n```\n\nShall I begin?";
    let pairs = [
        ("plain files", "Take this:"),
        ("one per", "plain files"),
        ("legacy_kv", "Stay away"),
        ("cloud", "legacy_kv"),
        ("make", "Run it as:"),
    ];
    for limit in 30..300 {
        let short = Blocks::of(reply).within(limit);
        for (item, lead_in) in pairs {
            assert!(!short.contains(item) || short.contains(lead_in), "{short}");
        }
        for (lead_in, item) in [
            ("Take this:", "plain files"),
            ("Stay away", "legacy_kv"),
            ("Run it as:", "\n\nmake  store\n```"),
        ] {
            assert!(!short.contains(lead_in) || short.contains(item), "{short}");
        }
        assert!(
            short.contains("[…]") || short.contains("store") && short.contains("cloud"),
            "{short}"
        );
    }
}

#[test]
fn one_enormous_block_is_cut_at_a_line_says_so_and_leaves_no_fence_open() {
    let rows = "| a row | of cells |\n".repeat(900);
    let in_item = format!("Done.\n\n1. ```sh\n{rows}```");
    for reply in
        [format!("```\n{rows}```"), in_item, rows.clone(), "A sentence of prose. ".repeat(900)]
    {
        let briefing = Sandbox::new().after(|work| work.user("Show it").edit("a.rs").reply(&reply));
        has!(briefing, "[…]");
        assert!(briefing.len() < 10_000 && briefing.matches("```").count().is_multiple_of(2));
        assert_eq!(briefing.matches("| a row").count(), briefing.matches("of cells |\n").count());
    }
}

#[test]
fn the_last_two_replies_are_whole_and_remarks_go_once_their_turn_is_answered() {
    let reply = |name: &str| format!("{}So it is  **{name}**.", "One more finding.\n".repeat(90));
    let briefing = Sandbox::new().after(|work| {
        for name in ["oldest", "older", "previous", "latest"] {
            work.user(format!("Look for the {name} one"))
                .remark("The cause is surely the missing index on orders.");
            work.edit("a.rs").user("and mind the logs").remark("Hm, no.").reply(&reply(name));
        }
        work.turn("thanks")
    });
    has!(briefing, reply("previous").replace('\n', "\n  "), reply("latest").replace('\n', "\n  "));
    lacks!(briefing, "missing index");
}

#[test]
fn a_turn_that_was_cut_off_keeps_its_findings_its_last_edit_and_its_last_error() {
    let briefing = Sandbox::new().after(|work| {
        work.user("Speed it up").remark("Let me look at the query.").edit("first.rs");
        work.remark("The index is missing.").bash(
            "psql -f plan.sql",
            1,
            "ERROR: no relation orders",
        );
        work.remark("No, the table is.").edit("second.rs").call(
            "Grep",
            json!({ "pattern": "needle_name" }),
            false,
            "",
            json!({}),
        )
    });
    has!(
        briefing,
        "index is missing",
        "No, the table is",
        "Edited second.rs",
        "which failed: ERROR: no relation"
    );
    lacks!(briefing, "Let me look", "needle_name");
}

#[test]
fn no_file_or_commit_that_is_gone_is_named() {
    let sandbox = Sandbox::new();
    let briefing = sandbox.after(|work| {
        work.user("Cap it").edit("kept.rs").edit("first_try.rs").edit("thoughts/scratch/probe.py");
        work.call("Write", json!({ "file_path": "/private/tmp/x/pad.py" }), false, "ok", json!({}));
        for step in [
            "rm first_try.rs",
            "git add kept.rs && git commit -m Rough",
            "git commit --amend -m 'Cap bursts'",
        ] {
            work.bash(step, 0, &sandbox.sh(step));
        }
        work.bash("pytest first_try.rs", 1, "1 failed");
        work.bash("git -C /elsewhere commit -m Foreign", 0, "[main 1a2b3c4] Foreign").reply("Done.")
    });
    has!(briefing, "kept.rs", "Cap bursts");
    lacks!(briefing, "first_try", "probe.py", "pad.py", "Rough", "Foreign");
    sandbox.sh("git checkout -qb other");
    lacks!(sandbox.handoff(&["resume", "Cap"]).ok(), "first_try");
}

#[test]
fn a_pull_request_is_named_if_the_session_opened_it_or_it_is_at_a_remote() {
    let sandbox = Sandbox::new();
    sandbox.sh("git remote add origin git@forge.example:acme/app.git");
    let briefing = sandbox.after(|work| {
        work.user("Review it").edit("a.rs");
        work.bash("gh pr view 31 --comments", 0, "[walk](https://bot.example/acme/app/pull/31)");
        work.bash("gh issue view 9", 0, "See https://forge.example/acme/app/pull/3");
        work.bash("gh pr view 32", 0, "url: https://forge.example/acme/app/pull/32");
        work.bash("gh pr create --fill", 0, "https://forge.example/upstream/app/pull/7")
            .reply("Done.")
    });
    has!(briefing, "acme/app/pull/32", "upstream/app/pull/7");
    lacks!(briefing, "bot.example", "pull/3\n");
}

#[test]
fn a_failure_that_no_command_owns_is_the_chains() {
    let chain = "pnpm exec tsc | tail -3 && pnpm biome check . | tail -3";
    let briefing = Sandbox::new().after(|work| {
        work.user("Lint").bash(chain, 0, "  × Some errors were emitted.").reply("Red.")
    });
    has!(briefing, "- `pnpm exec tsc … pnpm biome check .`\n    × Some");
}

#[test]
fn the_recap_opens_the_briefing_unless_work_came_after_it() {
    let recap = json!({ "type": "system", "subtype": "away_summary", "content": "Next: the header. (disable recaps in /config)" });
    has!(
        Sandbox::new().after(|work| work.unfinished("Cap it").record(recap.clone())),
        "recap: Next: the header.\n"
    );
    lacks!(
        Sandbox::new().after(|work| work.turn("Cap it").record(recap).unfinished("Now log it")),
        "recap"
    );
}

#[test]
fn words_given_while_approving_or_refusing_are_the_users_however_they_begin() {
    let refusal =
        "The user doesn't want to proceed. To tell you how, the user said:\nThe user table stays";
    let briefing = Sandbox::new().after(|work| {
        work.user("Fetch them").assistant(
            json!({ "type": "tool_use", "id": "t", "name": "Bash", "input": { "command": "ls" } }),
            "tool_use",
        );
        work.unattributed(json!([
            { "tool_use_id": "t", "type": "tool_result", "content": "[]" },
            { "type": "text", "text": "fine, but fetch every page" },
        ]));
        work.call("Bash", json!({ "command": "dropdb" }), true, refusal, json!({})).reply("Done.")
    });
    has!(briefing, "(approving a tool call): fine, but fetch every page", "The user table stays");
}

#[test]
fn code_in_a_handoff_is_quoted_as_it_is_and_a_ticked_box_stays_ticked() {
    let sandbox = Sandbox::new();
    let step = "Assert `send_handoff(x) == 0` with `RETRIES=3`";
    sandbox.save(
        &(draft("Job", step)
            + "- [X] Write the parser\n- [ ] Test the parser\n```\n- [ ] parser\n```\n"),
    );
    sandbox.handoff(&["note", "--tick", "parser", "tested"]).ok();
    has!(sandbox.briefing(), step, "- [X] Write the parser\n- [x] Test the parser");
}

#[test]
fn a_journal_gives_its_newest_entry_and_not_its_undated_leftovers() {
    let lines = "- a long line about the work in this part of the project\n".repeat(30);
    let entries = (11..28)
        .rev()
        .map(|day| format!("## 2026-04-{day}\n{lines}### Not done\n- Left on {day}\n"));
    let leftovers =
        (1..30).map(|n| format!("## Session {n}\n{lines}### Next session plan\n- Old plan\n"));
    let sandbox = Sandbox::new();
    sandbox.write(
        "HANDOFF.md",
        format!("# Log\n{}## Rules\n- Never push\n", String::from_iter(entries.chain(leftovers))),
    );
    has!(sandbox.briefing(), "Left on 27", "Never push");
    lacks!(sandbox.briefing(), "Old plan");
}

#[test]
fn the_rounds_of_one_reply_do_not_add_up_to_a_full_context() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    let round = |kind: &str, tokens: u32| json!({ "type": kind, "input_tokens": tokens });
    let rounds =
        [round("message", 41_000), round("advisor_message", 80_000), round("message", 43_000)];
    for (iterations, reminds) in [(json!(rounds), false), (json!([]), true)] {
        let usage = json!({ "input_tokens": 84_000, "iterations": iterations });
        session
            .turn("Cap it")
            .record(json!({ "type": "assistant", "message": { "content": [], "usage": usage } }));
        let said = session.hook("watch-context", json!({ "hook_event_name": "Stop" })).ok();
        assert_eq!(said.contains("/handoff"), reminds, "{said}");
    }
}

#[test]
fn nothing_from_after_a_gap_seems_to_speak_of_what_is_before_it() {
    let long = "It has many merits. ".repeat(30);
    let reply =
        format!("One way is to drop the table.\n\nAnother is a column. {long}\n\nI took this one.");
    assert_eq!(Blocks::of(&reply).within(300), "One way is to drop the table.\n[…]");
    let reply =
        format!("Summary.\n\nNone of it was done. {long}\n\n## Move\nAll rows.\n## Keys\nNew.");
    assert_eq!(Blocks::of(&reply).within(300), "Summary.\n[…]");
    let reply = format!(
        "## For\n- It is quick to set up, and all of us know it well by now.\n## Against\n{long}"
    );
    has!(Blocks::of(&reply).within(240), "It is quick", "[… left out: Against]");
}

#[test]
fn a_request_after_a_pasted_log_is_kept_without_the_clients_marks() {
    let log = "ERROR the worker went wrong\n".repeat(300);
    let pasted = format!(
        "<pasted_content id=\"07e1\">\n{log}</pasted_content id=\"07e1\">\nFix only the retries"
    );
    let briefing = Sandbox::new().after(|work| work.unfinished("Look").turn(&pasted));
    has!(briefing, "(latest request): ERROR", "Fix only the retries");
    lacks!(briefing, "pasted_content");
}

#[test]
fn a_long_list_of_steps_that_are_done_does_not_push_out_the_open_one() {
    let sandbox = Sandbox::new();
    let done = "- [x] A step that was done some time ago, and is told at length\n".repeat(200);
    sandbox.write(
        "HANDOFF.md",
        format!("# Job\n## Next steps\n{done}- [ ] The open one\n## Gotchas\n- None\n"),
    );
    has!(sandbox.briefing(), "The open one");
}
