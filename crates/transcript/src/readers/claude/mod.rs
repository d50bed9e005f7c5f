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
use self::wire::{Block, Fork, Labelled, Message, Record};
use super::calls::Calls;
use super::shell_call::ShellCall;
use super::wrappers::element;
use super::{Pace, Reader, each_record};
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
            each_record(&json::line_text(line), log, |record, log| self.record(&record, log));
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

    fn helpers(path: &Path) -> Vec<PathBuf> {
        transcripts_under(&path.with_extension("").join("subagents"), 3)
    }
}

impl Claude {
    fn record(&mut self, record: &Record, log: &mut Log) {
        match (record.kind.tag(), &record.message) {
            ("user" | "assistant", Some(message @ Message { content: Some(content), .. })) => {
                log.understood();
                self.message(record, message, content, log);
            }
            ("queue-operation", _) => self.queue_row(record),
            ("attachment", _) => self.attachment(record, log),
            ("system", _) if record.subtype.tag() == "away_summary" => {
                let recap = record.content.text();
                let recap = recap.trim_end().trim_end_matches("(disable recaps in /config)");
                log.set_time(record.timestamp.time());
                log.push(Event::Recapped(Masked::text(recap, 1000)));
            }
            ("system", _) => self.is_scheduled |= record.subtype.tag() == "scheduled_task_fire",
            ("pr-link", _) => log.opened_ticket(&record.pr_url.text()),
            ("continued-in", _) => {
                log.session().continued_in =
                    Some(Masked::path(record.continued_in_session_id.tag()));
            }
            ("custom-title", _) => self.titles.named(&record.custom_title.text(), log),
            ("ai-title", _) => self.titles.titled_by_client(&record.ai_title.text(), log),
            ("progress" | "api-request-blob", _) => {}
            ("user" | "assistant" | "", _) | (_, Some(_)) => log.skipped(),
            // Bookkeeping has no place in the chain of messages.
            _ if record.uuid.is_given() || record.content.is_given() => log.skipped(),
            _ => {}
        }
    }

