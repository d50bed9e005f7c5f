//! Leaves the tables for unwinding out of the hooks, where they are a tenth of the size. A release
//! aborts on a panic and has no symbols, so nothing reads them.

#![expect(clippy::disallowed_methods, reason = "these are Cargo's variables, not the user's")]

use std::{env, fs, io};

const SCRIPT: &str = "SECTIONS { /DISCARD/ : { *(.eh_frame) } } INSERT AFTER .text;";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // Not every linker takes such a script, so a build with any flag of its own is left alone.
    let is_usual =
        variable("RUSTC_LINKER").is_empty() && variable("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if is_usual && variable("PROFILE") == "release" && variable("TARGET").ends_with("linux-gnu") {
        let script = format!("{}/hook.ld", variable("OUT_DIR"));
        fs::write(&script, SCRIPT)?;
        for hook in ["load-handoff", "save-handoff", "pre-compact", "watch-context"] {
            println!("cargo::rustc-link-arg-bin={hook}=-T{script}");
            println!("cargo::rustc-link-arg-bin={hook}=-Wl,--no-eh-frame-hdr");
        }
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
