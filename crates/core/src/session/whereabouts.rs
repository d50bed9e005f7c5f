//! Finds the project of a session. That is not always the one around its current directory: `cd`
//! does not change it, but entering a worktree does.

use std::path::Path;

use super::steps::Session;
use crate::client::Client;
use crate::project::{Project, Shelf};
use crate::sys::{Environment, disk};

/// The project of a session that is now in `cwd`, and whose transcript is now at `transcript`.
pub fn project_of(
    env: &Environment,
    client: Client,
    known: Option<&Session>,
    cwd: &Path,
    transcript: Option<&Path>,
) -> Project {
    let known = known.and_then(|session| Some((session, session.home.as_ref()?)));
    // `/cd` tells no hook, and changes no variable. Only the transcript moves.
    let has_moved = known.is_none_or(|(session, _)| session.transcript.as_deref() != transcript);
    let filed_under = match transcript {
        Some(path) if has_moved => (client.filed_under)(path, cwd),
        _ => None,
    };
    let named =
        client.launch_variable.and_then(|name| env.path_variable(name)).filter(|dir| is_real(dir));
    // Its folder has been moved away under it, and another has been made at the old path.
    if let Some((_, home)) = known
        && let Some(folder) = &home.folder
        && disk::identity(&home.root).is_some_and(|now| now != *folder)
    {
        // This gives a fresh clone its store, after which the old folder has none.
        let successor = Project::at(env, &home.root);
        env.or_report(successor.make_store(env));
        if let Some(own) = Project::of_folder(env, folder) {
            return own;
        }
    }
    match (known, filed_under) {
        (Some((session, home)), Some(dir))
            if dir != home.launch && session.transcript.is_some() =>
        {
            Project::find(env, &dir, None, cwd)
        }
        // A folder that was renamed has left its sessions' paths behind.
        (Some((session, home)), _) if home.root.exists() || !is_same_folder(env, session, cwd) => {
            Project::find(env, &home.launch, Some(&home.root), cwd)
        }
        (Some(_), _) => Project::find(env, cwd, None, cwd),
        (None, Some(dir)) if named.as_ref().is_none_or(|named| !named.starts_with(&dir)) => {
            Project::find(env, &dir, None, cwd)
        }
        (None, _) => Project::find(env, named.as_deref().unwrap_or(cwd), None, cwd),
    }
}

/// Whether the project around `cwd` has taken over the store of the session's old path.
fn is_same_folder(env: &Environment, session: &Session, cwd: &Path) -> bool {
    Project::find(env, cwd, None, cwd).store.shelf(Shelf::Open).join(&*session.id).exists()
}

/// A client that is written in JavaScript garbles a path that is not Unicode.
pub fn is_real(dir: &Path) -> bool {
    !dir.to_string_lossy().contains('\u{fffd}') || dir.exists()
}
