use std::process::ExitCode;

use handoff_core::hooks::{Hook, watch};

fn main() -> ExitCode {
    let about = "The Stop hook: says when the context has grown enough for a handoff.";
    Hook { name: "watch-context", about, job: watch::watch }.run()
}
