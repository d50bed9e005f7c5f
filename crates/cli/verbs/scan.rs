use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use handoff_core::sys::{IoContext, disk};
use handoff_transcript::text;
use serde_json::json;

use crate::ui;

const LIMIT: u64 = 64 << 20;

/// Report the credentials in a file, masked
///
/// Exits with 1 if there are any, and with 2 if the file cannot be read.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff scan HANDOFF.md
  git diff --cached | handoff scan -")]
pub struct Scan {
    /// The file, or - for stdin
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Scan {
    pub fn run(self) -> ExitCode {
        let is_stdin = self.file == Path::new("-");
        let bytes = if is_stdin {
            disk::read_from(std::io::stdin(), LIMIT).context("read", "stdin".as_ref())
        } else {
            disk::read(&self.file, LIMIT)
        };
        let Ok(bytes) = bytes.inspect_err(ui::error) else { return ExitCode::from(2) };
        let hits = handoff_secrets::report(&text::clean(&text::decode(&bytes)));
        if self.json {
            ui::json(&Vec::from_iter(hits.iter().map(|hit| {
                let certainty = hit.certainty.to_string();
                json!({ "line": hit.line, "certainty": certainty, "text": hit.masked })
            })));
        } else if !hits.is_empty() {
            ui::say(ui::hits(&hits));
        } else if std::io::stdout().is_terminal() {
            ui::say("No credentials found.");
        }
        ExitCode::from(u8::from(!hits.is_empty()))
    }
}
