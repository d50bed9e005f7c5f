//! A profile is a table of what one client does differently from the others. Other code asks the
//! profile and not the client's name, so a new client needs no `if` anywhere else.

use std::path::{Path, PathBuf};

use handoff_transcript::Format;

use super::cap::Cap;
use crate::id::SessionId;
use crate::sys::Environment;
use crate::sys::process::Process;

pub struct Profile {
    /// As `--client` takes it.
    pub key: &'static str,
    pub name: &'static str,
    /// What the user types to run the skill.
    pub skill: &'static str,
    pub cap: Cap,
    pub format: Format,
    pub output: Output,
    /// The user's configuration directory.
    pub config_dir: fn(&Environment) -> PathBuf,
    /// Whether it sent a payload that has this transcript and these keys. This is asked only if the
    /// hook was run without `--client`.
    pub sent: fn(transcript_name: &str, has_key: HasKey) -> bool,

    /// The variable that has the id of the session, in the commands that its model runs.
    pub session_variable: Option<&'static str>,
    /// The variable that has the directory in which it was started.
    pub launch_variable: Option<&'static str>,
    /// The variable that names a script which its shell runs before each command.
    pub shell_setup_variable: Option<&'static str>,
    pub terminal: Terminal,
    /// Whether a person or a script drives the session, if the client says.
    pub presence: fn(session: &str, transcript: Option<&Path>) -> Option<Presence>,
    /// Where a session's transcript is, when it is not where it was last said to be.
    pub find_transcript: fn(&Environment, session: &str, last: Option<&Path>) -> Option<PathBuf>,
    /// The directory, at or above `cwd`, under which the client files this transcript.
    pub filed_under: fn(transcript: &Path, cwd: &Path) -> Option<PathBuf>,
    /// Every transcript that it keeps in a file.
    pub transcripts: fn(&Environment) -> Vec<Transcript>,
    /// Followed by a session's id, this command opens that session again.
    pub reopen: &'static str,

    pub clearing: Clearing,
    pub compaction: Compaction,
    /// It replaces its history just after `/clear` or a resume, which drops what the start hook
    /// said. So the briefing is given with the next prompt.
    pub replaces_history_after_start: bool,
    /// A resumed conversation no longer has what a hook gave it.
    pub drops_context_on_resume: bool,
    /// It reports a session's end so late that the repository may show the next one's work.
    pub ends_late: bool,
    /// What a hook prints before a compaction goes to the summariser.
    pub hears_plain_output: bool,
    /// It runs the mod that `HANDOFF_RESET_AT` needs.
    pub can_reset: bool,
    /// How its model can pass a draft to `handoff save` without a permission prompt.
    pub drafts: Drafts,
}

pub struct Transcript {
    pub session: SessionId,
    pub path: PathBuf,
    /// Where the session began, for a transcript that does not say.
    pub cwd: Option<PathBuf>,
}

impl Transcript {
    pub(super) fn new(session: &str, path: PathBuf) -> Self {
        Self { session: SessionId::new(session), path, cwd: None }
    }
}

pub type HasKey<'p> = &'p dyn Fn(&str) -> bool;

/// The JSON in which a hook speaks.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// `hookSpecificOutput.additionalContext`, and `systemMessage`.
    Nested,
    /// A top-level `additionalContext`, after a progress line for the user.
    Flat,
}

/// How the process behind a session is found.
pub enum Terminal {
    /// This variable has its pid.
    Named(&'static str),
    /// It is the hook's nearest ancestor that runs one of these programs.
    Ancestor(&'static [&'static str]),
    /// Hooks run in a daemon, so it is the one such program in the session's directory.
    InDirectory(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Person,
    Script,
    /// Another session is in charge of it, and gives it its task.
    Helper,
}

/// What the hooks see of `/clear`.
#[derive(Clone, Copy, PartialEq)]
pub enum Clearing {
    /// An end and then a start, each of which says so.
    EndThenStart,
    /// A start that says so, while the old session is still open.
    StartOnly,
    /// Nothing but a new session in the same process.
    Unannounced,
}

/// How the hooks learn that the context has been compacted.
#[derive(Clone, Copy, PartialEq)]
pub enum Compaction {
    /// A start follows it.
    Start,
    /// A hook runs before it, and none after.
    Warning,
    /// Only the transcript shows it.
    Transcript,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Drafts {
    Heredoc,
    /// The model writes a file in the drafts directory.
    OwnDirectory,
    /// The model may write only in the project and in temp directories.
    TempFile,
}

impl Terminal {
    /// `is_own_session` says that the client's variables are about the calling session.
    pub fn find(
        &self,
        cwd: &Path,
        is_own_session: bool,
        presence: Option<Presence>,
    ) -> Option<Process> {
        match *self {
            Self::InDirectory(_) if presence == Some(Presence::Script) => None,
            Self::Named(_) if !is_own_session => None,
            Self::Named(variable) => {
                Environment::variable(variable)?.parse().ok().map(Process::new)
            }
            Self::Ancestor(programs) => Process::above(programs),
            Self::InDirectory(program) => Process::working_in(program, cwd),
        }
    }
}
