//! Turns a client's transcript into a [`Digest`] of what the next session needs.
//!
//! Each [`Format`] has a reader that emits the same events, and one fold turns those into the
//! digest. Records are read in file order: following their parent links would lose the work of
//! parallel tool calls. All text in a digest is [`Masked`]. This crate knows nothing of stores,
//! git or the environment.

mod answers;
mod checks;
mod digest;
mod entry;
mod errors;
mod event;
mod fold;
mod format;
mod json;
mod lines;
mod log;
mod masked;
mod pass;
mod readers;
mod recurring;
mod shell;
pub mod stamp;
pub mod text;
pub mod timeline;
mod usage;
mod words;

pub use checks::{Check, HISTORY_AFTER_TURNS, Outcome, merge_checks};
pub use digest::{Commit, Digest, Plan, Run, Span, Task};
pub use entry::{Entry, Speaker, Stage, Voice};
pub use format::Format;
pub use masked::Masked;
pub use pass::Reading;
pub use readers::Pace;
pub use shell::join;
pub use usage::Usage;

pub type Time = chrono::DateTime<chrono::Utc>;
