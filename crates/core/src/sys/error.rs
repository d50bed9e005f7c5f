//! The one error type. An error names its cause, and has a hint that tells the user what to do
//! next.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// No error quotes a conversation or a record, since errors are logged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// The file is there, but is not what it should be. It is never overwritten unseen.
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// Something that the user can put right, and how.
    #[error("{problem}")]
    Refused { problem: String, hint: String },
    #[error("nothing was written, because the text seems to hold a credential")]
    Secrets(Vec<handoff_secrets::Hit>),
    #[error("could not read the payload on stdin: {0}")]
    Payload(String),
    #[error("could not read the payload on stdin: it is over {0} MiB")]
    HugePayload(u64),
}

impl Error {
    pub fn refused(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused { problem: problem.into(), hint: hint.into() }
    }

    /// The parser's own message is left out, since it may quote the file.
    pub fn bad_json(path: &Path, error: &serde_json::Error) -> Self {
        let cause = if error.is_eof() {
            "it ends too early".to_owned()
        } else {
            format!("unexpected text at line {} column {}", error.line(), error.column())
        };
        Self::Damaged { path: path.to_owned(), cause }
    }

    /// What the user can do next.
    pub fn hint(&self) -> &str {
        match self {
            Self::Refused { hint, .. } => hint,
            Self::Damaged { .. } => "repair it, or delete it if you can do without it",
            Self::Secrets(_) => {
                "remove each value, or say where it is kept instead, and run the command again"
            }
            Self::Io { source, .. } => match source.kind() {
                io::ErrorKind::StorageFull => "free some space and try again",
                io::ErrorKind::ReadOnlyFilesystem => {
                    "if this is an agent's sandbox, run `handoff install` outside it, which allows \
                     the store, and start the agent again"
                }
                io::ErrorKind::PermissionDenied => "check who owns it, and its permissions",
                io::ErrorKind::FileTooLarge => "give a smaller file",
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "check the path",
                _ => "check that file, or run `handoff doctor`",
            },
            Self::Payload(_) | Self::HugePayload(_) => "a hook takes one JSON object, such as {}",
        }
    }

    pub fn is_missing(&self) -> bool {
        use io::ErrorKind::{NotADirectory, NotFound};
        matches!(self, Self::Io { source, .. } if matches!(source.kind(), NotFound | NotADirectory))
    }
}

/// Says what was being done when an I/O error happened.
pub trait IoContext<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
