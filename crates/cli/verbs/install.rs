use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use handoff_core::client::Client;
use handoff_core::client::claude::{LEAST_WINDOW, RESERVE};
use handoff_core::project::{Project, follow_links};
use handoff_core::sys::settings::Settings;
use handoff_core::sys::{Environment, Error, Result};

use super::init::Init;
use crate::install::{self, Plan, Target, skill};
use crate::{import, ui};

#[derive(clap::Args)]
struct Where {
    /// In a project's settings, in place of yours [default DIR: this project]
    #[arg(long, value_name = "DIR")]
    project: Option<Option<PathBuf>>,
    /// The agent, or all that are on this machine
    #[arg(long, default_value = Client::default().key, value_parser = client_names())]
    client: String,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

fn client_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Client::all().map(|client| client.key).chain(["all"]))
}

/// Wire the hooks, the skill and narrow permission rules into an agent
///
/// Every byte of your settings that is not ours stays as it is. Run it again after an upgrade.
/// It also runs `import` for that agent, and with --project, `init`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff install
  handoff install --reset-at 70k
  handoff install --project --dry-run
  handoff install --client all")]
pub struct Install {
    #[command(flatten)]
    place: Where,
    /// Replace the shell hooks or skill that did this job, keeping a backup
    #[arg(long)]
    switch: bool,
    /// Have Claude Code replace its context with a handoff at this many tokens, such as 70k
    #[arg(long, value_name = "SIZE", value_parser = reset_size)]
    reset_at: Option<String>,
    /// Do not import the agent's earlier sessions
    #[arg(long)]
    no_import: bool,
}

fn with_reset_at(size: &str) -> Settings {
    Settings::read(|name| (name == "HANDOFF_RESET_AT").then(|| size.to_owned()))
}

fn reset_size(size: &str) -> Result<String, &'static str> {
    let is_valid = with_reset_at(size).complaints.is_empty();
    is_valid.then(|| size.to_owned()).ok_or("give a number of tokens such as 70k, or off")
}

fn describe_resets(size: &str) -> String {
    let Some(tokens) = with_reset_at(size).reset_at else { return "Resets are off.".to_owned() };
    let thousands = tokens.max(LEAST_WINDOW - RESERVE) / 1000;
    format!("Resets are on: at {thousands}k tokens, a handoff replaces the context.")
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
    fn project(&self, env: &Environment, here: &Project) -> Result<Option<Project>> {
        let Some(dir) = &self.project else { return Ok(None) };
        let project = Project::at(
            env,
            &dir.as_ref().map_or_else(|| here.root.clone(), |dir| env.resolve(dir)),
        );
        if !project.root.is_dir() {
            let problem = format!("{} is not a directory", project.root.display());
            return Err(Error::refused(problem, "give --project a directory that exists"));
        }
        Ok(Some(project))
    }

    fn targets(&self, env: &Environment, project: Option<&Project>) -> Result<Vec<Target>> {
        let is_meant = |client: &Client| {
            client.key == self.client || (self.client == "all" && install::is_found(env, *client))
        };
        let root = project.map(|project| project.root.as_path());
        let targets = Vec::from_iter(
            Client::all().filter(is_meant).map(|client| Target::new(env, client, root)),
        );
        if targets.is_empty() {
            return Err(Error::refused("found no agent on this machine", "name one with --client"));
        }
        // A cloned repository must not be able to send the edits elsewhere.
        for (target, project) in
            targets.iter().zip(std::iter::repeat(project).map_while(|project| project))
        {
            for path in skill::files(target).map(|(path, _)| path).chain([target.settings.clone()])
            {
                follow_links(project, &path, None)?;
            }
        }
        Ok(targets)
    }

    /// Settings that cannot be parsed stop everything before anything is written.
    fn carry_out(
        &self,
        env: &Environment,
        targets: &[Target],
        plan: impl Fn(&Target) -> Result<Plan>,
        unchanged: impl Fn(&Target) -> String,
    ) -> Result<()> {
        targets.iter().try_for_each(|target| plan(target).map(drop))?;
        for target in targets {
            let plan = plan(target)?;
            let lines = if self.dry_run { plan.diff(env) } else { plan.apply(env)? };
            ui::say(if lines.is_empty() { unchanged(target) } else { lines.join("\n") });
            plan.remarks.iter().for_each(ui::say);
        }
        Ok(())
    }
}

impl Install {
    pub fn run(self, env: &Environment, here: &Project) -> Result<()> {
        let project = self.place.project(env, here)?;
        let targets = self.place.targets(env, project.as_ref())?;
        if self.reset_at.is_some() && !targets.iter().any(|target| target.client.can_reset) {
            return Err(Error::refused(
                "only Claude Code can reset its context",
                "leave out --reset-at",
            ));
        }
        let plan =
            |target: &Target| install::install(env, target, self.switch, self.reset_at.as_deref());
        self.place.carry_out(env, &targets, plan, |target| {
            format!("Already installed for {}.", target.client.name)
        })?;
        if self.place.dry_run {
            return Ok(());
        }
        if let Some(project) = &project {
            Init { shared: false }.run(env, project)?;
            ui::say(
                "What was added names no user, and does nothing without the binaries, so it is \
                 safe to commit.",
            );
        }
        if !self.no_import {
            let clients = Vec::from_iter(targets.iter().map(|target| target.client));
            let only = project.as_ref().map(|project| &*project.root);
            env.or_report(import::run(env, &clients, only).map(ui::say));
        }
        if let Some(size) = &self.reset_at {
            ui::say(describe_resets(size));
        }
        if let Some(cure) = install::search_path::cure(&install::hook::binaries_dir()?) {
            ui::say(format!("handoff is not on PATH. To run it yourself, {cure}"));
        }
        targets.iter().for_each(|target| ui::say(target.installer.next_step));
        Ok(())
    }
}

impl Uninstall {
    pub fn run(self, env: &Environment, here: &Project) -> Result<()> {
        let project = self.place.project(env, here)?;
        let targets = self.place.targets(env, project.as_ref())?;
        let hint = if project.is_none() { " For a project's settings, add --project." } else { "" };
        let unchanged = |target: &Target| {
            format!("Nothing of ours is in {}.{hint}", env.abbreviate(&target.settings))
        };
        self.place.carry_out(env, &targets, |target| install::uninstall(env, target), unchanged)?;

        if !self.place.dry_run && env.root.is_dir() {
            ui::say(format!("Handoffs and snapshots stay in {}.", env.abbreviate(&env.root)));
        }
        let everywhere = Client::all().flat_map(|client| {
            [None, Some(&*here.root)].map(|root| Target::new(env, client, root))
        });
        for target in everywhere.filter(|target| !self.place.dry_run && target.is_wired()) {
            ui::say(format!(
                "{} is still wired: `{}` takes that out.",
                target.client.name,
                target.command("uninstall")
            ));
        }
        Ok(())
    }
}
