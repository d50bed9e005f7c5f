//! A cache file only saves time. It ends in a checksum, so that damage is never taken for data.

use std::path::Path;

use super::read::read;
use super::write::{Writing, remove};
use crate::sys::Result;

pub fn write_cache(path: &Path, mut bytes: Vec<u8>) -> Result<()> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    // Renaming over the old file would make ext4 flush the new one.
    remove(path)?;
    Writing::private().unflushed().write(path, bytes)
}

/// `None` if the cache is missing or damaged. Either way, it is made again.
pub fn read_cache(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = read(path, 256 << 20).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(4)?);
    (crc32fast::hash(&bytes).to_le_bytes() == *checksum).then_some(bytes)
}
