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
        let project = || Project::of_caller(env);
        // These write to the project or its store, which a mistyped `--dir` must not create.
        let existing = || {
            let missing = |project: Project| {
                Error::refused(format!("{} is not a directory", project.root.display()), "name the project with --dir")
            };
            let project = project();
            if project.root.is_dir() { Ok(project) } else { Err(missing(project)) }
        };
        match self {
            Self::Install(verb) => verb.run(env),
            Self::Uninstall(verb) => verb.run(env),
            Self::Init(verb) => verb.run(&existing()?),
            Self::Doctor(verb) => return Ok(verb.run(env, &project())),
            Self::Draft(verb) => verb.run(env, &existing()?),
            Self::Save(verb) => verb.run(env, &existing()?),
            Self::Resume(verb) => verb.run(env, &project()),
            Self::Note(verb) => verb.run(env, &project()),
            Self::Done(verb) => verb.run(env, &existing()?),
            Self::Forget(verb) => verb.run(env, &project()),
            Self::List(verb) => verb.run(env, &project()),
            Self::Show(verb) => verb.run(env, &project()),
            Self::Search(verb) => return Ok(verb.run(env, &project())),
            Self::Scan(verb) => return Ok(verb.run()),
            Self::Path(verb) => verb.run(env, &existing()?),
            Self::Link(verb) => verb.run(env, &existing()?),
            Self::Completions(verb) => verb.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
