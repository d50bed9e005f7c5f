//! Any bytes digest without a panic, to a snapshot that fits.
#![no_main]

use handoff_core::briefing;
use handoff_core::snapshot::Snapshot;
use handoff_transcript::{Pace, Time, digest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Random bytes seldom get as far as a command or a reply, so they are also tried in those places.
    let text = String::from_utf8_lossy(bytes);
    let (first, rest) = text.split_once('\0').unwrap_or((&text, ""));
    let record = |kind: &str, content| {
        format!("{}\n", serde_json::json!({ "type": kind, "message": { "content": content } }))
    };
    let wrapped = [
        record(
            "assistant",
            serde_json::json!([{ "type": "tool_use", "id": "1", "name": "Bash", "input": { "command": first } }]),
        ),
        record(
            "user",
            serde_json::json!([{ "type": "tool_result", "tool_use_id": "1", "is_error": true, "content": rest }]),
        ),
        record("assistant", rest.into()),
        record("user", first.into()),
    ];
    for source in [bytes, wrapped.concat().as_bytes()] {
        let snapshot =
            Snapshot { digest: digest(source, Pace::Skim).unwrap(), ..Snapshot::default() };
        assert!(briefing::usual_snapshot(&snapshot, Time::default()).chars().count() <= 6000);
    }
});
