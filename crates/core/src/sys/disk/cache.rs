//! A cache file only saves time. It ends in a checksum, so that damage is never taken for data.

use std::io::Write;
use std::path::Path;

use super::read::read;
use super::write::{remove, touch};
use crate::sys::{IoContext, Result};

pub fn write_cache(path: &Path, mut bytes: Vec<u8>) -> Result<()> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        remove(path)?;
    }
    // It is overwritten in place, which is quicker than making a file. A torn one fails the
    // checksum.
    let mut file = touch(path)?;
    file.write_all(&bytes).and_then(|()| file.set_len(bytes.len() as u64)).context("write", path)
}

/// `None` if the cache is missing or damaged. Either way, it is made again.
pub fn read_cache(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = read(path, 256 << 20).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(4)?);
    (crc32fast::hash(&bytes).to_le_bytes() == *checksum).then_some(bytes)
}
