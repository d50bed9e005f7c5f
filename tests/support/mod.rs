//! A scratch home and project in which to run the real binaries, and transcripts to feed them.
#![allow(dead_code, unused_imports, reason = "each test binary uses its own part of this")]

mod rollout;
mod sandbox;
mod session;
mod transcript;

pub use rollout::Rollout;
pub use sandbox::{Output, Run, Sandbox};
pub use session::{Session, Terminal, draft};
pub use transcript::Transcript;

/// Asserts that `text` holds each of the phrases.
#[macro_export]
macro_rules! has {
    ($text:expr, $($phrase:expr),+ $(,)?) => {{
        let text: &str = &$text;
        $(assert!(text.contains(&$phrase as &str), "expected {:?} in:\n{text}", &$phrase);)+
    }};
}

/// Asserts that `text` holds none of the phrases.
#[macro_export]
macro_rules! lacks {
    ($text:expr, $($phrase:expr),+ $(,)?) => {{
        let text: &str = &$text;
        $(assert!(!text.contains(&$phrase as &str), "did not expect {:?} in:\n{text}", &$phrase);)+
    }};
}

pub const OPENING: &str = "=== RESUMING FROM HANDOFF ===";
pub const CLOSING: &str = "=== END HANDOFF ===";

/// A credential that was made up just now, so that none stands in the repository.
pub fn made_up_key() -> String {
    handoff_secrets::examples(7).swap_remove(0).1
}
