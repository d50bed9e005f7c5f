//! The real clients, against mock model APIs. The tests assert on what the model was sent and what
//! the user saw.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic too")]

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod claude;
mod compaction;
mod confined;
mod mock;
mod others;
mod packaging;
mod rig;
mod week;
