//! Reads Copilot CLI's `events.jsonl`.

mod todos;

use serde::{Deserialize, Serialize};

use super::calls::{Call, Calls, Returned};
use super::shell_call::ShellCall;
use super::{Pace, Reader, each_row, number_after, wrappers};
use crate::digest::Plan;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Field};
use crate::log::Log;
use crate::masked::Masked;

/// Hooks' payloads and the system prompt are most of the file.
const NOISE: [&[u8]; 2] = [b"{\"type\":\"hook.", b"{\"type\":\"system.message\""];

/// How the types of its bookkeeping rows start. Any other type is counted as not known.
const FAMILIES: [&str; 9] =
    ["session", "assistant", "tool", "hook", "system", "subagent", "permission", "skill", "model"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Field<'a>,
    agent_id: Field<'a>,
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Data<'a> {
    context: Field<'a>,
    content: Field<'a>,
    source: Field<'a>,
    is_autopilot_continuation: Field<'a>,
    summary: Field<'a>,
    error_type: Field<'a>,
    tool_requests: Field<'a>,
    tool_call_id: Field<'a>,
    parent_tool_call_id: Field<'a>,
    tool_name: Field<'a>,
    arguments: Field<'a>,
    success: Field<'a>,
    result: Field<'a>,
    error: Field<'a>,
    shell_execution: Field<'a>,
    kind: Field<'a>,
}

/// A tool's arguments or result, a notification's kind, or the session's context.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    cwd: Field<'a>,
    branch: Field<'a>,
    command: Field<'a>,
    path: Field<'a>,
    shell_id: Field<'a>,
    exit_code: Field<'a>,
    query: Field<'a>,
    question: Field<'a>,
    summary: Field<'a>,
    #[serde(alias = "message")]
    content: Field<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Copilot {
    calls: Calls,
}

impl Reader for Copilot {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"session.start\"")
    }

    fn read_line(&mut self, line: &mut [u8], pace: Pace, log: &mut Log) {
        if pace == Pace::Thorough || !NOISE.iter().any(|start| line.starts_with(start)) {
            each_row(&json::line_text(line), log, |row, log| self.row(&row, log));
        }
    }

    fn finish(self, log: &mut Log) {
        self.calls.finish(log);
    }
}

impl Copilot {
    fn row(&mut self, row: &Row, log: &mut Log) {
        let data = &row.data;
        let is_from_subagent = row.agent_id.is_given() || data.parent_tool_call_id.is_given();
        log.set_time(row.timestamp.time());
        match row.kind.tag() {
            "tool.execution_start" | "tool.user_requested" => {
                if let Some(call) = call_of(data, is_from_subagent, log) {
                    self.calls.pending.insert(data.tool_call_id.tag(), call);
                }
            }
            "tool.execution_complete" => self.result(data, log),
            _ if is_from_subagent => {}
            "session.start" => {
                let context: Details = data.context.parse().unwrap_or_default();
                log.session().cwd = Some(Masked::path(&context.cwd.text()));
                log.on_branch(&context.branch.text());
            }
            "user.message" if !data.content.is_text() => log.skipped(),
            "assistant.message" if data.content.is_given() && !data.content.is_text() => {
                log.skipped()
            }
            "user.message" => prompt(data, log),
            "assistant.message" => {
                log.understood();
                log.replied(&data.content.text(), data.tool_requests.raw().len() <= "[]".len());
            }
            "session.task_complete" => log.replied(&data.summary.text(), true),
            "system.notification" => {
                let Details { shell_id, exit_code, .. } = data.kind.parse().unwrap_or_default();
                if exit_code.is_given() {
                    self.calls.ended(shell_id.tag(), exit_code.parse(), "", log);
                }
                log.push(Event::Notice);
            }
            "abort" => log.push(Event::Interrupted),
            "session.error" => {
                let by_usage_limit = matches!(data.error_type.tag(), "rate_limit" | "quota");
                log.push(Event::Failed { by_usage_limit });
            }
            "assistant.turn_end" => log.turn_ended(),
            kind if !FAMILIES.contains(&kind.split('.').next().unwrap_or(kind)) => log.skipped(),
            _ => {}
        }
    }

