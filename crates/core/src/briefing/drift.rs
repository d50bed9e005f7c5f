//! Drift is how a project has changed since a record was made: another branch, new commits, or
//! cited files that have changed. It warns the model that the record may be out of date.

use crate::Time;
use crate::project::Project;
use crate::records::{Header, Meta, handoff};
use crate::sys::git::{Position, Progress};
use crate::text::{self, clip, wording};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drift {
    /// The branch then, and now.
    branch: Option<(String, Option<String>)>,
    progress: Progress,
    changed: Vec<String>,
    gone: Vec<String>,
}

impl Drift {
    pub fn of_handoff(project: &Project, meta: &Meta) -> Self {
        let mut drift = Self::in_git(project, &meta.position(), meta.time.unwrap_or_default());
        for (file, then) in &meta.files {
            let path = project.root.join(file);
            match handoff::hash(&path) {
                Some(now) if now == *then => {}
                // It is there, but cannot be read.
                None if path.is_file() => {}
                Some(_) => drift.changed.push(text::safe_line(file, 80)),
                None => drift.gone.push(text::safe_line(file, 80)),
            }
        }
        drift
    }

    pub fn of_snapshot(project: &Project, header: &Header) -> Self {
        Self::in_git(project, &header.position, header.active)
    }

    fn in_git(project: &Project, then: &Position, time: Time) -> Self {
        let now = project.position();
        if now.branch.is_none() && now.head.is_none() {
            return Self::default();
        }
        let branch = then.branch.clone().filter(|_| !project.is_on_branch_of(then, time));
        let progress = match (&then.head, &now.head) {
            (Some(then), Some(now)) if !now.starts_with(then) => {
                project.repo().map_or(Progress::Unreadable, |repo| repo.progress_since(then))
            }
            _ => Progress::Same,
        };
        // Another branch is expected to have another history, so that is not reported.
        let is_expected = progress == Progress::Rewritten && branch.is_some();
        let progress = if is_expected { Progress::Same } else { progress };
        Self { branch: branch.zip(Some(now.branch)), progress, ..Self::default() }
    }

    pub fn is_on_another_branch(&self) -> bool {
        self.branch.is_some()
    }

    /// A phrase for each kind of change, with up to `most` examples.
    pub fn phrases(&self, most: usize) -> Vec<String> {
        let mut phrases = Vec::new();
        if let Some((then, now)) = &self.branch {
            let now = now.as_ref().map(|now| format!("this is branch {}", clip(now, 80)));
            let now = now.as_deref().unwrap_or("HEAD is now detached");
            phrases.push(format!("it was made on branch {}, and {now}", clip(then, 80)));
        }
        phrases.extend(progress_phrase(&self.progress, most));
        for (what, files) in [("changed", &self.changed), ("gone", &self.gone)] {
            let count = wording::count(files.len(), "cited file");
            phrases
                .extend(files.first().map(|_| format!("{count} {what}{}", examples(files, most))));
        }
        phrases
    }
}

fn progress_phrase(progress: &Progress, most: usize) -> Option<String> {
    let phrase = match progress {
        Progress::Same => return None,
        Progress::Ahead(commits) => {
            let named = commits.iter().map(|own| format!("{} {}", own.id, clip(&own.subject, 60)));
            let count = wording::count(commits.len(), "commit");
            &format!("{count} since{}", examples(&Vec::from_iter(named), most))
        }
        Progress::FarAhead(least) => &format!("over {least} commits since"),
        Progress::Rewritten => {
            "history has been rewritten, so its commit is no longer on this branch"
        }
        Progress::Unreadable => "HEAD has moved, but handoff could not open the repository",
        Progress::Unknown => {
            "its commit is not in this clone (not fetched, or history was rewritten)"
        }
    };
    Some(phrase.to_owned())
}

fn examples(items: &[String], most: usize) -> String {
    if most == 0 { String::new() } else { format!(" ({})", wording::some_of(items, most)) }
}
