#![no_main]

mod reading;

use serde_json::{Value, json};

fn record(kind: &str, content: Value) -> String {
    format!("{}\n", json!({ "type": kind, "message": { "content": content } }))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    reading::read("claude", bytes);

    // Random bytes seldom get as far as a command or a reply, so they are also tried there.
    let text = String::from_utf8_lossy(bytes);
    let (first, rest) = text.split_once('\0').unwrap_or((&text, ""));
    let call =
        json!({ "type": "tool_use", "id": "1", "name": "Bash", "input": { "command": first } });
    let result =
        json!({ "type": "tool_result", "tool_use_id": "1", "is_error": true, "content": rest });
    let records = [
        record("assistant", json!([call])),
        record("user", json!([result])),
        record("assistant", rest.into()),
        record("user", first.into()),
    ];
    reading::read("claude", records.concat().as_bytes());
});
