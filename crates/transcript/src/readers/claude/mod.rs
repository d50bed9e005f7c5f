//! Reads Claude Code's transcripts.

mod gauge;
mod queue;
mod skim;
mod titles;
mod tools;
mod turns;
mod typed;
mod wire;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::queue::Queue;
use self::titles::Titles;
use self::turns::Turns;
use self::typed::Text;
use self::wire::{Block, Fork, Labelled, Message, Row};
use super::calls::Calls;
use super::shell_call::ShellCall;
use super::wrappers::element;
use super::{Pace, Reader, each_row};
use crate::digest::Plan;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Content, Field};
use crate::log::Log;
use crate::masked::Masked;
use crate::usage::Level;
use crate::words::IMAGE;

#[derive(Default, Serialize, Deserialize)]
pub struct Claude {
    calls: Calls,
    turns: Turns,
    titles: Titles,
    queue: Queue,
    /// What the user last ran in shell mode. Its output is the next message.
    shell_mode: Option<ShellCall>,
    /// The last built-in command. If the model answers it, as it does `/goal`, it was a prompt.
    command: Option<Masked>,
    is_mid_turn: bool,
    /// A scheduled task has fired, so the next prompt is its own.
    is_scheduled: bool,
}

impl Reader for Claude {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"parentUuid\"")
    }

    fn read_line(&mut self, line: &mut [u8], pace: Pace, log: &mut Log) {
        // Until a message has been read, every line is evidence of whether the format is known.
        let skims = pace == Pace::Skim && log.has_understood();
        let line = if skims { skim::skim(line, &self.calls) } else { line };
        if !line.is_empty() {
            each_row(&json::line_text(line), log, |row, log| self.row(&row, log));
        }
    }

    fn finish(mut self, log: &mut Log) {
        log.set_time(None);
        self.settle_command(false, log);
        self.calls.finish(log);
        for typed in self.queue.take_all() {
            log.said(&typed, Voice::Prompt, None);
        }
    }

    fn gauge(line: &[u8]) -> Option<Level> {
        gauge::level(line)
    }

    fn subagents(path: &Path) -> Vec<PathBuf> {
        transcripts_under(&path.with_extension("").join("subagents"), 3)
    }
}

impl Claude {
    fn row(&mut self, row: &Row, log: &mut Log) {
        match (row.kind.tag(), &row.message) {
            ("user" | "assistant", Some(message @ Message { content: Some(content), .. })) => {
                log.understood();
                self.message(row, message, content, log);
            }
            ("queue-operation", _) => self.queue_row(row),
            ("attachment", _) => self.attachment(row, log),
            ("system", _) if row.subtype.tag() == "away_summary" => {
                let recap = row.content.text();
                let recap = recap.trim_end().trim_end_matches("(disable recaps in /config)");
                log.set_time(row.timestamp.time());
                log.push(Event::Recapped(Masked::text(recap, 1000)));
            }
            ("system", _) => self.is_scheduled |= row.subtype.tag() == "scheduled_task_fire",
            ("pr-link", _) => log.opened_ticket(&row.pr_url.text()),
            ("continued-in", _) => {
                log.session().continued_in = Some(Masked::path(row.continued_in_session_id.tag()));
            }
            ("custom-title", _) => self.titles.named(&row.custom_title.text(), log),
            ("ai-title", _) => self.titles.titled_by_client(&row.ai_title.text(), log),
            ("progress" | "api-request-blob", _) => {}
            ("user" | "assistant" | "", _) | (_, Some(_)) => log.skipped(),
            // An unknown row with an id or with content may be conversation, so it is counted. Any
            // other is the client's bookkeeping.
            _ if row.uuid.is_given() || row.content.is_given() => log.skipped(),
            _ => {}
        }
    }

    fn message(&mut self, row: &Row, message: &Message, content: &Content<Block>, log: &mut Log) {
        if !self.is_worth_reading(content) {
            return;
        }
        log.set_time(row.timestamp.time());
        if row.uuid.is_given() && log.is_repeat(row.uuid.raw()) {
            return;
        }
        match content {
            _ if row.kind.tag() == "user" => self.user(row, content, log),
            Content::Text(text) => self.reply(row, message, text, log),
            Content::Blocks(blocks) => {
                for block in blocks {
                    match block.kind.tag() {
                        "text" => self.reply(row, message, &block.text.text(), log),
                        "tool_use" => self.call(row, block, log),
                        _ => {}
                    }
                }
            }
        }
    }