    fn message(
        &mut self,
        record: &Record,
        message: &Message,
        content: &Content<Block>,
        log: &mut Log,
    ) {
        if !self.is_worth_reading(content) {
            return;
        }
        log.set_time(record.timestamp.time());
        if record.uuid.is_given() && log.is_repeat(record.uuid.raw()) {
            return;
        }
        match content {
            _ if record.kind.tag() == "user" => self.user(record, content, log),
            Content::Text(text) => self.reply(record, message, text, log),
            Content::Blocks(blocks) => {
                for block in blocks {
                    match block.kind.tag() {
                        "text" => self.reply(record, message, &block.text.text(), log),
                        "tool_use" => self.call(record, block, log),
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

    fn reply(&mut self, record: &Record, message: &Message, text: &str, log: &mut Log) {
        if record.is_sidechain.is_true() {
            return;
        }
        if record.is_api_error_message.is_true() {
            self.model_acts(record, false, log);
            log.push(Event::Failed { by_usage_limit: record.error.tag() == "rate_limit" });
        } else if message.model.tag() != "<synthetic>"
            && !matches!(text.trim(), "" | "(no content)")
        {
            let is_final = message.stop_reason.tag() != "tool_use";
            note_place(record, log);
            self.model_acts(record, is_final, log);
            log.replied(text, is_final);
        }
    }

    fn call(&mut self, record: &Record, block: &Block, log: &mut Log) {
        if !record.is_sidechain.is_true() {
            note_place(record, log);
            self.model_acts(record, false, log);
            tools::describe(block, log);
        }
        if let Some(call) = tools::call_of(block, record, log.now) {
            self.calls.pending.insert(block.id.tag(), call);
        }
    }

    fn model_acts(&mut self, record: &Record, ends_turn: bool, log: &mut Log) {
        self.settle_command(!self.is_mid_turn, log);
        self.is_mid_turn = !ends_turn;
        self.turns.answered(record.parent_uuid.is_given());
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

    fn user(&mut self, record: &Record, content: &Content<Block>, log: &mut Log) {
        let (texts, has_results) = self.texts_and_results(record, content, log);
        if texts.is_empty() || (record.is_sidechain.is_true() && !has_results) {
            return;
        }
        note_place(record, log);
        if record.is_compact_summary.is_true() {
            // The transcript of a fork may open with it, and have nothing of what it sums up.
            if log.position() == 0 {
                log.push(Event::Overheard(texts.concat()));
            }
            return;
        }
        let is_from_elsewhere = !matches!(record.row_source.tag(), "" | "local");
        let is_injected = is_from_elsewhere || self.is_scheduled;
        let is_meta = record.is_meta.is_true() || record.prompt_source.tag() == "system";
        let mut prompt = Vec::new();
        let mut asides = Vec::new();
        for text in &texts {
            match authored(text, record.origin, is_meta, is_injected) {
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
        if !prompt.is_empty() || asides.iter().any(is_users) || record.plan_content.is_given() {
            self.settle_command(false, log);
        }
        self.turns.message(record, !prompt.is_empty(), log);
        if !record.plan_content.text().is_empty() {
            log.push(Event::Planned(Plan::goal(&record.plan_content.text())));
            return log.said(&record.plan_feedback.text(), Voice::Answer, Some("the plan".into()));
        }
        for aside in asides {
            self.aside(aside, record, log);
        }
        if !prompt.is_empty() {
            self.turns.prompt(record, log);
            self.is_mid_turn = true;
            log.session().unattended = record.entrypoint.tag() == "sdk-cli";
            self.typed(&prompt.join("\n"), log);
        }
    }

    /// Reads the tool results in a message, and returns its texts and whether it had any results.
    fn texts_and_results<'c>(
        &mut self,
        record: &Record,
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
            tools::result(&mut self.calls, result, record, log);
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
    fn aside(&mut self, text: Text, record: &Record, log: &mut Log) {
        match text {
            Text::Command(typed) if typed == "/clear" => self.titles.cleared(log),
            Text::Command(typed) => self.command = Some(Masked::text(typed, 8000)),
            Text::Shell(command) => {
                self.shell_mode = Some(ShellCall::typed(&command, &record.cwd.text(), log))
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

    fn attachment(&mut self, record: &Record, log: &mut Log) {
        let Some(queued) = &record.attachment else { return };
        if queued.kind.tag() != "queued_command" || record.is_sidechain.is_true() {
            return;
        }
        log.set_time(record.timestamp.time());
        if record.uuid.is_given() && log.is_repeat(record.uuid.raw()) {
            return;
        }
        let text = queued.prompt.prose();
        let is_injected = !matches!(queued.command_mode.tag(), "" | "prompt");
        match authored(&text, queued.origin, queued.is_meta.is_true(), is_injected) {
            Text::Prompt(typed) => self.typed(&typed, log),
            other => {
                self.queue.seen(text.trim());
                self.aside(other, record, log);
            }
        }
    }

    fn queue_row(&mut self, record: &Record) {
        // A queued slash command is recorded properly when it runs.
        let typed = match typed::classify(&record.content.prose(), false) {
            Text::Prompt(typed) if !typed.starts_with(['/', '{']) => Some(typed),
            _ => None,
        };
        self.queue.last_row = record.timestamp.time();
        match record.operation.tag() {
            "enqueue" if self.is_scheduled => self.queue.enqueue(None),
            "enqueue" => self.queue.enqueue(typed),
            "popAll" => self.queue.clear(),
            "remove" if !record.content.is_given() => self.queue.deliver_typed(),
            _ => self.queue.dequeue(typed),
        }
    }
}

fn note_place(record: &Record, log: &mut Log) {
    let now = log.now;
    let session = log.session();
    if record.forked_from.is_given() {
        session.copied_until = now;
    }
    if session.cwd.is_none() && record.cwd.is_given() {
        session.cwd = Some(Masked::path(&record.cwd.text()));
    }
    if session.forked_from.is_none() {
        // `session_id` is no such sign: it names the first session of the process, also after
        // `/clear`.
        let parent = record.forked_from.parse::<Fork>().map(|fork| fork.session_id.tag());
        session.forked_from = parent.filter(|id| !id.is_empty()).map(Masked::path);
    }
    log.on_branch(&record.git_branch.text());
}

/// Classifies text by how its record came about, and only then by its form.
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
