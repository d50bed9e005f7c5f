//! Reads OpenCode's messages: a line for each from our plugin, or the document that
//! `opencode export` prints.

use serde::{Deserialize, Serialize};

use super::calls::{Call, Calls, Returned, task_list};
use super::shell_call::ShellCall;
use super::{Pace, Reader, each_row, wrappers};
use crate::Time;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Field};
use crate::log::Log;
use crate::masked::Masked;
use crate::shell;
use crate::words::IMAGE;

const USER_PARTS: [&str; 5] = ["text", "file", "agent", "subtask", "compaction"];
const SHELL_MODE: &str = "The following tool was executed by the user";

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
    ignored: Field<'a>,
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
    patch_text: Field<'a>,
    todos: Field<'a>,
    questions: Field<'a>,
    answers: Field<'a>,
    exit: Field<'a>,
    #[serde(rename = "messageID")]
    message: Field<'a>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct OpenCode {
    calls: Calls,
    /// The next reply only holds a command that the user ran with `!`.
    is_shell_mode: bool,
    /// The hash of the id of the first message that was undone, and whether it has been reached.
    undone_from: Option<u64>,
    is_undone: bool,
}

impl Reader for OpenCode {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"info\"") && opening.contains("\"ses_")
    }

    fn read_line(&mut self, line: &mut [u8], _: Pace, log: &mut Log) {
        each_row(&json::line_text(line), log, |entry, log| self.entry(&entry, log));
    }
}

impl OpenCode {
    fn entry(&mut self, entry: &Entry, log: &mut Log) {
        let info = &entry.info;
        self.is_undone |= self.undone_from == Some(crate::log::hash(info.id.tag()));
        log.set_time(info.time.created.and_then(Time::from_timestamp_millis));
        match info.role.tag() {
            _ if self.is_undone => {}
            "user" => self.prompt(&entry.parts, log),
            // The client's summary is written as a reply.
            "assistant" if info.summary.is_true() => {}
            "assistant" => self.reply(entry, log),
            _ if info.directory.is_given() => {
                log.session().cwd = Some(Masked::path(&info.directory.text()));
                let revert = info.revert.parse::<Details>();
                self.undone_from = revert.map(|revert| crate::log::hash(revert.message.tag()));
                for message in &entry.messages {
                    self.entry(message, log);
                }
            }
            _ => log.skipped(),
        }
    }

    fn prompt(&mut self, parts: &[Part], log: &mut Log) {
        log.understood();
        if parts.iter().any(|part| !USER_PARTS.contains(&part.kind.tag())) {
            log.skipped();
        }
        let texts = parts.iter().filter(|part| part.kind.tag() == "text");
        let (added, typed): (Vec<_>, Vec<_>) =
            texts.partition(|part| part.synthetic.is_true() || part.ignored.is_true());
        self.is_shell_mode = added.iter().any(|part| part.text.tag() == SHELL_MODE);
        let mut texts = Vec::from_iter(typed.iter().map(|part| part.text.text()));
        texts.retain(|text| !wrappers::is_wrapped(text.trim()));
        if texts.is_empty() && parts.iter().any(|part| part.mime.tag().starts_with("image")) {
            texts.push(IMAGE.into());
        }
        // `opencode run` quotes its argument.
        let text = texts.join("\n");
        let text = serde_json::from_str::<String>(&text).unwrap_or(text);
        log.said(&typed_skill(&text).unwrap_or(text), Voice::Prompt, None);
    }

    fn reply(&mut self, message: &Entry, log: &mut Log) {
        log.understood();
        for part in &message.parts {
            match part.kind.tag() {
                "text" => log.replied(&part.text.text(), message.info.finish.tag() == "stop"),
                "tool" => self.call(part.tool.tag(), &part.state, log),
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

    fn call(&mut self, tool: &str, state: &State, log: &mut Log) {
        let input = &state.input;
        log.set_time(state.time.end.and_then(Time::from_timestamp_millis));
        if std::mem::take(&mut self.is_shell_mode) {
            let shell = ShellCall::typed(&input.command.text(), &log.cwd(), log);
            return shell.finished(state.metadata.exit.parse(), &state.output.text(), log);
        }
        log.push(Event::Called);
        let call = match tool {
            _ if state.status.tag() != "completed" => return,
            "edit" | "write" | "multiedit" => Call::edit(&input.file_path.text()),
            "apply_patch" | "patch" => Call::patch(&input.patch_text.text()),
            "bash" => {
                let from = state.time.created.and_then(Time::from_timestamp_millis);
                let dir = shell::join(&log.cwd(), &input.workdir.text());
                Call::Shell(ShellCall::new(&input.command.text(), &dir, from))
            }
            "todowrite" => Call::Tasks(Vec::from_iter(task_list(input.todos))),
            "question" => Call::Questions(Vec::new()),
            "task" => Call::Subagent,
            "read" => return log.looked(&input.file_path.text()),
            _ if Call::is_ticket(tool) => Call::Ticket,
            _ => return,
        };
        let text = state.output.text();
        let returned = match call {
            Call::Shell(_) => Returned::Exited(state.metadata.exit.parse(), &text),
            Call::Questions(_) => {
                let questions: Vec<Question> = input.questions.parse().unwrap_or_default();
                let answers: Vec<Vec<String>> = state.metadata.answers.parse().unwrap_or_default();
                let both = questions.into_iter().zip(answers);
                Returned::Answers(
                    both.map(|(asked, answer)| (asked.question, answer.join(", "))).collect(),
                )
            }
            _ => Returned::Done(wrappers::element(&text, "task_result").unwrap_or(&text)),
        };
        self.calls.settle(call, returned, log);
    }
}

/// A skill is stored as its whole text, two lines on its directory, and what the user typed after
/// it.
fn typed_skill(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("\nBase directory for this skill: ")?;
    let (dir, rest) = rest.split_once("\nRelative paths in this skill")?;
    let name = dir.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next()?;
    Some(format!("/{name} {}", rest.split_once('\n').map_or("", |(_, arguments)| arguments.trim())))
}
