//! Codex's function calls, which may be wrapped in JavaScript, and their outputs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::wire::{Answers, Arguments, Payload, Printed, Question};
use crate::digest::Task;
use crate::entry::Voice;
use crate::event::Event;
use crate::json::Field;
use crate::log::Log;
use crate::masked::Masked;
use crate::readers::calls::Pending;
use crate::readers::number_after;
use crate::readers::shell_call::ShellCall;

#[derive(Serialize, Deserialize)]
enum Call {
    Shell(ShellCall),
    /// Each question's id and text.
    Questions(Vec<(Masked, Masked)>),
    /// Opens a pull request or an issue.
    Ticket,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    /// Commands are reported as items, so their calls would count twice.
    pub has_items: bool,
    pending: Pending<Call>,
    /// Commands that outlived their call, by the id with which they are polled.
    running: Pending<ShellCall>,
}

impl Calls {
    pub fn call(&mut self, call: &Payload, log: &mut Log) {
        let name = call.name.tag();
        let source = Field::first_given(&[call.input, call.arguments]).text();
        let arguments: Arguments = serde_json::from_str(&source).unwrap_or_default();
        let is_script = name == "exec";
        let (command, dir) = if is_script {
            (strings_named(&source, "cmd").join("\n"), strings_named(&source, "workdir").pop())
        } else {
            (source_of(arguments.command), arguments.workdir.parse())
        };
        log.push(Event::Called);
        if name == "update_plan" || (is_script && source.contains("update_plan(")) {
            let steps =
                strings_named(&source, "step").into_iter().zip(strings_named(&source, "status"));
            log.push(Event::Tasks(
                steps.map(|(step, status)| Task::new("", &step, &status)).collect(),
            ));
        }

        let polled = if is_script {
            number_after(&source.replace([' ', '"'], ""), "session_id:").map(|id| id.to_string())
        } else {
            Some(arguments.session_id.tag().to_owned())
        };
        let pending = if let Some(questions) = arguments.questions.parse::<Vec<Question>>() {
            let masked =
                |asked: &Question| (Masked::path(&asked.id), Masked::path(&asked.question));
            Call::Questions(questions.iter().map(masked).collect())
        } else if name.contains("create_pull_request") || name.contains("create_issue") {
            Call::Ticket
        } else if !command.is_empty() && !self.has_items {
            Call::Shell(ShellCall::new(&command, &dir.unwrap_or_else(|| log.cwd()), log.now))
        } else if let Some(shell) = polled.and_then(|id| self.running.take(&id)) {
            Call::Shell(shell)
        } else {
            return;
        };
        self.pending.insert(call.call_id.tag(), pending);
    }

    /// For a call that an event has reported in full.
    pub fn forget(&mut self, id: &str) {
        self.pending.take(id);
    }

    pub fn output(&mut self, payload: &Payload, log: &mut Log) {
        match self.pending.take(payload.call_id.tag()) {
            None => {}
            Some(Call::Ticket) => log.opened_ticket(&payload.output.prose()),
            Some(Call::Questions(questions)) => answered(&questions, &payload.output.prose(), log),
            Some(Call::Shell(shell)) => self.shell_output(shell, &payload.output.prose(), log),
        }
    }

    fn shell_output(&mut self, shell: ShellCall, text: &str, log: &mut Log) {
        let Some((header, output)) = text.split_once("Output:\n") else {
            // The oldest rollouts have JSON here. Otherwise the command was refused.
            if let Ok(printed) = serde_json::from_str::<Printed>(text) {
                shell.finished(number_after(text, "\"exit_code\":"), &printed.output, log);
            }
            return;
        };
        let printed = serde_json::from_str::<Printed>(output).ok();
        let running = number_after(header, " ID ").or_else(|| printed.as_ref()?.session_id);
        if let Some(id) = running {
            return self.running.insert(&id.to_string(), shell);
        }
        match printed {
            Some(printed) => shell.finished(printed.exit_code, &printed.output, log),
            None => {
                let code = number_after(header, "exited with code ")
                    .or(number_after(header, "Exit code: "));
                shell.finished(code, output, log);
            }
        }
    }
}

/// A command that is given as a string, or as the words of `bash -lc SCRIPT`.
pub fn source_of(command: Field) -> String {
    let Some(words) = command.parse::<Vec<String>>() else { return command.text().into_owned() };
    match &words[..] {
        [_, flag, script] if flag.starts_with('-') => script.clone(),
        _ => words.join(" "),
    }
}

fn answered(questions: &[(Masked, Masked)], output: &str, log: &mut Log) {
    type ByQuestion = Answers<BTreeMap<String, Answers<Vec<String>>>>;
    let Ok(given) = serde_json::from_str::<ByQuestion>(output) else { return };
    for (id, question) in questions {
        let Some(Answers { answers }) = given.answers.get(&**id) else { continue };
        let chosen = answers.iter().filter(|answer| *answer != "None of the above");
        let parts: Vec<&str> =
            chosen.map(|answer| answer.trim_start_matches("user_note: ")).collect();
        log.said(&parts.join(", "), Voice::Answer, Some(question.to_string()));
    }
}

/// The strings under `key` in a text that is JSON or JavaScript.
fn strings_named(source: &str, key: &str) -> Vec<String> {
    let string_at = |at: usize| {
        let rest = source[at + key.len()..].trim_start_matches(['"', '\'']);
        let literal = rest.strip_prefix(':')?.trim_start();
        match literal.chars().next()? {
            quote @ ('\'' | '`') => literal[1..].split(quote).next().map(str::to_owned),
            _ => serde_json::Deserializer::from_str(literal).into_iter::<String>().next()?.ok(),
        }
    };
    source.match_indices(key).take(200).filter_map(|(at, _)| string_at(at)).collect()
}
