//! The records that `show`, `resume` and `note` act on when the user names none, or one.

use chrono::TimeDelta;
use handoff_core::choice::{Record, Situation, choose};
use handoff_core::handoff::Handoff;
use handoff_core::lookup::{self, Entry, Kind, Matching};
use handoff_core::project::Project;
use handoff_core::session::Session;
use handoff_core::settings::Load;
use handoff_core::snapshot::Summary;
use handoff_core::store::Store;
use handoff_core::{Environment, Error, Result, Time, catalog, load};

use crate::ui;

#[derive(Default)]
pub struct Selection {
    pub handoff: Option<Handoff>,
    pub snapshot: Option<(Store, Summary)>,
}

/// The project as it is now. What cannot be read is reported on the way.
pub fn survey(env: &Environment, project: &Project) -> Situation {
    let mut faults = Vec::new();
    let situation = load::survey_now(env, project, &mut faults);
    faults.iter().for_each(ui::warn);
    situation
}

impl Selection {
    pub fn named(env: &Environment, project: &Project, entries: &[Entry], name: &str) -> Result<Self> {
        Self::of(env, project, lookup::find(env, entries, name, Matching::Generous)?)
    }

    fn of(env: &Environment, project: &Project, entry: &Entry) -> Result<Self> {
        if let Kind::Snapshot(summary) = &entry.kind {
            let mut summaries = [(**summary).clone()];
            load::refresh(project, &mut summaries);
            let [summary] = summaries;
            return Ok(Self { handoff: None, snapshot: Some((entry.store.clone(), summary)) });
        }
        let mut handoff = catalog::read(env, project, &entry.path)?;
        (handoff.id, handoff.changed) = (entry.id.clone(), entry.time);
        Ok(Self { handoff: Some(handoff), snapshot: None })
    }

    /// The work in hand, however old and whoever's it is.
    pub fn current(env: &Environment, project: &Project) -> Result<Self> {
        let mut situation = survey(env, project);
        let done = situation.done;
        let is_live = |entry: &Entry| done.is_none_or(|done| entry.time > done.at);
        let newest = |wanted: fn(&Entry) -> bool| {
            lookup::in_project(env, project).into_iter().find(|entry| is_live(entry) && wanted(entry))
        };
        // The archive and ticket folders hold no current handoff, but they do hold the last one.
        let handoff = match situation.current() {
            Some(current) => Some(current.clone()),
            None => newest(|entry| entry.is_handoff() && !entry.name.starts_with("checkpoint-"))
                .map(|entry| Self::of(env, project, &entry))
                .transpose()?
                .and_then(|found| found.handoff),
        };
        let is_fresh = handoff.as_ref().is_some_and(|handoff| situation.is_fresh(handoff.dated()));
        situation.handoffs = Vec::from_iter(handoff.clone().map(|mut handoff| {
            handoff.committer = None;
            handoff
        }));
        (situation.max_age, situation.load, situation.done) =
            (TimeDelta::MAX, Load::Auto, done.map(|done| handoff_core::store::Done { newest: None::<Time>, ..done }));
        let choice = choose(&situation);
        let told_of = Session::calling(env).and_then(|session| session.given.snapshot);
        let mut mentioned = choice.mentions.iter().filter_map(|mention| match mention.record {
            Record::Snapshot(summary) => Some(summary),
            Record::Handoff(_) => None,
        });
        let is_later = |summary: &&Summary| {
            handoff.as_ref().is_none_or(|handoff| handoff_core::choice::worked_after(summary, handoff))
        };
        let snapshot = choice.snapshot.or_else(|| {
            mentioned.find(|summary| is_later(summary) && (!is_fresh || told_of.as_ref() == Some(&summary.session)))
        });
        if handoff.is_some() || snapshot.is_some() {
            return Ok(Self { handoff, snapshot: snapshot.map(|summary| (project.store.clone(), summary.clone())) });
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
