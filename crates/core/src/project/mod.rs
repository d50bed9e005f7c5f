//! Which project a hook or a command is about, and where its records are kept: the private
//! [`Store`] under the home directory, and [`Thoughts`] in the project.

mod claim;
pub mod link;
mod merge;
mod model;
mod owner;
mod reach;
mod repository;
mod retention;
mod root;
mod sharing;
mod shelf;
mod state;
mod store;
mod thoughts;

pub use model::Project;
pub use reach::follow_links;
pub use sharing::SENSITIVE;
pub use shelf::{Holding, Shelf, snapshot_key_of};
pub use state::{Resumed, State};
pub use store::{PREFIX, SESSION_STATES, Store, UNKEPT_SESSIONS, handoffs_in, minute};
pub use thoughts::Thoughts;
