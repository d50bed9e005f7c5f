//! Pairs tool calls with their results. A call counts only once its result says that it happened.

use std::collections::{BTreeMap, HashMap};

use super::typed;
use super::wire::{Block, Details, Input, Record, Todo};
use crate::event::{Event, Execution, Log};
use crate::json::Field;
use crate::shell::Script;
use crate::{Plan, Task, Time, Voice};

/// Calls that never got a result are forgotten past this many.
const MAX_PENDING: usize = 4096;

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

pub fn interest(call: &Block) -> Interest {
    match call.name.tag() {
        "Edit" | "Write" | "MultiEdit" | "NotebookEdit" | "TodoWrite" | "TaskUpdate" => {
            Interest::Success
        }
        "Bash" | "PowerShell" => {
            // Parsed here, off the thread that holds the state.
            let parse = || {
                Box::new(Script::parse(
                    &call.input.as_ref().map(|input| input.command.text()).unwrap_or_default(),
                ))
            };
            let script = call.script.take().unwrap_or_else(parse);
            let interest =
                if script.has_telling_output { Interest::Result } else { Interest::Success };
            call.script.set(Some(script));
            interest
        }
        "TaskOutput" | "BashOutput" => Interest::Result,
        "TaskCreate" | "AskUserQuestion" | "ExitPlanMode" => Interest::Details,
        _ => Interest::None,
    }
}

enum Call {
    Edit(String),
    Shell {
        script: Box<Script>,
        cwd: String,
        from: Option<Time>,
    },
    /// A look at the output of a background command.
    Poll(String),
    /// Happens as it stands, if the call succeeds.
    Plain(Event),
    NewTask(String),
    Question,
    Plan {
        text: String,
        file: String,
    },
}

#[derive(Default)]
pub struct Tools {
    pending: HashMap<String, Call>,
    /// Shell commands running in the background, by the client's id for them.
    background: HashMap<String, Call>,
}

impl Tools {
    pub fn call(&mut self, block: &Block, record: &Record, now: Option<Time>) {
        let blank = Input::default();
        let input = block.input.as_ref().unwrap_or(&blank);
        let owned = |field: Field| field.text().into_owned();
        let given = |field: Field| (!field.raw().is_empty()).then(|| owned(field));
        let call = match block.name.tag() {
            _ if interest(block) == Interest::None => {
                return drop(self.pending.remove(block.id.tag()));
            }
            "Edit" | "Write" | "MultiEdit" => Call::Edit(owned(input.file_path)),
            "NotebookEdit" => Call::Edit(owned(input.notebook_path)),
            "Bash" | "PowerShell" => Call::Shell {
                script: block.script.take().unwrap_or_default(),
                cwd: owned(record.cwd),
                from: now,
            },
            "TaskOutput" | "BashOutput" => Call::Poll(owned(input.task_id)),
            _ if record.is_sidechain.is_true() => return,
            "TodoWrite" => {
                let Some(todos) = input.todos.parse::<Vec<Todo>>() else { return };
                let task = |todo: Todo| Task {
                    id: String::new(),
                    subject: owned(todo.content),
                    status: owned(todo.status),
                };
                Call::Plain(Event::Tasks(todos.into_iter().map(task).collect()))
            }
            "TaskCreate" => Call::NewTask(owned(input.subject)),
            "TaskUpdate" => {
                let id = input.task.tag().to_owned();
                Call::Plain(Event::TaskChanged {
                    id,
                    subject: given(input.subject),
                    status: given(input.status),
                })
            }
            "AskUserQuestion" => Call::Question,
            "ExitPlanMode" => Call::Plan { text: owned(input.plan), file: owned(input.plan_file) },
            _ => return,
        };
        if self.pending.len() >= MAX_PENDING {
            self.pending.clear();
        }
        self.pending.insert(block.id.tag().to_owned(), call);
    }

