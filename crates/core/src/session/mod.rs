//! A session is one conversation with an agent. Each hook is a process of its own, so whatever one
//! call has to tell the next is kept in the session's state: its project, its thread, and how far
//! it has been captured.

mod caller;
mod cycle;
mod file;
mod flat;
mod life;
mod link;
mod state;
mod steps;
mod whereabouts;

pub use caller::Caller;
pub use cycle::Cycle;
pub use file::remove_older;
pub use life::{IDLE, Life};
pub use link::{SharedFiles, ThreadLink};
pub use state::{Beginning, Capture, DeferredBriefing, Ending, Membership};
pub use steps::Session;
pub use whereabouts::{is_real, project_of};
