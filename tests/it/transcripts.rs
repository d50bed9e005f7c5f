//! What is taken from a transcript, and what is not.

use std::io::Read;

use handoff_transcript::{Format, Pace};
use serde_json::{Value, json};

use crate::support::{CLOSING, OPENING, Sandbox, Transcript, made_up_key};
use crate::{has, lacks};

fn words(transcript: &Transcript) -> Vec<String> {
    transcript.digest().words().map(|words| words.text.to_string()).collect()
}

fn queue(transcript: &mut Transcript, operation: &str, content: &str) {
    transcript.raw(format!(
        "{}\n",
        json!({ "type": "queue-operation", "operation": operation, "content": content })
    ));
}

#[test]
fn only_what_the_user_typed_counts_and_only_once() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    transcript.user(
        "<ide_opened_file>a.rs</ide_opened_file>Fix the importer<system-reminder>Be \
               brief</system-reminder>",
    );
    for (text, forms) in [("In both forms", 2), ("Only in the queue", 1)] {
        queue(&mut transcript, "enqueue", text);
        queue(&mut transcript, "remove", text);
        if forms == 2 {
            transcript
                .record(json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": text } }));
        }
        transcript.bash("ls", 0, "a.rs");
    }
    queue(&mut transcript, "enqueue", "Taken back");
    queue(&mut transcript, "popAll", "Taken back");
    transcript.reply("The importer is fixed.");
    for _ in 0..5 {
        transcript
            .unattributed("<task-notification><task-id>b1</task-id></task-notification>")
            .reply("A background job ended.");
    }
    transcript.record(
        json!({ "type": "user", "isMeta": true, "message": { "content": "A skill's text" } }),
    );
    transcript
        .record(json!({ "type": "a-type-from-the-future", "message": { "content": "Unknown" } }));
    transcript
        .unattributed("<command-name>/model</command-name><command-args>opus</command-args>")
        .unattributed("<local-command-stdout>Set</local-command-stdout>");
    assert_eq!(words(&transcript), ["Fix the importer", "In both forms", "Only in the queue"]);
    has!(sandbox.compact("a"), "(last reply): The importer is fixed.");
}

#[test]
fn words_are_found_wherever_they_hide() {
    let sandbox = Sandbox::new();
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to \
                   proceed, the user said:\nKeep the table";
    sandbox
        .transcript("a")
        .unattributed("<command-name>/goal</command-name><command-args>ship</command-args>")
        .call("Bash", json!({ "command": "dropdb app" }), true, refusal, Value::Null)
        .call("AskUserQuestion", json!({}), false, "Answered", json!({ "answers": { "Which store?": "SQLite" } }))
        .unattributed("[Request interrupted by user]")
        .user("Use the other branch")
        .reply("Done. Shall I delete the old importer?")
        .turn("yes, and its tests")
        .unattributed("<bash-input>make test</bash-input>")
        .turn("<command-message>review</command-message><command-name>/review</command-name><command-args>the parser</command-args>");
    has!(
        sandbox.compact("a"),
        "User: /goal ship",
        "(refusing `dropdb app`): Keep the table",
        "(to \"Which store?\"): SQLite",
        "(interrupting): Use the other branch",
        "(to \"Shall I delete the old importer?\"): yes, and its tests",
        "User: ! make test",
        "/review the parser",
    );
}

#[test]
fn a_choice_that_is_taken_back_at_once_is_followed_by_the_new_one() {
    let sandbox = Sandbox::new();
    let interrupt = "[Request interrupted by user]";
    sandbox
        .transcript("a")
        .user("Add a cache to the importer")
        .reply("1. Redis\n2. SQLite\n\nWhich?")
        .user("1")
        .unattributed(interrupt)
        .user("2")
        .edit("cache.rs")
        .unattributed(interrupt)
        .turn("1");
    has!(sandbox.compact("a"), "(interrupting, to \"2. SQLite\"): 2", "(latest request): 1");
}

#[test]
fn a_go_ahead_after_a_refusal_does_not_answer_the_question_again() {
    let sandbox = Sandbox::new();
    sandbox
        .transcript("a")
        .user("Tidy the importer")
        .reply("Shall I delete the old importer?")
        .user("No. Rename the ledger module instead")
        .unattributed("[Request interrupted by user]")
        .turn("go ahead");
    lacks!(sandbox.compact("a"), "importer?\"): go ahead");
}

