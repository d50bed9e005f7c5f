//! What git knows. Objects are read in-process. Whatever depends on the index is asked of `git`
//! itself, because libgit2 misreads sparse checkouts and split indexes. Nothing here writes to the
//! index or takes a git lock.

mod authorship;
mod branches;
mod checkout;
pub mod command;
mod exclude;
mod history;
mod repo;

pub use authorship::Change;
pub use branches::{Branches, Fate};
pub use checkout::{Checkout, Position};
pub use exclude::Exclude;
pub use history::Progress;
pub use repo::Repo;
