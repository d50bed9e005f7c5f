//! What Claude Code's tools do, and what their results say.

use std::collections::BTreeMap;

use super::typed::{self, Text};
use super::wire::{Annotation, Block, Details, Input, Row};
use crate::Time;
use crate::digest::{Plan, TaskChange};
use crate::entry::Voice;
use crate::errors::MAX_COMPLAINT;
use crate::event::Event;
use crate::json::Field;
use crate::log::Log;
use crate::masked::Masked;
use crate::readers::calls::{Call, Calls, Returned, task_list};
use crate::readers::number_after;
use crate::readers::shell_call::ShellCall;
use crate::readers::wrappers::element;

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

/// Reports that a call was made, before its result is known. What should count only if the call
/// succeeds belongs in `call_of`. A read is reported here so that its long result can be skipped; a
/// file that does not exist is dropped later.
pub fn report_attempt(block: &Block, log: &mut Log) {
    log.push(Event::Called);
    if let Some(input) = block.input.as_ref().filter(|_| block.name.tag() == "Read") {
        log.looked(&input.file().text());
    }
}

/// Whether a result may hold the user's reason for a refusal.
pub fn has_reason(result: &Block) -> bool {
    result.is_error.is_true() && result.content.raw().contains(REASON)
}

pub fn interest(call: Option<&Call>) -> Interest {
    match call {
        None => Interest::None,
        Some(Call::Shell(shell)) if shell.script().has_telling_output() => Interest::Result,
        Some(Call::Poll(_) | Call::Ticket) => Interest::Result,
        Some(Call::Tasks(_) | Call::Subagent | Call::Questions(_) | Call::Plan(_)) => {
            Interest::Details
        }
        Some(_) => Interest::Success,
    }
}

pub fn call_of(block: &Block, row: &Row, now: Option<Time>) -> Option<Call> {
    let blank = Input::default();
    let input = block.input.as_ref().unwrap_or(&blank);
    let line = |field: Field| Masked::path(&field.text());
    let given = |field: Field| field.is_given().then(|| line(field));
    let name = block.name.tag();
    let is_mcp = name.starts_with("mcp__");
    Some(match name {
        "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => {
            Call::edit(&input.file().text()).without_plans(|path| path.contains("/.claude/plans/"))
        }
        "Bash" | "PowerShell" => {
            Call::Shell(ShellCall::new(&input.command.text(), &row.cwd.text(), now))
        }
        "TaskOutput" | "BashOutput" => Call::Poll(line(input.task_id)),
        _ if is_mcp && Call::is_ticket(name) => Call::Ticket,
        _ if is_mcp
            && EDITING.iter().any(|word| name.contains(word))
            && input.file().is_given() =>
        {
            Call::PossibleEdit(line(input.file()))
        }
        // The tools above count in a subagent too, and those below only in the main session.
        _ if row.is_sidechain.is_true() => return None,
        _ if is_mcp => Call::Foreign(Masked::line(name, 100)),
        "Agent" | "Task" => Call::Subagent,
        "TodoWrite" => Call::Tasks(vec![task_list(input.todos)?]),
        "TaskCreate" => {
            let parts = [input.subject, input.description].into_iter().filter(|own| own.is_given());
            let subject = Some(Masked::path(&Vec::from_iter(parts.map(Field::text)).join(": ")));
            Call::Tasks(vec![TaskChange::One { id: Masked::default(), subject, status: None }])
        }
        "TaskUpdate" => Call::Tasks(vec![TaskChange::One {
            id: Masked::path(input.task.tag()),
            subject: given(input.subject),
            status: given(input.status),
        }]),
        "TaskList" | "TaskGet" => Call::Tasks(Vec::new()),
        "AskUserQuestion" => Call::Questions(Vec::new()),
        "ExitPlanMode" => {
            Call::Plan(Plan { file: given(input.plan_file), ..Plan::new(&input.plan.text()) })
        }
        _ => return None,
    })
}

pub fn result(calls: &mut Calls, block: &Block, row: &Row, log: &mut Log) {
    let call = calls.pending.take(block.tool_use_id.tag());
    let has_failed = block.is_error.is_true();
    let failure = has_failed.then(|| block.content.prose());
    let is_refused = failure.as_deref().is_some_and(|text| is_refusal(text, call.as_ref(), log));
    let Some(mut call) = call.filter(|_| !is_refused) else { return };
    let interest = interest(Some(&call));
    let is_read = interest != Interest::Success || block.content.raw().len() < MAX_COMPLAINT;
    let mut text = failure.or_else(|| is_read.then(|| block.content.prose())).unwrap_or_default();
    let details = row.tool_use_result;
    let details: Details =
        (interest == Interest::Details).then(|| details.parse()).flatten().unwrap_or_default();
    match &mut call {
        Call::Poll(id) => return background_result(calls, id, &text, log),
        Call::Shell(_) => {
            let output = typed::without_inserts(&text);
            return calls.settle(call, shell_result(&output, has_failed), log);
        }
        _ if has_failed => return calls.settle(call, Returned::Failed(&text), log),
        Call::Questions(_) => return calls.settle(call, Returned::Answers(answers(&details)), log),
        Call::Tasks(changes) => complete_tasks(changes, &details, &text),
        // The result's own text has the client's remarks around the report.
        Call::Subagent if details.status.is_given() => text = details.content.prose(),
        Call::Plan(plan) => {
            let file = plan.file.take().or(Some(Masked::path(&details.file_path.text())));
            if plan.text.is_empty() {
                *plan = Plan::new(&details.plan.text());
            }
            plan.file = file.filter(|file| !file.is_empty());
        }
        _ => {}
    }
    calls.settle(call, Returned::Done(&text), log);
}

