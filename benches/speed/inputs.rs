//! Generated projects, handoffs and transcripts.

use std::fmt::Write;

use handoff_core::client::Client;
use serde_json::json;

use crate::support::Sandbox;

pub const GOAL: &str = "Make the importer idempotent";
pub const LAST_WORDS: &str = "Finally, leave the schema alone";

/// A repository with a thoughts store and a fresh handoff that cites ten of its files.
pub fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    (0..10).for_each(|file| drop(sandbox.write(format!("src/part_{file}.rs"), code(150))));
    sandbox.sh("git add -A && git commit -qm parts && handoff init");
    sandbox.save(&handoff(5_000));
    sandbox
}

pub fn handoff(size: usize) -> String {
    let mut text = format!("# Handoff: {GOAL}\n");
    for section in 0.. {
        if text.len() + 1000 > size {
            break;
        }
        let _ = writeln!(text, "## Finding {section}");
        (0..10).for_each(|file| {
            text += &format!(
                "- `src/part_{file}.rs:{section}` checks the key of each row: see the notes on \
                 the session token\n"
            )
        });
    }
    text + "## Next steps\n1. Test the refunds\n"
}

fn code(lines: usize) -> String {
    (0..lines).map(|line| format!("    let row_{line} = table.get(\"key\")?;\n")).collect()
}

/// Writes a transcript of about `size` bytes, and returns its path. As in real ones, about half is
/// tool results, a fifth progress reports and a tenth tool calls.
pub fn transcript(sandbox: &Sandbox, session: &str, size: usize) -> String {
    let _ = std::fs::remove_file(sandbox.transcript_path(session));
    let mut transcript = sandbox.transcript(session);
    transcript.minutes_ago(1).user(GOAL);
    let length = |path: &std::path::Path| path.metadata().unwrap().len() as usize;
    for turn in 0.. {
        if length(&transcript.path) >= size.min(5_000_000) {
            break;
        }
        transcript
            .user(format!("Step {turn}: tidy the handling of refunds, and never reorder the rows"));
        for step in 0..4 {
            let file = sandbox.path(format!("src/part_{}.rs", (turn + step) % 10));
            transcript.assistant(
                json!({ "type": "thinking", "thinking": "", "signature": "x".repeat(1200) }),
                "tool_use",
            );
            transcript.call(
                "Read",
                json!({ "file_path": file }),
                false,
                &code(90),
                json!({ "file": { "content": code(90) } }),
            );
            transcript.call(
                "Edit",
                json!({ "file_path": file, "old_string": code(15), "new_string": code(20) }),
                false,
                "Updated.",
                json!({ "originalFile": code(150) }),
            );
            transcript.bash(
                ["git diff | head -20", "cargo test 2>&1 | tail -20"][step % 2],
                0,
                &"test rows::keep_order ... ok\n".repeat(20),
            );
            for _ in 0..8 {
                transcript
                    .record(json!({ "type": "progress", "data": { "type": "hook_progress", "output": code(12) } }));
            }
        }
        transcript.reply(&"The refunds are tidier now. ".repeat(20));
    }
    let mut chunk = std::fs::read(&transcript.path).unwrap();
    let ids: Vec<usize> = std::str::from_utf8(&chunk)
        .unwrap()
        .match_indices("uid\":\"")
        .map(|(at, key)| at + key.len())
        .collect();
    for copy in 1..size / chunk.len().min(5_000_000) {
        ids.iter()
            .for_each(|&at| chunk[at..at + 4].copy_from_slice(format!("{copy:04x}").as_bytes()));
        transcript.raw(&chunk);
    }
    transcript.user(LAST_WORDS).path.to_str().unwrap().to_owned()
}

/// Repeats a client's recorded session, with new ids each time, and returns the file's path.
pub fn recording(sandbox: &Sandbox, client: Client, size: usize) -> String {
    let name = format!("{}.jsonl", client.key);
    let once =
        sandbox.read(format!("{}/tests/fixtures/transcripts/{name}", env!("CARGO_MANIFEST_DIR")));
    let ids = regex::Regex::new(r#"(?i)(id":"[a-z0-9_-]{8})"#).unwrap();
    let copy = |number: usize| ids.replace_all(&once, format!("${{1}}{number}")).into_owned();
    let copies: String = (0..size / once.len()).map(copy).collect();
    sandbox.write(format!("../tmp/{name}"), copies).display().to_string()
}

/// Adds commits to `main`, each changing one file.
pub fn commits(sandbox: &Sandbox, count: usize) {
    let now = chrono::Utc::now().timestamp();
    let commit = |number: usize| {
        let from = if number == 0 { "from refs/heads/main^0\n" } else { "" };
        format!(
            "commit refs/heads/main\ncommitter Dev <dev@example.com> {now} +0000\ndata \
             4\nstep\n{from}M 644 inline counter\ndata 8\n{number:08}\n"
        )
    };
    sandbox
        .shell("git fast-import --quiet && git reset -q --hard")
        .stdin((0..count).map(commit).collect::<String>())
        .ok();
}
