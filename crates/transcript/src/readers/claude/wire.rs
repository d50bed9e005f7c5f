//! Claude Code's rows, as far as they are used. Every field is optional.

use serde::Deserialize;

use crate::json::{Content, Field};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    pub session_id: Field<'a>,
    pub forked_from: Field<'a>,
    pub timestamp: Field<'a>,
    pub cwd: Field<'a>,
    pub git_branch: Field<'a>,
    pub entrypoint: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    pub is_api_error_message: Field<'a>,
    pub error: Field<'a>,
    pub continued_in_session_id: Field<'a>,
    pub custom_title: Field<'a>,
    pub ai_title: Field<'a>,
    pub origin: Field<'a>,
    pub prompt_source: Field<'a>,
    pub row_source: Field<'a>,
    pub pr_url: Field<'a>,
    pub plan_content: Field<'a>,
    pub plan_feedback: Field<'a>,
    pub message: Option<Message<'a>>,
    pub tool_use_result: Field<'a>,
    pub attachment: Option<Attachment<'a>>,
    pub operation: Field<'a>,
    pub content: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub model: Field<'a>,
    pub stop_reason: Field<'a>,
    pub content: Option<Content<Block<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    pub input: Option<Input<'a>>,
    pub tool_use_id: Field<'a>,
    pub is_error: Field<'a>,
    pub content: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Input<'a> {
    pub command: Field<'a>,
    pub file_path: Field<'a>,
    pub notebook_path: Field<'a>,
    pub path: Field<'a>,
    pub relative_path: Field<'a>,
    #[serde(rename = "filePath")]
    pub camel_file_path: Field<'a>,
    pub description: Field<'a>,
    pub todos: Field<'a>,
    pub subject: Field<'a>,
    pub status: Field<'a>,
    #[serde(rename = "taskId")]
    pub task: Field<'a>,
    #[serde(alias = "bash_id")]
    pub task_id: Field<'a>,
    pub plan: Field<'a>,
    #[serde(rename = "planFilePath")]
    pub plan_file: Field<'a>,
}

impl<'a> Input<'a> {
    /// The file that the tool is given, whatever it calls that.
    pub fn file(&self) -> Field<'a> {
        let names = [
            self.file_path,
            self.notebook_path,
            self.camel_file_path,
            self.relative_path,
            self.path,
        ];
        Field::first_given(&names)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub prompt: Field<'a>,
    pub command_mode: Field<'a>,
    pub origin: Field<'a>,
    pub is_meta: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Annotation<'a> {
    pub notes: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Fork<'a> {
    pub session_id: Field<'a>,
}

/// `toolUseResult`, for the few tools whose text result is not enough.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Details<'a> {
    pub status: Field<'a>,
    pub content: Field<'a>,
    pub answers: Field<'a>,
    pub annotations: Field<'a>,
    pub task: Option<Labelled<'a>>,
    pub tasks: Field<'a>,
    pub plan: Field<'a>,
    pub file_path: Field<'a>,
}

/// A task, or the `origin` of a message.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Labelled<'a> {
    pub id: Field<'a>,
    pub kind: Field<'a>,
    pub status: Field<'a>,
}
