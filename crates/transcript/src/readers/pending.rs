//! A tool call and its result are separate rows, joined by an id. This keeps each call until its
//! result is read.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::log::hash;

/// Past this many, the oldest calls will never get a result.
const MAX_PENDING: usize = 128;

/// By the hash of the call's id, the latest last.
#[derive(Serialize, Deserialize)]
pub struct Pending<T>(VecDeque<(u64, T)>);

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Pending<T> {
    pub fn insert(&mut self, id: &str, call: T) {
        if self.0.len() >= MAX_PENDING {
            self.0.pop_front();
        }
        self.0.push_back((hash(id), call));
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        Some(&self.0[self.position(id)?].1)
    }

    pub fn take(&mut self, id: &str) -> Option<T> {
        self.0.remove(self.position(id)?).map(|(_, call)| call)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, call)| call)
    }

    fn position(&self, id: &str) -> Option<usize> {
        let id = hash(id);
        self.0.iter().rposition(|(known, _)| *known == id)
    }
}
