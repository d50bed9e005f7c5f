//! What a client sends a hook. Every field is optional, and one of the wrong type counts as
//! missing.

use std::collections::BTreeMap;
use std::io::{self, BufRead, IsTerminal};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::client::Client;
use crate::sys::{Error, Result, stdin};

const LIMIT_MIB: u64 = 16;
/// Clients write the payload at once. Anything else that leaves stdin open has nothing to say.
const PATIENCE: Duration = Duration::from_secs(2);

/// A value is decoded only when it is asked for.
#[derive(Debug, Default, Deserialize)]
pub struct Payload(BTreeMap<String, Box<RawValue>>);

/// What the client is reporting, whatever it calls that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookEvent {
    Start,
    End,
    BeforeCompaction,
    AfterCompaction,
    /// A prompt or a tool's result is on its way to the model.
    Step,
    TurnEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Startup,
    Clear,
    Compact,
    Resume,
    Fork,
}

impl Payload {
    pub fn from_stdin() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Ok(Self::default());
        }
        let mut source = io::BufReader::new(stdin::Patient::new(PATIENCE));
        match source.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Ok(Self::default()),
            Err(error) => return Err(Error::Payload(error.to_string())),
            Ok(_) => source.get_mut().patience = 5 * PATIENCE,
        }
        Self::read(source)
    }

    pub fn has_briefing_in_prompt(&self) -> bool {
        self.0
            .get("prompt")
            .is_some_and(|prompt| prompt.get().contains(handoff_transcript::text::OPENING))
    }

    /// Reads no further than the end of the first JSON value.
    fn read(source: impl BufRead) -> Result<Self> {
        let mut source = source.take(LIMIT_MIB << 20);
        loop {
            match source.fill_buf().map_err(|error| Error::Payload(error.to_string()))?.first() {
                None => return Ok(Self::default()),
                Some(b'{') => break,
                Some(byte) if is_lead_in(byte) => source.consume(1),
                Some(_) => return Err(Error::Payload("it is not a JSON object".into())),
            }
        }
        let mut json = serde_json::Deserializer::from_reader(io::BufReader::new(&mut source));
        match Self::deserialize(&mut json) {
            Ok(payload) => Ok(payload),
            Err(_) if source.limit() == 0 => Err(Error::HugePayload(LIMIT_MIB)),
            Err(error) if error.is_io() => Err(Error::Payload("it stopped part-way".into())),
            Err(error) => Err(Error::Payload(format!("it is not valid JSON ({error})"))),
        }
    }

    fn value(&self, key: &str) -> Value {
        self.0.get(key).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.value(key).as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The sender, for wiring that does not say.
    pub fn client(&self) -> Option<Client> {
        let transcript = self.text("transcript_path").unwrap_or_default();
        let name = transcript.rsplit(['/', '\\']).next().unwrap_or_default();
        // The default client comes last, since it takes whatever is not plainly another's.
        Client::all().rfind(|client| (client.sent)(name, &|key| self.0.contains_key(key)))
    }

    pub fn event_name(&self) -> String {
        self.text("hook_event_name").unwrap_or_default()
    }

    pub fn event(&self) -> Option<HookEvent> {
        Some(match self.event_name().as_str() {
            "SessionStart" => HookEvent::Start,
            "SessionEnd" => HookEvent::End,
            "PreCompact" | "PreCompress" => HookEvent::BeforeCompaction,
            "PostCompact" => HookEvent::AfterCompaction,
            "UserPromptSubmit" | "BeforeAgent" | "PostToolUse" | "AfterTool" => HookEvent::Step,
            "Stop" | "AfterAgent" => HookEvent::TurnEnd,
            _ => return None,
        })
    }

    pub fn source(&self) -> Source {
        match self.text("source").as_deref() {
            Some("clear") => Source::Clear,
            Some("compact") => Source::Compact,
            Some("resume") => Source::Resume,
            Some("fork") => Source::Fork,
            _ => Source::Startup,
        }
    }

    /// Whether the session starts with a conversation already in its context.
    pub fn has_context(&self) -> bool {
        self.value("context_tokens").is_number()
    }

    /// The size of a resumed conversation, if its prompt cache has expired.
    pub fn uncached_tokens(&self) -> Option<u64> {
        self.value("context_tokens")
            .as_u64()
            .filter(|_| self.value("prompt_cache_likely_expired") == true)
    }

    /// A subagent's events come under its parent's session id.
    pub fn is_from_subagent(&self) -> bool {
        self.text("agent_id").is_some()
    }

    pub fn window(&self) -> Option<u64> {
        self.value("context_window")["context_window_size"].as_u64().filter(|&tokens| tokens > 0)
    }
}

/// White space or a byte order mark, which may stand before the JSON.
fn is_lead_in(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(byte)
}
