use std::process::ExitCode;

use handoff_core::ending;
use handoff_core::hook::Hook;

fn main() -> ExitCode {
    Hook::new("save-handoff", "The SessionEnd hook: saves the snapshot.").run(|call| {
        match call.payload.event() {
            "PreCompact" | "PreCompress" => ending::before_compaction(call),
            _ => ending::at_exit(call),
        }
    })
}
