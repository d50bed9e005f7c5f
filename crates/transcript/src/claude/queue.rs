//! Messages typed while the model was busy. Each may appear as a queue row, an attachment, a `user` record, or several
//! of these, and must count once.

use std::collections::VecDeque;

/// Past this many, rows that say a message has left must be missing.
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub struct Queue {
    /// In order, with `None` for what is not the user's or has been counted.
    waiting: VecDeque<Option<String>>,
    /// Out of the queue, but not yet seen in another form.
    delivered: Vec<String>,
}

impl Queue {
    pub fn enqueue(&mut self, typed: Option<String>) {
        self.waiting.push_back(typed);
        if self.waiting.len() > MAX_WAITING {
            self.dequeue(None);
        }
    }

    /// Older clients do not say which message left.
    pub fn dequeue(&mut self, named: Option<&str>) {
        let index =
            self.waiting.iter().position(|typed| typed.as_deref() == named && named.is_some());
        let index =
            index.or_else(|| named.and_then(|_| self.waiting.iter().position(Option::is_none)));
        self.delivered.extend(self.waiting.remove(index.unwrap_or(0)).flatten());
    }

    /// The user took everything back into the input box.
    pub fn clear(&mut self) {
        self.waiting.clear();
    }

    /// `text` has been counted. It may join several queued messages.
    pub fn seen(&mut self, text: &str) {
        let before = self.delivered.len();
        let recent = before.saturating_sub(MAX_WAITING)..;
        self.delivered.extract_if(recent, |typed| text.contains(typed.as_str())).for_each(drop);
        if self.delivered.len() == before
            && let Some(typed) =
                self.waiting.iter_mut().find(|typed| typed.as_deref() == Some(text))
        {
            *typed = None;
        }
    }

    /// The messages that reached the model in no other form.
    pub fn take_delivered(&mut self) -> Vec<String> {
        std::mem::take(&mut self.delivered)
    }

    /// Those, and the ones that the session ended before reading.
    pub fn take_all(&mut self) -> Vec<String> {
        self.delivered.drain(..).chain(self.waiting.drain(..).flatten()).collect()
    }
}
