use std::process::ExitCode;

use handoff_core::project::Project;
use handoff_core::sys::Environment;
use handoff_core::text::wording::count;
use handoff_transcript::text;

use crate::doctor::{self, Level};
use crate::ui::{self, BAD, BOLD, GOOD, NOTE, paint};

/// Check the install, and show what the next session here would be given
///
/// Exits with 1 if it finds a fault.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff doctor
  handoff doctor --dir ~/src/app")]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, env: &mut Environment, project: &Project) -> ExitCode {
        let report = doctor::examine(env, project);
        let faults = report.findings.iter().filter(|finding| finding.level == Level::Fault).count();
        if self.json {
            ui::json(&report);
        } else {
            for finding in &report.findings {
                let label = match finding.level {
                    Level::Ok => paint(GOOD, "ok   "),
                    Level::Note => paint(NOTE, "note "),
                    Level::Fault => paint(BAD, "fault"),
                };
                ui::say(format!("{label} {}", text::safe(&finding.text)));
                finding.fix.iter().for_each(|fix| {
                    ui::say(format!("      {} {}", paint(BOLD, "fix:"), text::safe(fix)))
                });
            }
            ui::say(format!(
                "\n{}\n  {}",
                paint(BOLD, "The next session here"),
                report.next_session.join("\n  ")
            ));
            if faults > 0 {
                ui::say(format!("\n{}", paint(BAD, format!("{} found.", count(faults, "fault")))));
            }
        }
        ExitCode::from(u8::from(faults > 0))
    }
}