    pub fn result(&mut self, block: &Block, record: &Record, log: &mut Log) {
        let call = self.pending.remove(block.tool_use_id.tag());
        let failed = block.is_error.is_true();
        if failed && refusal(block, record, call.as_ref(), log) {
            return;
        }
        let details = || record.tool_use_result.parse::<Details>().unwrap_or_default();
        match call {
            Some(shell @ Call::Shell { .. }) => {
                self.shell_result(shell, block.content, failed, log)
            }
            _ if failed => {}
            Some(Call::Edit(path)) => log.push(Event::Edited(path)),
            Some(Call::Poll(id)) => self.background_result(&id, &block.content.prose(), log),
            Some(Call::Plain(event)) => log.push(event),
            Some(Call::NewTask(subject)) => {
                let text = block.content.prose();
                let announced = text.split_once('#').and_then(|(_, rest)| rest.split(' ').next());
                let id = details()
                    .task
                    .map(|task| task.id.tag())
                    .or(announced)
                    .unwrap_or_default()
                    .to_owned();
                log.push(Event::TaskChanged {
                    id,
                    subject: Some(subject),
                    status: Some("pending".into()),
                });
            }
            Some(Call::Question) => {
                let answers = details().answers;
                let mut pairs =
                    Vec::from_iter(answers.parse::<BTreeMap<String, Field>>().unwrap_or_default());
                // The raw values point into the record, which gives back the order that the map lost.
                pairs.sort_by_key(|(_, answer)| answer.raw().as_ptr());
                for (question, answer) in pairs {
                    let text = answer
                        .parse::<Vec<String>>()
                        .map_or_else(|| answer.text(), |list| list.join(", ").into());
                    log.said(&text, Voice::Answer, Some(question));
                }
            }
            Some(Call::Plan { text, file }) => {
                let either = |given: String, field: Field| {
                    if given.is_empty() { field.text().into_owned() } else { given }
                };
                log.push(Event::Planned(Plan::new(
                    &either(text, details().plan),
                    &either(file, details().file_path),
                    false,
                )));
            }
            None => {}
        }
    }

    fn shell_result(&mut self, shell: Call, content: Field, failed: bool, log: &mut Log) {
        let Call::Shell { script, cwd, from } = &shell else { return };
        let matters = failed || script.has_telling_output;
        let output = if matters { content.prose() } else { "".into() };
        let output = typed::without_inserts(&output);
        let opening = &output[..output.floor_char_boundary(300)];
        let never_started = [
            "<tool_use_error>",
            "requires approval",
            "ermission to use",
            "requested permissions",
            "hook error",
        ];
        if failed
            && !opening.starts_with("Exit code")
            && never_started.iter().any(|phrase| opening.contains(phrase))
        {
            return;
        }
        match opening
            .split_once("ID: ")
            .filter(|(before, _)| before.starts_with("Command") && before.contains("background"))
        {
            Some((_, id)) => {
                let id = id.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
                self.background.insert(id.to_owned(), shell);
            }
            None => log.ran(&Execution {
                command: script,
                cwd,
                from: *from,
                succeeded: Some(!failed),
                output: &output,
            }),
        }
    }

    /// Reads a poll's result, or the notice that a background command ended.
    pub fn background_result(&mut self, id: &str, report: &str, log: &mut Log) {
        let noticed =
            || report.split_once("exit code ")?.1.split(|c: char| !c.is_ascii_digit()).next();
        let code = typed::element(report, "exit_code")
            .or_else(|| noticed().filter(|_| report.starts_with("<task-noti")));
        if let (Some(code), Some(Call::Shell { script, cwd, from })) =
            (code, self.background.get(id))
        {
            let output = ["output", "stdout", "stderr"]
                .map(|name| typed::element(report, name).unwrap_or_default())
                .join("\n");
            log.ran(&Execution {
                command: script,
                cwd,
                from: *from,
                succeeded: Some(code == "0"),
                output: &output,
            });
            // A notice has no output, so a poll may yet add to it; nothing adds to a poll.
            if !output.trim().is_empty() {
                self.background.remove(id);
            }
        }
    }
}

/// Whether the user refused the call. Their reason is often the strongest correction in a session.
fn refusal(block: &Block, record: &Record, call: Option<&Call>, log: &mut Log) -> bool {
    let text = block.content.prose();
    if !text.starts_with("The user doesn't want") && !text.starts_with("[Request interrupted") {
        return false;
    }
    let Some((_, reason)) =
        text.split_once("the user said:").filter(|_| !record.is_sidechain.is_true())
    else {
        return true;
    };
    let reason = reason.split("\n\nNote: The user's next message").next().unwrap_or(reason);
    let about = match call {
        Some(Call::Edit(path)) => {
            format!("an edit of {}", path.rsplit(['/', '\\']).next().unwrap_or(path))
        }
        Some(Call::Shell { script, .. }) => {
            format!("`{}`", crate::text::safe_line(&script.source, 60))
        }
        Some(Call::Plan { .. }) => "the plan".to_owned(),
        Some(Call::Question) => "a question".to_owned(),
        _ => "a tool call".to_owned(),
    };
    if let typed::Text::Prompt(reason) = typed::classify(reason, true) {
        log.said(&reason, Voice::Refusal, Some(about));
    }
    true
}
