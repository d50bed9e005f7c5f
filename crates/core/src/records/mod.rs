//! A record is one stored thing: a handoff, which is written on purpose, or a snapshot, which is
//! taken from a transcript. This module finds, reads and writes them.

pub mod archive;
mod dating;
pub mod handoff;
mod index;
mod key;
mod listing;
pub mod older;
pub mod permit;
mod record;
pub mod snapshot;
mod storing;

pub use handoff::{Handoff, Kind, Meta};
pub use index::{all, drop_recent, recent, recent_handoffs, with_snapshot};
pub use record::{Author, DETACHED, Document, Label, Origin, Record};
pub use snapshot::{Activity, Header, Import, LooseEnd, Snapshot};
pub use storing::{is_open_to_import, read_timeline};
