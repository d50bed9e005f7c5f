use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::store::reach;
use handoff_core::{Environment, Error, Result};

use super::init::Init;
use crate::install::{self, Plan, Target};
use crate::ui;

#[derive(clap::Args)]
struct Where {
    /// In a project's settings, in place of yours [default DIR: this project]
    #[arg(long, value_name = "DIR")]
    project: Option<Option<PathBuf>>,
    /// The agent
    #[arg(long, default_value = "claude", value_parser = PossibleValuesParser::new(Client::ALL.map(Client::key)).map(|key| Client::from_key(&key).unwrap_or_default()))]
    client: Client,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

/// Wire the hooks, the skill and narrow permission rules into an agent
///
/// Every byte of your settings that is not ours stays as it is. With --project, also runs `init`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff install
  handoff install --project --dry-run
  handoff install --client codex")]
pub struct Install {
    #[command(flatten)]
    place: Where,
    /// Replace the shell hooks or skill that did this job, keeping a backup
    #[arg(long)]
    switch: bool,
}

/// Take out what `install` put in, leaving all handoffs and snapshots
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff uninstall
  handoff uninstall --project ~/src/app --client codex")]
pub struct Uninstall {
    #[command(flatten)]
    place: Where,
}

impl Where {
    fn project(&self, env: &Environment) -> Result<Option<Project>> {
        let project = self.project.as_ref().map(|dir| {
            dir.as_ref()
                .map_or_else(|| Project::of_caller(env), |dir| Project::at(env, &env.resolve(dir)))
        });
        match project {
            Some(project) if !project.root.is_dir() => Err(Error::refused(
                format!("{} is not a directory", project.root.display()),
                "give --project a directory that exists",
            )),
            project => Ok(project),
        }
    }

    fn target(&self, env: &Environment, project: Option<&Project>) -> Result<Target> {
        let target = Target::new(env, self.client, project.map(|project| project.root.as_path()));
        if let Some(project) = project {
            [&target.settings, &target.skill.join("templates")]
                .into_iter()
                .try_for_each(|path| reach(project, path, None).map(drop))?;
        }
        Ok(target)
    }

    fn carry_out(&self, env: &Environment, plan: Plan, unchanged: &str) -> Result<()> {
        let lines = if self.dry_run { plan.diff(env) } else { plan.apply(env)? };
        ui::say(if lines.is_empty() { unchanged.to_owned() } else { lines.join("\n") });
        plan.remarks.iter().for_each(ui::say);
        Ok(())
    }
}

impl Install {
    pub fn run(self, env: &Environment) -> Result<()> {
        let project = self.place.project(env)?;
        let target = self.place.target(env, project.as_ref())?;
        let plan = install::install(env, &target, self.switch)?;
        self.place.carry_out(
            env,
            plan,
            &format!("Already installed for {}.", target.client.name()),
        )?;
        if !self.place.dry_run {
            project.iter().try_for_each(|project| Init { shared: false }.run(project))?;
            if project.is_some() {
                ui::say(
                    "What was added names no user, and does nothing without the binaries, so it is safe to commit.",
                );
            }
            ui::say(install::next_step(target.client));
        }
        Ok(())
    }
}

impl Uninstall {
    pub fn run(self, env: &Environment) -> Result<()> {
        let project = self.place.project(env)?;
        let target = self.place.target(env, project.as_ref())?;
        let hint = if project.is_none() { " For a project's settings, add --project." } else { "" };
        let unchanged =
            format!("Nothing of ours is in {}.{hint}", env.abbreviate(&target.settings));
        self.place.carry_out(env, install::uninstall(env, &target)?, &unchanged)
    }
}