    /// False of the messages that skimming drops whole.
    fn is_worth_reading(&self, content: &Content<Block>) -> bool {
        let Content::Blocks(blocks) = content else { return true };
        blocks.iter().any(|block| match block.kind.tag() {
            "thinking" => false,
            "tool_result" => {
                self.calls.pending.get(block.tool_use_id.tag()).is_some()
                    || tools::has_reason(block)
            }
            _ => true,
        })
    }

    fn reply(&mut self, row: &Row, message: &Message, text: &str, log: &mut Log) {
        if row.is_sidechain.is_true() {
            return;
        }
        if row.is_api_error_message.is_true() {
            self.model_acts(row, false, log);
            log.push(Event::Failed { by_usage_limit: row.error.tag() == "rate_limit" });
        } else if message.model.tag() != "<synthetic>"
            && !matches!(text.trim(), "" | "(no content)")
        {
            let is_final = message.stop_reason.tag() != "tool_use";
            note_place(row, log);
            self.model_acts(row, is_final, log);
            log.replied(text, is_final);
        }
    }

    fn call(&mut self, row: &Row, block: &Block, log: &mut Log) {
        if !row.is_sidechain.is_true() {
            note_place(row, log);
            self.model_acts(row, false, log);
            tools::report_attempt(block, log);
        }
        if let Some(call) = tools::call_of(block, row, log.now) {
            self.calls.pending.insert(block.id.tag(), call);
        }
    }

    fn model_acts(&mut self, row: &Row, ends_turn: bool, log: &mut Log) {
        self.settle_command(!self.is_mid_turn, log);
        self.is_mid_turn = !ends_turn;
        self.turns.answered(row.parent_uuid.is_given());
        for typed in self.queue.take_delivered(log.now) {
            log.said(&typed, Voice::Prompt, None);
        }
    }

    fn settle_command(&mut self, is_answered: bool, log: &mut Log) {
        let Some(typed) = self.command.take() else { return };
        // `/model opus` is a setting; `/compact keep the schema notes` says something.
        let arguments = typed.split_once(' ').map_or("", |(_, arguments)| arguments);
        if is_answered {
            log.said(&typed, Voice::Prompt, None);
        } else if (arguments.len() >= 20 || arguments.contains(' ')) && !typed.starts_with("/cd ") {
            log.said(&typed, Voice::Command, None);
        }
    }

    fn user(&mut self, row: &Row, content: &Content<Block>, log: &mut Log) {
        let (texts, has_results) = self.texts_and_results(row, content, log);
        if texts.is_empty() || (row.is_sidechain.is_true() && !has_results) {
            return;
        }
        note_place(row, log);
        if row.is_compact_summary.is_true() {
            // The transcript of a fork may open with it, and have nothing of what it sums up.
            if log.position() == 0 {
                log.push(Event::Overheard(texts.concat()));
            }
            return;
        }
        let is_from_elsewhere = !matches!(row.row_source.tag(), "" | "local");
        let is_injected = is_from_elsewhere || self.is_scheduled;
        let is_meta = row.is_meta.is_true() || row.prompt_source.tag() == "system";
        let mut prompt = Vec::new();
        let mut asides = Vec::new();
        for text in &texts {
            match authored(text, row.origin, is_meta, is_injected) {
                Text::Prompt(typed) if has_results => {
                    self.queue.seen(&typed);
                    log.said(&typed, Voice::Approval, None);
                }
                Text::Prompt(typed) => prompt.push(typed),
                other => {
                    self.queue.seen(text.trim());
                    asides.push(other);
                }
            }
        }
        self.is_scheduled = false;
        let is_users = |text: &Text| !matches!(text, Text::Machine | Text::Notice(_));
        if !prompt.is_empty() || asides.iter().any(is_users) || row.plan_content.is_given() {
            self.settle_command(false, log);
        }
        self.turns.message(row, !prompt.is_empty(), log);
        if !row.plan_content.text().is_empty() {
            log.push(Event::Planned(Plan::goal(&row.plan_content.text())));
            return log.said(&row.plan_feedback.text(), Voice::Answer, Some("the plan".into()));
        }
        for aside in asides {
            self.aside(aside, row, log);
        }
        if !prompt.is_empty() {
            self.turns.prompt(row, log);
            self.is_mid_turn = true;
            log.session().unattended = row.entrypoint.tag() == "sdk-cli";
            self.typed(&prompt.join("\n"), log);
        }
    }

