//! A Codex session: its rollout, and the hooks as that client calls them.

use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};

use super::{Run, Sandbox, Transcript};

pub struct Rollout<'s> {
    sandbox: &'s Sandbox,
    pub id: String,
    pub file: Transcript,
    pub rows: usize,
}

impl<'s> Rollout<'s> {
    /// `header` is added to its first record.
    pub fn new(sandbox: &'s Sandbox, header: Value) -> Self {
        let id = format!("{:032x}", fastrand::u128(..));
        let path = sandbox
            .path(format!("~/.codex/sessions/2027/01/28/rollout-2027-01-28T14-30-00-{id}.jsonl"));
        let mut meta = json!({ "id": id, "cwd": sandbox.project, "source": "cli" });
        meta.as_object_mut().unwrap().extend(header.as_object().cloned().unwrap_or_default());
        let mut rollout =
            Self { sandbox, id, file: Transcript::new(path, &sandbox.project), rows: 0 };
        rollout.row("session_meta", meta);
        rollout
    }

    pub fn row(&mut self, kind: &str, payload: Value) -> &mut Self {
        let now = Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true);
        let row =
            json!({ "timestamp": now, "ordinal": self.rows, "type": kind, "payload": payload });
        self.file.raw(format!("{row}\n"));
        self.rows += 1;
        self
    }

    pub fn event(&mut self, payload: Value) -> &mut Self {
        self.row("event_msg", payload)
    }

    pub fn item(&mut self, item: Value) -> &mut Self {
        self.event(json!({ "type": "item_completed", "item": item }))
    }

    pub fn user(&mut self, text: &str) -> &mut Self {
        self.item(json!({ "type": "UserMessage", "content": [{ "type": "text", "text": text }] }))
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        let content = json!([{ "type": "Text", "text": text }]);
        self.item(json!({ "type": "AgentMessage", "content": content, "phase": "final_answer" }))
            .event(json!({ "type": "task_complete" }))
    }

    pub fn function(&mut self, name: &str, arguments: Value, output: &str) -> &mut Self {
        let (id, arguments) = (format!("call_{}", self.rows), arguments.to_string());
        let call =
            json!({ "type": "function_call", "name": name, "call_id": id, "arguments": arguments });
        let result = json!({ "type": "function_call_output", "call_id": id, "output": output });
        self.row("response_item", call).row("response_item", result)
    }

    /// A whole turn that leaves a test failing.
    pub fn unfinished(&mut self, prompt: &str) -> &mut Self {
        let run = json!({
            "type": "CommandExecution",
            "command": ["bash", "-lc", "pytest"],
            "exit_code": 1,
            "aggregated_output": "FAILED test_totals.py::test_half",
        });
        self.user(prompt).item(run).reply("One test fails.")
    }

    /// Reports the size of the context, in a window of 190,000 that is compacted at 180,000.
    pub fn tokens(&mut self, tokens: u64) -> &mut Self {
        let usage = json!({ "input_tokens": tokens - 50, "output_tokens": 50 });
        let info = json!({ "last_token_usage": usage, "model_context_window": 190_000 });
        self.event(json!({ "type": "token_count", "info": info }))
    }

    pub fn hook(&self, binary: &str, event: &str, fields: Value) -> Run {
        let mut payload = json!({
            "session_id": self.id,
            "transcript_path": self.file.path,
            "cwd": self.sandbox.project,
            "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
        self.sandbox.command(binary).args(&["--client", "codex"]).stdin(payload.to_string())
    }

    pub fn start(&self, source: &str) -> String {
        self.hook("load-handoff", "SessionStart", json!({ "source": source })).context()
    }

    pub fn handoff(&self, arguments: &[&str]) -> Run {
        self.sandbox.handoff(arguments).env("CODEX_SESSION_ID", &self.id)
    }

    /// Ends it, and returns what the next session is given.
    pub fn end(&self) -> String {
        self.hook("save-handoff", "SessionEnd", Value::Null).ok();
        self.sandbox.briefing()
    }
}
