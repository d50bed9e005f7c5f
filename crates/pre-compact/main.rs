use std::process::ExitCode;

use handoff_core::ending;
use handoff_core::hook::Hook;

fn main() -> ExitCode {
    Hook::new(
        "pre-compact",
        "The PreCompact hook: saves the snapshot, and tells the summariser what to keep.",
    )
    .run(ending::before_compaction)
}
