//! A draft is the file in which a model writes a handoff before `handoff save` files it. One that
//! was refused stays behind, so its name says which session it is from.

use std::path::PathBuf;

use crate::client::Drafts;
use crate::id::SessionId;
use crate::project::Project;
use crate::records::{Handoff, Record};
use crate::session::Session;
use crate::sys::{Environment, Result, disk, paths};
use crate::text;

const PREFIX: &str = "handoff-";

/// A new name for a draft, unless the session's client gives its drafts on stdin.
pub fn new_path(env: &Environment, session: &Session) -> Result<Option<PathBuf>> {
    let dir = match session.client.drafts {
        // PowerShell has no heredoc.
        Drafts::Heredoc if cfg!(windows) => std::env::temp_dir(),
        Drafts::Heredoc => return Ok(None),
        Drafts::OwnDirectory => disk::private_dir(&env.drafts_dir()).map(|()| env.drafts_dir())?,
        Drafts::TempFile => std::env::temp_dir(),
    };
    let unique = text::fingerprint(env.now.to_string(), 4);
    Ok(Some(dir.join(format!("{}{unique}.md", prefix_of(&session.id)))))
}

fn prefix_of(session: &SessionId) -> String {
    format!("{PREFIX}{}-", text::fingerprint(&**session, 7))
}

/// Removes the drafts of a handoff that is being forgotten, or all of a forgotten session's.
pub fn remove(
    env: &Environment,
    project: &Project,
    record: &Record,
    handoff: Option<&Handoff>,
) -> Result<Vec<PathBuf>> {
    let own_prefix = record.session.as_ref().map(prefix_of);
    let is_own = |name: &str| own_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix));
    let mut files = disk::files(&env.drafts_dir(), |_| true)?;
    files.extend(disk::files(&std::env::temp_dir(), is_own)?);
    if handoff.is_some() && !project.is_gone {
        let scratch =
            disk::files(&project.thoughts().dir.join("scratch"), |name| paths::is_markdown(name))?;
        files.extend(scratch.into_iter().filter(|file| !project.is_committed(&file.path)));
    }
    let mut removed = Vec::new();
    for file in files {
        let is_from_session = is_own(&paths::file_name(&file.path));
        let is_meant = match handoff {
            None => is_from_session,
            Some(handoff) => Handoff::read(&file.path).is_ok_and(|draft| {
                (is_from_session && draft.title() == handoff.title())
                    || !draft.is_replaced_by(&handoff.text())
            }),
        };
        if is_meant {
            disk::remove(&file.path)?;
            removed.push(file.path);
        }
    }
    Ok(removed)
}
