//! Half the time of reading a long transcript goes to judging commands and masking text, and
//! neither depends on the rows that follow. So a second thread does that while the first reads on.

use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use crate::event::Event;

/// Waking the other thread is slow, so it gets jobs in batches of about this much text.
const BATCH_BYTES: usize = 64 << 10;
/// A transcript with fewer batches than this is read before a thread would pay for itself.
const BATCHES_ALONE: usize = 4;
/// With this many batches waiting, the reading thread does the next one itself.
const MOST_WAITING: usize = 4;

/// Events that are worked out by whichever thread gets to them first.
#[derive(Clone)]
pub struct Job(Arc<Mutex<Progress>>);

struct Progress {
    work: Option<Box<dyn FnOnce() -> Vec<Event> + Send>>,
    events: Vec<Event>,
}

#[derive(Default)]
pub struct Worker {
    batch: Vec<Job>,
    bytes: usize,
    batches: usize,
    thread: Option<SyncSender<Vec<Job>>>,
}

impl Job {
    fn finish(&self) -> MutexGuard<'_, Progress> {
        let mut progress = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(work) = progress.work.take() {
            progress.events = work();
            progress.events.iter().for_each(Event::mask);
        }
        progress
    }

    pub fn into_events(self) -> Vec<Event> {
        mem::take(&mut self.finish().events)
    }
}

impl Worker {
    /// `bytes` is about how much text `work` has to go through.
    pub fn add(&mut self, bytes: usize, work: impl FnOnce() -> Vec<Event> + Send + 'static) -> Job {
        let progress = Progress { work: Some(Box::new(work)), events: Vec::new() };
        let job = Job(Arc::new(Mutex::new(progress)));
        self.batch.push(job.clone());
        self.bytes += bytes;
        if self.bytes >= BATCH_BYTES {
            self.hand_over();
        }
        job
    }

    fn hand_over(&mut self) {
        let batch = mem::take(&mut self.batch);
        self.bytes = 0;
        self.batches += 1;
        if self.batches < BATCHES_ALONE {
            return finish_all(batch);
        }
        let thread = self.thread.get_or_insert_with(start_thread);
        if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) =
            thread.try_send(batch)
        {
            finish_all(batch);
        }
    }
}

/// The thread ends when the sender is dropped. If it cannot start, every send fails.
fn start_thread() -> SyncSender<Vec<Job>> {
    let (sender, batches) = mpsc::sync_channel(MOST_WAITING);
    let _ = thread::Builder::new().spawn(move || batches.into_iter().for_each(finish_all));
    sender
}

fn finish_all(batch: Vec<Job>) {
    batch.iter().for_each(|job| drop(job.finish()));
}
