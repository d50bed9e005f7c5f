//! A thread is one piece of work: its handoffs, notes and checkpoints, and the snapshots of the
//! sessions that did it. No file holds a thread. It is worked out from the records that name it.

pub mod branch;
pub mod choice;
pub mod freshness;
mod grouping;
mod model;
pub mod name;

pub use grouping::{Decisions, group};
pub use model::Thread;
