//! Splits a stream into lines, in bounded memory.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// A longer line is skipped. The longest real ones, prompts with images, are a few megabytes.
const MAX_LINE: usize = 24 << 20;
/// Small enough to stay in the processor's cache between the read and the parse.
const BLOCK: usize = 128 << 10;

/// Opens a regular file. Opening a FIFO would wait for ever.
pub fn open(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// Visits each line without its newline, and says whether the last one lacked it.
pub fn for_each(source: &mut impl Read, mut visit: impl FnMut(&mut [u8])) -> io::Result<bool> {
    let mut buffer = vec![0; BLOCK];
    // The start of a line that has not ended yet is at the front of the buffer.
    let mut held = 0;
    let mut is_too_long = false;
    loop {
        if held > MAX_LINE {
            held = 0;
            is_too_long = true;
        }
        if buffer.len() < held + BLOCK / 2 {
            buffer.resize(held + BLOCK, 0);
        }
        let room = buffer.len().min(held + BLOCK);
        let end = held + source.read(&mut buffer[held..room])?;
        if end == held {
            break;
        }
        let mut start = 0;
        let mut searched = held;
        while let Some(distance) = memchr::memchr(b'\n', &buffer[searched..end]) {
            if !is_too_long {
                visit(&mut buffer[start..searched + distance]);
            }
            is_too_long = false;
            start = searched + distance + 1;
            searched = start;
        }
        if start > 0 {
            buffer.copy_within(start..end, 0);
        }
        held = end - start;
    }
    if held > 0 && !is_too_long {
        visit(&mut buffer[..held]);
    }
    Ok(held > 0 || is_too_long)
}