#[test]
fn rewound_turns_are_left_out() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    let fork = transcript.turn("Add a cache").parent.clone();
    transcript.user("Use Redis").edit("redis.rs").reply("Done.").turn("And tune it").parent = fork;
    assert_eq!(words(transcript.turn("Use SQLite")), ["Add a cache", "Use SQLite"]);
    lacks!(sandbox.compact("a"), "redis.rs");
}

#[test]
fn local_commands_that_share_their_caveat_are_no_rewind() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    let caveat = json!({ "type": "user", "isMeta": true, "message": { "content": "Caveat: The messages below are local." } });
    let caveat = transcript.record(caveat).parent.clone();
    transcript.unattributed("<command-name>/clear</command-name>").turn("Add a cache").parent =
        caveat;
    assert_eq!(
        words(transcript.unattributed("<bash-input>ls</bash-input>").turn("Tune it")),
        ["Add a cache", "! ls", "Tune it"]
    );
}

#[test]
fn files_count_when_they_were_really_edited_by_anything() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("touch formatted.rs by_the_user.rs && git add -A && git commit -qm files && echo 1 \
                > by_the_user.rs");
    sandbox.age("by_the_user.rs", 1);
    let mut transcript = sandbox.transcript("a");
    transcript.user("Tidy up").edit("by_tool.rs").call(
        "Edit",
        json!({ "file_path": sandbox.path("refused.rs") }),
        true,
        "Not found",
        Value::Null,
    );
    transcript.assistant(json!({ "type": "tool_use", "id": "t", "name": "Bash", "input": { "command": "cargo fmt; echo 1 > by_shell.rs; sed -i s/a/b/ missing.rs" } }), "tool_use");
    sandbox.sh("echo 1 > formatted.rs; echo 1 > by_shell.rs; echo 1 > build.log");
    transcript
        .user(json!([{ "type": "tool_result", "tool_use_id": "t", "content": "" }]))
        .reply("Tidied.");
    Transcript::new(
        transcript.path.with_extension("").join("subagents/agent-1.jsonl"),
        &sandbox.project,
    )
    .user("A brief for the helper")
    .edit("by_subagent.rs")
    .call(
        "Bash",
        json!({ "command": "dropdb" }),
        true,
        "The user doesn't want it, the user said:\nnot prod",
        json!({}),
    );
    let briefing = sandbox.compact("a");
    has!(briefing, "- by_subagent.rs, by_tool.rs, formatted.rs, by_shell.rs\n", "not prod");
    lacks!(briefing, "A brief for the helper");
}

#[test]
fn tasks_and_plans_follow_their_tools() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    transcript.user("Plan it");
    for (id, subject) in [("1", "Finished task"), ("2", "Deleted task"), ("3", "Open task")] {
        transcript.call(
            "TaskCreate",
            json!({ "subject": subject }),
            false,
            "Created",
            json!({ "task": { "id": id } }),
        );
    }
    for (id, status) in [("1", "completed"), ("2", "deleted")] {
        transcript.call(
            "TaskUpdate",
            json!({ "taskId": id, "status": status }),
            false,
            "Updated",
            Value::Null,
        );
    }
    transcript.call(
        "ExitPlanMode",
        json!({}),
        false,
        "Approved",
        json!({ "plan": "# Split the ledger\nStep one", "filePath": "/plans/p.md" }),
    );
    has!(
        sandbox.compact("a"),
        "## Open tasks\n- Open task\n\n",
        "## Approved plan, not begun\n\"Split the ledger\" is in /plans/p.md",
        "Step one"
    );
}

#[test]
fn damage_costs_only_the_damaged_record() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript("a");
    let mut prompt = |text: &str| {
        transcript.line(json!({ "type": "user", "message": { "content": text } }), Value::Null)
    };
    let lines = [
        format!("\u{feff}{}", prompt("one").replace('\n', "\r\n")),
        prompt("two SURROGATE").replace("SURROGATE", "\\ud83d"),
        prompt("three").replace('\n', "") + &prompt("four"),
        "\0".repeat(4096) + &prompt("five"),
        prompt("torn")[..90].to_owned() + &prompt("six"),
        "not json\n[1]\n\n".to_owned(),
        prompt("torn at the end")[..90].to_owned(),
    ];
    let openings: Vec<String> = words(transcript.raw(lines.concat()))
        .iter()
        .map(|words| words.split(' ').next().unwrap().to_owned())
        .collect();
    assert_eq!(openings, ["one", "two", "three", "four", "five", "six"]);
}

