//! Standard input with a limit on how long a read may wait. A hook must never hang its client.

use std::io::{self, Read};
use std::time::Duration;

pub struct Patient {
    pub patience: Duration,
}

impl Patient {
    pub fn new(patience: Duration) -> Self {
        Self { patience }
    }
}

impl Read for Patient {
    #[cfg(unix)]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let stdin = io::stdin();
        let limit = Timespec::try_from(self.patience).map_err(io::Error::other)?;
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&limit))? == 0 {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(rustix::io::read(&stdin, buffer)?)
    }

    #[cfg(not(unix))]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (sender, receiver) = std::sync::mpsc::channel();
        let mut bytes = vec![0; buffer.len()];
        std::thread::Builder::new().spawn(move || {
            let length = io::stdin().read(&mut bytes);
            sender.send((length, bytes))
        })?;
        let (length, bytes) =
            receiver.recv_timeout(self.patience).map_err(|_| io::ErrorKind::TimedOut)?;
        buffer.copy_from_slice(&bytes);
        length
    }
}
