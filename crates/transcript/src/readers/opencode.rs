//! Reads OpenCode's messages: a line for each from our plugin, or the document that
//! `opencode export` prints.

use serde::{Deserialize, Serialize};

use super::shell_call::ShellCall;
use super::{Pace, Reader, each_record, patched_files, wrappers};
use crate::Time;
use crate::digest::Task;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Field};
use crate::log::Log;
use crate::masked::Masked;
use crate::shell;
use crate::words::IMAGE;

/// A session or a message.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Entry<'a> {
    info: Info<'a>,
    parts: Vec<Part<'a>>,
    messages: Vec<Entry<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Info<'a> {
    id: Field<'a>,
    role: Field<'a>,
    directory: Field<'a>,
    /// The message from which the user has undone the session.
    revert: Field<'a>,
    time: Times,
    finish: Field<'a>,
    summary: Field<'a>,
    error: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    #[serde(alias = "start")]
    created: Option<i64>,
    end: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    text: Field<'a>,
    synthetic: Field<'a>,
    mime: Field<'a>,
    tool: Field<'a>,
    state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct State<'a> {
    status: Field<'a>,
    input: Details<'a>,
    output: Field<'a>,
    metadata: Details<'a>,
    time: Times,
}

/// A tool's input or metadata, or a revert.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    command: Field<'a>,
    workdir: Field<'a>,
    file_path: Field<'a>,
    pattern: Field<'a>,
    patch_text: Field<'a>,
    todos: Field<'a>,
    questions: Field<'a>,
    answers: Field<'a>,
    exit: Field<'a>,
    #[serde(rename = "messageID")]
    message: Field<'a>,
}

#[derive(Deserialize)]
struct Todo {
    content: String,
    status: String,
}

#[derive(Deserialize)]
struct Question {
    question: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct OpenCode {
    /// The hash of the id of the first message that was undone, and whether it has been reached.
    undone_from: Option<u64>,
    is_undone: bool,
}

impl Reader for OpenCode {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"info\"") && opening.contains("\"ses_")
    }

    fn read_line(&mut self, line: &mut [u8], _: Pace, log: &mut Log) {
        each_record(&json::line_text(line), log, |entry, log| self.entry(&entry, log));
    }
}

impl OpenCode {
    fn entry(&mut self, entry: &Entry, log: &mut Log) {
        let info = &entry.info;
        self.is_undone |= self.undone_from == Some(crate::log::hash(info.id.tag()));
        log.set_time(info.time.created.and_then(Time::from_timestamp_millis));
        match info.role.tag() {
            _ if self.is_undone => {}
            "user" => prompt(&entry.parts, log),
            // The client's summary is written as a reply.
            "assistant" if info.summary.is_true() => {}
            "assistant" => reply(entry, log),
            _ if info.directory.is_given() => {
                log.session().cwd = Some(Masked::path(&info.directory.text()));
                let revert = info.revert.parse::<Details>();
                self.undone_from = revert.map(|revert| crate::log::hash(revert.message.tag()));
                for message in &entry.messages {
                    self.entry(message, log);
                }
            }
            _ => log.puzzled(),
        }
    }
}

fn prompt(parts: &[Part], log: &mut Log) {
    log.understood();
    let typed = parts.iter().filter(|part| part.kind.tag() == "text" && !part.synthetic.is_true());
    let mut texts: Vec<_> = typed.map(|part| part.text.text()).collect();
    texts.retain(|text| !wrappers::is_wrapped(text.trim()));
    if texts.is_empty() && parts.iter().any(|part| part.mime.tag().starts_with("image")) {
        texts.push(IMAGE.into());
    }
    // `opencode run` quotes its argument.
    let text = texts.join("\n");
    let text = serde_json::from_str::<String>(&text).unwrap_or(text);
    log.said(&text, Voice::Prompt, None);
}

fn reply(message: &Entry, log: &mut Log) {
    log.understood();
    for part in &message.parts {
        match part.kind.tag() {
            "text" => log.replied(&part.text.text(), message.info.finish.tag() == "stop"),
            "tool" => call(part.tool.tag(), &part.state, log),
            _ => {}
        }
    }
    if message.info.error.raw().contains("Aborted") {
        log.push(Event::Interrupted);
    } else if message.info.error.is_given() {
        let error: serde_json::Value = message.info.error.parse().unwrap_or_default();
        log.push(Event::Failed { by_usage_limit: error["data"]["statusCode"] == 429 });
    }
}

fn call(tool: &str, state: &State, log: &mut Log) {
    let input = &state.input;
    let subjects = [input.command, input.file_path, input.pattern];
    let subject = Field::first_given(&subjects).text();
    log.set_time(state.time.end.and_then(Time::from_timestamp_millis));
    log.push(Event::Called);
    if state.status.tag() != "completed" {
        return;
    }
    match tool {
        "edit" | "write" | "multiedit" => log.push(Event::Edited(subject.into_owned())),
        "apply_patch" | "patch" => {
            for path in patched_files(&input.patch_text.text()) {
                log.push(Event::Edited(path.to_owned()));
            }
        }
        "read" => log.looked(&subject),
        "bash" => {
            let from = state.time.created.and_then(Time::from_timestamp_millis);
            let shell =
                ShellCall::new(&subject, &shell::join(&log.cwd(), &input.workdir.text()), from);
            shell.finished(state.metadata.exit.parse(), &state.output.text(), log);
        }
        "todowrite" => {
            let todos: Vec<Todo> = input.todos.parse().unwrap_or_default();
            let tasks = todos.iter().map(|todo| Task::new("", &todo.content, &todo.status));
            log.push(Event::Tasks(tasks.collect()));
        }
        "question" => {
            let questions: Vec<Question> = input.questions.parse().unwrap_or_default();
            let answers: Vec<Vec<String>> = state.metadata.answers.parse().unwrap_or_default();
            for (asked, answer) in questions.into_iter().zip(answers) {
                log.said(&answer.join(", "), Voice::Answer, Some(asked.question));
            }
        }
        _ => {}
    }
}
