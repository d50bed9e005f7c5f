//! The two moments at which a session's context goes: its end, and a compaction.

use crate::capture::{Capturer, Moment};
use crate::client::Client;
use crate::hook::{Answer, Call};
use crate::session::Session;
use crate::snapshot::Snapshot;
use crate::wording::count;
use crate::{Result, archive};

const FOR_SUMMARISER: &str = "In the summary, keep the reason for each decision, every approach that was tried and failed and why, and the exact next step.";

pub fn before_compaction(call: &Call) -> Result<Answer> {
    save(call, false)?;
    // Only Claude Code passes a hook's output to its summariser.
    Ok(if call.client == Client::Claude {
        Answer::Plain(FOR_SUMMARISER.to_owned())
    } else {
        Answer::Nothing
    })
}

/// The receipt is seen only by someone who runs the hook by hand.
pub fn at_exit(call: &Call) -> Result<Answer> {
    let (session, snapshot) = save(call, true)?.unzip();
    let mut receipt = match snapshot.flatten() {
        Some(Snapshot { digest, summary, .. }) => {
            format!(
                "Saved snapshot {}: {} from the user, {} edited.",
                summary.id(),
                count(digest.words.len(), "message"),
                count(digest.files.len(), "file")
            )
        }
        None if !call.env.settings.snapshots => {
            "No snapshot saved: HANDOFF_SNAPSHOTS is off.".to_owned()
        }
        None => "No snapshot saved: there is no conversation to keep.".to_owned(),
    };
    if session.is_none_or(|session| session.filed.is_none()) {
        receipt += "\nNo handoff was filed. To keep decisions and next steps too, run /handoff before leaving a session.";
    }
    Ok(if call.client == Client::Claude { Answer::Plain(receipt) } else { Answer::Nothing })
}

fn save(call: &Call, is_ending: bool) -> Result<Option<(Session, Option<Snapshot>)>> {
    let env = &call.env;
    let named_by_file = || Some(call.transcript()?.file_stem()?.to_string_lossy().into_owned());
    let Some(id) = call.payload.session().map(str::to_owned).or_else(named_by_file) else {
        return Ok(None);
    };
    let noted = Session::read(env, &id);
    let project = call.project(noted.as_ref());
    let mut session = Session::updated(noted, &id, call, &project);
    if is_ending {
        (session.ended, session.ended_by_clear) = (Some(env.now), call.payload.ends_by_clear());
    }
    // If the client kills this hook, the next start finds the session open and ended, and finishes the job.
    session.mark_open(env, &project)?;
    // Codex ends a session a minute late, when the repository may already show the next one's work.
    let is_late = is_ending && session.client == Client::Codex;
    let length = || Some(session.transcript.as_ref()?.metadata().ok()?.len());
    let snapshot = match is_late
        && !session.glanced
        && session.captured.is_some()
        && session.captured == length()
    {
        true => None,
        false => Capturer::new(env, &project).save(&mut session, Moment::Live)?,
    };
    if is_ending {
        // Only a copy is at stake, and the next call makes it again.
        let _ = archive::refresh(&project);
        // After `/clear`, the next session looks for this one among the open.
        if !session.ended_by_clear {
            session.mark_closed(&project.store)?;
        }
    }
    Ok(Some((session, snapshot)))
}
