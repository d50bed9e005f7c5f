//! Finds the thread or the record that the user means by a NAME, as in `handoff resume login`. A
//! name may be an id, a ticket, or words from a title.

use std::path::PathBuf;

use super::model::Thread;
use crate::records::{Kind, Record};
use crate::sys::{Environment, Error, Result, paths};
use crate::text::{self, wording};

#[derive(Clone, Copy)]
pub struct Named<'t> {
    pub thread: &'t Thread,
    /// The one record that was meant, if the name was not the thread's.
    pub record: Option<&'t Record>,
}

/// The ways in which a name can match, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum By {
    Id,
    Ticket,
    Title,
    StartOfId,
    PartOfTitle,
}

const WAYS: [By; 5] = [By::Id, By::Ticket, By::Title, By::StartOfId, By::PartOfTitle];

struct Name<'n> {
    typed: &'n str,
    words: String,
    path: PathBuf,
}

impl<'n> Name<'n> {
    fn new(env: &Environment, typed: &'n str) -> Self {
        Self {
            typed,
            words: text::dashed(typed),
            path: paths::canonical(&env.resolve(typed.as_ref())),
        }
    }

    fn fits(&self, by: By, id: &str, title: &str) -> bool {
        match by {
            By::Id => id == self.typed,
            By::Ticket => false,
            By::Title => !self.words.is_empty() && text::dashed(title) == self.words,
            By::StartOfId => self.typed.len() >= 4 && id.starts_with(self.typed),
            By::PartOfTitle => starts_a_word_of(&text::dashed(title), &self.words),
        }
    }

    fn fits_record(&self, by: By, record: &Record) -> bool {
        let stem = record.key.trim_end_matches(".md");
        let is_handoff = record.kind() == Kind::Handoff;
        let file = stem.rsplit("--").next().unwrap_or(stem);
        let undated = file.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '_');
        self.fits(by, &record.id, &record.title)
            || match by {
                By::Id => {
                    record.path == self.path || record.key == self.typed || stem == self.typed
                }
                By::Ticket => {
                    is_handoff
                        && stem
                            .rsplit("--")
                            .skip(1)
                            .any(|folder| folder.eq_ignore_ascii_case(self.typed))
                }
                By::StartOfId => !is_handoff && self.fits(by, stem, ""),
                By::Title | By::PartOfTitle => is_handoff && self.fits(by, "", undated),
            }
    }

    /// Its newest handoff that fits, or else its newest other record.
    fn record_in<'t>(&self, by: By, thread: &'t Thread) -> Option<&'t Record> {
        let fitting = || thread.records.iter().filter(|record| self.fits_record(by, record));
        fitting().find(|record| record.kind() == Kind::Handoff).or_else(|| fitting().next())
    }

    fn unknown(&self) -> Error {
        Error::refused(
            format!("no thread or record is called \"{}\"", self.typed),
            "`handoff list` shows their ids",
        )
    }
}

/// "api" is not in "rapid", nor "eng-12" in "eng-123". A script without spaces matches anywhere.
fn starts_a_word_of(title: &str, words: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_word = |(at, _): (usize, &str)| {
        let follows_letter = title[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        let splits_number =
            words.ends_with(is_digit) && title[at + words.len()..].starts_with(is_digit);
        !follows_letter && !splits_number
    };
    !words.is_empty() && title.match_indices(words).any(is_word)
}

/// The one thread that `name` means. Open work counts before what is done.
pub fn find<'t>(env: &Environment, threads: &'t [Thread], name: &str) -> Result<Named<'t>> {
    let name = Name::new(env, name);
    for by in WAYS {
        let named = |thread: &'t Thread| match name.fits(by, &thread.id, &thread.title) {
            true => Some(Named { thread, record: None }),
            false => {
                name.record_in(by, thread).map(|record| Named { thread, record: Some(record) })
            }
        };
        let mut found: Vec<Named> = threads.iter().filter_map(named).collect();
        if by != By::StartOfId && found.iter().any(|named| named.thread.is_open()) {
            found.retain(|named| named.thread.is_open());
        }
        match found[..] {
            [] => {}
            [only] => return Ok(only),
            [newest, ..] if by == By::Ticket => return Ok(newest),
            _ => {
                let problem =
                    format!("\"{}\" is ambiguous: it matches {} threads", name.typed, found.len());
                let options = found
                    .iter()
                    .map(|Named { thread, .. }| (&*thread.id, thread.title.clone(), thread.active));
                return Err(Error::refused(problem, use_an_id(env, options)));
            }
        }
    }
    Err(name.unknown())
}

/// The one record that `name` matches exactly. This is for deleting, so part of a name is refused.
pub fn find_exactly<'t>(
    env: &Environment,
    threads: &'t [Thread],
    name: &str,
) -> Result<&'t Record> {
    let name = Name::new(env, name);
    for by in WAYS {
        let is_meant = |thread: &Thread, record: &Record| {
            name.fits_record(by, record) || (by == By::Id && *thread.id == *name.typed)
        };
        let in_thread = |thread: &'t Thread| {
            thread.records.iter().filter(move |record| is_meant(thread, record))
        };
        let mut found: Vec<&Record> = threads.iter().flat_map(in_thread).collect();
        // A session's first words often match the title of the handoff that it filed.
        if by != By::Id && found.iter().any(|record| record.kind() == Kind::Handoff) {
            found.retain(|record| record.kind() == Kind::Handoff);
        }
        let problem = match found[..] {
            [] => continue,
            [only] if by <= By::Title => return Ok(only),
            [_] => "is only part of a name".to_owned(),
            _ if threads.iter().any(|thread| *thread.id == *name.typed) => {
                format!("is a thread, which has {} records", found.len())
            }
            _ => format!("is ambiguous: it matches {} records", found.len()),
        };
        let options = found.iter().map(|record| {
            (
                &*record.id,
                format!("{:?}: {}", record.kind(), title_of(record, threads)),
                record.time,
            )
        });
        return Err(Error::refused(
            format!("\"{}\" {problem}", name.typed),
            use_an_id(env, options),
        ));
    }
    Err(name.unknown())
}

/// The snapshot of a session that only said "continue" goes by its thread's title.
pub fn title_of<'t>(record: &'t Record, threads: &'t [Thread]) -> &'t str {
    if !record.title.is_empty() {
        return &record.title;
    }
    let thread = threads.iter().find(|thread| thread.records.contains(record));
    thread.map_or("", |thread| &thread.title)
}

fn use_an_id<'o>(
    env: &Environment,
    options: impl Iterator<Item = (&'o str, String, crate::Time)>,
) -> String {
    let lines = options.take(10).map(|(id, title, time)| {
        format!("\n  {id}  {} ({})", text::clip(&title, 60), wording::ago(time, env.now))
    });
    format!("use an id:{}", String::from_iter(lines))
}
