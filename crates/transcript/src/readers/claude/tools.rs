//! Pairs tool calls with their results. A call counts only once its result says that it happened.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::typed::{self, Text};
use super::wire::{Annotation, Block, Details, Input, Record, Todo};
use crate::digest::{Plan, Task};
use crate::entry::{Entry, Speaker, Voice};
use crate::errors::MAX_COMPLAINT;
use crate::event::Event;
use crate::json::Field;
use crate::log::Log;
use crate::masked::Masked;
use crate::readers::calls::Pending;
use crate::readers::number_after;
use crate::readers::shell_call::ShellCall;
use crate::readers::wrappers::element;
use crate::{Time, errors};

/// What comes before the user's reason in a refused call's result.
pub const REASON: &str = "the user said:";

/// Words by which an MCP tool's name says that it changes the file that it is given.
const EDITING: &[&str] =
    &["edit", "write", "create", "replace", "insert", "patch", "move", "append"];

/// How much is read of a tool's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Interest {
    None,
    /// Whether it succeeded, and why not.
    Success,
    Result,
    /// Also the client's own `toolUseResult`.
    Details,
}

#[derive(Serialize, Deserialize)]
enum Call {
    Edit(Masked),
    /// A tool that is not known, but is named as one that edits.
    ForeignEdit(Masked),
    Shell(ShellCall),
    /// A look at the output of a background command.
    Poll(Masked),
    Tasks(Vec<Task>),
    NewTask(Masked),
    TaskUpdate {
        id: Masked,
        subject: Option<Masked>,
        status: Option<Masked>,
    },
    TaskList,
    Question,
    Plan {
        text: Masked,
        file: Masked,
    },
    /// Opens a pull request or an issue.
    Ticket,
    Subagent,
    /// Another tool of an MCP server, of which only a failure is kept.
    Foreign(Masked),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tools {
    pending: Pending<Call>,
    /// Shell commands running in the background, by the client's id for them.
    background: Pending<ShellCall>,
}

/// Reports a call as it is made.
pub fn describe(block: &Block, log: &mut Log) {
    log.push(Event::Called);
    if let Some(input) = block.input.as_ref().filter(|_| block.name.tag() == "Read") {
        log.looked(&input.file().text());
    }
}

/// Whether a result may hold the user's reason for a refusal.
pub fn has_reason(result: &Block) -> bool {
    result.is_error.is_true() && result.content.raw().contains(REASON)
}

impl Tools {
    pub fn awaits(&self, id: &str) -> bool {
        self.pending.get(id).is_some()
    }

    pub fn interest(&self, id: &str) -> Interest {
        match self.pending.get(id) {
            None => Interest::None,
            Some(Call::Shell(shell)) if shell.script().has_telling_output() => Interest::Result,
            Some(Call::Poll(_) | Call::Ticket) => Interest::Result,
            Some(
                Call::NewTask(_)
                | Call::TaskList
                | Call::Subagent
                | Call::Question
                | Call::Plan { .. },
            ) => Interest::Details,
            Some(_) => Interest::Success,
        }
    }

    pub fn call(&mut self, block: &Block, record: &Record, now: Option<Time>) {
        let blank = Input::default();
        let input = block.input.as_ref().unwrap_or(&blank);
        let line = |field: Field| Masked::path(&field.text());
        let given = |field: Field| field.is_given().then(|| line(field));
        let name = block.name.tag();
        let is_mcp = |words: &[&str]| {
            name.starts_with("mcp__") && words.iter().any(|word| name.contains(word))
        };
        let call = match name {
            "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => Call::Edit(line(input.file())),
            "Bash" | "PowerShell" => {
                Call::Shell(ShellCall::new(&input.command.text(), &record.cwd.text(), now))
            }
            "TaskOutput" | "BashOutput" => Call::Poll(line(input.task_id)),
            _ if is_mcp(&["create_pull_request", "create_issue"]) => Call::Ticket,
            _ if is_mcp(EDITING) && input.file().is_given() => {
                Call::ForeignEdit(line(input.file()))
            }
            _ if record.is_sidechain.is_true() => return,
            _ if name.starts_with("mcp__") => Call::Foreign(Masked::line(name, 100)),
            "Agent" | "Task" => Call::Subagent,
            "TodoWrite" => match input.todos.parse::<Vec<Todo>>() {
                Some(todos) => Call::Tasks(todos.iter().map(Todo::task).collect()),
                None => return,
            },
            "TaskCreate" if input.description.is_given() => {
                let task = format!("{}: {}", input.subject.text(), input.description.text());
                Call::NewTask(Masked::path(&task))
            }
            "TaskCreate" => Call::NewTask(line(input.subject)),
            "TaskUpdate" => Call::TaskUpdate {
                id: Masked::path(input.task.tag()),
                subject: given(input.subject),
                status: given(input.status),
            },
            "TaskList" | "TaskGet" => Call::TaskList,
            "AskUserQuestion" => Call::Question,
            "ExitPlanMode" => Call::Plan {
                text: Masked::text(input.plan.text(), 16_000),
                file: line(input.plan_file),
            },
            _ => return,
        };
        self.pending.insert(block.id.tag(), call);
    }

