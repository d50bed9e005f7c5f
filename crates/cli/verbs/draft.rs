use handoff_core::capture::{Capturer, Moment};
use handoff_core::project::Project;
use handoff_core::session::Session;
use handoff_core::wording::{count, date};
use handoff_core::{Environment, Result, watch};
use handoff_transcript::{Digest, Outcome, text};

use crate::install::skill;
use crate::project_map::{self, OVERVIEW};
use crate::ui;

const MOST_FILES: usize = 15;

/// Print the template for a handoff, with the facts filled in
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff draft > /tmp/draft.md && $EDITOR /tmp/draft.md && handoff save /tmp/draft.md
  handoff draft --quick")]
pub struct Draft {
    /// Only the goal, the suggested skills and the next steps
    #[arg(long)]
    quick: bool,
}

impl Draft {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let capturer = Capturer::new(env, project);
        let session = Session::calling_in(env, project);
        let snapshot = session.as_ref().and_then(|session| {
            // A handoff is on its way, so there is no need to ask for one.
            let _ = watch::note_filing(env, session);
            capturer.take(session, &session.find_transcript(env)?, Moment::Live).ok()
        });
        let digest = snapshot.map(|snapshot| snapshot.digest).unwrap_or_default();
        let dirty: Vec<String> = capturer
            .dirty()
            .into_iter()
            .flatten()
            .filter_map(|path| project.relative(path))
            .collect();
        let map = project_map::state(env, project);
        let overview = project.root.join(OVERVIEW).is_file().then(|| {
            format!("- The code's structure is in `{OVERVIEW}` and `.projectmap/modules/`")
        });
        let failing = digest.checks.iter().filter(|check| check.outcome == Outcome::Failing);
        let commands: Vec<String> =
            digest.checks.iter().rev().take(4).map(|check| check.command.clone()).collect();
        let facts = [
            ("state", vec![state(env, project, dirty.len())]),
            ("map_link", Vec::from_iter(overview)),
            (
                "map_step",
                Vec::from_iter(
                    map.and_then(project_map::State::next_step).map(|step| format!("3. {step}")),
                ),
            ),
            ("tasks", digest.tasks.iter().map(|task| format!("- [ ] {}", task.subject)).collect()),
            (
                "failing",
                failing
                    .map(|check| {
                        format!(
                            "- [ ] `{}` fails: {}",
                            check.command,
                            check.lines.first().map_or("", String::as_str)
                        )
                    })
                    .collect(),
            ),
            ("files", files(&digest, &dirty)),
            (
                "commands",
                if commands.is_empty() {
                    vec!["<how to build, test and run it>".to_owned()]
                } else {
                    commands
                },
            ),
            ("references", references(project, &digest)),
        ];
        // Line by line, so that braces in a fact are never taken for another placeholder.
        let fill = |line: &str| match facts
            .iter()
            .find(|(name, _)| line.ends_with(&format!("{{{{{name}}}}}")))
        {
            Some((name, lines)) => lines
                .iter()
                .map(|fact| format!("{}{fact}", &line[..line.len() - name.len() - 4]))
                .collect(),
            None => vec![line.to_owned()],
        };
        let template = if self.quick { skill::QUICK_TEMPLATE } else { skill::FULL_TEMPLATE };
        ui::say(template.lines().flat_map(fill).collect::<Vec<_>>().join("\n"));
        Ok(())
    }
}

fn state(env: &Environment, project: &Project, dirty: usize) -> String {
    let branch = project.branch().map(|branch| format!("branch `{branch}`"));
    let head = project.repo().and_then(|repo| repo.head()).map(|head| format!("commit {head:.7}"));
    let operation = project
        .repo()
        .and_then(|repo| repo.operation())
        .map(|operation| format!("a {operation} under way"));
    let dirty = (dirty > 0).then(|| format!("{} uncommitted", count(dirty, "file")));
    [Some(date(env.now)), branch, head, operation, dirty]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
}

/// The session's own edits, the latest first, and then whatever else is uncommitted.
fn files(digest: &Digest, dirty: &[String]) -> Vec<String> {
    let others = dirty.iter().filter(|file| !digest.files.contains(file));
    let row =
        |file: &String| format!("| `{}` | <why> |", text::safe_line(file, 200).replace('|', "\\|"));
    let rows: Vec<String> =
        digest.files.iter().rev().chain(others).take(MOST_FILES).map(row).collect();
    if rows.is_empty() { vec!["| <path> | <why> |".to_owned()] } else { rows }
}

fn references(project: &Project, digest: &Digest) -> Vec<String> {
    let plan =
        digest.plan.iter().filter_map(|plan| Some(format!("- Plan: `{}`", plan.file.as_ref()?)));
    let commits = project.repo().map(|repo| repo.recent_commits(5)).unwrap_or_default();
    let commits = commits.iter().map(|commit| format!("- Commit {} {}", commit.id, commit.subject));
    plan.chain(commits).chain(["- <docs, issues and plans, by path or URL>".to_owned()]).collect()
}
