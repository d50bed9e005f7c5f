use std::process::ExitCode;

use handoff_core::hooks::{Hook, start};

fn main() -> ExitCode {
    let about = "The SessionStart hook: notes the session, and prints its briefing.";
    Hook { name: "load-handoff", about, job: start::start }.run()
}
