use std::process::ExitCode;

use handoff_core::hooks::{Hook, HookEvent, saving};

fn main() -> ExitCode {
    let about = "The SessionEnd and PostCompact hook: saves the snapshot, or the client's summary.";
    Hook { name: "save-handoff", about, job: |call| saving::save(call, HookEvent::End) }.run()
}
