//! Every folder of a private store, and whose words a file in it can hold.
//!
//! This is the one table that `forget`, expiry and `HANDOFF_SNAPSHOTS=off` go by. A store gives
//! out paths only by shelf, so a new kind of file needs a row here. Only drafts are kept outside a
//! store, since a model must be able to write them: see `actions/drafts.rs`.

/// A folder of a private store.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shelf {
    /// The store itself: the newest private handoffs, `project.json` and `state.json`.
    Top,
    /// A copy of every handoff, and the notes and checkpoints that were filed on purpose.
    Archive,
    /// Snapshots, their timelines, and what was written at compactions.
    Sessions,
    /// Indexes of the records, and where each transcript was last read.
    Cache,
    /// An empty file for each session that may have more to capture.
    Open,
}

/// What the files on a shelf can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holding {
    /// What someone filed on purpose. It stays until it is forgotten by name.
    Handoffs,
    /// What was taken from a session unasked. Each file's name starts with its snapshot's key.
    /// Writing one needs a permit, and it goes when that snapshot is forgotten or expires.
    Conversation,
    /// Copies of either, which only save time. They go whenever anything is deleted.
    Copies,
    NoWords,
}

impl Shelf {
    pub const ALL: [Self; 5] = [Self::Top, Self::Archive, Self::Sessions, Self::Cache, Self::Open];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Top => "",
            Self::Archive => "archive",
            Self::Sessions => "sessions",
            Self::Cache => "cache",
            Self::Open => "open",
        }
    }

    pub fn holds(self) -> Holding {
        match self {
            Self::Top | Self::Archive => Holding::Handoffs,
            Self::Sessions => Holding::Conversation,
            Self::Cache => Holding::Copies,
            Self::Open => Holding::NoWords,
        }
    }
}

/// The key of the snapshot that a file belongs to: `ID` for `ID.jsonl`, and `ID.2` for `ID.2.txt`.
pub fn snapshot_key_of(file_name: &str) -> &str {
    let mut parts = file_name.split('.');
    let session = parts.next().unwrap_or_default();
    match parts.next().filter(|part| part.parse::<usize>().is_ok()) {
        Some(part) => &file_name[..session.len() + 1 + part.len()],
        None => session,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_belongs_to_one_part_of_one_session() {
        let keys = ["a.jsonl", "a.12.txt", "a.checkpoint-2027.md"].map(super::snapshot_key_of);
        assert_eq!(keys, ["a", "a.12", "a"]);
    }
}
