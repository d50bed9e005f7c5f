//! When a file was made and changed, and what tells one folder from a later one at the same path.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::Time;

fn to_time(time: io::Result<SystemTime>) -> Option<Time> {
    let span = time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Time::from_timestamp(span.as_secs().try_into().ok()?, span.subsec_nanos())
}

pub fn modified(metadata: &Metadata) -> Time {
    to_time(metadata.modified()).unwrap_or_default()
}

/// When the file was last written or renamed, by a clock that no program can set.
pub fn touched(metadata: &Metadata) -> Time {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Time::from_timestamp(metadata.ctime(), metadata.ctime_nsec() as u32).unwrap_or_default()
    }
    #[cfg(not(unix))]
    modified(metadata)
}

/// When the file or folder was made, if its file system keeps that.
pub fn birth(path: &Path) -> Option<Time> {
    born(&path.metadata().ok()?)
}

pub fn born(metadata: &Metadata) -> Option<Time> {
    to_time(metadata.created())
}

/// Names a folder for as long as it lives, wherever on its disk it is moved.
pub fn identity(dir: &Path) -> Option<String> {
    let metadata = dir.metadata().ok()?;
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let number = 0;
    // A number alone is given again to the next folder that is made.
    let birth = to_time(metadata.created())?.timestamp_nanos_opt().filter(|&nanos| nanos > 0)?;
    Some(format!("{number}@{birth}"))
}