    fn result(&mut self, data: &Data, log: &mut Log) {
        let Some(mut call) = self.calls.pending.take(data.tool_call_id.tag()) else { return };
        let result: Details =
            Field::first_given(&[data.result, data.error]).parse().unwrap_or_default();
        let text = result.content.text();
        let status = data.shell_execution.parse::<Details>().and_then(|own| own.exit_code.parse());
        let returned = match &mut call {
            Call::Shell(_) | Call::Poll(_) if data.success.is_true() || status.is_some() => {
                shell_result(&text, status)
            }
            _ if !data.success.is_true() => Returned::Failed(&text),
            Call::Questions(questions) => {
                let answer =
                    text.strip_prefix("User selected: ").or(text.strip_prefix("User responded: "));
                let answered = questions.iter().zip(answer);
                Returned::Answers(
                    answered.map(|(own, answer)| (own.1.to_string(), answer.into())).collect(),
                )
            }
            Call::Plan(plan) => {
                plan.is_proposal = !text.contains("approved");
                Returned::Done(&text)
            }
            _ => Returned::Done(&text),
        };
        self.calls.settle(call, returned, log);
    }
}

fn call_of(data: &Data, is_from_subagent: bool, log: &mut Log) -> Option<Call> {
    let name = data.tool_name.tag();
    let given: Details = data.arguments.parse().unwrap_or_default();
    if name == "local_shell" {
        return Some(Call::Shell(ShellCall::typed(&given.command.text(), &log.cwd(), log)));
    } else if !is_from_subagent {
        log.push(Event::Called);
    }
    Some(match name {
        "bash" | "powershell" => {
            Call::Shell(ShellCall::new(&given.command.text(), &log.cwd(), log.now))
        }
        "read_bash" | "write_bash" | "read_powershell" | "write_powershell" => {
            Call::Poll(Masked::path(given.shell_id.tag()))
        }
        "edit" | "create" => Call::edit(&given.path.text()).without_plans(is_session_file),
        "apply_patch" => Call::patch(&data.arguments.text()).without_plans(is_session_file),
        _ if Call::is_ticket(name) => Call::Ticket,
        _ if is_from_subagent => return None,
        "task" | "read_agent" => Call::Subagent,
        "sql" => Call::Tasks(todos::read(&Masked::text(given.query.text(), 64_000))),
        "ask_user" => {
            Call::Questions(vec![(Masked::default(), Masked::path(&given.question.text()))])
        }
        "exit_plan_mode" => Call::Plan(Plan::new(&given.summary.text())),
        "view" => {
            log.looked(&given.path.text());
            return None;
        }
        _ => return None,
    })
}

/// A session's folder is `session-state/UUID`, in `~/.copilot` unless `COPILOT_HOME` is set.
fn is_session_file(path: &str) -> bool {
    path.split_once("/session-state/")
        .is_some_and(|(home, rest)| home.ends_with("/.copilot") || rest.find('/') == Some(36))
}

/// The client's own last line, in angle brackets, says how the command stands.
fn shell_result(text: &str, status: Option<i64>) -> Returned<'_> {
    let (output, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
    let is_clients =
        last.starts_with('<') && (last.contains("shellId") || last.contains("exit code"));
    match (status.or(number_after(last, "with exit code ")), last.split_once("shellId: ")) {
        (None, Some((_, id))) => {
            Returned::Running { id: id.split([' ', '>']).next().unwrap_or(id), output }
        }
        (None, None) => Returned::Done(text),
        (code, _) => Returned::Exited(code, if is_clients { output } else { text }),
    }
}

/// Skills, reminders and other agents say where their messages come from.
fn prompt(data: &Data, log: &mut Log) {
    log.understood();
    let text = data.content.text();
    let is_typed =
        matches!(data.source.tag(), "" | "user") && !data.is_autopilot_continuation.is_true();
    if is_typed && !wrappers::is_wrapped(text.trim()) {
        log.said(&text, Voice::Prompt, None);
    }
}
