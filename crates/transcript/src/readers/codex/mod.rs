//! Reads Codex's rollouts, in both of its history formats.
//!
//! The paginated format has an item for each thing that happened. The legacy one has events for
//! messages and patches, and leaves commands as pairs of a call and its output.

mod fork;
mod tools;
mod wire;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::wire::{Change, Git, Info, Payload, Row};
use super::calls::{Call, Calls, Returned};
use super::shell_call::ShellCall;
use super::{Pace, Reader, each_row, mentions, wrappers};
use crate::Time;
use crate::digest::Plan;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Field};
use crate::log::Log;
use crate::masked::Masked;
use crate::usage::Level;
use crate::words::IMAGE;

/// An editor or the desktop app puts what it knows before this.
const PREAMBLE_END: &str = "My request for Codex:";
/// How many turns back a rewind is recognised.
const MAX_TURNS: usize = 200;

/// Records that repeat others, or hold no conversation. They are most of a rollout.
const NOISE: &[&str] = &[
    "\"payload\":{\"type\":\"reasoning\"",
    "\"payload\":{\"type\":\"message\"",
    "\"payload\":{\"type\":\"token_count\"",
    "\"type\":\"compacted\",",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Codex {
    calls: Calls,
    /// Commands are reported as items, so their calls would count twice.
    has_items: bool,
    has_header: bool,
    /// Its prompts come from the session that started it.
    is_child: bool,
    /// Where in the log each of the latest turns began.
    turns: Vec<usize>,
    /// A turn has started, and has not had its prompt yet.
    awaits_prompt: bool,
}

impl Reader for Codex {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"session_meta\"")
    }

    fn read_line(&mut self, line: &mut [u8], pace: Pace, log: &mut Log) {
        let head = &line[..line.len().min(140)];
        let is_noise = line.ends_with(b"}") && NOISE.iter().any(|mark| mentions(head, mark));
        if pace == Pace::Thorough || !is_noise {
            each_row(&json::line_text(line), log, |row, log| self.row(&row, log));
        }
    }

    fn gauge(line: &[u8]) -> Option<Level> {
        if !mentions(line, "\"token_count\"") && !mentions(line, "\"compacted\"") {
            return None;
        }
        let line = json::line_text(line);
        let row: Row = serde_json::from_str(&line).ok()?;
        if row.kind.tag() == "compacted" {
            return Some(Level::Compacted);
        }
        let info: Info = row.payload.info.parse()?;
        let tokens = info.last_token_usage.input_tokens + info.last_token_usage.output_tokens;
        (tokens > 0)
            .then_some(Level::Count { tokens: tokens.into(), window: info.model_context_window })
    }

    fn forked_from(path: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
        fork::ancestors(path)
    }
}

impl Codex {
    fn row(&mut self, row: &Row, log: &mut Log) {
        let payload = &row.payload;
        log.set_time(row.timestamp.time());
        match (row.kind.tag(), payload.kind.tag()) {
            ("session_meta", _) => self.header(payload, log),
            ("event_msg", "item_completed") => {
                if let Some(item) = &payload.item {
                    self.item(item, payload.started_at_ms, log);
                }
            }
            ("event_msg", _) => self.item(payload, Field::default(), log),
            ("response_item", "function_call" | "custom_tool_call") => {
                if let Some(call) = tools::call_of(payload, self.has_items, log) {
                    self.calls.pending.insert(payload.call_id.tag(), call);
                }
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                tools::output(&mut self.calls, payload, log);
            }
            ("response_item" | "compacted", _) => {}
            ("", _) => log.skipped(),
            _ if payload.content.is_given()
                || payload.message.is_given()
                || payload.text.is_given() =>
            {
                log.skipped()
            }
            _ => {}
        }
    }

    fn header(&mut self, header: &Payload, log: &mut Log) {
        let session = log.session();
        // A child's file goes on with a copy of its parent's header.
        if !self.has_header {
            self.is_child = header.source.raw().contains("subagent");
            session.unattended = self.is_child || header.source.tag() == "exec";
            session.cwd = Some(Masked::path(&header.cwd.text()));
        }
        if header.forked_from_id.is_given() {
            session.forked_from = Some(Masked::path(header.forked_from_id.tag()));
        }
        self.has_header = true;
        self.has_items = header.history_mode.tag() == "paginated";
        if let Some(branch) = header.git.parse::<Git>().and_then(|git| git.branch) {
            log.on_branch(&branch);
        }
    }

