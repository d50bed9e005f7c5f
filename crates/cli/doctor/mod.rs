//! Looks for every known way in which the product can fail in silence.

mod binaries;
mod forecast;
mod stores;
mod wiring;

use handoff_core::Environment;
use handoff_core::project::Project;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Note,
    Fault,
}

#[derive(Serialize)]
pub struct Finding {
    pub level: Level,
    pub text: String,
    pub fix: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub next_session: Vec<String>,
}

impl Report {
    fn ok(&mut self, text: impl Into<String>) {
        self.findings.push(Finding { level: Level::Ok, text: text.into(), fix: None });
    }

    fn note(&mut self, text: impl Into<String>, fix: impl Into<String>) {
        self.findings.push(Finding {
            level: Level::Note,
            text: text.into(),
            fix: Some(fix.into()),
        });
    }

    fn fault(&mut self, text: impl Into<String>, fix: impl Into<String>) {
        self.findings.push(Finding {
            level: Level::Fault,
            text: text.into(),
            fix: Some(fix.into()),
        });
    }

    fn error(&mut self, error: &handoff_core::Error) {
        self.fault(
            error.to_string(),
            error.hint().unwrap_or("check that file and its permissions"),
        );
    }
}

pub fn examine(env: &Environment, project: &Project) -> Report {
    let mut report = Report::default();
    // The hooks also get the variables that the client's settings set.
    let mut env = env.clone();
    env.settings = wiring::check(&env, project, &mut report);
    for complaint in &env.settings.complaints {
        report.fault(format!("Bad setting: {complaint}"), "correct or remove it");
    }
    binaries::check(&env, &mut report);
    stores::check(&env, project, &mut report);
    forecast::check(&env, project, &mut report);
    report
}
