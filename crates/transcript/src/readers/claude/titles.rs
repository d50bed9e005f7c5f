//! A session's name, which the user gives with `/rename`, and the title that the client makes up.
//!
//! The client writes both again and again, and carries the name over `/clear`. So each counts only
//! where it changes, and the name does not count if it was there before `/clear`.

use serde::{Deserialize, Serialize};

use crate::log::{Log, hash};
use crate::masked::Masked;

#[derive(Default, Serialize, Deserialize)]
pub struct Titles {
    /// Hashes of the last ones read.
    name: u64,
    client_title: u64,
}

impl Titles {
    pub fn named(&mut self, name: &str, log: &mut Log) {
        // `/branch` makes up a name such as "Fix the login (Branch 2)".
        let is_made_up = name
            .trim_end_matches(|c: char| c.is_ascii_digit() || " )".contains(c))
            .ends_with("(Branch");
        if is_new(&mut self.name, name, log) && !is_made_up {
            log.session().name = Some(Masked::line(name, 100));
        }
    }

    pub fn titled_by_client(&mut self, title: &str, log: &mut Log) {
        if is_new(&mut self.client_title, title, log) {
            log.session().client_title = Some(Masked::line(title, 100));
        }
    }

    pub fn cleared(&self, log: &mut Log) {
        log.session().name = None;
    }
}

fn is_new(last: &mut u64, text: &str, log: &Log) -> bool {
    std::mem::replace(last, hash(text)) != hash(text) && !text.trim().is_empty() && log.is_in_span()
}
