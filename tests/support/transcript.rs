use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::{SecondsFormat, TimeDelta, Utc};
use handoff_transcript::{Digest, Format};
use serde_json::{Value, json};

/// Writes rows as Claude Code 2.1.358 does, with all of their fields in its order. Each is on the
/// disk when its method returns.
pub struct Transcript {
    pub path: PathBuf,
    project: PathBuf,
    file: File,
    /// The `uuid` of the last record. Setting it back is a rewind.
    pub parent: Option<String>,
    pub branch: String,
    session: String,
    /// The first session of the client's process, which replies and results name as `session_id`.
    pub first_session: String,
    /// The id and the number of the prompt that is being answered.
    prompt: (String, usize),
    ago: TimeDelta,
    tokens: u64,
}

impl Transcript {
    /// Adds to the file, if it exists.
    pub fn new(path: PathBuf, project: &Path) -> Self {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = File::options().create(true).append(true).open(&path).unwrap();
        let session = path.file_stem().unwrap().to_str().unwrap().to_owned();
        Self {
            first_session: session.clone(),
            session,
            prompt: (uuid(), 0),
            path,
            project: project.to_owned(),
            file,
            parent: None,
            branch: "main".to_owned(),
            ago: TimeDelta::zero(),
            tokens: 20_000,
        }
    }

    pub fn digest(&self) -> Digest {
        Format::CLAUDE.read(&self.path, None, &[]).unwrap().digest
    }

    /// Dates the records that follow.
    pub fn minutes_ago(&mut self, minutes: i64) -> &mut Self {
        self.ago = TimeDelta::minutes(minutes);
        self
    }

    /// The size of the context that the replies which follow report.
    pub fn tokens(&mut self, tokens: u64) -> &mut Self {
        self.tokens = tokens;
        self
    }

    pub fn raw(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.file.write_all(bytes.as_ref()).unwrap();
        self
    }

    /// A record with `fields`, and with `late` after its timestamp.
    pub fn line(&mut self, fields: Value, late: Value) -> String {
        let uuid = uuid();
        let time = (Utc::now() - self.ago).to_rfc3339_opts(SecondsFormat::Millis, true);
        let stamp = json!({ "uuid": uuid, "timestamp": time });
        let place = json!({
            "userType": "external", "entrypoint": "cli", "cwd": self.project,
            "sessionId": self.session, "version": "2.1.358", "gitBranch": self.branch,
        });
        let mut record = json!({ "parentUuid": self.parent.replace(uuid), "isSidechain": false });
        for part in [fields, stamp, late, place] {
            record.as_object_mut().unwrap().extend(part.as_object().cloned().unwrap_or_default());
        }
        format!("{record}\n")
    }

    pub fn record(&mut self, fields: Value) -> &mut Self {
        let line = self.line(fields, Value::Null);
        self.raw(line)
    }

    /// A row in the user's name, with `late` after its timestamp.
    pub fn user_row(&mut self, content: impl Into<Value>, late: Value) -> &mut Self {
        let message = json!({ "role": "user", "content": content.into() });
        let fields = json!({ "promptId": self.prompt.0, "type": "user", "message": message });
        let line = self.line(fields, late);
        self.raw(line)
    }

    /// A prompt that the user typed.
    pub fn user(&mut self, content: impl Into<Value>) -> &mut Self {
        self.prompt = (uuid(), self.prompt.1 + 1);
        let (id, number) = &self.prompt;
        let late = json!({
            "permissionMode": "default", "origin": { "kind": "human" }, "promptSource": "typed",
            "turnOrigin": "human", "turnPromptId": id,
            "turnPosition": { "promptIndex": number, "turnIndex": number },
        });
        self.user_row(content, late)
    }

    /// A row that names no origin: the client's own text, or a prompt in an older client.
    pub fn unattributed(&mut self, content: impl Into<Value>) -> &mut Self {
        self.user_row(content, Value::Null)
    }

    /// One of the client's own slash commands.
    pub fn command(&mut self, name: &str) -> &mut Self {
        self.unattributed(format!(
            "<command-name>/{name}</command-name>\n<command-message>{name}</command-message>\n\
             <command-args></command-args>"
        ))
    }

