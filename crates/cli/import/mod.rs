//! Takes snapshots of the sessions that no hook saw, from the transcripts that the clients keep.
//!
//! Each transcript is imported by itself, so an import can be killed, repeated, or run beside live
//! sessions.

mod known;
mod place;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use handoff_core::capture::Capturer;
use handoff_core::client::{Client, Transcript};
use handoff_core::records::permit;
use handoff_core::session::Session;
use handoff_core::sys::{Environment, Error, IoContext, Result, disk};
use handoff_core::text::wording::count;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use self::known::Known;
use self::place::Place;
use crate::ui;

/// What became of one transcript.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Stored,
    /// It is stored already, has no message of the user's, or is of a project that was not asked
    /// for.
    Passed,
    Unkept,
    Expired,
    OfEarlierProject,
    Failed,
}

const STAMP: &str = ".imported";

const REASONS: [(Outcome, &str); 4] = [
    (Outcome::Unkept, "forgotten or run with HANDOFF_SNAPSHOTS=off"),
    (Outcome::Expired, "older than HANDOFF_RETAIN"),
    (Outcome::OfEarlierProject, "of an earlier project at the same path"),
    (Outcome::Failed, "that could not be imported"),
];

struct Import<'a> {
    env: &'a Environment,
    known: Known,
    /// The root of the only repository whose sessions are wanted.
    only: Option<&'a Path>,
}

/// Imports the sessions of `clients`, and returns the line that says what became of them.
pub fn run(env: &Environment, clients: &[Client], only: Option<&Path>) -> Result<String> {
    let env = &place::for_all_projects(env);
    let transcripts = Vec::from_iter(clients.iter().flat_map(|&client| {
        (client.transcripts)(env).into_iter().map(move |transcript| (client, transcript))
    }));
    let import = Import { env, known: Known::read(env, &transcripts)?, only };
    let style = ProgressStyle::with_template("Importing {wide_bar} {pos}/{len}");
    let bar = ProgressBar::new(transcripts.len() as u64).with_style(style.expect("it is valid"));
    let outcomes: Vec<Outcome> = transcripts
        .par_iter()
        .map_init(HashMap::new, |places, (client, transcript)| {
            let outcome = import.transcript(*client, transcript, places);
            bar.inc(1);
            outcome.map_err(|fault| bar.suspend(|| ui::warn(&fault))).unwrap_or(Outcome::Failed)
        })
        .collect();
    bar.finish_and_clear();
    if !transcripts.is_empty() {
        disk::touch(&env.root.join(STAMP))?;
    }
    for complaint in &env.settings.complaints {
        env.report(Error::refused(complaint, "correct or remove it"));
    }
    Ok(summary(env, &outcomes))
}

impl Import<'_> {
    /// `places` has those that this thread has looked up, by the directory that a session began in.
    fn transcript(
        &self,
        client: Client,
        transcript: &Transcript,
        places: &mut HashMap<PathBuf, Place>,
    ) -> Result<Outcome> {
        let path = &transcript.path;
        let file = path.metadata().context("read", path)?;
        if self.known.is_unkept(self.env, &transcript.session) {
            return Ok(Outcome::Unkept);
        }
        if self.known.is_stored(self.env, &transcript.session, file.len()) {
            return Ok(Outcome::Passed);
        }
        let mut reading = client.format.read(path, None, &[]).context("read", path)?;
        let cwd = reading.digest.cwd.as_deref().map(PathBuf::from).or(transcript.cwd.clone());
        if let Some(until) = permit::copied_until(&reading.digest.entries, &self.known.unkept_times)
        {
            reading = client.format.read(path, Some(until), &[]).context("read", path)?;
        }
        let digest = &reading.digest;
        let cwd = match cwd.filter(|cwd| cwd.is_absolute()) {
            _ if digest.unrecognised || is_zeroed(path) => {
                return Err(refusal(path, "nothing in it was understood"));
            }
            _ if !digest.has_words() => return Ok(Outcome::Passed),
            None => return Err(refusal(path, "nothing says which project it is from")),
            Some(cwd) => cwd,
        };
        let ended = digest.ended.unwrap_or(disk::modified(&file));
        let place = places.entry(cwd).or_insert_with_key(|cwd| Place::find(self.env, cwd));
        if self.only.is_some_and(|root| !place.is_in_repository(root)) {
            return Ok(Outcome::Passed);
        } else if place.is_declined {
            return permit::decline(self.env, &transcript.session).map(|()| Outcome::Unkept);
        } else if !self.env.settings.snapshots {
            return Ok(Outcome::Unkept);
        } else if place.env.now - ended > place.retention {
            return Ok(Outcome::Expired);
        } else if place.began_after(ended) {
            return Ok(Outcome::OfEarlierProject);
        }
        place.make_store()?;
        let session = Session::read(self.env, &transcript.session)
            .unwrap_or_else(|| Session::new(transcript.session.clone(), client, self.env.now));
        let is_stored =
            Capturer::new(&place.env, &place.project).import(&session, &file, reading)?;
        Ok(if is_stored { Outcome::Stored } else { Outcome::Passed })
    }
}

/// A power cut can leave a file with nothing but zeros.
fn is_zeroed(path: &Path) -> bool {
    disk::read_start(path, 1 << 16)
        .is_ok_and(|start| !start.is_empty() && start.trim_matches('\0').is_empty())
}

/// Whether an import has ever found a transcript on this machine.
pub fn has_run(env: &Environment) -> bool {
    env.root.join(STAMP).exists()
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::refused(
        format!("could not import {}: {cause}", path.display()),
        "if the file is whole, its format may be new: update handoff, and import again",
    )
}

fn summary(env: &Environment, outcomes: &[Outcome]) -> String {
    let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
    outcomes.iter().for_each(|outcome| *counts.entry(*outcome).or_default() += 1);
    let mut line = match counts.get(&Outcome::Stored) {
        None => "Found no earlier session to import.".to_owned(),
        Some(&stored) => format!(
            "Imported {} into {}, for `handoff search`; `handoff forget --imported --all` takes \
             that back.",
            count(stored, "earlier session"),
            env.abbreviate(&env.root)
        ),
    };
    let skipped =
        REASONS.iter().filter_map(|(outcome, why)| Some(format!("{} {why}", counts.get(outcome)?)));
    let skipped = Vec::from_iter(skipped);
    if !skipped.is_empty() {
        line += &format!(" Skipped {}.", skipped.join(", "));
    }
    line
}
