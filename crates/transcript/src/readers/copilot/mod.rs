//! Reads Copilot CLI's `events.jsonl`.

mod todos;

use serde::{Deserialize, Serialize};

use super::calls::Pending;
use super::shell_call::ShellCall;
use super::{Pace, Reader, each_record, number_after, patched_files, wrappers};
use crate::digest::Plan;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::{self, Field};
use crate::log::Log;
use crate::masked::Masked;

/// Hooks' payloads and the system prompt are most of the file.
const NOISE: [&[u8]; 2] = [b"{\"type\":\"hook.", b"{\"type\":\"system.message\""];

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
}

/// A tool's arguments or result, or the session's context.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    cwd: Field<'a>,
    branch: Field<'a>,
    command: Field<'a>,
    path: Field<'a>,
    pattern: Field<'a>,
    query: Field<'a>,
    question: Field<'a>,
    summary: Field<'a>,
    content: Field<'a>,
}

#[derive(Serialize, Deserialize)]
enum Call {
    Edit(Vec<Masked>),
    Shell(ShellCall),
    Sql(Masked),
    Question(Masked),
    Plan(Masked),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Copilot {
    pending: Pending<Call>,
}

impl Reader for Copilot {
    fn recognises(opening: &str) -> bool {
        opening.contains("\"session.start\"")
    }

    fn read_line(&mut self, line: &mut [u8], pace: Pace, log: &mut Log) {
        if pace == Pace::Thorough || !NOISE.iter().any(|start| line.starts_with(start)) {
            each_record(&json::line_text(line), log, |row, log| self.row(&row, log));
        }
    }

    fn finish(self, log: &mut Log) {
        for call in self.pending.iter() {
            if let Call::Edit(paths) = call {
                for path in paths {
                    log.push(Event::MayHaveEdited(path.to_string()));
                }
            }
        }
    }
}

impl Copilot {
    fn row(&mut self, row: &Row, log: &mut Log) {
        let data = &row.data;
        let is_helpers = row.agent_id.is_given() || data.parent_tool_call_id.is_given();
        log.set_time(row.timestamp.time());
        match row.kind.tag() {
            "tool.execution_start" => self.call(data, is_helpers, log),
            "tool.execution_complete" => self.result(data, log),
            _ if is_helpers => {}
            "session.start" => {
                let context: Details = data.context.parse().unwrap_or_default();
                log.session().cwd = Some(Masked::path(&context.cwd.text()));
                log.on_branch(&context.branch.text());
            }
            "user.message" => prompt(data, log),
            "assistant.message" => {
                log.understood();
                log.replied(&data.content.text(), data.tool_requests.raw().len() <= "[]".len());
            }
            "session.task_complete" => log.replied(&data.summary.text(), true),
            "system.notification" => log.push(Event::Notice),
            "abort" => log.push(Event::Interrupted),
            "session.error" => {
                let by_usage_limit = matches!(data.error_type.tag(), "rate_limit" | "quota");
                log.push(Event::Failed { by_usage_limit });
            }
            "" | "assistant.turn_end" => log.puzzled(),
            _ => {}
        }
    }

    fn call(&mut self, data: &Data, is_helpers: bool, log: &mut Log) {
        let name = data.tool_name.tag();
        let given: Details = data.arguments.parse().unwrap_or_default();
        let subjects = [given.command, given.pattern, given.path];
        let subject = Field::first_given(&subjects).text();
        if !is_helpers {
            log.push(Event::Called);
        }
        let call = match name {
            "bash" | "powershell" => Call::Shell(ShellCall::new(&subject, &log.cwd(), log.now)),
            "edit" | "create" => Call::Edit(vec![Masked::path(&given.path.text())]),
            "apply_patch" => {
                Call::Edit(patched_files(&data.arguments.text()).map(Masked::path).collect())
            }
            _ if is_helpers => return,
            "view" => return log.looked(&subject),
            "sql" => Call::Sql(Masked::text(given.query.text(), 64_000)),
            "ask_user" => Call::Question(Masked::path(&given.question.text())),
            "exit_plan_mode" => Call::Plan(Masked::text(given.summary.text(), 16_000)),
            _ => return,
        };
        self.pending.insert(data.tool_call_id.tag(), call);
    }

    fn result(&mut self, data: &Data, log: &mut Log) {
        // A command that fails is a success too. Only a tool that could not run is not.
        let call = self.pending.take(data.tool_call_id.tag());
        let (Some(call), true) = (call, data.success.is_true()) else {
            return;
        };
        let text = data.result.parse::<Details>().unwrap_or_default().content.text();
        match call {
            Call::Edit(paths) => {
                for path in paths.iter().filter(|path| !path.contains("session-state")) {
                    log.push(Event::Edited(path.to_string()));
                }
            }
            Call::Shell(shell) => {
                // With no exit code, it is still running.
                if let Some(code) = number_after(&text, "with exit code ") {
                    shell.finished(Some(code), &text, log);
                }
            }
            Call::Sql(query) => todos::read(&query, log),
            Call::Question(question) => {
                let openings = ["User selected: ", "User responded: "];
                if let Some(answer) = openings.iter().find_map(|opening| text.strip_prefix(opening))
                {
                    log.said(answer, Voice::Answer, Some(question.to_string()));
                }
            }
            Call::Plan(plan) => {
                let is_proposal = !text.contains("approved");
                log.push(Event::Planned(Plan { is_proposal, ..Plan::new(&plan) }));
            }
        }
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
