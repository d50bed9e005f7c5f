//! What can be done to threads. Every change is made under the lock of the store that it changes.

pub mod cycle;
mod done;
pub mod drafts;
pub mod expiry;
mod forget;
mod note;
pub mod reset;
mod resume;
mod save;
mod survey;
mod target;

pub use done::{close_in_file, done};
pub use forget::{Forgotten, forget};
pub use note::note;
pub use resume::resume;
pub use save::{Destination, Filed, save, save_summary};
pub use survey::{Audience, Depth, Survey};
pub use target::{in_hand, to_close, to_read};

use crate::capture::{self, Capturer, Moment};
use crate::project::Project;
use crate::records::{Snapshot, handoff};
use crate::session::Session;
use crate::sys::{Environment, Error, Result};
use crate::text;

/// Brings the calling session's snapshot up to date, which also settles its thread.
pub fn catch_up_own(
    env: &Environment,
    project: &Project,
    session: &mut Session,
) -> Option<Snapshot> {
    env.or_report(session.update(env, |session| session.settle_in(project)))?;
    env.or_report(session.mark_open(env, project))?;
    env.or_report(Capturer::new(env, project).save(session, Moment::Live))?
}

/// Refuses an empty text, and one that holds a credential. Returns it without any value that only
/// the session's transcript shows to be one.
fn gate(
    env: &Environment,
    project: &Project,
    session: Option<&Session>,
    text: &str,
) -> Result<String> {
    let cleaned = text::clean(text);
    if handoff::split_header(&cleaned).1.trim().is_empty() {
        return Err(Error::refused(
            "the draft is empty",
            "`handoff draft` prints a template to fill in",
        ));
    }
    let hits = handoff_secrets::report(&cleaned);
    if !hits.is_empty() {
        return Err(Error::Secrets(hits));
    }
    let masked = session.and_then(|session| {
        env.or_report(capture::without_masked_values(env, project, session, text))
    });
    Ok(masked.unwrap_or_else(|| text.to_owned()))
}
