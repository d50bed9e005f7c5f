//! Whether a session carries on earlier work, and the words that come down to it if so.

use handoff_transcript::{Digest, Words, text};

use crate::project::Project;
use crate::session::Session;
use crate::snapshot::{Earlier, Snapshot, Summary};
use crate::{Environment, catalog};

/// Past so many sessions the second goes, since the first has the goal.
const MAX_SESSIONS: usize = 12;
const MAX_MESSAGES: usize = 200;
const MAX_MESSAGE: usize = 2000;

#[derive(Default)]
pub struct Lineage {
    pub continues: Option<String>,
    pub earlier: Vec<Earlier>,
}

impl Lineage {
    pub fn of(env: &Environment, project: &Project, session: &Session, digest: &Digest) -> Self {
        let Some(Snapshot { summary, digest, mut earlier, .. }) =
            parent(env, project, session, digest)
        else {
            // The parent may have been pruned since the last capture.
            let own = Summary::read(&project.store, &session.id)
                .filter(|own| own.continues.is_some())
                .and_then(|own| own.load(&project.store));
            return own
                .map(|own| Self { continues: own.summary.continues, earlier: own.earlier })
                .unwrap_or_default();
        };
        earlier.push(Earlier {
            session: summary.session.clone(),
            active: summary.active,
            words: worth_inheriting(digest.words),
        });
        earlier.retain(|earlier| !earlier.words.is_empty() && earlier.session != session.id);
        if earlier.len() > MAX_SESSIONS {
            earlier.remove(1);
        }
        Self { continues: Some(summary.session), earlier }
    }
}

/// The snapshot that it was given, or that of the session whose handoff it was given, if it took up that work.
fn parent(
    env: &Environment,
    project: &Project,
    session: &Session,
    digest: &Digest,
) -> Option<Snapshot> {
    let (store, given) = (&project.store, &session.given);
    let resumed = given.resumed.is_some() || digest.ran_resume;
    let carries_on = |files: &[String]| {
        let shared = files.iter().filter(|file| digest.files.contains(file)).take(2).count();
        resumed || shared == 2 || (shared == 1 && files.len() == 1)
    };
    // Accepting a plan with "clear context" starts a session whose whole purpose is the last one's plan.
    let follows_plan =
        session.began_by_clear && digest.plan.as_ref().is_some_and(|plan| plan.is_goal);
    let by_snapshot = given.snapshot.as_ref().and_then(|id| Snapshot::read(store, id));
    let by_snapshot = by_snapshot.filter(|parent| {
        resumed || follows_plan || (!given.only_mentioned && carries_on(&parent.digest.files))
    });
    let by_handoff = || {
        let handoff = catalog::reread(env, project, given.handoff.as_ref()?)?;
        let parent = Snapshot::read(store, handoff.meta.session.as_ref()?)?;
        (carries_on(&handoff.cited(&project.root)) || carries_on(&parent.digest.files))
            .then_some(parent)
    };
    by_snapshot.or_else(by_handoff).filter(|parent| parent.summary.session != session.id)
}

/// The first message, the corrections and the latest of the rest.
fn worth_inheriting(mut messages: Vec<Words>) -> Vec<Words> {
    messages.retain(|words| !words.is_acknowledgement());
    if let Some(surplus) = messages.len().checked_sub(MAX_MESSAGES) {
        messages.extract_if(1.., |words| !words.is_correction()).take(surplus).for_each(drop);
    }
    messages
        .iter_mut()
        .for_each(|words| words.text = text::shorten(&words.text, MAX_MESSAGE).into_owned());
    messages
}