    /// Reads the tool results in a message, and returns its texts and whether it had any results.
    fn texts_and_results<'c>(
        &mut self,
        row: &Row,
        content: &'c Content<Block>,
        log: &mut Log,
    ) -> (Vec<Cow<'c, str>>, bool) {
        let blocks = match content {
            Content::Text(text) => return (vec![text.into()], false),
            Content::Blocks(blocks) => blocks,
        };
        let of_kind =
            |kind: &'static str| blocks.iter().filter(move |block| block.kind.tag() == kind);
        for result in of_kind("tool_result") {
            tools::result(&mut self.calls, result, row, log);
        }
        let mut texts: Vec<Cow<str>> = of_kind("text").map(|block| block.text.text()).collect();
        if texts.is_empty() && of_kind("image").next().is_some() {
            texts.push(IMAGE.into());
        }
        (texts, of_kind("tool_result").next().is_some())
    }

    fn typed(&mut self, text: &str, log: &mut Log) {
        self.queue.seen(text);
        log.said(text, Voice::Prompt, None);
    }

    /// Text in the user's name that is not a prompt.
    fn aside(&mut self, text: Text, row: &Row, log: &mut Log) {
        match text {
            Text::Command(typed) if typed == "/clear" => self.titles.cleared(log),
            Text::Command(typed) => self.command = Some(Masked::text(typed, 8000)),
            Text::Shell(command) => {
                self.shell_mode = Some(ShellCall::typed(&command, &row.cwd.text(), log))
            }
            Text::ShellOutput(output) => {
                if let Some(shell) = self.shell_mode.take() {
                    shell.finished(None, &output, log);
                }
            }
            Text::Plan(plan) => log.push(Event::Planned(Plan::goal(&plan))),
            Text::Notice(notice) => {
                let id = element(&notice, "task-id").unwrap_or_default();
                tools::background_result(&mut self.calls, id, &notice, log);
                log.push(Event::Notice);
            }
            Text::Interrupt => {
                self.is_mid_turn = false;
                log.push(Event::Interrupted);
            }
            Text::Prompt(_) | Text::Machine => {}
        }
    }

    fn attachment(&mut self, row: &Row, log: &mut Log) {
        let Some(queued) = &row.attachment else { return };
        if queued.kind.tag() != "queued_command" || row.is_sidechain.is_true() {
            return;
        }
        log.set_time(row.timestamp.time());
        if row.uuid.is_given() && log.is_repeat(row.uuid.raw()) {
            return;
        }
        let text = queued.prompt.prose();
        let is_injected = !matches!(queued.command_mode.tag(), "" | "prompt");
        match authored(&text, queued.origin, queued.is_meta.is_true(), is_injected) {
            Text::Prompt(typed) => self.typed(&typed, log),
            other => {
                self.queue.seen(text.trim());
                self.aside(other, row, log);
            }
        }
    }

    fn queue_row(&mut self, row: &Row) {
        // A queued slash command is recorded properly when it runs.
        let typed = match typed::classify(&row.content.prose(), false) {
            Text::Prompt(typed) if !typed.starts_with(['/', '{']) => Some(typed),
            _ => None,
        };
        self.queue.last_row = row.timestamp.time();
        match row.operation.tag() {
            "enqueue" if self.is_scheduled => self.queue.enqueue(None),
            "enqueue" => self.queue.enqueue(typed),
            "popAll" => self.queue.clear(),
            "remove" if !row.content.is_given() => self.queue.deliver_typed(),
            _ => self.queue.dequeue(typed),
        }
    }
}

fn note_place(row: &Row, log: &mut Log) {
    let now = log.now;
    let session = log.session();
    if row.forked_from.is_given() {
        session.copied_until = now;
    }
    if session.cwd.is_none() && row.cwd.is_given() {
        session.cwd = Some(Masked::path(&row.cwd.text()));
    }
    if session.forked_from.is_none() {
        // `session_id` is no such sign: it names the first session of the process, also after
        // `/clear`.
        let parent = row.forked_from.parse::<Fork>().map(|fork| fork.session_id.tag());
        session.forked_from = parent.filter(|id| !id.is_empty()).map(Masked::path);
    }
    log.on_branch(&row.git_branch.text());
}

/// Classifies text by how its row came about, and only then by its form.
fn authored(text: &str, origin: Field, is_meta: bool, is_injected: bool) -> Text {
    let origin = origin.parse::<Labelled>().map(|origin| origin.kind.tag());
    let is_vouched = origin == Some("human");
    match typed::classify(text, is_vouched) {
        Text::Prompt(_) if is_meta && !is_injected && origin.is_none() => Text::Machine,
        Text::Prompt(_) if is_meta || (!is_vouched && (is_injected || origin.is_some())) => {
            Text::Notice(String::new())
        }
        text => text,
    }
}

fn transcripts_under(dir: &Path, depth: u8) -> Vec<PathBuf> {
    let mut files = Vec::new();
    // Most sessions have no such directory.
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            files.push(path);
        } else if depth > 0 && path.is_dir() {
            files.extend(transcripts_under(&path, depth - 1));
        }
    }
    files
}
