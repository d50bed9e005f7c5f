//! What a client sends a hook. Every field is optional, and one of the wrong type counts as missing.

use std::io::{self, BufRead, IsTerminal};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::client::Client;
use crate::{Error, Result};

const LIMIT_MIB: u64 = 16;
/// Clients write the payload at once. Anything else that leaves stdin open has nothing to say.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    session_id: Value,
    transcript_path: Value,
    cwd: Value,
    hook_event_name: Value,
    source: Value,
    reason: Value,
    permission_mode: Value,
    stop_hook_active: Value,
    context_window: Value,
    context_tokens: Value,
    agent_id: Value,
    turn_id: Option<IgnoredAny>,
    timestamp: Option<IgnoredAny>,
    conversation_id: Option<IgnoredAny>,
    cursor_version: Option<IgnoredAny>,
    #[serde(rename = "sessionId")]
    camel_session_id: Option<IgnoredAny>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Startup,
    Clear,
    Compact,
    /// A resumed or forked conversation.
    Resume,
}

impl Payload {
    pub fn from_stdin() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Ok(Self::default());
        }
        let ((begun, has_begun), (sender, receiver)) = (mpsc::channel(), mpsc::channel());
        let read = move || {
            let mut stdin = io::stdin().lock();
            let _ = begun.send(stdin.fill_buf().is_ok());
            let _ = sender.send(Self::read(stdin));
        };
        thread::Builder::new().spawn(read).map_err(|error| Error::Payload(error.to_string()))?;
        if has_begun.recv_timeout(PATIENCE).is_err() {
            return Ok(Self::default());
        }
        receiver
            .recv_timeout(5 * PATIENCE)
            .unwrap_or_else(|_| Err(Error::Payload("it stopped part-way".into())))
    }

    /// Reads no further than the end of the first JSON value.
    fn read(source: impl BufRead) -> Result<Self> {
        let mut source = source.take(LIMIT_MIB << 20);
        let is_lead_in =
            |byte: &u8| byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(byte);
        loop {
            match source.fill_buf().map_err(|error| Error::Payload(error.to_string()))?.first() {
                None => return Ok(Self::default()),
                Some(b'{') => break,
                Some(byte) if is_lead_in(byte) => source.consume(1),
                Some(_) => return Err(Error::Payload("it is not a JSON object".into())),
            }
        }
        match Self::deserialize(&mut serde_json::Deserializer::from_reader(io::BufReader::new(
            &mut source,
        ))) {
            Ok(payload) => Ok(payload),
            Err(_) if source.limit() == 0 => Err(Error::HugePayload(LIMIT_MIB)),
            Err(error) => Err(Error::Payload(format!("it is not valid JSON ({error})"))),
        }
    }

    /// The sender, for wiring that does not say. `None` for Cursor and Copilot, which run the hooks in Claude Code's
    /// settings but have neither its transcripts nor its output format.
    pub fn client(&self) -> Option<Client> {
        let transcript = self.transcript().unwrap_or_default();
        let name = transcript.rsplit(['/', '\\']).next().unwrap_or_default();
        if self.conversation_id.or(self.cursor_version).or(self.camel_session_id).is_some() {
            None
        } else if self.turn_id.is_some() || name.starts_with("rollout-") {
            Some(Client::Codex)
        } else if self.timestamp.is_some() {
            name.starts_with("session-").then_some(Client::Gemini)
        } else {
            Some(Client::Claude)
        }
    }

    pub fn session(&self) -> Option<&str> {
        text(&self.session_id)
    }

    pub fn transcript(&self) -> Option<&str> {
        text(&self.transcript_path)
    }

    pub fn cwd(&self) -> Option<&str> {
        text(&self.cwd)
    }

    pub fn event(&self) -> &str {
        text(&self.hook_event_name).unwrap_or_default()
    }

    pub fn source(&self) -> Source {
        match text(&self.source) {
            Some("clear") => Source::Clear,
            Some("compact") => Source::Compact,
            Some("resume" | "fork") => Source::Resume,
            _ => Source::Startup,
        }
    }

    pub fn ends_by_clear(&self) -> bool {
        text(&self.reason) == Some("clear")
    }

    /// Whether the session starts with a conversation already in its context.
    pub fn has_context(&self) -> bool {
        self.context_tokens.is_number()
    }

    pub fn permission_mode(&self) -> &str {
        text(&self.permission_mode).unwrap_or_default()
    }

    /// Whether this turn was itself forced by a Stop hook.
    pub fn is_extra_turn(&self) -> bool {
        self.stop_hook_active == true
    }

    pub fn is_subagent(&self) -> bool {
        text(&self.agent_id).is_some()
    }

    pub fn window(&self) -> Option<u64> {
        self.context_window["context_window_size"].as_u64().filter(|&tokens| tokens > 0)
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
