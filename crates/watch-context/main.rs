use std::process::ExitCode;

use handoff_core::hook::{Answer, Hook};
use handoff_core::watch::watch;

fn main() -> ExitCode {
    let hook = Hook::new(
        "watch-context",
        "The Stop and PostToolUse hook: gets a handoff written before compaction.",
    );
    Hook { ignores_huge_payloads: true, ..hook }
        .run(|call| Ok(watch(call).unwrap_or(Answer::Nothing)))
}
