use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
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

    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Refused { hint, .. } => Some(hint),
            Self::Secrets(_) => Some(
                "remove each value, or say where it is kept instead, and run the command again",
            ),
            Self::Io { source, .. } if source.kind() == io::ErrorKind::StorageFull => {
                Some("free some space and try again")
            }
            _ => None,
        }
    }

    pub fn is_missing(&self) -> bool {
        use io::ErrorKind::{NotADirectory, NotFound};
        matches!(self, Self::Io { source, .. } if matches!(source.kind(), NotFound | NotADirectory))
    }
}

/// Says what was being done when an I/O error happened.
pub trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
