//! Works out a handoff's age and author. Both decide whether it may load, and a file's own time
//! proves nothing: a fresh clone or a copy sets it to now.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;

use super::handoff::Handoff;
use super::record::{Author, Record};
use crate::project::Project;
use crate::sys::git::{Change, Checkout, Repo};
use crate::sys::{Environment, Result, disk};
use crate::{Time, text};

/// How far ahead another clock may be and still be believed.
const SKEW: TimeDelta = TimeDelta::minutes(5);

/// When the text last changed. Copying the file does not make it newer, and nor does a wrong clock.
/// `is_known` says that this project has had the file before.
pub fn of_text(env: &Environment, handoff: &Handoff, file: &Metadata, is_known: bool) -> Time {
    let meta = &handoff.meta;
    let mut time = disk::modified(file);
    if time > env.now {
        time = time.min(disk::touched(file));
    }
    // Version 1 wrote no hash, so its handoffs count as unchanged wherever they turn up anew.
    let is_unchanged = meta.sum.as_ref().map_or(!is_known, |sum| *sum == handoff.sum());
    if is_unchanged && let Some(recorded) = meta.noted.or(meta.time) {
        time = time.min(recorded);
    }
    if time > env.now + SKEW {
        return env.now.checked_sub_signed(env.settings.max_age).unwrap_or_default();
    }
    time
}

/// Asks git who committed each of `records`, and when. If git fails, the author is `Unknown`, so
/// the handoff is named but never loaded.
pub fn by_git(env: &Environment, project: &Project, records: Vec<&mut Record>, horizon: Time) {
    let Some(checkout) = &project.checkout else { return };
    let mut by_submodule: HashMap<Option<PathBuf>, Vec<&mut Record>> = HashMap::new();
    let mut known: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
    for record in records {
        let dir = record.path.parent().unwrap_or(&record.path).to_owned();
        let top = known.entry(dir).or_insert_with_key(|dir| submodule_around(dir, &checkout.top));
        by_submodule.entry(top.clone()).or_default().push(record);
    }
    for (top, mut records) in by_submodule {
        let submodule = top.as_deref().and_then(Checkout::at);
        if let Err(fault) = attribute(submodule.as_ref().unwrap_or(checkout), &mut records, horizon)
        {
            env.report(fault);
            for record in records {
                if let Record::Document(_, document) = record {
                    document.author = Author::Unknown;
                    document.needs_copy = false;
                }
            }
        }
    }
}

fn submodule_around(dir: &Path, top: &Path) -> Option<PathBuf> {
    let mut between = dir.ancestors().take_while(|dir| *dir != top);
    between.find(|dir| dir.join(".git").exists()).map(Path::to_owned)
}

fn attribute(checkout: &Checkout, records: &mut [&mut Record], horizon: Time) -> Result<()> {
    let repo = checkout.repo()?;
    let files: Vec<&Path> = records.iter().map(|record| record.path.as_path()).collect();
    let mut changes = repo.last_changes(&files, horizon)?;
    let mut addresses = HashMap::new();
    for record in records {
        if let Some(change) = changes.remove(&record.path) {
            apply(record, change, repo, &mut addresses);
        }
    }
    Ok(())
}

/// `addresses` remembers which are the user's, since finding out may run `git`.
fn apply(
    record: &mut Record,
    mut change: Change,
    repo: &Repo,
    addresses: &mut HashMap<String, bool>,
) {
    let Record::Document(label, document) = record else { return };
    // In a shallow clone, the oldest commit seems to have added every file. Its author is believed
    // only if the handoff was filed just before that commit.
    if change.is_edge && document.filed.is_none_or(|filed| change.at - filed > TimeDelta::hours(1))
    {
        change.author = None;
    }
    label.time = label.time.min(change.at);
    document.is_committed = true;
    document.needs_copy = false;
    document.author = match change.author {
        Some((name, email)) => {
            let is_users =
                addresses.entry(email).or_insert_with_key(|email| repo.is_users_address(email));
            if *is_users { Author::User } else { Author::Other(text::safe_line(&name, 40)) }
        }
        None => Author::Other("someone".to_owned()),
    };
}
