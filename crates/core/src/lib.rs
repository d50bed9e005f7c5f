//! Everything that the hooks and the `handoff` command share.
//!
//! Each module may use only those below it:
//!
//! | Module | Has |
//! |---|---|
//! | [`hooks`] | What each of a client's events does |
//! | [`actions`] | What can be done to threads: look, save, note, resume, finish, forget |
//! | [`briefing`] | What the model and the user are told |
//! | [`capture`] | Snapshots from transcripts, also after a crash |
//! | [`thread`] | Records grouped into pieces of work, the 24-hour check, and what loads |
//! | [`records`] | Handoffs and snapshots on disk |
//! | [`session`] | What is remembered of a session |
//! | [`project`] | The root, the private store, `thoughts/` and `CURRENT.md` |
//! | [`client`] | A profile of each agent |
//! | [`sys`] | The disk, git, processes, the environment and faults |
//! | [`id`] | The ids of sessions, threads and records |
//! | [`text`] | Markdown, and small phrases |

pub mod actions;
pub mod briefing;
pub mod capture;
pub mod client;
pub mod hooks;
pub mod id;
pub mod project;
pub mod records;
pub mod session;
pub mod sys;
pub mod text;
pub mod thread;

pub use handoff_transcript::Time;
