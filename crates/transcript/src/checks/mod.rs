//! A check is a run of tests, a build or a linter. This module says which are failing now.
//!
//! Only facts decide: the exit status, and what a known runner says of its own run. Where those do
//! not settle it, the outcome is [`Outcome::Unclear`].

mod check;
mod judge;
mod output;
mod refusal;
mod runners;
mod scope;

pub use check::{Check, HISTORY_AFTER_TURNS, Outcome, merge_checks, record};
pub use judge::judge;
pub use runners::Runner;
