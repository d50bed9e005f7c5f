//! Output that is taller than the terminal goes through the user's pager. A pipe and an agent never
//! get one, since nobody is there to press a key.

use std::io::Write;
use std::process::{Command, Stdio};

use handoff_core::sys::Environment;

/// The exit statuses by which `sh` and `cmd` say that there is no such program.
const NOT_FOUND: [i32; 3] = [126, 127, 9009];

/// Shows `text` and waits for the user. Returns false if there is no pager to show it.
pub fn show(text: &[u8]) -> bool {
    let usual = cfg!(unix).then(|| "less".to_owned());
    let Some(pager) = Environment::variable("PAGER").or(usual) else { return false };
    let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let mut command = Command::new(shell);
    // These options keep the colours, leave the text on the screen, and let Ctrl-C quit.
    command.env("LESS", Environment::variable("LESS").unwrap_or_default() + " -FRXK");
    let Ok(mut child) =
        command.args([flag, &pager]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn()
    else {
        return false;
    };
    // The user may quit before the end.
    let _ = child.stdin.take().map(|mut input| input.write_all(text));
    child.wait().is_ok_and(|status| status.code().is_none_or(|code| !NOT_FOUND.contains(&code)))
}
