//! Reads Claude Code's transcripts.

mod queue;
mod skim;
mod tools;
mod turns;
mod typed;
mod wire;

use std::borrow::Cow;

use self::queue::Queue;
use self::skim::Skimmer;
use self::tools::Tools;
use self::turns::Turns;
use self::typed::Text;
use self::wire::{Block, Labelled, Message, Record};
use crate::event::{Event, Execution, Log};
use crate::json::{self, Content, Field};
use crate::lines::{self, Turn};
use crate::shell::Script;
use crate::{Pace, Plan, Voice};

/// How many parsed records may wait for their turn.
const MAX_WAITING: usize = 2048;

#[derive(Default)]
pub struct Reader {
    log: Log,
    tools: Tools,
    turns: Turns,
    queue: Queue,
    /// What the user last ran in shell mode. Its output is the next message.
    shell_mode: Option<Script>,
    /// The last built-in command. If the model answers it, as it does `/goal`, it was a prompt.
    command: Option<String>,
    is_mid_turn: bool,
}

pub fn read_block(block: &mut [u8], turn: &mut Turn<Reader>, pace: Pace) {
    let (mut skimmer, mut waiting, mut is_damaged) =
        (Skimmer::default(), Vec::with_capacity(MAX_WAITING.min(block.len() / 2048)), false);
    let flush = |waiting: &mut Vec<Record>, reader: &mut Reader| {
        waiting.drain(..).for_each(|record| reader.record(&record))
    };
    for line in lines::split(block) {
        let line = if pace == Pace::Skim { skimmer.skim(line) } else { line };
        if line.is_empty() {
            continue;
        }
        is_damaged |= !match json::line_text(line) {
            Cow::Borrowed(line) => json::records(line, |record| {
                skimmer.note(&record);
                waiting.push(record);
                if waiting.len() >= MAX_WAITING {
                    flush(&mut waiting, turn.state());
                }
            }),
            // Records borrow from their line, and this one is a copy.
            Cow::Owned(line) => {
                flush(&mut waiting, turn.state());
                json::records(&line, |record| turn.state().record(&record))
            }
        };
    }
    flush(&mut waiting, turn.state());
    if is_damaged {
        turn.state().log.count(false);
    }
}

impl Reader {
    pub fn finish(mut self) -> Log {
        self.log.set_time(None);
        self.settle_command(false);
        self.queue.take_all().iter().for_each(|typed| self.log.said(typed, Voice::Prompt, None));
        self.log
    }

    fn record(&mut self, record: &Record) {
        match (record.kind.tag(), &record.message) {
            ("user" | "assistant", Some(message @ Message { content: Some(content), .. })) => {
                self.log.count(true);
                self.log.set_time(record.timestamp.time());
                match (record.kind.tag(), content) {
                    ("user", _) => self.user(record, content),
                    (_, Content::Text(text)) => self.reply(record, message, text.clone()),
                    (_, Content::Blocks(blocks)) => self.assistant(record, message, blocks),
                }
            }
            ("queue-operation", _) => self.queue_row(record),
            ("attachment", _) => self.attachment(record),
            ("system" | "progress" | "api-request-blob", _) => {}
            ("user" | "assistant" | "", _) | (_, Some(_)) => self.log.count(false),
            // Bookkeeping has no place in the chain of messages.
            _ if !record.uuid.raw().is_empty() || !record.content.raw().is_empty() => {
                self.log.count(false)
            }
            _ => {}
        }
    }

    fn assistant(&mut self, record: &Record, message: &Message, blocks: &[Block]) {
        for block in blocks {
            match block.kind.tag() {
                "text" => self.reply(record, message, block.text.text().into_owned()),
                "tool_use" => {
                    self.model_acts(record, Event::Called);
                    self.tools.call(block, record, self.log.now);
                }
                _ => {}
            }
        }
    }

    fn reply(&mut self, record: &Record, message: &Message, text: String) {
        if record.is_api_error_message.is_true() {
            self.model_acts(record, Event::Called);
        } else if message.model.tag() != "<synthetic>"
            && !matches!(text.trim(), "" | "(no content)")
        {
            self.note_place(record);
            self.model_acts(
                record,
                Event::Replied { text, is_final: message.stop_reason.tag() != "tool_use" },
            );
        }
    }

    fn model_acts(&mut self, record: &Record, event: Event) {
        if !record.is_sidechain.is_true() {
            self.settle_command(!self.is_mid_turn);
            self.is_mid_turn = !matches!(event, Event::Replied { is_final: true, .. });
            self.turns.answered(!record.parent_uuid.raw().is_empty());
            self.queue
                .take_delivered()
                .iter()
                .for_each(|typed| self.log.said(typed, Voice::Prompt, None));
            self.log.push(event);
        }
    }

    fn settle_command(&mut self, is_answered: bool) {
        let Some(typed) = self.command.take() else { return };
        // `/model opus` is a setting; `/compact keep the schema notes` says something.
        let says_something =
            typed.split_once(' ').is_some_and(|(_, rest)| rest.len() >= 20 || rest.contains(' '));
        if is_answered || says_something {
            self.log.said(&typed, if is_answered { Voice::Prompt } else { Voice::Command }, None);
        }
    }

