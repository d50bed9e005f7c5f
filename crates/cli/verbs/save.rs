use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use handoff_core::client::Client;
use handoff_core::filing::{self, Destination};
use handoff_core::handoff::{self, MAX_DRAFT};
use handoff_core::project::Project;
use handoff_core::store::link;
use handoff_core::{Doing, Environment, Error, Result, disk};

use crate::install::skill;
use crate::ui;

/// What a briefing needs around a handoff.
const WRAPPER: usize = 400;

/// File a handoff, and print its path
///
/// A draft that holds a credential is refused with exit status 3, and nothing is written.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff save < draft.md
  handoff save /tmp/draft.md --private")]
pub struct Save {
    /// A draft in a temp directory or thoughts/scratch/, which is then removed, or a .md file in the project
    /// [default: stdin]
    file: Option<PathBuf>,
    /// File it in the private store even if the project has thoughts/
    #[arg(long)]
    private: bool,
    /// How many to keep in the private store before the oldest moves to its archive [default: 5]
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
    /// Keep it with this session's snapshot, without making it current
    #[arg(long)]
    checkpoint: bool,
}

impl Save {
    pub fn run(self, env: &Environment, project: &Project) -> Result<()> {
        let mut env = env.clone();
        env.settings.keep = self.keep.map_or(env.settings.keep, NonZeroUsize::get);
        let file = self
            .file
            .filter(|file| file != Path::new("-"))
            .map(|file| Source::of(&env, project, &file))
            .transpose()?;
        let draft = match &file {
            Some(source) => disk::read(&source.path, MAX_DRAFT)?,
            None if io::stdin().is_terminal() => {
                return Err(Error::refused(
                    "no draft was given",
                    "pipe one in or name its file; `handoff draft` prints a template",
                ));
            }
            None => disk::read_from(io::stdin(), MAX_DRAFT).doing("read", "the draft".as_ref())?,
        };
        let destination = match (self.checkpoint, self.private) {
            (true, _) => Destination::Checkpoint,
            (_, true) => Destination::Private,
            _ => Destination::Usual,
        };
        let filed = filing::save(&env, project, &draft, destination)?;
        filed.faults.iter().for_each(ui::warn);
        if let Some(source) = file.filter(|source| source.is_scratch) {
            disk::remove(&source.path)
                .map_or_else(|fault| ui::warn(&fault), |()| ui::aside("Removed the draft."));
        }
        ui::say(link::in_tree(project, &filed.path).display());

        let cap = if env.codex_session.is_some() { Client::Codex } else { Client::Claude }
            .cap()
            .less(WRAPPER);
        let draft = String::from_utf8_lossy(&draft);
        if let Some(left) = skill::placeholders().find(|placeholder| draft.contains(placeholder)) {
            ui::warn(&Error::refused(
                format!("it still has the template's {left}"),
                "fill that in or delete it, and file it again",
            ));
        }
        let size = cap.size(&draft);
        if size > cap.limit {
            let problem = format!(
                "it is too long to load whole: {size} characters, of which about {} fit",
                cap.limit
            );
            ui::warn(&Error::refused(
                problem,
                "its title, next steps and gotchas will load; shorten it and file it again to keep the rest",
            ));
        }
        if filed.is_checkpoint {
            ui::aside("Filed as this session's checkpoint.");
        } else if filed.added_header {
            ui::aside("Filed, with the sensitivity header added.");
        }
        Ok(())
    }
}

struct Source {
    path: PathBuf,
    is_scratch: bool,
}

impl Source {
    /// An agent runs `save` without a prompt, so it must not be a way to read or delete just any file.
    fn of(env: &Environment, project: &Project, file: &Path) -> Result<Self> {
        let named = env.resolve(file);
        named.metadata().doing("read", file)?;
        let path = disk::canonical(&named);
        let own = env
            .calling_session()
            .map(|_| Project::of_caller(&Environment { dir_flag: None, ..env.clone() }));
        let root = &own.as_ref().unwrap_or(project).root;
        let home = disk::canonical(&env.home);
        let temps =
            [env.temp.clone(), "/tmp".into(), "/var/tmp".into()].map(|dir| disk::canonical(&dir));
        // A project or a home may itself lie in a temp directory, and the other way round: the closest one counts.
        let is_closest = |temp: &PathBuf| {
            [root, &home]
                .iter()
                .all(|dir| !path.starts_with(dir) || (temp.starts_with(dir) && temp != *dir))
        };
        let is_temporary = temps.iter().any(|temp| path.starts_with(temp) && is_closest(temp));
        let is_scratch = is_temporary || path.starts_with(root.join("thoughts/scratch"));
        if is_scratch || (path.starts_with(root) && handoff::is_markdown(&path)) {
            // Removing a draft through a link would remove what it points to.
            return Ok(Self { is_scratch: is_scratch && !named.is_symlink(), path });
        }
        let problem = format!(
            "{} is not in a temp directory or thoughts/scratch/, nor a .md file in the project",
            file.display()
        );
        Err(Error::refused(problem, "give it on stdin: handoff save < FILE"))
    }
}