fn shell_result(output: &str, has_failed: bool) -> Returned<'_> {
    let opening = &output[..output.floor_char_boundary(300)];
    let (first, rest) = output.split_once('\n').unwrap_or((output, ""));
    let refusals = ["<tool_use_error>", "requires approval", "ermission", "hook error", "Blocked"];
    let moved = opening.strip_prefix("Command").and_then(|rest| rest.split_once("ID: "));
    let moved = moved.filter(|(before, _)| before.contains("background"));
    if let Some(code) = first.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
        Returned::Exited(Some(if has_failed { code } else { 0 }), rest)
    } else if has_failed && refusals.iter().any(|phrase| opening.contains(phrase)) {
        Returned::Failed(output)
    } else if let Some((_, id)) = moved {
        let id = id.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        Returned::Running { id, output: "" }
    } else {
        Returned::Exited(
            Some(has_failed.into()),
            output.trim_end_matches("(Bash completed with no output)"),
        )
    }
}

/// Reads a poll's result, or the notice that a background command or a subagent ended.
pub fn background_result(calls: &mut Calls, id: &str, report: &str, log: &mut Log) {
    if report.contains("<task_type>local_agent") {
        log.reported(element(report, "output").unwrap_or_default());
    } else if !calls.is_running(id) {
        log.reported(element(report, "result").unwrap_or_default());
    }
    let polled = element(report, "exit_code").and_then(|code| code.parse().ok());
    let notice = report.strip_prefix("<task-notification>");
    if let Some(code) = polled.or(notice.and_then(|notice| number_after(notice, "exit code "))) {
        let streams =
            ["output", "stdout", "stderr"].map(|name| element(report, name).unwrap_or_default());
        calls.ended(id, Some(code), &streams.join("\n"), log);
    }
}

/// Only the result has a new task's id. Teammates close tasks too, and only a listing shows that.
fn complete_tasks(changes: &mut Vec<TaskChange>, details: &Details, text: &str) {
    let task = details.task.as_ref();
    match &mut changes[..] {
        [TaskChange::One { id, .. }] if id.is_empty() => {
            let announced = number_after(text, "Task #").map(|id| id.to_string());
            *id =
                Masked::path(task.map(|task| task.id.tag()).or(announced.as_deref()).unwrap_or(""));
        }
        [] => {
            changes.extend(task_list(details.tasks));
            changes.extend(task.filter(|task| task.status.is_given()).map(|task| {
                TaskChange::One {
                    id: Masked::path(task.id.tag()),
                    subject: None,
                    status: Some(Masked::path(task.status.tag())),
                }
            }));
        }
        _ => {}
    }
}

fn answers(details: &Details) -> Vec<(String, String)> {
    let notes: BTreeMap<String, Annotation> = details.annotations.parse().unwrap_or_default();
    let answers: BTreeMap<String, Field> = details.answers.parse().unwrap_or_default();
    let mut answers = Vec::from_iter(answers);
    // The raw values point into the row, which gives back the order that the map lost.
    answers.sort_unstable_by_key(|(_, answer)| answer.raw().as_ptr());
    let mut given = Vec::new();
    for (question, answer) in answers {
        let mut parts = answer.parse::<Vec<String>>().unwrap_or_else(|| vec![answer.text().into()]);
        parts.retain(|part| part != "(notes only)");
        let note = notes.get(&question).map(|note| note.notes.text().into_owned());
        parts.extend(note.filter(|note| {
            !note.is_empty() && !parts.iter().any(|part| part.trim() == note.trim())
        }));
        given.push((question, parts.join(", ")));
    }
    given
}

/// Whether the user refused the call. Their reason is often a session's strongest correction.
fn is_refusal(text: &str, call: Option<&Call>, log: &mut Log) -> bool {
    if !text.starts_with("The user doesn't want") && !text.starts_with("[Request interrupted") {
        return false;
    }
    let reason = text.split_once(REASON).map_or("", |(_, reason)| reason);
    let reason = reason.split("\n\nNote: The user's next message").next().unwrap_or(reason);
    let about = match call {
        Some(Call::Edit(paths)) if !paths.is_empty() => {
            format!("an edit of {}", paths[0].rsplit(['/', '\\']).next().unwrap_or_default())
        }
        Some(Call::Shell(shell)) => format!("`{}`", Masked::line(&shell.source, 60)),
        Some(Call::Plan(_)) => "the plan".to_owned(),
        Some(Call::Questions(_)) => "a question".to_owned(),
        _ => "a tool call".to_owned(),
    };
    if let Text::Prompt(reason) = typed::classify(reason, false) {
        log.said(&reason, Voice::Refusal, Some(about));
    }
    true
}