    fn note_place(&mut self, record: &Record) {
        let session = self.log.session();
        if session.cwd.is_none() && !record.cwd.raw().is_empty() {
            session.cwd = Some(record.cwd.text().into_owned());
        }
        if !matches!(record.git_branch.tag(), "" | "HEAD") && !record.is_sidechain.is_true() {
            session.branch = Some(record.git_branch.text().into_owned());
        }
    }

    fn user(&mut self, record: &Record, content: &Content<Block>) {
        let mut texts = Vec::new();
        match content {
            Content::Text(text) => texts.push(text.into()),
            Content::Blocks(blocks) => {
                for block in blocks {
                    match block.kind.tag() {
                        "text" => texts.push(block.text.text()),
                        "tool_result" => self.tools.result(block, record, &mut self.log),
                        _ => {}
                    }
                }
            }
        }
        if texts.is_empty() || record.is_sidechain.is_true() || record.is_compact_summary.is_true()
        {
            return;
        }
        self.note_place(record);
        let texts: Vec<Text> =
            texts.iter().map(|text| authored(text, record.origin, record.is_meta)).collect();
        if texts.iter().any(|text| *text != Text::Machine) || !record.plan_content.raw().is_empty()
        {
            self.settle_command(false);
        }
        self.turns.message(
            record,
            texts.iter().any(|text| matches!(text, Text::Prompt(_))),
            &self.log,
        );
        if !record.plan_content.text().is_empty() {
            self.log.push(Event::Planned(Plan::new(&record.plan_content.text(), "", true)));
            return self.log.said(
                &record.plan_feedback.text(),
                Voice::Answer,
                Some("the plan".into()),
            );
        }
        let mut prompt = Vec::new();
        for text in texts {
            match text {
                Text::Prompt(typed) => prompt.push(typed),
                other => self.aside(other, record),
            }
        }
        if !prompt.is_empty() && self.turns.prompt(record, &mut self.log) {
            self.is_mid_turn = true;
            self.log.session().unattended = record.entrypoint.tag() == "sdk-cli";
            self.typed(&prompt.join("\n"));
        }
    }

    fn typed(&mut self, text: &str) {
        self.queue.seen(text);
        self.log.said(text, Voice::Prompt, None);
    }

    /// Text in the user's name that is not a prompt.
    fn aside(&mut self, text: Text, record: &Record) {
        match text {
            Text::Command(typed) => self.command = Some(typed),
            Text::Shell(command) => {
                self.log.said(&format!("! {command}"), Voice::Command, None);
                self.shell_mode = Some(Script::parse(&command));
            }
            Text::ShellOutput(output) => {
                if let Some(script) = self.shell_mode.take() {
                    self.log.ran(&Execution {
                        command: &script,
                        cwd: &record.cwd.text(),
                        from: None,
                        succeeded: None,
                        output: &output,
                    });
                }
            }
            Text::Plan(plan) => self.log.push(Event::Planned(Plan::new(&plan, "", true))),
            Text::Notice(notice) => {
                self.tools.background_result(
                    typed::element(&notice, "task-id").unwrap_or_default(),
                    &notice,
                    &mut self.log,
                );
                self.log.push(Event::Notice);
            }
            Text::Interrupt => {
                self.is_mid_turn = false;
                self.log.push(Event::Interrupted);
            }
            Text::Prompt(_) | Text::Machine => {}
        }
    }

    fn attachment(&mut self, record: &Record) {
        let queued = record
            .attachment
            .as_ref()
            .filter(|attachment| attachment.kind.tag() == "queued_command");
        let Some(queued) = queued.filter(|_| !record.is_sidechain.is_true()) else { return };
        self.log.set_time(record.timestamp.time());
        let text = queued.prompt.prose();
        match authored(&text, queued.origin, queued.is_meta) {
            Text::Prompt(typed) => self.typed(&typed),
            other => {
                self.queue.seen(text.trim());
                self.aside(other, record);
            }
        }
    }

    fn queue_row(&mut self, record: &Record) {
        // A queued slash command is recorded properly when it runs.
        let typed = match typed::classify(&record.content.prose(), false) {
            Text::Prompt(typed) if !typed.starts_with(['/', '{']) => Some(typed),
            _ => None,
        };
        match record.operation.tag() {
            "enqueue" => self.queue.enqueue(typed),
            "popAll" => self.queue.clear(),
            _ => self.queue.dequeue(typed.as_deref()),
        }
    }
}

/// Classifies text by its form and by what its record says of its author.
fn authored(text: &str, origin: Field, is_meta: Field) -> Text {
    let origin = origin.parse::<Labelled>().map(|origin| origin.kind.tag());
    match typed::classify(text, origin == Some("human")) {
        Text::Prompt(_) if is_meta.is_true() || origin.is_some_and(|kind| kind != "human") => {
            Text::Machine
        }
        text => text,
    }
}