    /// An item of the paginated format, or an event of the legacy one.
    fn item(&mut self, item: &Payload, started_ms: Field, log: &mut Log) {
        let is_final = item.phase.tag() != "commentary";
        match item.kind.tag() {
            "UserMessage" | "user_message"
                if !item.content.is_given() && !item.message.is_text() =>
            {
                return log.skipped();
            }
            "UserMessage" => {
                self.prompt(&item.content.prose(), item.content.raw().contains("image"), log)
            }
            "user_message" => {
                let has_image = item.images.raw().len() > 2 || item.local_images.raw().len() > 2;
                self.prompt(&item.message.text(), has_image, log);
            }
            "AgentMessage" => reply(&item.content.prose(), is_final, log),
            "agent_message" => reply(&item.message.text(), is_final, log),
            "Plan" => {
                log.push(Event::Planned(Plan { is_proposal: true, ..Plan::new(&item.text.text()) }))
            }
            "CommandExecution" | "exec_command_end" => self.command(item, started_ms, log),
            "FileChange" | "patch_apply_end"
                if item.status.tag() == "completed" || item.success.is_true() =>
            {
                let changes: BTreeMap<String, Change> = item.changes.parse().unwrap_or_default();
                let paths =
                    changes.iter().map(|(path, own)| own.move_path.as_ref().unwrap_or(path));
                let call = Call::Edit(paths.map(|path| Masked::path(path)).collect());
                self.calls.settle(call, Returned::Done(""), log);
            }
            "task_started" => return self.begin_turn(log),
            "turn_aborted" => return log.push(Event::Interrupted),
            "thread_rolled_back" => {
                return self.roll_back(item.num_turns.parse().unwrap_or(0), log);
            }
            "task_complete" if item.error.is_given() => {
                self.awaits_prompt = false;
                let by_usage_limit = item.error.raw().contains("\"usage_limit_exceeded\"");
                log.push(Event::Failed { by_usage_limit });
            }
            "task_complete" => {
                self.awaits_prompt = false;
                return log.turn_ended();
            }
            _ => return,
        }
        log.understood();
    }

    fn command(&mut self, item: &Payload, started_ms: Field, log: &mut Log) {
        self.calls.pending.take(item.call_id.tag());
        if item.status.tag() == "declined" {
            return;
        }
        let cwd = item.cwd.text().trim_start_matches("file://").to_owned();
        let cwd = if cwd.is_empty() { log.cwd() } else { cwd };
        let from = started_ms.parse().and_then(Time::from_timestamp_millis);
        let call = Call::Shell(ShellCall::new(&tools::source_of(item.command), &cwd, from));
        let output = item.aggregated_output.text();
        self.calls.settle(call, Returned::Exited(item.exit_code.parse(), &output), log);
    }

    fn begin_turn(&mut self, log: &Log) {
        self.turns.drain(..self.turns.len().saturating_sub(MAX_TURNS));
        self.turns.push(log.position());
        self.awaits_prompt = true;
    }

    fn roll_back(&mut self, turns: usize, log: &mut Log) {
        let kept = self.turns.len().saturating_sub(turns);
        if let Some(position) = self.turns.drain(kept..).next() {
            log.rewind(position);
        }
    }

    fn prompt(&mut self, text: &str, has_image: bool, log: &mut Log) {
        if !self.awaits_prompt {
            self.begin_turn(log);
        }
        self.awaits_prompt = false;
        let typed = text.rsplit_once(PREAMBLE_END).map_or(text, |(_, request)| request).trim();
        if let Some(plan) = typed.strip_prefix("PLEASE IMPLEMENT THIS PLAN:") {
            log.push(Event::Planned(Plan::new(plan.trim())));
        } else if self.is_child || wrappers::is_wrapped(typed) {
            log.push(Event::Notice);
        } else {
            log.said(
                if typed.is_empty() && has_image { IMAGE } else { typed },
                Voice::Prompt,
                None,
            );
        }
    }
}

/// The model tells the desktop app things in lines such as `::git-push{branch="a"}`.
fn reply(text: &str, is_final: bool, log: &mut Log) {
    let mut is_in_code = false;
    let mut is_directive = |line: &str| {
        is_in_code ^= line.starts_with("```");
        !is_in_code && line.starts_with("::") && line.contains('{') && line.ends_with('}')
    };
    let spoken = Vec::from_iter(text.lines().filter(|line| !is_directive(line.trim())));
    log.replied(&spoken.join("\n"), is_final);
}
