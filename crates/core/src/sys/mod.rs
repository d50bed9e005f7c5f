//! The machine: files, git, processes, the environment, and what goes wrong with them.

pub mod disk;
mod environment;
mod error;
pub mod faults;
pub mod git;
pub mod paths;
pub mod process;
pub mod settings;
pub mod stdin;
pub mod subprocess;

pub use environment::Environment;
pub use error::{Error, IoContext, Result};
