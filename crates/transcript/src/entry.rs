//! An entry is one thing that was said or done in a session. In order, a session's entries are its
//! timeline, from which a briefing takes the conversation, and which `handoff search` reads.

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::masked::Masked;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub speaker: Speaker,
    #[serde(with = "crate::stamp")]
    pub at: Option<Time>,
    /// The question or the refused call that the user answers, or the command that printed `text`.
    pub about: Option<Masked>,
    pub text: Masked,
}

/// Who or what an entry is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Speaker {
    User(Voice),
    Agent(Stage),
    /// The report with which a subagent ended.
    Subagent,
    Plan,
    /// A shell command, with the error lines of its output.
    Command,
    FailedCommand,
    /// The name of a file that was edited.
    Edit,
}

/// How the words were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Voice {
    Prompt,
    /// A prompt right after stopping the model.
    Interruption,
    /// The reason for refusing a tool call.
    Refusal,
    Answer,
    /// What they typed while approving a tool call.
    Approval,
    /// A shell or client command, which asks nothing of the model.
    Command,
}

/// Where in a turn the model said something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Between tool calls.
    MidTurn,
    Final,
    /// At the end of a turn that a background notice began, and that changed nothing.
    AfterNotice,
}

impl Entry {
    pub fn new(speaker: Speaker, at: Option<Time>, text: Masked) -> Self {
        Self { speaker, at, about: None, text }
    }

    /// How the user gave these words, if they are the user's.
    pub fn voice(&self) -> Option<Voice> {
        if let Speaker::User(voice) = self.speaker { Some(voice) } else { None }
    }

    /// Where in its turn the model said this, if it is the model's.
    pub fn stage(&self) -> Option<Stage> {
        if let Speaker::Agent(stage) = self.speaker { Some(stage) } else { None }
    }

    pub fn is_command(&self) -> bool {
        matches!(self.speaker, Speaker::Command | Speaker::FailedCommand)
    }

    pub(crate) fn texts(&mut self) -> impl Iterator<Item = &mut Masked> {
        self.about.iter_mut().chain([&mut self.text])
    }
}
