//! The command's verbs, such as `handoff save`. Each has a file with a struct for its arguments,
//! whose comments are its `--help`, and a `run` method.
//!
//! To add one, add its file and a case of [`Verb`]; the compiler then points to the other places
//! here. `CONTRIBUTING.md` has the remaining steps.

mod claim;
mod completions;
mod doctor;
mod done;
mod draft;
mod forget;
mod import;
mod init;
mod install;
mod link;
mod list;
mod naming;
mod note;
mod path;
mod reset;
mod resume;
mod save;
mod scan;
mod search;
mod share;
mod show;
mod status;

use std::process::ExitCode;

use handoff_core::session::Caller;
use handoff_core::sys::{Environment, Error, Result};

#[derive(clap::Subcommand)]
pub enum Verb {
    Status(status::Status),
    Resume(resume::Resume),
    Note(note::Note),
    Done(done::Done),
    Share(share::Share),
    Draft(draft::Draft),
    Save(save::Save),
    List(list::List),
    Show(show::Show),
    Search(search::Search),
    Import(import::Import),
    Forget(forget::Forget),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Init(init::Init),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
    #[command(hide = true)]
    Scan(scan::Scan),
    #[command(hide = true)]
    Path(path::Path),
    #[command(hide = true)]
    Link(link::Link),
    #[command(hide = true)]
    Claim(claim::Claim),
    #[command(hide = true)]
    Reset(reset::Reset),
}

impl Default for Verb {
    fn default() -> Self {
        Self::Status(status::Status::default())
    }
}

impl Verb {
    /// `command` describes the whole command line.
    pub fn run(self, env: &mut Environment, command: fn() -> clap::Command) -> Result<ExitCode> {
        if let Self::Scan(verb) = self {
            // It needs no project.
            return Ok(verb.run());
        }
        let mut caller = Caller::find(env);
        self.check_reach(&caller)?;
        // An install prints a few lines at a time, and must not stop between them.
        if !caller.is_agent && !matches!(self, Self::Install(_) | Self::Uninstall(_)) {
            crate::ui::allow_pager();
        }
        let project = &caller.project;
        match self {
            Self::Doctor(verb) => return Ok(verb.run(env, project)),
            Self::Search(verb) => return Ok(verb.run(env, &caller)),
            Self::Scan(verb) => return Ok(verb.run()),
            Self::Status(verb) => verb.run(env, &caller),
            Self::Resume(verb) => verb.run(env, &mut caller),
            Self::Note(verb) => verb.run(env, &mut caller),
            Self::Done(verb) => verb.run(env, &mut caller),
            Self::Share(verb) => verb.run(env, &mut caller),
            Self::Draft(verb) => verb.run(env, &mut caller),
            Self::Save(verb) => verb.run(env, &mut caller),
            Self::List(verb) => verb.run(env, &caller),
            Self::Show(verb) => verb.run(env, &caller),
            Self::Forget(verb) => verb.run(env, &caller),
            Self::Install(verb) => verb.run(env, project),
            Self::Uninstall(verb) => verb.run(env, project),
            Self::Import(verb) => verb.run(env, project),
            Self::Init(verb) => verb.run(env, project),
            Self::Completions(verb) => verb.run(command()),
            Self::Path(verb) => verb.run(env, project),
            Self::Link(verb) => verb.run(env, project),
            Self::Claim(verb) => verb.run(env, project),
            Self::Reset(verb) => verb.run(env, &mut caller),
        }
        .map(|()| ExitCode::SUCCESS)
    }

    /// Permission rules go by how a command starts. So a call that starts with a pre-approved verb
    /// stays within the agent's project, and one that starts with an option has been approved.
    fn check_reach(&self, caller: &Caller) -> Result<()> {
        let project = &caller.project;
        // The records of a project that is gone can still be read.
        let needs_only_the_store = matches!(
            self,
            Self::List(_) | Self::Show(_) | Self::Search(_) | Self::Resume(_) | Self::Forget(_)
        );
        if !(project.root.is_dir() || (needs_only_the_store && project.store.exists())) {
            return Err(Error::refused(
                format!("{} is not a directory", project.root.display()),
                "give --dir the folder of a project that exists",
            ));
        }
        let is_elsewhere = caller.session.is_none();
        let reads_outside = match self {
            Self::List(list::List { scope }) | Self::Search(search::Search { scope, .. }) => {
                is_elsewhere || scope.all
            }
            Self::Show(verb) => is_elsewhere || verb.all || verb.transcript.is_some(),
            Self::Status(_)
            | Self::Resume(_)
            | Self::Note(_)
            | Self::Done(_)
            | Self::Draft(_)
            | Self::Save(_)
            | Self::Share(_) => is_elsewhere,
            // No permission rule covers these, so the user has approved the call.
            Self::Import(_)
            | Self::Forget(_)
            | Self::Install(_)
            | Self::Uninstall(_)
            | Self::Init(_)
            | Self::Doctor(_)
            | Self::Completions(_)
            | Self::Scan(_)
            | Self::Path(_)
            | Self::Link(_)
            | Self::Claim(_)
            | Self::Reset(_) => false,
        };
        let verb = std::env::args_os().nth(1).unwrap_or_default().to_string_lossy().into_owned();
        if caller.is_agent && reads_outside && !verb.starts_with('-') {
            let hint =
                format!("run it as `handoff --outside {verb} …`, which the user can approve");
            return Err(Error::refused(
                "inside an agent, this command stays within the session's project",
                hint,
            ));
        }
        Ok(())
    }
}
