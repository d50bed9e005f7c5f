//! Takes snapshots: a transcript's digest, checked against git, and put on its thread.

mod capturer;
mod files;
mod membership;
pub mod recovery;
mod snapshot;

pub use capturer::{Capturer, mask_like_transcript, permit_for};
pub use snapshot::Moment;
