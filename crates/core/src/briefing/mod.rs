//! A briefing is what a starting session's model is told of a thread. It always fits the client's
//! cap: one character more, and Claude Code would pass on only the first fifth.

mod card;
mod contents;
mod conversation;
mod document;
mod drift;
mod frame;
mod outline;
mod pack;
pub mod share;
mod trail;
mod work;
mod worth;

pub use card::Namer;
pub use contents::{Contents, Detail, FullDocument};
pub use frame::Occasion;
pub use work::{Work, command};
