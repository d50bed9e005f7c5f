//! Runs another program in the background, with a deadline.

use std::io::{self, Read};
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

/// Whether stderr is part of the output.
#[derive(PartialEq)]
pub enum Errors {
    Kept,
    Dropped,
}

pub struct Finished {
    pub code: Option<i32>,
    pub output: String,
}

impl Running {
    pub fn start(command: Command, errors: Errors, patience: Duration) -> Option<Self> {
        Self::start_with(command, Stdio::null(), errors, patience)
    }

    pub fn start_with(
        mut command: Command,
        input: Stdio,
        errors: Errors,
        patience: Duration,
    ) -> Option<Self> {
        let (reader, writer) = io::pipe().ok()?;
        let stderr =
            if errors == Errors::Kept { writer.try_clone().ok()?.into() } else { Stdio::null() };
        let child = command.stdin(input).stdout(writer).stderr(stderr).spawn().ok()?;
        // It holds the pipe open.
        drop(command);
        let (sender, output) = mpsc::channel();
        let mut stdout = reader.take(MAX_OUTPUT);
        let running = Self { child, output, deadline: Instant::now() + patience };
        let read = move || {
            let mut bytes = Vec::new();
            let _ = stdout.read_to_end(&mut bytes).map(|_| sender.send(bytes));
        };
        thread::Builder::new().spawn(read).ok().map(|_| running)
    }

    /// `None` if it ran out of time.
    pub fn finish(mut self) -> Option<Finished> {
        let output = self
            .output
            .recv_timeout(self.deadline.saturating_duration_since(Instant::now()))
            .ok()?;
        loop {
            match self.child.try_wait().ok()? {
                Some(status) => {
                    return Some(Finished {
                        code: status.code(),
                        output: String::from_utf8_lossy(&output).into(),
                    });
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
