//! One file for each verb.

mod completions;
mod doctor;
mod done;
mod draft;
mod forget;
mod init;
mod install;
mod link;
mod list;
mod note;
mod path;
mod resume;
mod save;
mod scan;
mod search;
mod show;

use std::process::ExitCode;

use handoff_core::project::Project;
use handoff_core::{Environment, Error, Result};

#[derive(clap::Subcommand)]
pub enum Verb {
    Install(install::Install),
    Uninstall(install::Uninstall),
    Init(init::Init),
    Doctor(doctor::Doctor),
    Draft(draft::Draft),
    Save(save::Save),
    Resume(resume::Resume),
    Note(note::Note),
    Done(done::Done),
    Forget(forget::Forget),
    List(list::List),
    Show(show::Show),
    Search(search::Search),
    Scan(scan::Scan),
    Path(path::Path),
    Link(link::Link),
    Completions(completions::Completions),
}

impl Verb {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let project = Project::of_caller(env);
        // The records of a project that is gone can still be read.
        let only_reads = matches!(
            self,
            Self::List(_) | Self::Show(_) | Self::Search(_) | Self::Resume(_) | Self::Forget(_)
        );
        if !(project.root.is_dir() || (only_reads && project.store.dir.is_dir())) {
            return Err(Error::refused(
                format!("{} is not a directory", project.root.display()),
                "name the project with --dir",
            ));
        }
        match self {
            Self::Install(verb) => verb.run(env),
            Self::Uninstall(verb) => verb.run(env),
            Self::Init(verb) => verb.run(&project),
            Self::Doctor(verb) => return Ok(verb.run(env, &project)),
            Self::Draft(verb) => verb.run(env, &project),
            Self::Save(verb) => verb.run(env, &project),
            Self::Resume(verb) => verb.run(env, &project),
            Self::Note(verb) => verb.run(env, &project),
            Self::Done(verb) => verb.run(env, &project),
            Self::Forget(verb) => verb.run(env, &project),
            Self::List(verb) => verb.run(env, &project),
            Self::Show(verb) => verb.run(env, &project),
            Self::Search(verb) => return Ok(verb.run(env, &project)),
            Self::Scan(verb) => return Ok(verb.run()),
            Self::Path(verb) => verb.run(env, &project),
            Self::Link(verb) => verb.run(env, &project),
            Self::Completions(verb) => verb.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
