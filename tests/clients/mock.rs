//! A scripted model on loopback that speaks the Anthropic, OpenAI and Gemini APIs.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// One reply of the model.
#[derive(Clone, Default)]
pub struct Step {
    text: Option<String>,
    calls: Vec<(String, Value)>,
    tokens: Option<u64>,
    is_error: bool,
}

pub fn api_error() -> Step {
    Step { is_error: true, ..Step::default() }
}

pub fn text(text: &str) -> Step {
    Step { text: Some(text.to_owned()), ..Step::default() }
}

pub fn call(tool: &str, input: Value) -> Step {
    Step::default().and(tool, input)
}

pub fn bash(command: &str) -> Step {
    call("Bash", json!({ "command": command }))
}

impl Step {
    /// Another call, to be run in parallel.
    pub fn and(mut self, tool: &str, input: Value) -> Self {
        self.calls.push((tool.to_owned(), input));
        self
    }

    /// The size of the context that this and later replies report.
    pub fn at(self, tokens: u64) -> Self {
        Self { tokens: Some(tokens), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Main,
    /// From a subagent whose prompt has [`SUBAGENT`] in it.
    Subagent,
    Compaction,
    /// The mod's request for a handoff.
    Fork,
    /// Titles, suggestions and the like.
    Side,
}

pub const SUBAGENT: &str = "You are the helper.";

pub const SUMMARY: &str = "Some work was done";
/// In a call, stands for the file that `handoff draft` last named.
pub const DRAFT_FILE: &str = "DRAFT_FILE";

/// How each client asks for a summary.
const SUMMARISE: [&str; 6] = [
    "create a detailed summary",
    "a <summary> block",
    "CONTEXT CHECKPOINT COMPACTION",
    "<state_snapshot>.",
    "<overview>",
    "anchored summary",
];

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    subagent_script: VecDeque<Step>,
    fork_script: VecDeque<Step>,
    /// Played in place of the script when the last message has this phrase.
    reaction: Option<(String, Step)>,
    requests: Vec<(Kind, String)>,
    tokens: Option<u64>,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = mock.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || serve(stream, &state));
            }
        });
        mock
    }

    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().script.extend(steps);
    }

    pub fn script_subagent(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().subagent_script.extend(steps);
    }

    pub fn script_fork(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().fork_script.extend(steps);
    }

    pub fn react(&self, phrase: &str, step: Step) {
        self.state.lock().unwrap().reaction = Some((phrase.to_owned(), step));
    }

    pub fn is_played(&self) -> bool {
        self.state.lock().unwrap().script.is_empty()
    }

    /// Every request so far, as the text in its messages.
    pub fn log(&self) -> Vec<(Kind, String)> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn requests(&self, wanted: Kind) -> Vec<String> {
        self.log().into_iter().filter(|(kind, _)| *kind == wanted).map(|(_, text)| text).collect()
    }

    pub fn last(&self) -> String {
        self.requests(Kind::Main).pop().expect("the model was sent nothing")
    }
}

