//! Drift is how a project has changed since a record was made: another branch, new commits, or
//! cited files that have changed. It warns the model that the record may be out of date.

use crate::Time;
use crate::project::Project;
use crate::records::{Header, Meta, handoff};
use crate::sys::git::{Position, Progress};
use crate::text::{self, wording};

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
        let branch = then.branch.as_deref().filter(|_| !project.is_on_branch_of(then, time));
        let head = then
            .head
            .as_deref()
            .filter(|then| now.head.as_ref().is_some_and(|now| !now.starts_with(then)));
        let progress = match head.map(|head| {
            project.repo().map_or(Progress::Unreadable, |repo| repo.progress_since(head))
        }) {
            // Another branch is expected to have another history, so that is not reported.
            Some(Progress::Rewritten) if branch.is_some() => Progress::Same,
            progress => progress.unwrap_or_default(),
        };
        Self {
            branch: branch.map(|then| (then.to_owned(), now.branch)),
            progress,
            ..Self::default()
        }
    }

    pub fn is_on_another_branch(&self) -> bool {
        self.branch.is_some()
    }

    /// A phrase for each kind of change, with up to `most` examples. With no drift, the list is
    /// empty.
    pub fn phrases(&self, most: usize) -> Vec<String> {
        let examples = |items: &[String]| {
            if most == 0 { String::new() } else { format!(" ({})", wording::some_of(items, most)) }
        };
        let branch = self.branch.as_ref().map(|(then, now)| {
            let now = now.as_ref().map_or("HEAD is now detached".into(), |now| {
                format!("this is branch {}", text::clip(now, 80))
            });
            format!("it was made on branch {}, and {now}", text::clip(then, 80))
        });
        let progress = match &self.progress {
            Progress::Same => None,
            Progress::Ahead(commits) => {
                let named = commits
                    .iter()
                    .map(|commit| format!("{} {}", commit.id, text::clip(&commit.subject, 60)));
                Some(format!(
                    "{} since{}",
                    wording::count(commits.len(), "commit"),
                    examples(&Vec::from_iter(named))
                ))
            }
            Progress::FarAhead(least) => Some(format!("over {least} commits since")),
            Progress::Rewritten => {
                Some("history has been rewritten, so its commit is no longer on this branch".into())
            }
            Progress::Unreadable => {
                Some("HEAD has moved, but handoff could not open the repository".into())
            }
            Progress::Unknown => Some(
                "its commit is not in this clone (not fetched, or history was rewritten)".into(),
            ),
        };
        let files = |what: &str, files: &[String]| {
            (!files.is_empty()).then(|| {
                format!("{} {what}{}", wording::count(files.len(), "cited file"), examples(files))
            })
        };
        [branch, progress, files("changed", &self.changed), files("gone", &self.gone)]
            .into_iter()
            .flatten()
            .collect()
    }
}
