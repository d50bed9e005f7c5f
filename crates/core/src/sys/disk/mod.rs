//! Reading and writing files so that a crash, a full disk or a second writer never leaves half of
//! one. A file that is missing is `None`; one that cannot be read is an error.

mod cache;
mod folders;
mod lock;
mod metadata;
mod read;
mod write;

pub use cache::{read_cache, write_cache};
pub use folders::{Listed, entries, files, files_at_depth, remove_older};
pub use lock::lock;
pub use metadata::{birth, born, identity, modified, touched};
pub use read::{
    decode, has_bytes_before, if_present, open, read, read_from, read_json, read_start, read_text,
};
pub use write::{
    Writing, append, flush_name, is_temporary, is_unsupported, private_dir, remove, rename,
    set_aside_if_damaged, set_mode, symlink, touch, write_from,
};
