//! An [`Answer`] is what a hook has to say to the model and to the user. Each client wants that in
//! JSON of its own shape.

use serde_json::json;

use super::{HookCall, HookEvent};
use crate::client::Output;

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub to_model: Option<String>,
    pub to_user: Option<String>,
    /// For the summariser, or for a person who runs the hook by hand.
    pub plain: Option<String>,
}

impl Answer {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { plain: Some(text.into()), ..Self::default() }
    }

    pub(super) fn for_person(self) -> String {
        let parts = [self.plain, self.to_user, self.to_model];
        Vec::from_iter(parts.into_iter().flatten().map(|part| part + "\n")).join("\n")
    }

    pub(super) fn for_client(self, call: &HookCall) -> String {
        if self.to_model.is_none() && self.to_user.is_none() {
            return match self.plain {
                Some(text) if call.client.hears_plain_output => text + "\n",
                _ => String::new(),
            };
        }
        if call.client.output == Output::Flat {
            let progress = self.to_user.map(|line| json!({ "type": "progress", "message": line }));
            let context = self.to_model.map(|context| json!({ "additionalContext": context }));
            return progress.into_iter().chain(context).map(|line| format!("{line}\n")).collect();
        }
        let mut output = json!({});
        if let Some(context) = self.to_model {
            let is_step =
                matches!(call.payload.event(), Some(HookEvent::Step | HookEvent::TurnEnd));
            let event = if is_step { call.payload.event_name() } else { "SessionStart".to_owned() };
            output["hookSpecificOutput"] =
                json!({ "hookEventName": event, "additionalContext": context });
        }
        if let Some(line) = self.to_user {
            output["systemMessage"] = line.into();
        }
        format!("{output}\n")
    }
}
