//! The secret gate: every handoff and note passes it before it is written.

use crate::project::Project;
use crate::records::handoff;
use crate::session::Session;
use crate::sys::{Environment, Error, Result};
use crate::{capture, text};

/// Refuses an empty text, and one that holds a credential. Returns it without any value that only
/// the session's transcript shows to be one.
pub fn gate(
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