    pub fn result(&mut self, block: &Block, record: &Record, log: &mut Log) {
        let call = self.pending.take(block.tool_use_id.tag());
        let has_failed = block.is_error.is_true();
        if has_failed && is_refusal(block, call.as_ref(), log) {
            return;
        }
        let details = || record.tool_use_result.parse::<Details>().unwrap_or_default();
        match call {
            None => {}
            Some(Call::Shell(shell)) => self.shell_result(shell, block.content, has_failed, log),
            Some(Call::Foreign(tool)) if has_failed => {
                let errors = errors::lines_of(&block.content.prose(), true);
                let entry = Entry::new(Speaker::FailedCommand, log.now, errors);
                log.push(Event::Noted(Entry { about: Some(tool), ..entry }));
            }
            Some(Call::Foreign(_)) => {}
            Some(_) if has_failed => {}
            Some(Call::Edit(path)) => log.push(Event::Edited(path.source().to_owned())),
            Some(Call::ForeignEdit(path)) => {
                log.push(Event::MayHaveEdited(path.source().to_owned()))
            }
            Some(Call::Poll(id)) => self.background_result(&id, &block.content.prose(), log),
            Some(Call::Ticket) => log.opened_ticket(&block.content.prose()),
            Some(Call::Subagent) => {
                // The result's own text has the client's remarks around the report.
                let Details { content, status, .. } = details();
                log.reported(&if status.is_given() {
                    content.prose()
                } else {
                    block.content.prose()
                });
            }
            Some(Call::Tasks(tasks)) => log.push(Event::Tasks(tasks)),
            Some(Call::NewTask(subject)) => {
                let announced =
                    number_after(&block.content.prose(), "Task #").map(|id| id.to_string());
                let id = details().task.map(|task| task.id.tag().to_owned()).or(announced);
                let subject = Some(subject.to_string());
                let status = Some("pending".into());
                log.push(Event::TaskChanged { id: id.unwrap_or_default(), subject, status });
            }
            Some(Call::TaskUpdate { id, subject, status }) => {
                let [subject, status] =
                    [subject, status].map(|text| text.as_deref().map(str::to_owned));
                log.push(Event::TaskChanged { id: id.to_string(), subject, status });
            }
            Some(Call::TaskList) => tasks_listed(details(), log),
            Some(Call::Question) => answers_given(&details(), log),
            Some(Call::Plan { text, file }) => {
                let details = details();
                let file =
                    if file.is_empty() { Masked::path(&details.file_path.text()) } else { file };
                let plan = if text.is_empty() {
                    Plan::new(&details.plan.text())
                } else {
                    Plan::new(&text)
                };
                log.push(Event::Planned(Plan {
                    file: Some(file).filter(|file| !file.is_empty()),
                    ..plan
                }));
            }
        }
    }

    fn shell_result(&mut self, shell: ShellCall, content: Field, has_failed: bool, log: &mut Log) {
        let matters = has_failed
            || content.raw().len() < MAX_COMPLAINT
            || shell.script().has_telling_output();
        let output = if matters { content.prose() } else { "".into() };
        let output = typed::without_inserts(&output);
        let opening = &output[..output.floor_char_boundary(300)];
        let code =
            opening.lines().next().and_then(|line| line.strip_prefix("Exit code ")?.parse().ok());
        let refusals =
            ["<tool_use_error>", "requires approval", "ermission", "hook error", "Blocked"];
        if has_failed && code.is_none() && refusals.iter().any(|phrase| opening.contains(phrase)) {
            return;
        }
        if let Some((before, id)) = opening.split_once("ID: ")
            && before.starts_with("Command")
            && before.contains("background")
        {
            let id = id.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
            shell.started(log);
            return self.background.insert(id, shell);
        }
        let printed = match code {
            Some(_) => output.split_once('\n').unwrap_or_default().1,
            None => output.trim_end_matches("(Bash completed with no output)"),
        };
        shell.finished(Some(if has_failed { code.unwrap_or(1) } else { 0 }), printed, log);
    }

