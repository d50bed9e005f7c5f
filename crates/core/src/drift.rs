//! How the project has moved on since a record was made.

use handoff_transcript::text;

use crate::git::Progress;
use crate::handoff::{self, Meta};
use crate::project::Project;
use crate::snapshot::Summary;
use crate::wording::{count, some_of};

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
        let mut drift = Self::in_git(project, meta.branch.as_deref(), meta.head.as_deref());
        for (file, then) in &meta.files {
            match handoff::hash(&project.root.join(file)) {
                Some(now) if now == *then => {}
                Some(_) => drift.changed.push(text::safe_line(file, 80)),
                None => drift.gone.push(text::safe_line(file, 80)),
            }
        }
        drift
    }

    pub fn of_snapshot(project: &Project, summary: &Summary) -> Self {
        Self::in_git(project, summary.branch.as_deref(), summary.head.as_deref())
    }

    fn in_git(project: &Project, branch: Option<&str>, head: Option<&str>) -> Self {
        let Some(repo) = project.repo() else { return Self::default() };
        let branch = branch
            .map(|then| (then.to_owned(), repo.branch()))
            .filter(|(then, now)| Some(then) != now.as_ref());
        let progress = match head.map(|head| repo.progress_since(head)) {
            // Another branch has another history, and that is no news.
            Some(Progress::Rewritten) if branch.is_some() => Progress::Same,
            progress => progress.unwrap_or_default(),
        };
        Self { branch, progress, ..Self::default() }
    }

    /// A phrase for each kind of change. No drift, no words.
    pub fn phrases(&self) -> Vec<String> {
        let branch = self.branch.as_ref().map(|(then, now)| {
            let now = now.as_ref().map_or("HEAD is now detached".into(), |now| {
                format!("this is branch {}", text::clip(now, 80))
            });
            format!("it was made on branch {}, and {now}", text::clip(then, 80))
        });
        let progress = match &self.progress {
            Progress::Same => None,
            Progress::Ahead(commits) => {
                let named: Vec<_> = commits
                    .iter()
                    .map(|commit| format!("{} {}", commit.id, text::clip(&commit.subject, 60)))
                    .collect();
                Some(format!("{} since ({})", count(commits.len(), "commit"), some_of(&named, 3)))
            }
            Progress::FarAhead(least) => Some(format!("over {least} commits since")),
            Progress::Rewritten => {
                Some("history has been rewritten, so its commit is no longer on this branch".into())
            }
            Progress::Unknown => Some(
                "its commit is not in this clone (not fetched, or history was rewritten)".into(),
            ),
        };
        let files = |what: &str, files: &[String]| {
            (!files.is_empty()).then(|| format!("cited files {what}: {}", some_of(files, 5)))
        };
        [branch, progress, files("changed", &self.changed), files("gone", &self.gone)]
            .into_iter()
            .flatten()
            .collect()
    }
}
