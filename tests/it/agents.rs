//! Copilot CLI, Gemini CLI and OpenCode, as they really write their transcripts.

use serde_json::{Value, json};

use crate::recorded::recording;
use crate::support::{Sandbox, draft};
use crate::{has, lacks};

const FAILURE: &str = "FAILED tests/test_totals.py::test_rounding\n1 failed";

/// What `show` makes of a recording's first row, and then these.
fn shown(client: &str, rows: &[Value]) -> String {
    let sandbox = Sandbox::without_git();
    let header = sandbox.read(recording(client)).lines().next().unwrap().to_owned();
    let rows = String::from_iter(rows.iter().map(|row| format!("{row}\n")));
    let path = sandbox.write("~/t.jsonl", format!("{header}\n{rows}"));
    sandbox.handoff(&["show", "--full", "--transcript", path.to_str().unwrap()]).ok()
}

fn copilot(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data, "id": fastrand::u64(..), "timestamp": chrono::Utc::now() })
}

fn copilot_tool(name: &str, arguments: Value, content: &str) -> [Value; 2] {
    let id = fastrand::u64(..).to_string();
    let result = json!({ "toolCallId": id, "success": true, "result": { "content": content } });
    [
        copilot(
            "tool.execution_start",
            json!({ "toolCallId": id, "toolName": name, "arguments": arguments }),
        ),
        copilot("tool.execution_complete", result),
    ]
}

fn gemini(kind: &str, content: Value) -> Value {
    json!({ "id": fastrand::u64(..).to_string(), "timestamp": chrono::Utc::now(), "type": kind, "content": content })
}

fn opencode(role: &str, part: Value) -> Value {
    let time = json!({ "created": chrono::Utc::now().timestamp_millis() });
    json!({ "info": { "id": "msg_1", "role": role, "finish": "stop", "time": time }, "parts": [part] })
}

#[test]
fn a_resumed_conversation_is_briefed_again_where_the_client_drops_the_briefing() {
    for (client, drops) in
        [("copilot", true), ("gemini", true), ("opencode", true), ("codex", false)]
    {
        let sandbox = Sandbox::new();
        let hook = |binary: &str, source: &str| {
            sandbox.hook(binary, "a", json!({ "source": source })).args(&["--client", client]).ok()
        };
        sandbox.save(&draft("Totals", "Fix the halves"));
        has!(hook("load-handoff", "startup"), "Fix the halves");
        sandbox.session().save("Footer", "Mend the year");
        let again = hook("load-handoff", "resume");
        assert_eq!(again.contains("Fix the halves"), drops, "{client}: {again}");
        lacks!(again, "Mend the year");
        // Gemini replaces its history after the start, so the next prompt brings the briefing.
        let prompt = json!({ "hook_event_name": "BeforeAgent", "prompt": "Go on" });
        let later = sandbox.hook("watch-context", "a", prompt).args(&["--client", client]).ok();
        assert_eq!(later.contains("Fix the halves"), client == "gemini", "{client}");
    }
}

#[test]
fn copilots_slow_check_ends_in_a_poll_or_a_notice() {
    let running = "<command with shellId: 4 is still running after 30 seconds. The command is still running.>";
    let mut rows = vec![copilot("user.message", json!({ "content": "Run them" }))];
    rows.extend(copilot_tool("bash", json!({ "command": "pytest" }), &format!("....\n{running}")));
    rows.extend(copilot_tool("read_bash", json!({ "shellId": "4" }), running));
    lacks!(shown("copilot", &rows), "Failing");

    let kind = json!({ "type": "shell_completed", "shellId": "4", "exitCode": 1 });
    rows.push(copilot("system.notification", json!({ "kind": kind })));
    has!(shown("copilot", &rows), "## Failing checks\n- `pytest`");
    let ended = format!("{FAILURE}\n<shellId: 4 completed with exit code 1>");
    rows.extend(copilot_tool("read_bash", json!({ "shellId": "4" }), &ended));
    has!(shown("copilot", &rows), "    FAILED tests/test_totals.py");
    lacks!(shown("copilot", &rows), "shellId");
}

#[test]
fn opencodes_expanded_skill_is_what_the_user_typed() {
    let text = "# Handoff\n\nRun one command.\n\n\nBase directory for this skill: /h/.agents/skills/handoff\n\
                Relative paths in this skill (e.g., scripts/) are relative to this base directory.\n\nthe report";
    let shown = shown("opencode", &[opencode("user", json!({ "type": "text", "text": text }))]);
    has!(shown, "- User: /handoff the report");
    lacks!(shown, "Run one command");
}

#[test]
fn geminis_placeholder_is_no_reply() {
    let placeholder =
        json!([{ "text": "[The previous response was interrupted before it completed.]" }]);
    let rows = [
        gemini("user", json!([{ "text": "Round" }])),
        gemini("gemini", json!("Half done.")),
        gemini("gemini", placeholder),
    ];
    has!(shown("gemini", &rows), "Half done.");
    lacks!(shown("gemini", &rows), "interrupted");
}