    /// Reads a poll's result, or the notice that a background command ended.
    pub fn background_result(&mut self, id: &str, report: &str, log: &mut Log) {
        if report.contains("<task_type>local_agent") {
            log.reported(element(report, "output").unwrap_or_default());
        } else if self.background.get(id).is_none() {
            log.reported(element(report, "result").unwrap_or_default());
        }
        let polled = element(report, "exit_code").and_then(|code| code.parse().ok());
        let notice = report.strip_prefix("<task-notification>");
        let noticed = notice.and_then(|notice| number_after(notice, "exit code "));
        let (Some(code), Some(shell)) = (polled.or(noticed), self.background.get(id)) else {
            return;
        };
        let streams =
            ["output", "stdout", "stderr"].map(|name| element(report, name).unwrap_or_default());
        let output = streams.join("\n");
        shell.finished(Some(code), &output, log);
        // A notice has no output, so a poll may yet add to it. Nothing adds to a poll.
        if !output.trim().is_empty() {
            self.background.take(id);
        }
    }

    /// An edit may be on the disk before its result is in the transcript.
    pub fn finish(&self, log: &mut Log) {
        for call in self.pending.iter() {
            if let Call::Edit(path) | Call::ForeignEdit(path) = call {
                log.push(Event::MayHaveEdited(path.source().to_owned()));
            }
        }
    }
}

/// Teammates close tasks too, and only a listing shows that.
fn tasks_listed(details: Details, log: &mut Log) {
    if let Some(tasks) = details.tasks.parse::<Vec<Todo>>() {
        log.push(Event::Tasks(tasks.iter().map(Todo::task).collect()));
    }
    if let Some(task) = details.task.filter(|task| task.status.is_given()) {
        let status = Some(task.status.tag().to_owned());
        log.push(Event::TaskChanged { id: task.id.tag().to_owned(), subject: None, status });
    }
}

fn answers_given(details: &Details, log: &mut Log) {
    let notes: BTreeMap<String, Annotation> = details.annotations.parse().unwrap_or_default();
    let answers: BTreeMap<String, Field> = details.answers.parse().unwrap_or_default();
    let mut answers = Vec::from_iter(answers);
    // The raw values point into the record, which gives back the order that the map lost.
    answers.sort_by_key(|(_, answer)| answer.raw().as_ptr());
    for (question, answer) in answers {
        let mut parts = answer.parse::<Vec<String>>().unwrap_or_else(|| vec![answer.text().into()]);
        parts.retain(|part| part != "(notes only)");
        let note = notes.get(&question).map(|note| note.notes.text().into_owned());
        parts.extend(note.filter(|note| {
            !note.is_empty() && !parts.iter().any(|part| part.trim() == note.trim())
        }));
        log.said(&parts.join(", "), Voice::Answer, Some(question));
    }
}

/// Whether the user refused the call. Their reason is often a session's strongest correction.
fn is_refusal(block: &Block, call: Option<&Call>, log: &mut Log) -> bool {
    let text = block.content.prose();
    if !text.starts_with("The user doesn't want") && !text.starts_with("[Request interrupted") {
        return false;
    }
    let reason = text.split_once(REASON).map_or("", |(_, reason)| reason);
    let reason = reason.split("\n\nNote: The user's next message").next().unwrap_or(reason);
    let about = match call {
        Some(Call::Edit(path)) => {
            format!("an edit of {}", path.rsplit(['/', '\\']).next().unwrap_or(path))
        }
        Some(Call::Shell(shell)) => format!("`{}`", Masked::line(&shell.source, 60)),
        Some(Call::Plan { .. }) => "the plan".to_owned(),
        Some(Call::Question) => "a question".to_owned(),
        _ => "a tool call".to_owned(),
    };
    if let Text::Prompt(reason) = typed::classify(reason, false) {
        log.said(&reason, Voice::Refusal, Some(about));
    }
    true
}
