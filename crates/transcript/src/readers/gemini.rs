//! Reads Gemini CLI's transcripts: a row for each message, or in older versions one document.
//!
//! A message is written again, under the same id, each time one of its tool calls changes.

use serde::{Deserialize, Serialize};

use super::calls::Pending;
use super::shell_call::ShellCall;
use super::{Pace, Reader, each_record, mentions, number_after, wrappers};
use crate::digest::Task;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Field};
use crate::log::Log;
use crate::usage::Level;
use crate::words::IMAGE;

/// Ends the summary that compression leaves in the user's name.
const SUMMARY: &str = "</state_snapshot>";
/// What the client then says in the model's name.
const THANKS: &str = "Got it. Thanks for the additional context!";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    id: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Field<'a>,
    content: Field<'a>,
    display_content: Field<'a>,
    tool_calls: Vec<Call<'a>>,
    messages: Vec<Row<'a>>,
    project_hash: Field<'a>,
    #[serde(rename = "$set", alias = "$patch")]
    bookkeeping: Field<'a>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Call<'a> {
    id: Field<'a>,
    name: Field<'a>,
    args: Arguments<'a>,
    status: Field<'a>,
    result: Field<'a>,
    timestamp: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Arguments<'a> {
    command: Field<'a>,
    #[serde(alias = "directory")]
    dir_path: Field<'a>,
    #[serde(alias = "absolute_path")]
    file_path: Field<'a>,
    pattern: Field<'a>,
    todos: Field<'a>,
}

#[derive(Deserialize)]
struct Todo {
    description: String,
    status: String,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    text: Field<'a>,
    #[serde(rename = "inlineData")]
    image: Field<'a>,
    #[serde(rename = "functionResponse")]
    result: Field<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Gemini {
    /// After a summary, the messages that compression kept are written again under new ids.
    is_repeating: bool,
    /// Where in the log each of the latest prompts stands.
    prompts: Pending<usize>,
}

impl Reader for Gemini {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"projectHash\"")
    }

    fn read_line(&mut self, line: &mut [u8], _: Pace, log: &mut Log) {
        each_record(&json::line_text(line), log, |row, log| self.row(&row, log));
    }

    fn gauge(line: &[u8]) -> Option<Level> {
        let head = &line[..line.len().min(200)];
        mentions(head, &format!("\"text\":\"{THANKS}")).then_some(Level::Compacted)
    }
}

impl Gemini {
    fn row(&mut self, row: &Row, log: &mut Log) {
        log.set_time(row.timestamp.time());
        match row.kind.tag() {
            "user" | "gemini" if self.is_repeating => {}
            "user" => self.user(row, log),
            "gemini" if row.content.raw().contains(THANKS) => self.is_repeating = true,
            "gemini" => model(row, log),
            "info" if row.content.tag() == "Request cancelled." => log.push(Event::Interrupted),
            "info" | "warning" | "error" => self.is_repeating = false,
            _ if row.bookkeeping.is_given() => self.is_repeating = false,
            _ if row.rewind_to.is_given() => {
                if let Some(position) = self.prompts.take(row.rewind_to.tag()) {
                    log.rewind(position);
                }
            }
            _ if row.project_hash.is_given() => {
                for message in &row.messages {
                    self.row(message, log);
                    self.is_repeating = false;
                }
            }
            _ => log.puzzled(),
        }
    }

    fn user(&mut self, row: &Row, log: &mut Log) {
        log.understood();
        let content = Field::first_given(&[row.display_content, row.content]);
        let parts = content.parse::<Vec<Part>>();
        let parts = parts.unwrap_or_else(|| vec![Part { text: content, ..Part::default() }]);
        if parts.iter().any(|part| part.result.is_given()) || log.is_repeat(row.id.raw()) {
            return;
        }
        let mut texts: Vec<_> = parts.iter().map(|part| part.text.text()).collect();
        if texts.iter().any(|text| text.trim_end().ends_with(SUMMARY)) {
            self.is_repeating = true;
            return;
        }
        // The contents of each `@file` follow the prompt, after a line of dashes.
        let files = texts.iter().position(|text| text.trim_start().starts_with("--- Content from"));
        texts.truncate(files.unwrap_or(texts.len()));
        texts.retain(|text| !text.is_empty() && !wrappers::is_wrapped(text.trim()));
        if texts.is_empty() && parts.iter().any(|part| part.image.is_given()) {
            texts.push(IMAGE.into());
        }
        self.prompts.insert(row.id.tag(), log.position());
        log.said(&texts.join("\n"), Voice::Prompt, None);
    }
}

fn model(row: &Row, log: &mut Log) {
    log.understood();
    let text = row.content.prose();
    if !text.is_empty() && !log.is_repeat(row.id.raw()) {
        log.replied(&text, row.tool_calls.is_empty());
    }
    for call in &row.tool_calls {
        let arguments = &call.args;
        let subjects = [arguments.command, arguments.file_path, arguments.pattern];
        let subject = Field::first_given(&subjects).text();
        log.set_time(row.timestamp.time());
        if !log.is_repeat((row.id.raw(), call.id.raw())) {
            log.push(Event::Called);
        }
        if call.status.tag() != "success" || log.is_repeat((row.id.raw(), call.id.raw(), "result"))
        {
            continue;
        }
        log.set_time(call.timestamp.time());
        match call.name.tag() {
            "replace" | "write_file" => log.push(Event::Edited(subject.into_owned())),
            "read_file" => log.looked(&subject),
            "run_shell_command" => {
                let output = output_of(call.result);
                let code = number_after(&output, "\nExit Code: ").unwrap_or(0);
                let shell =
                    ShellCall::new(&subject, &arguments.dir_path.text(), row.timestamp.time());
                shell.finished(
                    Some(code),
                    output.split_once("Output: ").map_or("", |(_, rest)| rest),
                    log,
                );
            }
            "write_todos" => {
                let todos: Vec<Todo> = arguments.todos.parse().unwrap_or_default();
                let tasks = todos.iter().map(|todo| Task::new("", &todo.description, &todo.status));
                log.push(Event::Tasks(tasks.collect()));
            }
            _ => {}
        }
    }
}

fn output_of(result: Field) -> String {
    let result: serde_json::Value = result.parse().unwrap_or_default();
    result[0]["functionResponse"]["response"]["output"].as_str().unwrap_or_default().to_owned()
}
