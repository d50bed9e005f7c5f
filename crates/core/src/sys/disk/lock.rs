//! Hooks and commands run in parallel, so whoever changes a shared file takes a lock first.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::write::touch;
use crate::sys::{IoContext, Result};

/// Opens `path` and locks it until the file is dropped. The system frees a killed process's lock.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let file = touch(path)?;
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if began.elapsed() < patience => {
                // A crowd that kept trying at once would take the processor from the holder.
                let pause = began.elapsed() / 8;
                thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(50)));
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process holds it")).context("lock", path);
            }
            Err(TryLockError::Error(error)) => return Err(error).context("lock", path),
        }
    }
}
