//! Takes snapshots: a transcript's digest, checked against git, and put on its thread.

mod capturer;
mod files;
mod membership;
pub mod recovery;
mod snapshot;

pub use capturer::{Capturer, permit_for, without_masked_values};
pub use snapshot::Moment;
