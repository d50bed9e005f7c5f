//! Everything that the hooks and the `handoff` command share.
//!
//! Data flows one way: payload → [`project`] → records → [`choice`] → [`briefing`] → the client's output. The
//! environment and the clock are read once, into an [`Environment`]; choosing and briefing are pure functions.

mod archive;
pub mod briefing;
pub mod capture;
pub mod catalog;
pub mod choice;
pub mod client;
pub mod disk;
mod drift;
pub mod ending;
mod environment;
mod error;
pub mod filing;
pub mod git;
pub mod handoff;
pub mod hook;
pub mod lookup;
pub mod markdown;
mod process;
pub mod project;
mod recovery;
pub mod session;
pub mod settings;
pub mod snapshot;
pub mod starting;
pub mod store;
pub mod subprocess;
pub mod survey;
pub mod watch;
pub mod wording;

pub use environment::Environment;
pub use error::{Doing, Error, Result};
pub use handoff_transcript::Time;

/// The first `digits` hex digits of the MD5 of `data`. It names and compares things; it protects nothing.
pub fn fingerprint(data: impl AsRef<[u8]>, digits: usize) -> String {
    let mut hex = format!("{:x}", md5::compute(data));
    hex.truncate(digits);
    hex
}