#[test]
fn a_command_that_the_user_ran_is_a_check_and_its_output_is_not_their_words() {
    let output = format!("A private row\n{FAILURE}");
    let by_gemini = format!(
        "I ran the following shell command:\n```sh\npytest\n```\n\nThis produced the following result:\n\
         ```\nCommand exited with code 1.\n{output}\n```"
    );
    let by_copilot = [
        copilot("user.message", json!({ "content": "Hello" })),
        copilot("assistant.message", json!({ "content": "Hello." })),
        copilot(
            "tool.user_requested",
            json!({ "toolCallId": "a", "toolName": "local_shell", "arguments": { "command": "pytest" } }),
        ),
        copilot(
            "tool.execution_complete",
            json!({ "toolCallId": "a", "success": false, "shellExecution": { "exitCode": 1 }, "error": { "message": output } }),
        ),
    ];
    let state =
        json!({ "status": "completed", "input": { "command": "pytest" }, "output": output });
    let by_opencode = [
        opencode(
            "user",
            json!({ "type": "text", "text": "The following tool was executed by the user", "synthetic": true }),
        ),
        opencode("assistant", json!({ "type": "tool", "tool": "bash", "state": state })),
    ];
    for shown in [
        shown("gemini", &[gemini("user", json!([{ "text": by_gemini }]))]),
        shown("copilot", &by_copilot),
        shown("opencode", &by_opencode),
    ] {
        has!(shown, "- User: ! pytest\n", "## Failing checks");
        lacks!(shown, "cut off", "I ran", "User: A private");
    }
}

#[test]
fn a_subagents_report_is_kept() {
    let mut rows = vec![copilot("user.message", json!({ "content": "Look" }))];
    rows.extend(copilot_tool("task", json!({}), "It is the cache."));
    has!(shown("copilot", &rows), "- Subagent: It is the cache.");
    let state = json!({ "status": "completed", "output": "<task id=\"a\">\n<task_result>\nIt is the cache.\n</task_result>\n</task>" });
    let rows = [
        opencode("user", json!({ "type": "text", "text": "Look" })),
        opencode("assistant", json!({ "type": "tool", "tool": "task", "state": state })),
    ];
    has!(shown("opencode", &rows), "- Subagent: It is the cache.\n");
}

#[test]
fn a_row_of_an_unknown_shape_is_skipped_and_counted() {
    let odd = json!({ "parts": "Not the user's" });
    for (client, rows) in [
        (
            "copilot",
            [json!("Round"), odd.clone()]
                .map(|content| copilot("user.message", json!({ "content": content }))),
        ),
        ("gemini", [json!("Round"), odd.clone()].map(|content| gemini("user", content))),
        (
            "opencode",
            ["user", "tool"].map(|role| opencode(role, json!({ "type": "text", "text": "Round" }))),
        ),
    ] {
        let shown = shown(client, &rows);
        has!(shown, "- User: Round", "Skipped as damaged or unknown: 1 transcript row.");
        lacks!(shown, "Not the user's");
    }
}

#[test]
fn a_project_may_have_a_folder_that_is_named_like_copilots() {
    let edit = |path: &str| copilot_tool("edit", json!({ "path": path }), "");
    let rows = [edit("/app/src/session-state/a.ts"), edit("/h/.copilot/session-state/s/plan.md")];
    has!(shown("copilot", &rows.concat()), "session-state/a.ts");
    lacks!(shown("copilot", &rows.concat()), "plan.md");
}

#[test]
fn a_slow_check_keeps_its_early_output_and_overrules_no_later_run() {
    let running =
        format!("{FAILURE}\n<command with shellId: 4 is still running after 30 seconds.>");
    let mut rows = vec![copilot("user.message", json!({ "content": "Run them" }))];
    rows.extend(copilot_tool("bash", json!({ "command": "pytest" }), &running));
    let poll = || copilot_tool("read_bash", json!({ "shellId": "4" }), "<exited with exit code 1>");
    has!(shown("copilot", &[&rows[..], &poll()].concat()), "    FAILED tests/test_totals.py");

    rows.extend(copilot_tool("edit", json!({ "path": "/app/totals.py" }), ""));
    has!(shown("copilot", &[&rows[..], &poll()].concat()), "not run again after later edits");
    let passed = "2 passed\n<exited with exit code 0>";
    rows.extend(copilot_tool("bash", json!({ "command": "pytest" }), passed));
    rows.extend(poll());
    has!(shown("copilot", &rows), "`pytest`: passed");
    lacks!(shown("copilot", &rows), "Failing checks", "not run again");
}

#[test]
fn geminis_own_lines_say_how_a_typed_command_ended() {
    let typed = |command: &str, result: &str| {
        let text = format!(
            "I ran the following shell command:\n```sh\n{command}\n```\n\n\
             This produced the following result:\n```\n{result}\n```"
        );
        gemini("user", json!([{ "text": text }]))
    };
    let warning =
        "WARNING: shell mode is stateless; the directory change to '/web' will not persist.";
    let rows = [
        typed("cd web && pytest", &format!("{warning}\n\nCommand exited with code 1.\n{FAILURE}")),
        typed("cd web && pytest", "Command moved to background (PID: 7). Output hidden."),
        typed(r"grep 'a\\|b' log", "a"),
    ];
    has!(shown("gemini", &rows), "## Failing checks\n- `pytest` (in web)", r"grep 'a\|b' log");
}
