//! Tool calls in the same terms for every client. A reader says what was called and what came back,
//! and the events follow from that here. A call counts only once its result says that it happened.

use serde::{Deserialize, Serialize};

use super::pending::Pending;
use super::shell_call::ShellCall;
use crate::digest::{Plan, Task, TaskChange};
use crate::entry::{Entry, Speaker, Voice};
use crate::errors;
use crate::event::Event;
use crate::json::Field;
use crate::log::Log;
use crate::masked::Masked;

#[derive(Serialize, Deserialize)]
pub enum Call {
    Edit(Vec<Masked>),
    /// A tool that is not known, but is named as one that edits.
    PossibleEdit(Masked),
    Shell(ShellCall),
    /// A look at a command that is running in the background, by the client's id for it.
    Poll(Masked),
    Tasks(Vec<TaskChange>),
    /// Each question's id, if it has one, and its text.
    Questions(Vec<(Masked, Masked)>),
    Plan(Plan),
    /// Opens a pull request or an issue.
    Ticket,
    Subagent,
    /// Any other tool of an MCP server, of which only a failure is kept.
    Foreign(Masked),
}

pub enum Returned<'t> {
    Done(&'t str),
    /// The tool could not do its job. A command that fails has `Exited`.
    Failed(&'t str),
    /// With the exit status, where the client gives it, and the output.
    Exited(Option<i64>, &'t str),
    /// The command goes on in the background, under this id.
    Running {
        id: &'t str,
        output: &'t str,
    },
    /// Each question with its answer.
    Answers(Vec<(String, String)>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    pub pending: Pending<Call>,
    running: Pending<ShellCall>,
}

impl Call {
    pub fn edit(path: &str) -> Self {
        Self::Edit(vec![Masked::path(path)])
    }

    /// A patch in the `*** Begin Patch` format.
    pub fn patch(patch: &str) -> Self {
        let openings =
            ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
        let path = |line| openings.iter().find_map(|opening| str::strip_prefix(line, opening));
        Self::Edit(patch.lines().filter_map(path).map(Masked::path).collect())
    }

    /// Without the files in which the client has its model write plans, which are no edits.
    pub fn without_plans(mut self, is_plan: impl Fn(&str) -> bool) -> Self {
        if let Self::Edit(paths) = &mut self {
            paths.retain(|path| !is_plan(&path.source().replace('\\', "/")));
        }
        self
    }

    /// Goes by the tool's name, for one that no client has built in.
    pub fn is_ticket(name: &str) -> bool {
        name.contains("create_pull_request") || name.contains("create_issue")
    }
}

/// A whole list of tasks, as Claude Code, Gemini CLI and OpenCode write one.
pub fn task_list(list: Field) -> Option<TaskChange> {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Todo<'a> {
        id: Field<'a>,
        #[serde(alias = "subject")]
        content: Field<'a>,
        description: Field<'a>,
        status: Field<'a>,
    }
    let tasks = list.parse::<Vec<Todo>>()?.into_iter().map(|todo| {
        let subject = Field::first_given(&[todo.content, todo.description]).text();
        Task::new(todo.id.tag(), &subject, todo.status.tag())
    });
    Some(TaskChange::All(tasks.collect()))
}

impl Calls {
    pub fn settle(&mut self, call: Call, returned: Returned, log: &mut Log) {
        match (call, returned) {
            (Call::Foreign(tool), Returned::Failed(text)) => {
                let entry =
                    Entry::new(Speaker::FailedCommand, log.now, errors::lines_of(text, true));
                log.push(Event::Noted(Entry { about: Some(tool), ..entry }));
            }
            (_, Returned::Failed(_)) => {}
            (Call::Edit(paths), _) => {
                paths.iter().for_each(|path| log.push(Event::Edited(path.source().to_owned())));
            }
            (Call::PossibleEdit(path), _) => {
                log.push(Event::MayHaveEdited(path.source().to_owned()))
            }
            (Call::Shell(shell), Returned::Exited(code, output)) => {
                shell.finished(code, output, log)
            }
            (Call::Shell(mut shell), Returned::Running { id, output }) => {
                shell.started(log);
                shell.keep_output(output);
                self.running.insert(id, shell);
            }
            (Call::Poll(id), Returned::Running { output, .. }) => {
                if let Some(mut shell) = self.running.take(&id) {
                    shell.keep_output(output);
                    self.running.insert(&id, shell);
                }
            }
            (Call::Poll(id), Returned::Exited(code, output)) => self.ended(&id, code, output, log),
            (Call::Tasks(changes), _) => {
                changes.into_iter().for_each(|own| log.push(Event::Tasks(own)))
            }
            (Call::Questions(_), Returned::Answers(answers)) => {
                for (question, answer) in answers {
                    log.said(&answer, Voice::Answer, Some(question));
                }
            }
            (Call::Plan(plan), _) => log.push(Event::Planned(plan)),
            (Call::Ticket, Returned::Done(text)) => log.opened_ticket(text),
            (Call::Subagent, Returned::Done(report)) => log.reported(report),
            _ => {}
        }
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.running.get(id).is_some()
    }

    /// A command in the background has ended.
    pub fn ended(&mut self, id: &str, code: Option<i64>, output: &str, log: &mut Log) {
        let Some(shell) = self.running.get(id) else { return };
        shell.finished(code, output, log);
        // The notice of its end has no output, so the command is kept for a later poll that has.
        if !output.trim().is_empty() {
            self.running.take(id);
        }
    }

    /// An edit may be on the disk before its result is in the transcript.
    pub fn finish(&self, log: &mut Log) {
        for call in self.pending.iter() {
            let paths = match call {
                Call::Edit(paths) => &paths[..],
                Call::PossibleEdit(path) => std::slice::from_ref(path),
                _ => &[],
            };
            paths.iter().for_each(|path| log.push(Event::MayHaveEdited(path.source().to_owned())));
        }
    }
}
