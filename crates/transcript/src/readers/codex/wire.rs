//! Codex's rows, as far as they are used. Every field is optional.

use serde::Deserialize;

use crate::json::Field;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub timestamp: Field<'a>,
    pub payload: Payload<'a>,
}

/// A header, an event, an item, a call or its output.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub item: Option<Box<Payload<'a>>>,
    pub started_at_ms: Field<'a>,
    pub cwd: Field<'a>,
    pub source: Field<'a>,
    pub git: Field<'a>,
    pub history_mode: Field<'a>,
    pub history_base: Field<'a>,
    pub forked_from_id: Field<'a>,
    pub name: Field<'a>,
    pub call_id: Field<'a>,
    pub arguments: Field<'a>,
    pub input: Field<'a>,
    pub output: Field<'a>,
    pub message: Field<'a>,
    pub images: Field<'a>,
    pub local_images: Field<'a>,
    pub content: Field<'a>,
    pub text: Field<'a>,
    pub phase: Field<'a>,
    pub command: Field<'a>,
    pub exit_code: Field<'a>,
    pub aggregated_output: Field<'a>,
    pub changes: Field<'a>,
    pub status: Field<'a>,
    pub success: Field<'a>,
    pub num_turns: Field<'a>,
    pub info: Field<'a>,
    pub error: Field<'a>,
}

/// The arguments of a function call.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Arguments<'a> {
    #[serde(alias = "cmd")]
    pub command: Field<'a>,
    pub workdir: Field<'a>,
    #[serde(alias = "cell_id")]
    pub session_id: Field<'a>,
    pub questions: Field<'a>,
}

#[derive(Deserialize)]
pub struct Question {
    pub id: String,
    pub question: String,
}

#[derive(Deserialize)]
pub struct Answers<T> {
    pub answers: T,
}

/// A command's result, where a script printed it whole.
#[derive(Deserialize)]
pub struct Printed {
    pub output: String,
    pub exit_code: Option<i64>,
    pub session_id: Option<i64>,
}

#[derive(Deserialize)]
pub struct Git {
    pub branch: Option<String>,
}

#[derive(Deserialize)]
pub struct Change {
    pub move_path: Option<String>,
}

#[derive(Deserialize)]
pub struct Base {
    pub thread_id: String,
    pub end_byte_offset: u64,
}

#[derive(Deserialize)]
pub struct Info {
    pub last_token_usage: Counts,
    pub model_context_window: Option<u64>,
}

#[derive(Deserialize)]
pub struct Counts {
    pub input_tokens: u32,
    pub output_tokens: u32,
}
