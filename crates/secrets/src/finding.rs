//! A finding is one credential in a text: where it stands, and which rule recognised it.

use std::fmt;
use std::ops::Range;

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Known by its shape.
    Secret,
    /// A credential-like name given a real-looking value.
    Likely,
}

impl fmt::Display for Certainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Secret => "secret",
            Self::Likely => "likely",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The bytes of the credential itself, without its name.
    pub span: Range<usize>,
    pub certainty: Certainty,
    pub rule: &'static str,
}
