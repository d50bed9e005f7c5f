//! How full the context is, read from the end of a transcript so that its size does not matter.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
use serde::Deserialize;

use crate::{json, lines, open};

/// How far back from the end a count is looked for, in steps.
const REACHES: [u64; 4] = [16 << 10, 128 << 10, 1 << 20, 8 << 20];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub tokens: u64,
    /// Codex records its window; Claude Code tells the hook.
    pub window: Option<u64>,
    /// Where in the file the count stands.
    pub offset: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    #[serde(rename = "isSidechain")]
    is_sidechain: bool,
    message: Counted,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    info: Option<Counted>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counted {
    model: Option<String>,
    #[serde(alias = "last_token_usage")]
    usage: Option<Counts>,
    model_context_window: Option<u64>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

enum Mark {
    Count { tokens: u64, window: Option<u64> },
    Compaction,
}

/// The last count, unless a compaction has made it obsolete.
pub fn latest(path: &Path) -> io::Result<Option<Usage>> {
    let mut file = open(path)?;
    let mut end = file.metadata()?.len();
    let length = end;
    for reach in REACHES {
        let start = length.saturating_sub(reach);
        let mut tail = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut tail)?;
        let starts =
            memchr::memrchr_iter(b'\n', &tail).map(|at| at + 1).chain((start == 0).then_some(0));
        for from in starts {
            match mark(&tail[from..(end - start) as usize]) {
                Some(Mark::Count { tokens, window }) => {
                    return Ok(Some(Usage { tokens, window, offset: start + from as u64 }));
                }
                Some(Mark::Compaction) => return Ok(None),
                None => end = start + from as u64,
            }
        }
    }
    Ok(None)
}

/// Whether the client compacted within these bytes of the transcript.
pub fn compacted_within(path: &Path, bytes: Range<u64>) -> io::Result<bool> {
    let mut file = open(path)?;
    file.seek(SeekFrom::Start(bytes.start))?;
    let (mut blocks, mut block) =
        (lines::Blocks::new(file.take(bytes.end.saturating_sub(bytes.start))), Vec::new());
    while blocks.next(&mut block)?.is_some() {
        let is_boundary = |line: &[u8]| {
            mentions(line, "\"compact") && matches!(mark(line), Some(Mark::Compaction))
        };
        if mentions(&block, "\"compact") && lines::split(&mut block).any(|line| is_boundary(line)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn mentions(line: &[u8], word: &str) -> bool {
    memmem::find(line, word.as_bytes()).is_some()
}

fn mark(line: &[u8]) -> Option<Mark> {
    if !mentions(line, "usage\"") && !mentions(line, "\"compact") {
        return None;
    }
    let mut found = None;
    json::records(&json::line_text(line), |record: Record| {
        let counted = match record.kind.as_str() {
            _ if record.is_sidechain => return,
            "assistant" if record.message.model.as_deref() != Some("<synthetic>") => record.message,
            "event_msg" => record.payload.info.unwrap_or_default(),
            "system" if record.subtype.as_deref() != Some("compact_boundary") => return,
            "system" | "compacted" => return found = Some(Mark::Compaction),
            _ => return,
        };
        let Some(counts) = counted.usage else { return };
        let parts = [
            counts.input_tokens,
            counts.cache_creation_input_tokens,
            counts.cache_read_input_tokens,
            counts.output_tokens,
        ];
        let tokens: u64 = parts.into_iter().flatten().map(u64::from).sum();
        if tokens > 0 {
            found = Some(Mark::Count { tokens, window: counted.model_context_window });
        }
    });
    found
}
