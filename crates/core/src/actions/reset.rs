//! The steps of `HANDOFF_RESET_AT`. Claude Code's mod calls them in turn, and decides nothing.

use super::{Destination, save};
use crate::client::claude::{LEAST_WINDOW, RESERVE};
use crate::project::Project;
use crate::session::Session;
use crate::sys::{Environment, Error, Result};
use crate::text::{self, markdown};

const REQUEST: &str = "\
Your context is about to be replaced by a handoff that you write now. The user's own words, the \
files edited, the failing checks and the last tool results are carried over separately. Call no \
tools. Reply with the handoff alone, in Markdown, in under 3,000 characters, with no credentials:

# Handoff: <the goal now, in one line>
## Findings
<causes found, dead ends and why, evidence still unexplained>
## Decisions
<what was decided and why, and what the user's short answers referred to>
## Where things are
<paths and symbols, commands that work as they are typed, exact ids>
## Next Steps
<all that remains, in order>";

/// What the user can do when a reset has failed.
pub const ADVICE: &str = "the work went on; run /handoff to write a handoff now";

/// The window that makes the client compact at the size that is set, and anything to tell the user.
pub fn window(env: &Environment) -> Option<(u64, Option<String>)> {
    // A reset relies on the snapshot for the user's own words.
    let wanted = env.settings.reset_at.filter(|_| env.settings.snapshots)?.saturating_add(RESERVE);
    let least = (LEAST_WINDOW - RESERVE) / 1000;
    let notice =
        format!("HANDOFF_RESET_AT is raised to {least}k, the least that Claude Code allows.");
    Some((wanted.max(LEAST_WINDOW), (wanted < LEAST_WINDOW).then_some(notice)))
}

/// What the model is asked. `focus` is any text after `/compact`.
pub fn begin(env: &Environment, session: &mut Session, focus: &str) -> Result<String> {
    session.update(env, |session| session.cycle_mut().begin_reset())?;
    Ok(match focus.trim() {
        "" => REQUEST.to_owned(),
        focus => format!("{REQUEST}\n\nThe user asks of this handoff: {focus}"),
    })
}

/// Files the model's reply as a checkpoint, and returns the line for the user.
pub fn file(
    env: &Environment,
    project: &Project,
    session: &mut Session,
    reply: &str,
) -> Result<String> {
    let Some(handoff) = handoff_in(reply) else {
        return Err(Error::refused("the model's reply was not a handoff", ADVICE));
    };
    save(env, project, Some(session), handoff, Destination::Reset)?;
    Ok(format!("Context reset with the handoff \"{}\".", text::clip(&markdown::title(handoff), 80)))
}

/// The fault that `doctor` shows for a reset that ended in the client's own compaction.
pub fn failure(cause: &str) -> Error {
    Error::refused(
        format!("the context was compacted as usual, not reset: {}", cause.trim()),
        ADVICE,
    )
}

/// If the model tries a tool first, what it said then comes before the handoff.
fn handoff_in(reply: &str) -> Option<&str> {
    let heading = markdown::headings(reply)
        .find(|&(_, level, _)| level != markdown::Level::Label)
        .map(|(start, ..)| start);
    let start = heading.into_iter().chain(reply.find("# Handoff")).min()?;
    let handoff = &reply[start..];
    let has_body = handoff
        .lines()
        .skip(1)
        .any(|line| !line.starts_with('#') && line.contains(char::is_alphanumeric));
    has_body.then_some(handoff)
}

#[cfg(test)]
mod tests {
    use super::handoff_in;

    #[test]
    fn only_a_title_with_a_body_is_a_handoff() {
        assert_eq!(handoff_in("Let me check.# Handoff: X\n- next"), Some("# Handoff: X\n- next"));
        let whole = "# Handoff: X\n- cause\n## Handoff notes\nNone.";
        assert_eq!(handoff_in(whole), Some(whole));
        assert_eq!(handoff_in("I cannot do that."), None);
        assert_eq!(handoff_in("# Handoff: X\n## Next Steps\n"), None);
    }
}
