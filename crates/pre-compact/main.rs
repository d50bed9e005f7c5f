use std::process::ExitCode;

use handoff_core::hooks::{Event, Hook, saving};

fn main() -> ExitCode {
    let about = "The PreCompact hook: saves the snapshot, and tells the summariser what to keep.";
    Hook { name: "pre-compact", about, job: |call| saving::save(call, Event::BeforeCompaction) }
        .run()
}