#[test]
fn a_gigabyte_with_huge_lines_keeps_its_first_and_last_prompts() {
    let prompt =
        |text: &str| format!("{}\n", json!({ "type": "user", "message": { "content": text } }));
    let progress = |size: u64| {
        b"{\"parentUuid\":null,\"type\":\"progress\",\"data\":\""
            .chain(std::io::repeat(b'x').take(size))
            .chain(&b"\"}\n"[..])
    };
    let (first, last) = (prompt("The first prompt"), prompt("The last prompt"));
    let source =
        first.as_bytes().chain(progress(20 << 20)).chain(progress(1 << 30)).chain(last.as_bytes());
    let digest = Format::CLAUDE.digest(source, Pace::Skim).unwrap();
    assert_eq!(
        Vec::from_iter(digest.words().map(|words| &*words.text)),
        ["The first prompt", "The last prompt"]
    );
}

#[test]
fn no_message_of_a_long_session_is_dropped() {
    let sandbox = Sandbox::without_git();
    let mut transcript = sandbox.transcript("a");
    for number in 0..300 {
        transcript.turn(&if number == 120 {
            "Never push".to_owned()
        } else {
            format!("{number} {}", "paste ".repeat(2000))
        });
    }
    let kept = words(&transcript);
    assert_eq!((kept.len(), &*kept[120]), (300, "Never push"));
}

#[test]
fn a_credential_reaches_no_file_and_no_output_even_across_a_cut() {
    let (sandbox, key) = (Sandbox::new(), made_up_key());
    let mut transcript = sandbox.transcript("a");
    for padding in [0, 90, 63_990, 131_060] {
        transcript.user(format!("{} {key} {}", "x".repeat(padding), "y ".repeat(padding)));
    }
    transcript
        .todos(&[(&key, "pending")])
        .bash(&format!("cargo test -- --key {key}"), 1, &format!("test a ... FAILED\nleft: {key}"))
        .reply(&key);
    let printed = sandbox.end("a", "other").ok()
        + &sandbox.briefing()
        + &sandbox.handoff(&["show", "--full", "--json"]).ok();
    has!(printed, "[REDACTED");
    lacks!(printed + &sandbox.stored(), key[14..26], key[key.len() - 14..key.len() - 2]);
}

#[test]
fn a_transcript_is_found_wherever_it_is_and_nothing_replaces_a_good_snapshot() {
    let sandbox = Sandbox::new();
    let end = |session: &str, path: Value| {
        sandbox.hook("save-handoff", session, json!({ "transcript_path": path })).ok()
    };
    for (session, path) in [
        ("a", json!("")),
        ("b", json!(null)),
        ("c", json!("~/.claude/projects/app/c.jsonl")),
        ("d", json!("~/.claude/projects/moved/d.jsonl")),
    ] {
        sandbox.transcript(session).unfinished(&format!("The work of {session}"));
        end(session, path);
        has!(sandbox.briefing(), format!("User: The work of {session}"));
    }
    for replacement in ["", "{\"kind\":\"a new format\"}\n"] {
        sandbox.write(sandbox.transcript_path("d"), replacement);
        end("d", json!(null));
        has!(sandbox.briefing(), "User: The work of d");
    }
    sandbox.sh("mkfifo ~/fifo.jsonl");
    has!(
        sandbox.hook("save-handoff", "e", json!({ "transcript_path": "~/fifo.jsonl" })).fails(1),
        "not a regular file"
    );
}

#[test]
fn briefings_never_nest() {
    let sandbox = Sandbox::new();
    for round in ["a", "b", "c"] {
        let briefing = sandbox.start(round, "startup").context();
        let attachment = json!({ "type": "attachment", "attachment": { "type": "hook_additional_context", "content": [briefing] } });
        sandbox
            .transcript(round)
            .record(attachment)
            .bash("handoff resume", 0, &briefing)
            .unfinished(&format!("Round {round}: {briefing}"));
        sandbox.end(round, "other").ok();
    }
    let briefing = sandbox.briefing();
    assert_eq!(
        [OPENING, CLOSING, "Snapshot of"].map(|phrase| briefing.matches(phrase).count()),
        [1, 1, 1]
    );
    has!(briefing, "Round c: [an earlier briefing]");
}
