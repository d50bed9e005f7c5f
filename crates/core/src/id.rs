//! The ids of sessions, threads and records. Each has a type of its own, so that one cannot be
//! passed where another is meant.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::text;

/// How many hex digits the id of a thread or a record has.
const DIGITS: usize = 7;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(String);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id!(
    /// The id that a client gave a session, in a form that is safe as a file name.
    SessionId
);
id!(
    /// Names a thread, such as `3f9c2ab`.
    ThreadId
);
id!(
    /// Names one handoff, checkpoint or snapshot, such as `8d01e47`.
    RecordId
);

impl SessionId {
    /// The id comes from outside, so one with unusual characters is replaced by its hash.
    pub fn new(id: &str) -> Self {
        let is_plain = (1..=64).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        Self(if is_plain { id.to_owned() } else { text::fingerprint(id, 32) })
    }

    /// The key of the snapshot of one part of the session, which is also its file's name.
    pub fn snapshot_key(&self, part: usize) -> String {
        if part == 0 { self.0.clone() } else { format!("{self}.{part}") }
    }
}

impl ThreadId {
    /// The same seed always gives the same id.
    pub fn from_seed(seed: &str) -> Self {
        Self(text::fingerprint(seed, DIGITS))
    }

    /// The thread that the snapshot with this key starts, if its session joins no other.
    pub fn started_by(snapshot_key: &str) -> Self {
        Self::from_seed(&format!("thread {snapshot_key}"))
    }
}

impl RecordId {
    /// The same seed always gives the same id.
    pub fn from_seed(seed: &str) -> Self {
        Self(text::fingerprint(seed, DIGITS))
    }
}
