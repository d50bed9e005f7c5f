use std::process::ExitCode;

use handoff_core::hooks::{Hook, HookEvent, saving};

fn main() -> ExitCode {
    let about = "The PreCompact hook: saves the snapshot, and tells the summariser what to keep.";
    Hook { name: "pre-compact", about, job: |call| saving::save(call, HookEvent::BeforeCompaction) }
        .run()
}
