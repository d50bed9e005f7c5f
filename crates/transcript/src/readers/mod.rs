//! A reader knows the rows that one client writes, and reports them as events to a `Log`. To
//! support another client's transcripts, add a reader here.

mod calls;
pub mod claude;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod opencode;
mod pending;
mod reader;
mod shell_call;
mod wrappers;

pub use reader::{Pace, Reader, each_row, mentions, number_after};
