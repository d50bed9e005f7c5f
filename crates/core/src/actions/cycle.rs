//! Keeps a session's `Cycle` in step with its transcript, which shows how full the context is and
//! whether it has been compacted.

use std::path::Path;

use handoff_transcript::Usage;

use crate::session::{Cycle, Session};
use crate::sys::{Environment, IoContext, Result, disk};

/// How full the session's context is, unless no reply has been counted since it was compacted.
pub fn usage(env: &Environment, session: &Session, transcript: &Path) -> Option<Usage> {
    let usage =
        disk::if_present(session.client.format.usage(transcript).context("read", transcript));
    env.or_report(usage).flatten().flatten()
}

/// Starts a new cycle if the transcript shows, before `offset`, a compaction that no hook reported.
/// Says whether it did.
pub fn advance(session: &mut Session, transcript: &Path, offset: u64) -> Result<bool> {
    let searched = session.cycle.searched()..offset;
    let has_compacted =
        session.client.format.compacted_within(transcript, searched).context("read", transcript)?;
    if has_compacted {
        *session.cycle_mut() = Cycle::default();
    }
    session.cycle_mut().mark_searched(offset);
    Ok(has_compacted)
}

/// Whether the model has been asked for a checkpoint since the user last spoke, so that what it
/// files is one, flag or no flag.
pub fn awaits_checkpoint(env: &Environment, session: &Session) -> bool {
    let Some((offset, transcript)) = session.cycle.waiting_since().zip(session.transcript.as_ref())
    else {
        return false;
    };
    // An interrupted turn ends without a Stop.
    let has_spoken =
        session.client.format.has_words_after(transcript, offset).context("read", transcript);
    env.or_report(has_spoken) == Some(false)
}

/// Notes that the session has filed a handoff, or is writing one on purpose.
pub fn mark_filing(env: &Environment, session: &mut Session) -> Result<()> {
    let usage = session.transcript.as_ref().and_then(|transcript| usage(env, session, transcript));
    session.update(env, |session| session.cycle_mut().mark_filed(env.now, usage))
}
