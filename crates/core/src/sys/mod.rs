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

// Linking the unwinder in spares every hook the loading of libgcc_s: a twentieth of its time.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[expect(unsafe_code, reason = "the block declares nothing")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
