//! Asks the separate project-map skill whether `.projectmap/` is up to date. Building one costs
//! tokens, so that is always left to the user.

use std::process::Command;
use std::time::Duration;

use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::sys::Environment;
use handoff_core::sys::subprocess::{Errors, Running};

pub const OVERVIEW: &str = ".projectmap/ARCHITECTURE.md";

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    NoCode,
    Missing,
    Stale,
    Current,
    /// There is a map, but nothing to check it with.
    Unchecked,
}

const PHRASES: [(&str, State); 4] = [
    ("no source files found", State::NoCode),
    ("no manifest yet", State::Missing),
    ("/project-map update", State::Stale),
    ("map is up to date", State::Current),
];

pub fn state(env: &Environment, project: &Project) -> Option<State> {
    let unchecked = || project.root.join(OVERVIEW).is_file().then_some(State::Unchecked);
    // Never the project's own copy: `draft` and `resume` run without a prompt.
    let homes = [(Client::default().config_dir)(env), env.home.join(".agents")];
    let script = homes
        .into_iter()
        .map(|home| home.join("skills/project-map/build-map.py"))
        .find(|script| script.is_file());
    let asked = script.and_then(|script| {
        let mut command = Command::new("python3");
        command.arg(script).args(["status", "."]).current_dir(&project.root);
        let output = Running::start(command, Errors::Kept, Duration::from_secs(15))?
            .finish()?
            .output
            .to_lowercase();
        PHRASES.into_iter().find(|(phrase, _)| output.contains(phrase)).map(|(_, state)| state)
    });
    asked.or_else(unchecked)
}

impl State {
    /// For a handoff being written: the work is left to the session that has tokens for it.
    pub fn next_step(self) -> Option<&'static str> {
        match self {
            Self::Missing => Some(
                "[P2] Run /project-map build (no map yet; it would shorten the next session's \
                 exploring)",
            ),
            Self::Stale => Some("[P1] Run /project-map update (the map is stale)"),
            Self::NoCode | Self::Current | Self::Unchecked => None,
        }
    }

    pub fn on_resume(self) -> Option<String> {
        let advice = match self {
            Self::NoCode => return None,
            Self::Missing => {
                "none yet. Offer /project-map build, which costs tokens and needs universal-ctags."
                    .into()
            }
            Self::Stale => "stale. Offer /project-map update before relying on it.".into(),
            Self::Current => format!(
                "up to date. Read {OVERVIEW} and search .projectmap/tags instead of exploring."
            ),
            Self::Unchecked => format!("see {OVERVIEW}."),
        };
        Some(format!("Project map: {advice}"))
    }
}
