//! Codex's function calls, which may be wrapped in JavaScript, and their outputs.

use std::collections::BTreeMap;

use super::wire::{Answers, Arguments, Payload, Printed, Question};
use crate::digest::{Task, TaskChange};
use crate::event::Event;
use crate::json::Field;
use crate::log::Log;
use crate::masked::Masked;
use crate::readers::calls::{Call, Calls, Returned};
use crate::readers::number_after;
use crate::readers::shell_call::ShellCall;

/// Where a rollout `has_items`, those report the commands.
pub fn call_of(call: &Payload, has_items: bool, log: &mut Log) -> Option<Call> {
    let name = call.name.tag();
    let source = Field::first_given(&[call.input, call.arguments]).text();
    let arguments: Arguments = serde_json::from_str(&source).unwrap_or_default();
    let is_script = name == "exec";
    log.push(Event::Called);
    // One script may change the plan and run a command too.
    if name == "update_plan" || (is_script && source.contains("update_plan(")) {
        let steps =
            strings_named(&source, "step").into_iter().zip(strings_named(&source, "status"));
        let tasks = steps.map(|(step, status)| Task::new("", &step, &status));
        log.push(Event::Tasks(TaskChange::All(tasks.collect())));
    }
    if let Some(questions) = arguments.questions.parse::<Vec<Question>>() {
        let masked =
            questions.iter().map(|own| (Masked::path(&own.id), Masked::path(&own.question)));
        return Some(Call::Questions(masked.collect()));
    } else if Call::is_ticket(name) {
        return Some(Call::Ticket);
    } else if has_items {
        return None;
    }
    let (command, dir, polled) = if is_script {
        let polled = number_after(&source.replace([' ', '"'], ""), "session_id:");
        let polled = polled.map(|id| id.to_string()).unwrap_or_default();
        (strings_named(&source, "cmd").join("\n"), strings_named(&source, "workdir").pop(), polled)
    } else {
        (source_of(arguments.command), arguments.workdir.parse(), arguments.session_id.tag().into())
    };
    match command.is_empty() {
        true => (!polled.is_empty()).then(|| Call::Poll(Masked::path(&polled))),
        false => {
            Some(Call::Shell(ShellCall::new(&command, &dir.unwrap_or_else(|| log.cwd()), log.now)))
        }
    }
}

pub fn output(calls: &mut Calls, payload: &Payload, log: &mut Log) {
    let Some(call) = calls.pending.take(payload.call_id.tag()) else { return };
    let text = payload.output.prose();
    let (header, output) = text.split_once("Output:\n").unwrap_or(("", &text));
    let printed = serde_json::from_str::<Printed>(output).ok();
    let running = number_after(header, " ID ").or_else(|| printed.as_ref()?.session_id);
    let running = running.map(|id| id.to_string());
    let returned = match (&call, &running, &printed) {
        (Call::Questions(questions), ..) => Returned::Answers(answers(questions, &text)),
        (Call::Ticket, ..) => Returned::Done(&text),
        (_, Some(id), printed) => Returned::Running {
            id,
            output: printed.as_ref().map_or(output, |printed| &printed.output),
        },
        // The oldest rollouts have the status in a nested object.
        (_, _, Some(printed)) => Returned::Exited(
            printed.exit_code.or(number_after(output, "\"exit_code\":")),
            &printed.output,
        ),
        _ if header.is_empty() => Returned::Failed(&text),
        _ => {
            let code =
                number_after(header, "exited with code ").or(number_after(header, "Exit code: "));
            Returned::Exited(code, output)
        }
    };
    calls.settle(call, returned, log);
}

/// A command that is given as a string, or as the words of `bash -lc SCRIPT`.
pub fn source_of(command: Field) -> String {
    let Some(words) = command.parse::<Vec<String>>() else { return command.text().into_owned() };
    match &words[..] {
        [_, flag, script] if flag.starts_with('-') => script.clone(),
        _ => words.join(" "),
    }
}

fn answers(questions: &[(Masked, Masked)], output: &str) -> Vec<(String, String)> {
    type ByQuestion = Answers<BTreeMap<String, Answers<Vec<String>>>>;
    let Ok(given) = serde_json::from_str::<ByQuestion>(output) else { return Vec::new() };
    let answered = questions.iter().filter_map(|(id, question)| {
        let chosen =
            given.answers.get(&**id)?.answers.iter().filter(|own| *own != "None of the above");
        let parts = Vec::from_iter(chosen.map(|answer| answer.trim_start_matches("user_note: ")));
        Some((question.to_string(), parts.join(", ")))
    });
    answered.collect()
}

/// The strings under `key` in a text that is JSON or JavaScript.
fn strings_named(source: &str, key: &str) -> Vec<String> {
    let places = source.match_indices(key).take(200);
    places.filter_map(|(at, _)| string_after_key(&source[at + key.len()..])).collect()
}

/// The string that is the value of the key that ends where `rest` begins.
fn string_after_key(rest: &str) -> Option<String> {
    let literal = rest.trim_start_matches(['"', '\'']).strip_prefix(':')?.trim_start();
    match literal.chars().next()? {
        quote @ ('\'' | '`') => literal[1..].split(quote).next().map(str::to_owned),
        _ => serde_json::Deserializer::from_str(literal).into_iter::<String>().next()?.ok(),
    }
}
