//! What the doctor has found.

use handoff_core::sys::Error;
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
    pub fn add(&mut self, level: Level, text: impl Into<String>, fix: Option<String>) {
        self.findings.push(Finding { level, text: text.into(), fix });
    }

    pub fn ok(&mut self, text: impl Into<String>) {
        self.add(Level::Ok, text, None);
    }

    pub fn note(&mut self, text: impl Into<String>, fix: impl Into<String>) {
        self.add(Level::Note, text, Some(fix.into()));
    }

    pub fn fault(&mut self, text: impl Into<String>, fix: impl Into<String>) {
        self.add(Level::Fault, text, Some(fix.into()));
    }

    pub fn error(&mut self, error: &Error) {
        self.fault(error.to_string(), error.hint());
    }
}
