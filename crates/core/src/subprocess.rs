//! Runs another program in the background, with a deadline.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

const MAX_OUTPUT: u64 = 8 << 20;

/// A running program. Dropping it ends the program.
pub struct Running {
    child: Child,
    output: Receiver<Vec<u8>>,
    deadline: Instant,
}

pub struct Finished {
    pub code: Option<i32>,
    pub output: String,
}

impl Running {
    pub fn start(command: &mut Command, patience: Duration) -> Option<Self> {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let (sender, output) = mpsc::channel();
        let mut stdout = child.stdout.take()?.take(MAX_OUTPUT);
        let running = Self { child, output, deadline: Instant::now() + patience };
        let read = move || {
            let mut bytes = Vec::new();
            let _ = stdout.read_to_end(&mut bytes).map(|_| sender.send(bytes));
        };
        thread::Builder::new().spawn(read).ok().map(|_| running)
    }

    /// `None` if it ran out of time.
    pub fn finish(mut self) -> Option<Finished> {
        let output = self.output.recv_timeout(self.deadline.saturating_duration_since(Instant::now())).ok()?;
        loop {
            match self.child.try_wait().ok()? {
                Some(status) => {
                    return Some(Finished { code: status.code(), output: String::from_utf8_lossy(&output).into() });
                }
                None if Instant::now() < self.deadline => thread::sleep(Duration::from_micros(50)),
                None => return None,
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
