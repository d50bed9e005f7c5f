//! Reads Codex's rollouts. Tool calls may be wrapped in JavaScript, so this goes by the completed items.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::event::{Event, Execution, Log};
use crate::json::{self, Field};
use crate::shell::Script;
use crate::{Task, Time, Voice};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Field<'a>,
    payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    item: Option<Item<'a>>,
    started_at_ms: Field<'a>,
    cwd: Field<'a>,
    source: Field<'a>,
    git: Field<'a>,
    name: Field<'a>,
    arguments: Field<'a>,
    input: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Item<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    content: Field<'a>,
    phase: Field<'a>,
    command: Field<'a>,
    cwd: Field<'a>,
    exit_code: Field<'a>,
    aggregated_output: Field<'a>,
    changes: Field<'a>,
    status: Field<'a>,
}

#[derive(Deserialize)]
struct Git {
    branch: Option<String>,
}

#[derive(Deserialize)]
struct Change {
    move_path: Option<String>,
}

/// Whether a transcript that begins like this is a rollout.
pub fn starts(beginning: &[u8]) -> bool {
    memchr::memmem::find(&beginning[..beginning.len().min(200)], b"\"session_meta\"").is_some()
}

pub fn read_line(line: &[u8], log: &mut Log) {
    if !json::records(&json::line_text(line), |record| read_record(&record, log)) {
        log.count(false);
    }
}

fn read_record(record: &Record, log: &mut Log) {
    let payload = &record.payload;
    log.set_time(record.timestamp.time());
    match (record.kind.tag(), payload.kind.tag(), &payload.item) {
        ("session_meta", ..) => {
            let session = log.session();
            session.cwd = Some(payload.cwd.text().into_owned());
            session.unattended =
                payload.source.tag() == "exec" || payload.source.raw().contains("subagent");
            session.branch = payload.git.parse::<Git>().and_then(|git| git.branch);
        }
        ("event_msg", "item_completed", Some(item)) => read_item(item, payload, log),
        ("event_msg", "turn_aborted", _) => log.push(Event::Interrupted),
        // A turn that ends with no item read means that the format has changed.
        ("event_msg", "task_complete", _) => log.count(false),
        ("response_item", "function_call" | "custom_tool_call", _) => {
            log.push(Event::Called);
            let source = match payload.name.tag() {
                "update_plan" => payload.arguments.text(),
                "exec" => payload
                    .input
                    .text()
                    .split_once("update_plan(")
                    .map_or("", |(_, call)| call)
                    .to_owned()
                    .into(),
                _ => return,
            };
            let tasks = plan_steps(&source);
            if !tasks.is_empty() {
                log.push(Event::Tasks(tasks));
            }
        }
        _ => {}
    }
}

fn read_item(item: &Item, payload: &Payload, log: &mut Log) {
    match item.kind.tag() {
        "UserMessage" => log.said(&item.content.prose(), Voice::Prompt, None),
        "AgentMessage" => log.push(Event::Replied {
            text: item.content.prose().into_owned(),
            is_final: item.phase.tag() != "commentary",
        }),
        "CommandExecution" if item.status.tag() != "declined" => {
            let words: Vec<String> =
                item.command.parse().unwrap_or_else(|| vec![item.command.text().into_owned()]);
            let source = match &words[..] {
                [_, flag, script] if flag.starts_with('-') && flag.ends_with('c') => script.clone(),
                _ => words.join(" "),
            };
            let cwd = item.cwd.text().trim_start_matches("file://").to_owned();
            let cwd =
                if cwd.is_empty() { log.session().cwd.clone().unwrap_or_default() } else { cwd };
            log.ran(&Execution {
                command: &Script::parse(&source),
                cwd: &cwd,
                from: payload.started_at_ms.parse().and_then(Time::from_timestamp_millis),
                succeeded: item.exit_code.parse::<i64>().map(|code| code == 0),
                output: &item.aggregated_output.text(),
            });
        }
        "FileChange" if item.status.tag() == "completed" => {
            for (path, change) in
                item.changes.parse::<BTreeMap<String, Change>>().unwrap_or_default()
            {
                log.push(Event::Edited(change.move_path.unwrap_or(path)));
            }
        }
        _ => return,
    }
    log.count(true);
}

/// The steps in the argument of `update_plan`, which is JSON or a JavaScript literal.
fn plan_steps(source: &str) -> Vec<Task> {
    let value = |object: &str, key: &str| {
        object.match_indices(key).find_map(|(at, _)| {
            let literal = object[at + key.len()..]
                .trim_start_matches(['"', '\''])
                .strip_prefix(':')?
                .trim_start();
            match literal.strip_prefix('\'') {
                Some(quoted) => quoted.split('\'').next().map(str::to_owned),
                None => {
                    serde_json::Deserializer::from_str(literal).into_iter::<String>().next()?.ok()
                }
            }
        })
    };
    let task = |object: &str| {
        Some(Task {
            id: String::new(),
            subject: value(object, "step")?,
            status: value(object, "status")?,
        })
    };
    source.split('{').filter_map(task).collect()
}