    pub fn assistant(&mut self, block: Value, stop_reason: &str) -> &mut Self {
        let usage = json!({
            "input_tokens": 10, "cache_creation_input_tokens": 940,
            "cache_read_input_tokens": self.tokens - 1000, "output_tokens": 50,
            "output_tokens_details": { "thinking_tokens": 0 },
            "server_tool_use": { "web_search_requests": 0, "web_fetch_requests": 0 },
            "service_tier": "standard",
            "cache_creation": { "ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0 },
            "inference_geo": "", "iterations": [], "speed": "standard", "fallback_credit": null,
        });
        let message = json!({
            "id": format!("msg_{:024x}", fastrand::u64(..)), "type": "message",
            "role": "assistant", "model": "model", "content": [block], "stop_reason": stop_reason,
            "stop_sequence": null, "usage": usage, "stop_details": null,
        });
        let fields = json!({
            "message": message, "apiBlockIndex": 0, "requestRef": uuid(),
            "requestedModel": "model", "promptCacheRequested": "5m", "type": "assistant",
        });
        let late =
            json!({ "perTurnEffort": null, "madeBy": "model", "session_id": self.first_session });
        let line = self.line(fields, late);
        self.raw(line)
    }

    /// The name that `/rename` gives.
    pub fn named(&mut self, name: &str) -> &mut Self {
        let row = json!({ "type": "custom-title", "customTitle": name, "sessionId": self.session });
        self.raw(format!("{row}\n"))
    }

    /// The title that the client makes up.
    pub fn titled(&mut self, title: &str) -> &mut Self {
        let row = json!({ "type": "ai-title", "aiTitle": title, "sessionId": self.session });
        self.raw(format!("{row}\n"))
    }

    pub fn usage_limit(&mut self) -> &mut Self {
        let content = json!([{ "type": "text", "text": "You've hit your limit" }]);
        let message = json!({ "model": "<synthetic>", "role": "assistant", "content": content });
        let late = json!({
            "message": message, "error": "rate_limit", "isApiErrorMessage": true,
            "apiErrorStatus": 429, "session_id": self.first_session,
        });
        let line = self.line(json!({ "type": "assistant" }), late);
        self.raw(line)
    }

    pub fn remark(&mut self, text: &str) -> &mut Self {
        self.assistant(json!({ "type": "text", "text": text }), "tool_use")
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.assistant(json!({ "type": "text", "text": text }), "end_turn")
    }

    /// A whole turn with nothing left open.
    pub fn turn(&mut self, prompt: &str) -> &mut Self {
        self.user(prompt).reply("That is done.")
    }

    pub fn call(
        &mut self,
        tool: &str,
        input: Value,
        is_error: bool,
        result: &str,
        details: Value,
    ) -> &mut Self {
        let id = format!("toolu_{:024x}", fastrand::u64(..));
        self.assistant(
            json!({ "type": "tool_use", "id": id, "name": tool, "input": input }),
            "tool_use",
        );
        let block = json!({ "tool_use_id": id, "type": "tool_result", "content": result, "is_error": is_error });
        let late = json!({
            "toolUseResult": details, "sourceToolAssistantUUID": self.parent,
            "toolResultScreened": false,
            "permissionDecision": { "decision": "accept", "source": "config" },
            "session_id": self.first_session,
        });
        self.user_row([block], late)
    }

    pub fn bash(&mut self, command: &str, code: u8, output: &str) -> &mut Self {
        let result =
            if code == 0 { output.to_owned() } else { format!("Exit code {code}\n{output}") };
        self.call(
            "Bash",
            json!({ "command": command }),
            code != 0,
            &result,
            json!({ "stdout": output, "isImage": false }),
        )
    }

    /// Changes the file, too.
    pub fn edit(&mut self, file: &str) -> &mut Self {
        let path = self.project.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("edit {}\n", fastrand::u64(..))).unwrap();
        self.call(
            "Edit",
            json!({ "file_path": path }),
            false,
            "The file has been updated.",
            json!({ "filePath": path }),
        )
    }

    pub fn todos(&mut self, todos: &[(&str, &str)]) -> &mut Self {
        let todos: Vec<Value> = todos
            .iter()
            .map(|(content, status)| json!({ "content": content, "status": status }))
            .collect();
        self.call(
            "TodoWrite",
            json!({ "todos": todos }),
            false,
            "Todos have been modified.",
            Value::Null,
        )
    }

    /// A whole turn that leaves a test failing.
    pub fn unfinished(&mut self, prompt: &str) -> &mut Self {
        self.user(prompt)
            .bash("cargo test", 101, "test totals::rounds_down ... FAILED")
            .reply("One test still fails.")
    }

    pub fn compaction(&mut self) -> &mut Self {
        self.parent = None;
        self.record(json!({ "type": "system", "subtype": "compact_boundary" }));
        let summary =
            "This session is being continued from a previous conversation. Pending: a stale task.";
        self.record(
            json!({ "type": "user", "isCompactSummary": true, "message": { "role": "user", "content": summary } }),
        )
    }
}

fn uuid() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}
