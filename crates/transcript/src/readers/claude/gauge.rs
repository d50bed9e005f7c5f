//! Reads the size of the context from a row. Each of Claude Code's replies has its count of tokens.

use serde::Deserialize;

use crate::json;
use crate::readers::mentions;
use crate::usage::Level;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    is_sidechain: bool,
    message: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Option<String>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Counts {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// A reply that took several requests has their sums, and each one here.
    iterations: Option<Vec<Counts>>,
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

pub fn level(line: &[u8]) -> Option<Level> {
    if !mentions(line, "usage\"") && !mentions(line, "\"compact") {
        return None;
    }
    let mut found = None;
    json::rows(&json::line_text(line), |row: Row| {
        found = row.level().or(found.take());
    });
    found
}

impl Row {
    fn level(self) -> Option<Level> {
        if self.is_sidechain || self.message.model.as_deref() == Some("<synthetic>") {
            return None;
        }
        if self.subtype.as_deref() == Some("compact_boundary") {
            return Some(Level::Compacted);
        }
        if self.kind != "assistant" {
            return None;
        }
        let mut total = self.message.usage?;
        let mut rounds = total.iterations.take().into_iter().flatten();
        let counts =
            rounds.rfind(|round| round.kind.as_deref() == Some("message")).unwrap_or(total);
        let parts = [
            counts.input_tokens,
            counts.cache_creation_input_tokens,
            counts.cache_read_input_tokens,
            counts.output_tokens,
        ];
        let tokens: u64 = parts.into_iter().flatten().map(u64::from).sum();
        (tokens > 0).then_some(Level::Count { tokens, window: None })
    }
}
