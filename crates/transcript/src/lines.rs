//! Splits a stream into lines, in bounded memory and mostly without copying.

use std::io::{self, BufRead};

/// A longer line is skipped. The longest that clients write, prompts with several images, are a few megabytes.
pub const MAX_LINE: usize = 24 << 20;

pub fn each(mut source: impl BufRead, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    // The start of a line that did not end within the buffer; `None` once it is too long.
    let mut carried = Some(Vec::new());
    loop {
        let buffer = source.fill_buf()?;
        if buffer.is_empty() {
            carried.inspect(|line| visit(line));
            return Ok(());
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', buffer) {
            if carried.as_ref().is_some_and(Vec::is_empty) {
                visit(&buffer[start..end]);
            } else {
                carry(&mut carried, &buffer[start..end]);
                carried.as_deref().inspect(|line| visit(line));
                carried.get_or_insert_default().clear();
            }
            start = end + 1;
        }
        carry(&mut carried, &buffer[start..]);
        let length = buffer.len();
        source.consume(length);
    }
}

fn carry(carried: &mut Option<Vec<u8>>, more: &[u8]) {
    match carried {
        Some(line) if line.len() + more.len() <= MAX_LINE => line.extend_from_slice(more),
        _ => *carried = None,
    }
}
