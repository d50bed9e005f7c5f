//! The records that `show`, `resume` and `note` act on when the user names none, or one.

use handoff_core::choice::Situation;
use handoff_core::handoff::Handoff;
use handoff_core::lookup::{self, Entry, Kind, Matching};
use handoff_core::project::Project;
use handoff_core::session::Session;
use handoff_core::snapshot::{self, Summary};
use handoff_core::store::Store;
use handoff_core::{Environment, Error, Result, catalog, survey};

use crate::ui;

pub struct Selection {
    pub handoff: Option<Handoff>,
    pub snapshot: Option<(Store, Summary)>,
}

/// The project as it is now. What cannot be read is reported on the way.
pub fn survey(env: &Environment, project: &Project) -> Situation {
    let mut faults = Vec::new();
    let situation = survey::everything(env, project, &mut faults);
    faults.iter().for_each(ui::warn);
    situation
}

impl Selection {
    /// What `name` means, in this project or `everywhere`; with no name, the work in hand.
    pub fn new(
        env: &Environment,
        project: &Project,
        name: &[String],
        everywhere: bool,
    ) -> Result<Self> {
        if name.is_empty() {
            return Self::current(env, project);
        }
        survey::catch_up(env, project);
        let entries = if everywhere {
            lookup::everywhere(env, project)
        } else {
            lookup::in_project(env, project)
        };
        Self::of(env, project, lookup::find(env, &entries, &name.join(" "), Matching::Generous)?)
    }

    fn of(env: &Environment, project: &Project, entry: &Entry) -> Result<Self> {
        if let Kind::Snapshot(summary) = &entry.kind {
            let mut summaries = [(**summary).clone()];
            snapshot::drop_tied_ends(project, &mut summaries);
            let [summary] = summaries;
            return Ok(Self { handoff: None, snapshot: Some((entry.store.clone(), summary)) });
        }
        let mut handoff = catalog::read(env, project, &entry.path)?;
        (handoff.id, handoff.changed) = (entry.id.clone(), entry.time);
        Ok(Self { handoff: Some(handoff), snapshot: None })
    }

    /// The work in hand, however old and whoever's it is.
    pub fn current(env: &Environment, project: &Project) -> Result<Self> {
        let situation = survey(env, project);
        let done = situation.done;
        let is_live = |entry: &Entry| done.is_none_or(|done| entry.time > done.at);
        let newest = |wanted: fn(&Entry) -> bool| {
            lookup::in_project(env, project)
                .into_iter()
                .find(|entry| is_live(entry) && wanted(entry))
        };
        let mut handoff = situation.current().cloned();
        // The archive and ticket folders hold no current handoff, but they do hold the last one.
        if handoff.is_none()
            && let Some(last) = newest(|entry| entry.is_handoff() && !entry.is_checkpoint())
        {
            handoff = Self::of(env, project, &last)?.handoff;
        }
        let told_of = Session::calling(env).and_then(|session| session.given.snapshot);
        let snapshot = situation.snapshot_on_request(handoff.as_ref(), told_of.as_deref());
        if handoff.is_some() || snapshot.is_some() {
            return Ok(Self {
                handoff,
                snapshot: snapshot.map(|summary| (project.store.clone(), summary.clone())),
            });
        }
        match newest(|_| true).filter(|entry| env.calling_session() != Some(&entry.name)) {
            Some(entry) => Self::of(env, project, &entry),
            None if done.is_some() => Err(Error::refused(
                "nothing is current: the last work here was marked done",
                "name an earlier record from `handoff list`",
            )),
            None => Err(Error::refused(
                format!("there is no handoff or snapshot for {}", env.abbreviate(&project.root)),
                "`handoff list --all` shows other projects",
            )),
        }
    }
}
