//! How long a project keeps its snapshots. A store remembers the last `HANDOFF_RETAIN` that was set
//! for it, so a client or a shell without the variable deletes nothing early.

use chrono::TimeDelta;

use super::model::Project;
use super::store::Store;
use crate::client::claude;
use crate::sys::Environment;
use crate::sys::settings::Settings;

const DEFAULT: TimeDelta = TimeDelta::days(365);
/// Claude Code keeps its own transcripts this long by default. A user who has set less wants less
/// kept, so that shorter time is used for snapshots too.
const USUAL_CLEANUP: TimeDelta = TimeDelta::days(30);

impl Project {
    /// For how long after its last activity a thread keeps its snapshots.
    pub fn retention(&self, env: &Environment) -> TimeDelta {
        let remembered = |store: &Store| TimeDelta::try_hours(store.owner().ok()??.retain_hours?);
        let set = remembered(&self.store)
            .or_else(|| self.sibling_stores(env).iter().filter_map(remembered).max());
        let files = claude::settings(env, &self.root);
        let set = set.or_else(|| Settings::read(|name| claude::variable(&files, name)).retain);
        let kept = set.unwrap_or_else(|| {
            let cleanup = claude::cleanup_period(&files).filter(|period| *period < USUAL_CLEANUP);
            // The variable may be set for all projects, and this one not opened since.
            cleanup.unwrap_or(DEFAULT).max(env.settings.retain.unwrap_or_default())
        });
        kept.max(env.settings.max_age)
    }
}
