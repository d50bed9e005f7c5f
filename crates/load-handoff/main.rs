use std::process::ExitCode;

use handoff_core::hook::Hook;
use handoff_core::starting;

fn main() -> ExitCode {
    Hook::new("load-handoff", "The SessionStart hook: notes the session, and prints its briefing.")
        .run(|call| Ok(starting::start(call)))
}
