//! Looks for every known way in which the product can fail in silence.

mod binaries;
mod forecast;
mod report;
mod stores;
mod wiring;

use chrono::TimeDelta;
use handoff_core::actions::reset;
use handoff_core::project::Project;
use handoff_core::sys::{Environment, faults};
use handoff_core::text::wording;
pub use report::{Level, Report};

use crate::install::receipt::Receipts;

const MOST_LOGGED: usize = 8;

pub fn examine(env: &mut Environment, project: &Project) -> Report {
    let mut report = Report::default();
    env.settings = wiring::check(env, project, &mut report);
    for complaint in &env.settings.complaints {
        report.fault(format!("Bad setting: {complaint}"), "correct or remove it");
    }
    if env.settings.reset_at.is_some() && !env.settings.snapshots {
        report.fault(
            "HANDOFF_RESET_AT does nothing while HANDOFF_SNAPSHOTS is off",
            "remove one of them",
        );
    }
    if let Some((_, Some(notice))) = reset::window(env) {
        report.add(Level::Note, notice, None);
    }
    env.or_report(Receipts::read(env));
    binaries::check(env, &mut report);
    stores::check(env, project, &mut report);
    forecast::check(env, project, &mut report);

    let logged =
        env.or_report(faults::recent(env, env.now - TimeDelta::days(7))).unwrap_or_default();
    for fault in env.take_faults() {
        report.error(&fault);
    }
    for fault in logged.iter().rev().take(MOST_LOGGED) {
        report.add(
            Level::Note,
            format!("Logged {}: {}", wording::ago(fault.time, env.now), fault.text),
            None,
        );
    }
    report
}
