//! A client is the program in which the agent runs, such as Claude Code or Codex. Each has a
//! [`Profile`], which says how it differs from the others.

mod cap;
pub mod claude;
mod codex;
pub mod codex_config;
mod copilot;
mod gemini;
mod opencode;
mod profile;

use std::fmt;
use std::ops::Deref;
use std::path::Path;

pub use cap::{Cap, Unit};
pub use profile::{Clearing, Compaction, Drafts, Output, Presence, Profile, Terminal, Transcript};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::sys::{Environment, Result};

/// The first is the default.
const PROFILES: [&Profile; 5] =
    [&claude::PROFILE, &codex::PROFILE, &gemini::PROFILE, &copilot::PROFILE, &opencode::PROFILE];

/// What it takes to ask a client's model for a checkpoint before the client compacts.
pub struct Checkpoints {
    /// At how many tokens the client compacts, given the window that it reports.
    pub compaction_point: fn(&Environment, window: u64) -> Result<u64>,
    /// Whether `handoff save` would work in its sandbox.
    pub can_file: fn(&Environment) -> Result<bool>,
}

/// One of the supported clients. It derefs to its [`Profile`].
#[derive(Clone, Copy)]
pub struct Client(&'static Profile);

impl Client {
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        PROFILES.into_iter().map(Self)
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|client| client.key == key)
    }

    /// The client that wrote this transcript.
    pub fn of_transcript(path: &Path) -> std::io::Result<Self> {
        for client in Self::all() {
            if client.format.recognises(path)? {
                return Ok(client);
            }
        }
        Ok(Self::default())
    }

    /// `None` for a client whose model is never asked. This is kept out of the profile so that only
    /// the one hook that asks links a TOML parser.
    pub fn checkpoints(self) -> Option<Checkpoints> {
        (self.key == codex::PROFILE.key).then_some(Checkpoints {
            compaction_point: codex_config::compaction_point,
            can_file: |env| Ok(codex_config::Config::read(env)?.can_write(env)),
        })
    }

    /// Whether its variables describe `session`, and not one from which it was started.
    pub fn is_in_session(self, session: &str) -> bool {
        self.session_variable.and_then(Environment::variable).as_deref() == Some(session)
    }
}

impl Default for Client {
    fn default() -> Self {
        Self(PROFILES[0])
    }
}

impl Deref for Client {
    type Target = Profile;

    fn deref(&self) -> &Profile {
        self.0
    }
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.key)
    }
}

impl Serialize for Client {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key)
    }
}

impl<'de> Deserialize<'de> for Client {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_key(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("unknown client"))
    }
}
