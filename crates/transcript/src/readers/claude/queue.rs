//! Messages typed while the model was busy. Each may appear as a queue row, an attachment, a
//! `user` row, or several of these, and must count once.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::masked::Masked;

/// A queue never gets this long, so if ours does, the rows that emptied it must be missing.
const MAX_WAITING: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    /// In order, with `None` for what is not the user's or has been counted.
    waiting: VecDeque<Option<Masked>>,
    /// Out of the queue, but not yet seen in another form.
    delivered: Vec<Masked>,
    /// A fork's file opens with the rows of its first prompt, and only then has the older history.
    pub last_row: Option<Time>,
}

fn masked(text: impl Into<String>) -> Masked {
    Masked::text(text, usize::MAX)
}

impl Queue {
    pub fn enqueue(&mut self, typed: Option<String>) {
        self.waiting.push_back(typed.map(masked));
        if self.waiting.len() > MAX_WAITING {
            self.dequeue(None);
        }
    }

    /// Older clients do not say which message left.
    pub fn dequeue(&mut self, named: Option<String>) {
        let position =
            |wanted: &Option<Masked>| self.waiting.iter().position(|typed| typed == wanted);
        let index =
            named.and_then(|named| position(&Some(masked(named))).or_else(|| position(&None)));
        self.delivered.extend(self.waiting.remove(index.unwrap_or(0)).flatten());
    }

    /// For a row that does not say which message has left the queue. The user's oldest is taken.
    pub fn deliver_typed(&mut self) {
        let first = self.waiting.iter().position(Option::is_some);
        self.delivered.extend(self.waiting.remove(first.unwrap_or(0)).flatten());
    }

    /// The user took everything back into the input box.
    pub fn clear(&mut self) {
        self.waiting.clear();
    }

    /// `text` has been counted, or is not the user's. It may join several queued messages.
    pub fn seen(&mut self, text: &str) {
        if self.delivered.is_empty() && self.waiting.is_empty() {
            return;
        }
        let text = masked(text);
        let before = self.delivered.len();
        let recent = before.saturating_sub(MAX_WAITING)..;
        if self.delivered.extract_if(recent, |typed| text.contains(&**typed)).count() == 0
            && let Some(typed) = self.waiting.iter_mut().find(|typed| typed.as_ref() == Some(&text))
        {
            *typed = None;
        }
    }

    /// The messages that reached the model in no other form.
    pub fn take_delivered(&mut self, now: Option<Time>) -> Vec<Masked> {
        if now < self.last_row { Vec::new() } else { std::mem::take(&mut self.delivered) }
    }

    /// The delivered messages, and those that were still waiting when the session ended.
    pub fn take_all(&mut self) -> Vec<Masked> {
        self.delivered.drain(..).chain(self.waiting.drain(..).flatten()).collect()
    }
}
