//! `handoff install --reset-at SIZE` writes `HANDOFF_RESET_AT` into the client's settings, and
//! `uninstall` puts back what was there.

use handoff_core::sys::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::{Document, Empties};

const PATH: [&str; 2] = ["env", "HANDOFF_RESET_AT"];

/// What an install has done to the setting.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    written: String,
    /// The JSON text of the user's own value, if they had one.
    before: Option<String>,
}

pub fn is_set(document: &Document) -> bool {
    !document.get(&PATH).is_null()
}

/// `earlier` is what an earlier install did.
pub fn set(
    document: &mut Document,
    size: &str,
    earlier: Option<Change>,
    empties: &mut Empties,
) -> Result<Change> {
    let earlier = earlier.filter(|earlier| document.get(&PATH) == earlier.written);
    let value = Value::from(size);
    let replaced = document.replace(&PATH, &value.to_string())?;
    if replaced.is_none() {
        document.add(&PATH[..1], Some(PATH[1]), &value, empties)?;
    }
    Ok(Change {
        written: size.to_owned(),
        before: earlier.map_or(replaced, |earlier| earlier.before),
    })
}

/// A value that the user has changed since is theirs, and stays.
pub fn take_back(document: &mut Document, change: &Change, empties: &Empties) -> Result<()> {
    match &change.before {
        _ if document.get(&PATH) != change.written => Ok(()),
        Some(before) => document.replace(&PATH, before).map(drop),
        None => document.remove(&PATH, empties),
    }
}
