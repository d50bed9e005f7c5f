//! Reads Gemini CLI's transcripts: a row for each message, or in older versions one document.
//!
//! A message is written again, under the same id, each time one of its tool calls changes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::calls::{Call, Calls, Returned, task_list};
use super::pending::Pending;
use super::shell_call::ShellCall;
use super::{Pace, Reader, each_row, mentions, number_after, wrappers};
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
/// And what it says there before the arguments of any skill, though nothing was interrupted.
const PLACEHOLDER: &str = "[The previous response was interrupted before it completed.]";
/// How the lines start that the client adds to a command's output.
const TRAILERS: [&str; 4] =
    ["Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    id: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Field<'a>,
    content: Field<'a>,
    display_content: Field<'a>,
    tool_calls: Vec<ToolCall<'a>>,
    messages: Vec<Row<'a>>,
    project_hash: Field<'a>,
    #[serde(rename = "$set", alias = "$patch")]
    bookkeeping: Field<'a>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ToolCall<'a> {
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
    todos: Field<'a>,
}

/// A part of a message, or a layer of a tool's result.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    text: Field<'a>,
    #[serde(rename = "inlineData")]
    image: Field<'a>,
    #[serde(rename = "functionResponse")]
    result: Option<Box<Part<'a>>>,
    response: Option<Box<Part<'a>>>,
    output: Field<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Gemini {
    calls: Calls,
    /// After a summary, the messages that compression kept are written again under new ids.
    is_repeating: bool,
    /// Where in the log each of the latest prompts stands.
    prompts: Pending<usize>,
}

impl Reader for Gemini {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"projectHash\"")
    }

    fn read_line(&mut self, line: &mut [u8], pace: Pace, log: &mut Log) {
        // Every other row only updates the time.
        if pace == Pace::Skim
            && line.starts_with(b"{\"$set\":{\"lastUpdated\"")
            && line.len() < 60
            && line.ends_with(b"Z\"}}")
        {
            self.is_repeating = false;
            return;
        }
        // Each result is written once more in the user's name.
        let is_copy = mentions(&line[..line.len().min(200)], "\"content\":[{\"functionResponse\":");
        if pace == Pace::Skim && is_copy && line.ends_with(b"}}}]}") && log.has_understood() {
            return;
        }
        each_row(&json::line_text(line), log, |row, log| self.row(&row, log));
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
            "gemini" => self.model(row, log),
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
            _ => log.skipped(),
        }
    }

    fn user(&mut self, row: &Row, log: &mut Log) {
        let content = Field::first_given(&[row.display_content, row.content]);
        let plain = content.is_text().then(|| vec![Part { text: content, ..Part::default() }]);
        let Some(parts) = plain.or_else(|| content.parse()) else { return log.skipped() };
        log.understood();
        if parts.iter().any(|part| part.result.is_some()) || log.is_repeat(row.id.raw()) {
            return;
        }
        if parts.iter().all(|part| !part.text.is_given() && !part.image.is_given()) {
            return log.skipped();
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
        let text = texts.join("\n");
        // A script's prompt follows what a hook added to it.
        let added =
            text.split_once("</hook_context>").filter(|_| text.starts_with("<hook_context>"));
        let text = added.map_or(&*text, |(_, prompt)| prompt);
        if read_typed_command(text, log).is_none() {
            log.said(text, Voice::Prompt, None);
        }
    }

    fn model(&mut self, row: &Row, log: &mut Log) {
        log.understood();
        let text = row.content.prose();
        if !matches!(text.trim(), "" | PLACEHOLDER) && !log.is_repeat(row.id.raw()) {
            log.replied(&text, row.tool_calls.is_empty());
        }
        // The client adds the call for a skill that the user typed to the model's last reply.
        for call in row.tool_calls.iter().filter(|call| call.name.tag() != "activate_skill") {
            log.set_time(row.timestamp.time());
            if !log.is_repeat((row.id.raw(), call.id.raw())) {
                log.push(Event::Called);
            }
            if call.status.tag() == "success"
                && !log.is_repeat((row.id.raw(), call.id.raw(), "result"))
            {
                self.result(call, log);
            }
        }
    }

    fn result(&mut self, tool: &ToolCall, log: &mut Log) -> Option<()> {
        let (arguments, from) = (&tool.args, log.now);
        log.set_time(tool.timestamp.time());
        let call = match tool.name.tag() {
            "replace" | "write_file" => Call::edit(&arguments.file_path.text())
                .without_plans(|path| path.contains("/.gemini/tmp/")),
            "run_shell_command" => Call::Shell(ShellCall::new(
                &arguments.command.text(),
                &arguments.dir_path.text(),
                from,
            )),
            "write_todos" => Call::Tasks(vec![task_list(arguments.todos)?]),
            "invoke_agent" => Call::Subagent,
            name if Call::is_ticket(name) => Call::Ticket,
            "read_file" => {
                log.looked(&arguments.file_path.text());
                return None;
            }
            _ => return None,
        };
        let is_read = !matches!(call, Call::Edit(_) | Call::Tasks(_));
        let text = is_read.then(|| output_of(tool.result)).flatten().unwrap_or_default();
        let returned = match call {
            Call::Shell(_) => shell_result(&text),
            _ => Returned::Done(text.split_once("\nResult:\n").map_or(&text, |(_, report)| report)),
        };
        self.calls.settle(call, returned, log);
        Some(())
    }
}

fn output_of(result: Field<'_>) -> Option<Cow<'_, str>> {
    Some(result.parse::<Vec<Part>>()?.into_iter().next()?.result?.response?.output.text())
}

fn shell_result(text: &str) -> Returned<'_> {
    let Some((_, output)) = text.split_once("Output: ") else {
        return if text.contains("background") {
            Returned::Running { id: "", output: "" }
        } else {
            Returned::Failed(text)
        };
    };
    let mut output = output.trim_end_matches("\n</untrusted_context>");
    let mut code = Some(0);
    while let Some((rest, last)) = output.rsplit_once('\n')
        && TRAILERS.iter().any(|trailer| last.starts_with(trailer))
    {
        code = number_after(last, "Exit Code: ")
            .or(code.filter(|_| !last.starts_with("Signal: ") || last.ends_with("(none)")));
        output = rest;
    }
    Returned::Exited(code, output.trim_start_matches("(empty)"))
}

/// Reads what the user ran with `!`. Returns `None` if `text` is anything else.
fn read_typed_command(text: &str, log: &mut Log) -> Option<()> {
    let rest = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let both = rest.trim_end().trim_end_matches("```").replace("\\`", "`").replace(r"\\", r"\");
    let (command, mut result) =
        both.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    if result.starts_with("WARNING: shell mode is stateless") {
        result = result.split_once("\n\n").unwrap_or_default().1;
    }
    let shell = ShellCall::typed(command, "", log);
    let (first, mut output) = result.split_once('\n').unwrap_or_default();
    // The start of a long output says nothing of how it ended.
    if output.trim_end().ends_with("... (truncated)") {
        output = "";
    }
    match number_after(first, "Command exited with code ") {
        Some(code) => shell.finished(Some(code), output, log),
        None if first.starts_with("Command moved to background") => shell.started(log),
        None if first.starts_with("Command was cancelled")
            || first.starts_with("Command terminated") =>
        {
            shell.finished(Some(130), output, log)
        }
        None => shell.finished(Some(0), result, log),
    }
    Some(())
}
