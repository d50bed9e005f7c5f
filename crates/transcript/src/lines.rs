//! Splits a stream into blocks of whole lines, in bounded memory.
//!
//! Most of the time goes into parsing, which needs no order. So two threads each take a block and parse it, and then
//! take turns at the state, in the order of the blocks.

use std::io::{self, Read};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// A longer line is skipped. The longest that clients write, prompts with several images, are a few megabytes.
pub const MAX_LINE: usize = 24 << 20;
const BLOCK: usize = 1 << 20;
/// The first few blocks are small, since touching fresh memory is a good part of reading a short transcript.
const FIRST_BLOCK: usize = 192 << 10;

pub fn split(mut block: &mut [u8]) -> impl Iterator<Item = &mut [u8]> {
    std::iter::from_fn(move || {
        let line = block.split_off_mut(..memchr::memchr(b'\n', block).unwrap_or(block.len()))?;
        (block.split_off_first_mut().is_some() || !line.is_empty()).then_some(line)
    })
}

pub struct Blocks<R> {
    source: R,
    /// The start of a line that did not end within the last block.
    carried: Vec<u8>,
    taken: usize,
    is_done: bool,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R) -> Self {
        Self { source, carried: Vec::new(), taken: 0, is_done: false }
    }

    /// Fills `block`, and returns its number, or `None` at the end.
    pub fn next(&mut self, block: &mut Vec<u8>) -> io::Result<Option<usize>> {
        block.clear();
        block.shrink_to(2 * BLOCK);
        block.append(&mut self.carried);
        let size = if self.taken < 12 { FIRST_BLOCK } else { BLOCK };
        let mut is_skipping = false;
        loop {
            let searched = block.len();
            block.reserve(size);
            self.is_done = self.source.by_ref().take(size as u64).read_to_end(block)? < size;
            if is_skipping {
                let end = memchr::memchr(b'\n', block);
                block.drain(..end.unwrap_or(block.len()));
                is_skipping = end.is_none();
            }
            match memchr::memrchr(b'\n', &block[searched..]) {
                _ if self.is_done => break,
                Some(end) => {
                    self.carried.extend(block.drain(searched + end + 1..));
                    break;
                }
                None if block.len() > MAX_LINE => {
                    block.clear();
                    is_skipping = true;
                }
                None => {}
            }
        }
        self.taken += 1;
        Ok((!block.is_empty()).then_some(self.taken - 1))
    }
}

/// One block's access to the state.
pub struct Turn<'a, S> {
    number: usize,
    shared: &'a (Mutex<(usize, S)>, Condvar),
    held: Option<MutexGuard<'a, (usize, S)>>,
}

impl<S> Turn<'_, S> {
    /// Waits until the blocks before this one are done.
    pub fn state(&mut self) -> &mut S {
        let (mutex, changed) = self.shared;
        let wait = || {
            changed
                .wait_while(lock(mutex), |(next, _)| *next != self.number)
                .unwrap_or_else(PoisonError::into_inner)
        };
        &mut self.held.get_or_insert_with(wait).1
    }
}

impl<S> Drop for Turn<'_, S> {
    fn drop(&mut self) {
        self.state();
        self.held.take().into_iter().for_each(|mut held| held.0 += 1);
        self.shared.1.notify_all();
    }
}

pub fn fold<S: Send>(
    source: impl Read + Send,
    state: S,
    visit: impl Fn(&mut [u8], &mut Turn<S>) + Sync,
) -> io::Result<S> {
    let (blocks, shared) =
        (Mutex::new(Blocks::new(source)), (Mutex::new((0, state)), Condvar::new()));
    let work = |most: usize| {
        let mut block = Vec::new();
        for _ in 0..most {
            let Some(number) = lock(&blocks).next(&mut block)? else { return Ok(false) };
            visit(&mut block, &mut Turn { number, shared: &shared, held: None });
        }
        io::Result::Ok(!lock(&blocks).is_done)
    };
    // A short transcript is done before a thread would have started.
    if work(1)? {
        thread::scope(|scope| {
            let helper = thread::Builder::new().spawn_scoped(scope, || work(usize::MAX));
            work(usize::MAX)?;
            helper.map_or(Ok(false), |helper| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
    }
    Ok(shared.0.into_inner().unwrap_or_else(PoisonError::into_inner).1)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
