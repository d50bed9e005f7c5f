//! A reader for each client's transcripts. Each turns lines into the events of a [`Log`].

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
