use std::process::ExitCode;
use std::thread;

use handoff_core::handoff::{self, Handoff};
use handoff_core::lookup::Entry;
use handoff_core::project::Project;
use handoff_core::snapshot::Snapshot;
use handoff_core::{Environment, briefing, disk};
use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;

use super::list::{Row, Scope};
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
    scope: Scope,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    row: Row,
    lines: Vec<String>,
}

impl Search {
    pub fn run(self, env: &Environment, project: &Project) -> ExitCode {
        let literal = |word: &String| {
            RegexBuilder::new(&regex::escape(word))
                .case_insensitive(true)
                .unicode(!word.is_ascii())
                .build()
                .ok()
        };
        let patterns: Vec<Regex> = self.words.iter().filter_map(literal).collect();
        let (entries, current) = self.scope.entries(env, project);
        let search = |entry: &Entry| {
            let (text, described) = text_of(entry, &patterns, env)?;
            // Matched again after masking, or a search could confirm a guess at a secret.
            let lines =
                has_all(&patterns, text.as_bytes()).then(|| matching_lines(&text, &patterns))?;
            Some(Found { row: Row::new(entry, described, current.as_ref()), lines })
        };
        // Masking every match takes longer than finding them, so two threads share the work.
        let most = self.scope.limit.unwrap_or(usize::MAX);
        let among = |entries: &[Entry]| {
            entries.iter().filter_map(search).take(most).collect::<Vec<Found>>()
        };
        let (newer, older) = entries.split_at(entries.len() / 2);
        let found: Vec<Found> = thread::scope(|scope| {
            let older = scope.spawn(|| among(older));
            among(newer).into_iter().chain(older.join().unwrap_or_default()).take(most).collect()
        });
        if self.scope.json {
            ui::json(&found);
        } else if found.is_empty() {
            ui::aside(if self.scope.all {
                "Nothing matches."
            } else {
                "Nothing in this project matches. --all searches the others too."
            });
        } else {
            let rows = ui::table(
                &found.iter().map(|found| found.row.cells(env, self.scope.all)).collect::<Vec<_>>(),
            );
            let lines = |found: &Found| {
                found
                    .lines
                    .iter()
                    .map(|line| format!("\n    {}", highlighted(line, &patterns)))
                    .collect::<String>()
            };
            ui::say(
                rows.into_iter()
                    .zip(&found)
                    .map(|(row, found)| row + &lines(found))
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
        ExitCode::from(u8::from(found.is_empty()))
    }
}

fn has_all(patterns: &[Regex], text: &[u8]) -> bool {
    patterns.iter().all(|pattern| pattern.is_match(text))
}

/// The record's masked text, title and branch, unless its file shows that it cannot match.
fn text_of(
    entry: &Entry,
    patterns: &[Regex],
    env: &Environment,
) -> Option<(String, (String, Option<String>))> {
    if !entry.is_handoff() {
        let text = briefing::full_snapshot(&Snapshot::read(&entry.store, &entry.name)?, env.now);
        // Its opening and its headings are the same in every snapshot.
        let own: Vec<&str> = text
            .lines()
            .skip_while(|line| !line.is_empty())
            .filter(|line| !line.starts_with("## "))
            .collect();
        return Some((own.join("\n"), entry.describe()));
    }
    let bytes =
        disk::read(&entry.path, handoff::MAX_FILE).ok().filter(|bytes| has_all(patterns, bytes))?;
    let handoff = Handoff::parse(&bytes);
    Some((handoff.text(), (handoff.title(), handoff.meta.branch)))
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
    let (mut out, mut done) = (String::new(), 0);
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        if span.start >= done {
            out.extend([&line[done..span.start], &paint(BAD, &line[span.clone()])]);
            done = span.end;
        }
    }
    out + &line[done..]
}
