use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use handoff_core::actions::{self, Destination};
use handoff_core::client::Cap;
use handoff_core::project::link;
use handoff_core::records::handoff::MAX_DRAFT;
use handoff_core::session::Caller;
use handoff_core::sys::disk::{self, Writing};
use handoff_core::sys::git::Checkout;
use handoff_core::sys::{Environment, Error, IoContext, Result, paths};
use handoff_core::text;
use handoff_core::text::wording;

use crate::install::skill;
use crate::ui;

/// What a briefing needs around a handoff.
const WRAPPER: usize = 500;

/// File a handoff, and print its path
///
/// A draft that holds a credential is refused with exit status 3, and nothing is filed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff save < draft.md
  handoff save /tmp/draft.md --private")]
pub struct Save {
    /// A draft in a temp directory or thoughts/scratch/, which is then removed, or a .md file in
    /// the project [default: stdin]
    file: Option<PathBuf>,
    /// File it in the private store even if the project has thoughts/
    #[arg(long)]
    private: bool,
    /// How many to keep in the private store before the oldest moves to its archive [default: 5]
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
    /// Keep it for after a compaction, without replacing the thread's handoff
    #[arg(long)]
    checkpoint: bool,
}

#[derive(PartialEq)]
enum Source {
    /// In the directory that `handoff draft` names.
    OwnDraft,
    Scratch,
    Kept,
}

impl Save {
    pub fn run(self, env: &mut Environment, caller: &mut Caller) -> Result<()> {
        env.settings.keep = self.keep.map_or(env.settings.keep, usize::from);
        let file = self
            .file
            .as_deref()
            .filter(|file| *file != Path::new("-"))
            .map(|file| env.resolve(file));
        let source = file.as_ref().map(|file| source_of(env, caller, file)).transpose()?;
        let draft = read(file.as_deref())?;
        let destination = match (self.checkpoint, self.private) {
            (true, _) => Destination::Checkpoint,
            (_, true) => Destination::Private,
            _ => Destination::Usual,
        };
        let filed =
            actions::save(env, &caller.project, caller.session.as_mut(), &draft, destination);
        match (&file, source, &filed) {
            (Some(file), Some(Source::OwnDraft | Source::Scratch), Ok(_)) => {
                env.or_report(disk::remove(file));
            }
            // No credential may stay behind in a directory of ours.
            (Some(file), Some(Source::OwnDraft), Err(Error::Secrets(_))) => {
                Writing::private().write(file, text::safe(&draft))?
            }
            _ => {}
        }
        let filed = filed?;
        ui::say(link::in_tree(&caller.project, &filed.path).display());
        if filed.is_checkpoint {
            ui::aside("Filed as this session's checkpoint.");
        }

        warn_of_placeholder(env, &draft);
        let client = caller.session.as_ref().map(|session| session.client).unwrap_or_default();
        warn_of_length(env, client.cap.less(WRAPPER), &draft);
        Ok(())
    }
}

fn warn_of_placeholder(env: &Environment, draft: &str) {
    let left =
        Vec::from_iter(skill::placeholders().filter(|placeholder| draft.contains(placeholder)));
    if !left.is_empty() {
        let problem = format!("it still has the template's {}", wording::some_of(&left, 2));
        env.report(Error::refused(problem, "fill that in or delete it, and file it again"));
    }
}

fn warn_of_length(env: &Environment, cap: Cap, draft: &str) {
    if !cap.fits(draft) {
        let (size, limit) = (cap.size(draft), cap.limit);
        env.report(Error::refused(
            format!("it is too long to load whole: {size} characters, of which about {limit} fit"),
            "its title, next steps and gotchas will load; shorten it and file it again to keep the rest",
        ));
    }
}

fn read(file: Option<&Path>) -> Result<String> {
    let name = Path::new("the draft");
    match file {
        Some(file) => disk::read_text(file, MAX_DRAFT),
        None if io::stdin().is_terminal() => Err(Error::refused(
            "no draft was given",
            "pipe one in or name its file; `handoff draft` prints a template",
        )),
        None => disk::decode(&disk::read_from(io::stdin(), MAX_DRAFT).context("read", name)?, name),
    }
}

/// An agent runs `save` without a prompt, so it must not be a way to read or delete just any file.
fn source_of(env: &Environment, caller: &Caller, named: &Path) -> Result<Source> {
    named.metadata().context("read", named)?;
    let path = paths::canonical(named);
    let root = &caller.own_root;
    let is_scratch = path.starts_with(root.join("thoughts/scratch"));
    let source = if path.starts_with(paths::canonical(&env.drafts_dir())) {
        Source::OwnDraft
    } else if is_temporary_draft(env, root, &path)
        || (is_scratch && paths::is_markdown(&path) && !caller.project.is_committed(&path))
    {
        Source::Scratch
    } else if path.starts_with(root) && paths::is_markdown(&path) {
        Source::Kept
    } else {
        let problem = format!(
            "{} is not a draft in a temp directory or thoughts/scratch/, nor a .md file in the \
             project",
            named.display()
        );
        return Err(Error::refused(problem, "give it on stdin: handoff save < FILE"));
    };
    // A draft that is named through a link is never removed.
    Ok(if named.is_symlink() { Source::Kept } else { source })
}

/// A project, a repository or a home may itself lie in a temp directory, and its files are no
/// drafts.
fn is_temporary_draft(env: &Environment, root: &Path, path: &Path) -> bool {
    let temps =
        [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(|dir| paths::canonical(&dir));
    let home = paths::canonical(&env.home);
    let is_temp = |dir: &Path| temps.iter().any(|temp| temp == dir);
    let is_owned = |dir: &Path| dir == root || dir == home || Checkout::at(dir).is_some();
    let closest = path.ancestors().skip(1).find(|dir| is_temp(dir) || is_owned(dir));
    closest.is_some_and(|dir| !is_owned(dir)) && is_prose(path)
}

/// A script is never a draft, though its name may not show what it is.
fn is_prose(path: &Path) -> bool {
    // `mktemp` gives a name such as `tmp.x7Gq0aB3cd`.
    let has_vague_name = path.extension().is_none_or(|end| end == "txt" || end.len() >= 6);
    let text = has_vague_name.then(|| disk::read_text(path, MAX_DRAFT).ok()).flatten();
    paths::is_markdown(path) || text.is_some_and(|text| !text.starts_with("#!"))
}
