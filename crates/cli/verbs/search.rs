use std::process::ExitCode;

use handoff_core::records::{Kind, Record};
use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Result};
use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;

use super::list::{Listing, Row, Scope};
use crate::ui::{self, BAD, paint};

const MOST_LINES: usize = 3;

/// Find the handoffs and snapshots that hold all of these words
///
/// Case is ignored. Exits with 1 if there are none.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff search redis timeout
  handoff search --all 'ON CONFLICT'")]
pub struct Search {
    /// Words or quoted phrases
    #[arg(required = true)]
    words: Vec<String>,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Serialize)]
struct Found<'t> {
    #[serde(flatten)]
    row: Row<'t>,
    lines: Vec<String>,
}

impl Search {
    pub fn run(self, env: &Environment, caller: &Caller) -> ExitCode {
        let patterns: Vec<Regex> = self.words.iter().filter_map(|word| literal(word)).collect();
        let listing = Listing::new(env, caller, &self.scope);
        let mut found = Vec::new();
        for row in listing.rows(env) {
            if Some(found.len()) == self.scope.limit {
                break;
            }
            let text = env.or_report(text_of(row.record, &patterns)).unwrap_or_default();
            if patterns.len() == self.words.len() && has_all(&text, &patterns) {
                found.push(Found { row, lines: matching_lines(&text, &patterns) });
            }
        }
        match (&found[..], self.scope.all) {
            _ if self.scope.json => ui::json(&found),
            ([], true) => ui::aside("Nothing matches."),
            ([], false) => {
                ui::aside("Nothing in this project matches. --all searches the others too.")
            }
            (_, all) => {
                let rows =
                    ui::table(&Vec::from_iter(found.iter().map(|found| found.row.cells(env, all))));
                for (row, found) in rows.into_iter().zip(&found) {
                    let lines = found
                        .lines
                        .iter()
                        .map(|line| format!("\n    {}", highlighted(line, &patterns)));
                    ui::say(row + &String::from_iter(lines));
                }
            }
        }
        ExitCode::from(u8::from(found.is_empty()))
    }
}

/// `None` for a word that is longer than any record.
fn literal(word: &str) -> Option<Regex> {
    RegexBuilder::new(&regex::escape(word))
        .case_insensitive(true)
        .unicode(!word.is_ascii())
        .build()
        .ok()
}

/// It is masked, or a search could confirm a guess at a secret.
fn text_of(record: &Record, patterns: &[Regex]) -> Result<String> {
    if record.kind() == Kind::Snapshot {
        return Ok(
            handoff_core::records::read_timeline(&record.path)?.replace(char::is_control, "\n")
        );
    }
    let handoff = record.read()?;
    // Masking takes longer than searching.
    Ok(if handoff.passes(|text| has_all(text, patterns)) { handoff.text() } else { String::new() })
}

fn has_all(text: &str, patterns: &[Regex]) -> bool {
    patterns.iter().all(|pattern| pattern.is_match(text.as_bytes()))
}

fn matching_lines(text: &str, patterns: &[Regex]) -> Vec<String> {
    let mut starts: Vec<usize> = patterns
        .iter()
        .flat_map(|pattern| pattern.find_iter(text.as_bytes()).take(MOST_LINES))
        .map(|found| found.start())
        .collect();
    starts.sort_unstable();
    let line_start =
        |at: usize| text[..text.floor_char_boundary(at)].rfind('\n').map_or(0, |end| end + 1);
    starts.dedup_by_key(|at| line_start(*at));
    let line = |at: usize| {
        ui::around(
            text[line_start(at)..].lines().next().unwrap_or_default(),
            at - line_start(at),
            110,
        )
    };
    starts.into_iter().take(MOST_LINES).map(line).collect()
}

fn highlighted(line: &str, patterns: &[Regex]) -> String {
    let mut spans: Vec<_> = patterns
        .iter()
        .flat_map(|pattern| pattern.find_iter(line.as_bytes()))
        .map(|found| found.range())
        .collect();
    spans.sort_by_key(|span| span.start);
    let mut out = String::new();
    let mut done = 0;
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        if span.start >= done {
            out.extend([&line[done..span.start], &paint(BAD, &line[span.clone()])]);
            done = span.end;
        }
    }
    out + &line[done..]
}
