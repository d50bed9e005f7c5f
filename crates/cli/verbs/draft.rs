use handoff_core::actions::{self, Audience, Survey, cycle, drafts};
use handoff_core::briefing::{self, Contents};
use handoff_core::capture::Capturer;
use handoff_core::id::ThreadId;
use handoff_core::project::Project;
use handoff_core::records::Snapshot;
use handoff_core::session::{Caller, Membership, Session};
use handoff_core::sys::{Environment, Result};
use handoff_core::text::{self, wording};

use crate::install::skill;
use crate::project_map::{self, OVERVIEW};
use crate::ui;

const MOST_FILES: usize = 15;
const MOST_ITEMS: usize = 8;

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

/// A placeholder's name, and a line for each of its facts.
type Facts = Vec<(&'static str, Vec<String>)>;

impl Draft {
    pub fn run(self, env: &Environment, caller: &mut Caller) -> Result<()> {
        let Caller { project, session, .. } = caller;
        let (title, contents) =
            session.as_mut().map(|session| work_in_hand(env, project, session)).unwrap_or_default();
        let capturer = Capturer::new(env, project);
        let dirty = Vec::from_iter(
            capturer.dirty().into_iter().flatten().filter_map(|path| project.relative(path)),
        );
        let mut facts = of_work(&contents, &dirty);
        facts.extend(of_project(env, project, dirty.len()));
        // A session whose edits link it to no earlier thread is probably on other work, so it is
        // not offered that thread's title.
        let has_turned = session.as_ref().is_some_and(|own| own.part.membership == Membership::Own)
            && contents.snapshots.last().is_some_and(|own| !own.digest.files.is_empty());
        let filled = title.clone().filter(|_| !has_turned);
        facts.push(("title", or_else(Vec::from_iter(filled), "<the goal in one line>")));
        ui::say(fill(
            if self.quick { skill::QUICK_TEMPLATE } else { skill::FULL_TEMPLATE },
            &facts,
        ));

        if let Some(title) = title {
            ui::aside(format!(
                "\nUse the title \"{title}\" if this is that work, and another if not."
            ));
        }
        if let Some(file) =
            session.as_ref().and_then(|session| env.or_report(drafts::new_path(env, session))?)
        {
            ui::aside(format!("\nDraft file: {}", file.display()));
        }
        Ok(())
    }
}

/// The title of the thread that the session is on or was given, and the records of its own thread.
fn work_in_hand(
    env: &Environment,
    project: &Project,
    session: &mut Session,
) -> (Option<String>, Contents) {
    let own = actions::catch_up_own(env, project, session);
    // A handoff is on its way, so there is no need to ask for one.
    env.or_report(cycle::mark_filing(env, session));
    let threads =
        Survey::catch_up(env, project, Some(session)).recent_threads(Audience::of(Some(session)));
    let find = |id: &ThreadId| threads.iter().find(|thread| thread.id == *id);
    let linked =
        session.joined().or(session.part.offered.as_ref()).and_then(|link| find(&link.thread));
    let mut contents = find(&session.thread())
        .map(|thread| Contents::of_thread(env, project, thread, None))
        .unwrap_or_default();
    // With snapshots off, the session's own is not stored.
    if contents.snapshots.iter().all(|snapshot| snapshot.header.key() != session.snapshot_key()) {
        contents.snapshots.extend(own);
    }
    (linked.map(|thread| thread.title.clone()), contents)
}

fn of_work(contents: &Contents, dirty: &[String]) -> Facts {
    let work = contents.work();
    let checks = work.checks();
    let digests = || contents.snapshots.iter().map(|snapshot| &snapshot.digest);
    let failing = checks.iter().filter(|check| check.is_open_failure()).map(|check| {
        let line = check.most_telling_lines(1).pop().map_or("", |line| line);
        format!("- [ ] {} last failed: {line}", briefing::command(&check.command, &check.dir))
    });
    let commands = checks.iter().take(4).map(|check| match &*check.dir {
        "" => check.command.to_string(),
        dir => format!("{}  # in {dir}", check.command),
    });
    let mut rules = Vec::new();
    for rule in digests()
        .flat_map(|digest| digest.words())
        .flat_map(|words| words.rules())
        .map(|rule| format!("- {rule}"))
    {
        if !rules.contains(&rule) && rules.len() < MOST_ITEMS {
            rules.push(rule);
        }
    }
    let plan = digests()
        .rev()
        .find_map(|digest| Some(format!("- Plan: `{}`", digest.plan.as_ref()?.file.as_ref()?)));
    let commits = digests().flat_map(|digest| &digest.commits).rev().take(MOST_ITEMS);
    let commits = commits.map(|commit| format!("- Commit {} {}", commit.id, commit.subject));
    let links = work
        .latest(|snapshot| &snapshot.digest.links)
        .into_iter()
        .take(3)
        .map(|link| format!("- {link}"));
    let references = plan.into_iter().chain(commits).chain(links).collect();
    vec![
        ("tasks", work.open_tasks().iter().map(|task| format!("- [ ] {}", task.subject)).collect()),
        ("failing", failing.collect()),
        ("rules", or_else(rules, "- <what the user said to do always or never, in their words>")),
        ("files", or_else(files(&contents.snapshots, dirty), "| <path> | <why> |")),
        ("commands", or_else(commands.collect(), "<how to build, test and run it>")),
        ("references", or_else(references, "- <docs, issues and plans, by path or URL>")),
    ]
}

/// The thread's own edits, the latest first. Only without any is it whatever is uncommitted.
fn files(snapshots: &[Snapshot], dirty: &[String]) -> Vec<String> {
    let mut files = briefing::Work(snapshots).latest(|snapshot| &snapshot.digest.files);
    if files.is_empty() {
        files.extend(dirty.iter().map(String::as_str));
    }
    let row =
        |file: &str| format!("| `{}` | <why> |", text::safe_line(file, 200).replace('|', "\\|"));
    files.into_iter().take(MOST_FILES).map(row).collect()
}

fn of_project(env: &Environment, project: &Project, dirty: usize) -> Facts {
    let position = project.position();
    let state = [
        Some(wording::date(env.now)),
        position.branch.map(|branch| format!("branch `{branch}`")),
        position.head.map(|head| format!("commit {head:.7}")),
        project
            .repo()
            .and_then(|repo| repo.operation())
            .map(|operation| format!("a {operation} under way")),
        (dirty > 0).then(|| format!("{} uncommitted", wording::count(dirty, "file"))),
    ];
    let has_map = project.root.join(OVERVIEW).is_file();
    let link = has_map
        .then(|| format!("- The code's structure is in `{OVERVIEW}` and `.projectmap/modules/`"));
    let step = project_map::state(env, project).and_then(project_map::State::next_step);
    if step.is_some() {
        ui::aside("Keep the step about the project map. Don't build or update the map now.\n");
    }
    vec![
        ("state", vec![Vec::from_iter(state.into_iter().flatten()).join(", ")]),
        ("map_link", Vec::from_iter(link)),
        ("map_step", Vec::from_iter(step.map(|step| format!("3. {step}")))),
    ]
}

fn or_else(lines: Vec<String>, placeholder: &str) -> Vec<String> {
    if lines.is_empty() { vec![placeholder.to_owned()] } else { lines }
}

/// Line by line, so that braces in a fact are never taken for another placeholder.
fn fill(template: &str, facts: &Facts) -> String {
    let mut filled = Vec::new();
    for line in template.lines() {
        let placeholder = line.strip_suffix("}}").and_then(|line| line.split_once("{{"));
        match placeholder
            .and_then(|(lead, name)| Some((lead, facts.iter().find(|fact| fact.0 == name)?)))
        {
            Some((lead, (_, lines))) => {
                filled.extend(lines.iter().map(|fact| format!("{lead}{fact}")))
            }
            None => filled.push(line.to_owned()),
        }
    }
    filled.join("\n")
}