fn serve(stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let body: Value = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
    let (status, body) =
        answer(head.first()?, &body, &mut state.lock().unwrap()).unwrap_or((404, "{}".to_owned()));
    let kind = if body.starts_with('{') { "application/json" } else { "text/event-stream" };
    write!(
        &stream,
        "HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: \
         close\r\n\r\n{body}",
        body.len()
    )
    .ok()
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

fn answer(request: &str, body: &Value, state: &mut State) -> Option<(u16, String)> {
    if request.contains("count_tokens") || request.contains("countTokens") {
        return Some((200, json!({ "input_tokens": 100, "totalTokens": 100 }).to_string()));
    }
    let messages = ["messages", "input", "contents"].iter().find_map(|key| body[key].as_array())?;
    let is_models = |message: &Value| {
        matches!(message["role"].as_str(), Some("assistant" | "model"))
            || message["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
    };
    let latest: String = messages
        [messages.iter().rposition(is_models).map_or(0, |last| last + 1)..]
        .iter()
        .map(strings)
        .collect();
    let is_side = match () {
        () if request.contains("/responses") => !body["text"]["format"].is_null(),
        () if request.contains("/v1/messages") => {
            body["tools"].as_array().is_none_or(Vec::is_empty) || latest.contains("SUGGESTION MODE")
        }
        () => !request.contains("stream"),
    };
    let asks_for_summary = SUMMARISE.iter().any(|phrase| latest.contains(phrase));
    let kind = match () {
        () if latest.contains("Your context is about to be replaced") => Kind::Fork,
        () if asks_for_summary && !latest.contains(SUMMARY) => Kind::Compaction,
        () if is_side => Kind::Side,
        () if strings(messages.first()?).contains(SUBAGENT) => Kind::Subagent,
        () => Kind::Main,
    };
    let context: String = messages.iter().chain([&body["system"]]).map(strings).collect();
    let draft_file = context.rsplit_once("Draft file: ").and_then(|(_, rest)| rest.lines().next());
    let draft_file = draft_file.unwrap_or_default().to_owned();
    state.requests.push((kind, context));
    let reaction =
        state.reaction.clone().filter(|(phrase, _)| latest.contains(phrase)).map(|(_, step)| step);
    let step = match kind {
        Kind::Main => {
            reaction.or_else(|| state.script.pop_front()).unwrap_or_else(|| text("Noted."))
        }
        Kind::Subagent => {
            state.subagent_script.pop_front().unwrap_or_else(|| text("The helper is done."))
        }
        Kind::Compaction => text(&format!("<summary>{SUMMARY}.</summary>")),
        Kind::Fork => state.fork_script.pop_front().unwrap_or_else(api_error),
        // With no title from the client, a thread is known by its first request.
        Kind::Side => api_error(),
    };
    match kind {
        Kind::Main => state.tokens = step.tokens.or(state.tokens),
        Kind::Compaction => state.tokens = None,
        _ => {}
    }
    let tokens = if kind == Kind::Main { state.tokens } else { step.tokens }.unwrap_or(20_000);
    let error = json!({ "type": "invalid_request_error", "message": "the mock refuses" });
    Some(match () {
        () if step.is_error => (400, json!({ "type": "error", "error": error }).to_string()),
        () if request.contains("/v1/messages") => {
            (200, anthropic(body, &step, tokens).replace(DRAFT_FILE, &draft_file))
        }
        () if request.contains("/responses") => (200, openai(&step, tokens)),
        () => (200, gemini(&step, tokens, request.contains("stream"))),
    })
}

fn id(prefix: &str) -> String {
    format!("{prefix}_{:024x}", fastrand::u64(..))
}

fn events(events: impl IntoIterator<Item = Value>) -> String {
    events
        .into_iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

fn anthropic(request: &Value, step: &Step, tokens: u64) -> String {
    let texts = step.text.iter().map(|text| {
        (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }))
    });
    let calls = step.calls.iter().map(|(name, input)| {
        (
            json!({ "type": "tool_use", "id": id("toolu"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
        )
    });
    let blocks = texts.chain(calls).enumerate().flat_map(|(index, (block, delta))| {
        [
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]
    });
    let usage = json!({ "input_tokens": 100, "cache_read_input_tokens": tokens - 150, "cache_creation_input_tokens": 0, "output_tokens": 50 });
    let mut message = json!({ "id": id("msg"), "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage });
    if request["stream"] != true {
        (message["content"], message["stop_reason"]) =
            (json!([{ "type": "text", "text": step.text }]), "end_turn".into());
        return message.to_string();
    }
    let stop = json!({ "type": "message_delta", "delta": { "stop_reason": if step.calls.is_empty() { "end_turn" } else { "tool_use" } }, "usage": { "output_tokens": 50 } });
    events(
        [json!({ "type": "message_start", "message": message })]
            .into_iter()
            .chain(blocks)
            .chain([stop, json!({ "type": "message_stop" })]),
    )
}

fn openai(step: &Step, tokens: u64) -> String {
    let phase = if step.calls.is_empty() { "final_answer" } else { "commentary" };
    let texts = step.text.iter().map(|text| json!({ "type": "message", "id": id("msg"), "role": "assistant", "phase": phase, "content": [{ "type": "output_text", "text": text }] }));
    // The default model calls every tool from JavaScript.
    let calls = step.calls.iter().map(|(name, input)| {
        json!({ "type": "custom_tool_call", "call_id": id("call"), "name": "exec", "input": format!("text(JSON.stringify(await tools.{name}({input})));") })
    });
    let items =
        texts.chain(calls).map(|item| json!({ "type": "response.output_item.done", "item": item }));
    let response = json!({ "id": id("resp"), "usage": { "input_tokens": tokens - 50, "output_tokens": 50, "total_tokens": tokens } });
    events(
        [json!({ "type": "response.created", "response": response })]
            .into_iter()
            .chain(items)
            .chain([json!({ "type": "response.completed", "response": response })]),
    )
}

fn gemini(step: &Step, tokens: u64, is_stream: bool) -> String {
    let texts = step.text.iter().map(|text| json!({ "text": text }));
    let calls = step
        .calls
        .iter()
        .map(|(name, args)| json!({ "functionCall": { "name": name, "args": args } }));
    let parts = Vec::from_iter(texts.chain(calls));
    let candidate =
        json!({ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" });
    let response = json!({ "candidates": [candidate], "usageMetadata": { "promptTokenCount": tokens, "totalTokenCount": tokens } });
    if is_stream { format!("data: {response}\n\n") } else { response.to_string() }
}
