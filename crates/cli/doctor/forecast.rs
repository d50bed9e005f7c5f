//! What the next session in this project would be given, and why.

use handoff_core::choice::{Choice, Situation, choose};
use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::settings::Load;
use handoff_core::wording::ago;
use handoff_core::{Environment, survey};

use super::Report;

pub fn check(env: &Environment, project: &Project, report: &mut Report) {
    let mut faults = Vec::new();
    let situation = survey::everything(env, project, &mut faults);
    faults.iter().for_each(|fault| report.error(fault));
    let choice = choose(&situation);
    let contents = survey::contents(env, project, &situation, &choice);

    let lines = &mut report.next_session;
    lines.extend(choice.handoff.map(|handoff| {
        let why = if handoff.resumed.is_some() {
            "it was resumed lately"
        } else {
            "it is current and fresh"
        };
        format!(
            "gets the handoff \"{}\" ({}, {}), because {why}",
            handoff.title(),
            handoff.place,
            ago(handoff.changed, env.now)
        )
    }));
    lines.extend(choice.snapshot.map(|snapshot| {
        let ends: Vec<_> = snapshot.loose_ends.iter().map(|end| end.phrase()).collect();
        format!(
            "gets the snapshot \"{}\" ({}), because it is unfinished: {}",
            snapshot.title,
            ago(snapshot.active, env.now),
            ends.join(", ")
        )
    }));
    lines.extend(contents.mention.as_ref().map(|line| format!("is told: {line}")));
    lines.push(match contents.compose(Client::Claude.cap(), env.now) {
        Some(briefing) => format!("{} characters in all", briefing.chars().count()),
        None => format!("gets nothing, because {}", why_nothing(&situation, &choice)),
    });
}

fn why_nothing(situation: &Situation, choice: &Choice) -> String {
    match situation.current() {
        _ if situation.load == Load::Off => "HANDOFF_LOAD is off".into(),
        Some(handoff) => {
            format!(
                "the handoff \"{}\" is stale ({})",
                handoff.title(),
                ago(handoff.changed, situation.now)
            )
        }
        None if choice.stale.is_some() => "the last unfinished session is stale".into(),
        None if situation.done.is_some() => "the last work was marked done".into(),
        None => "there is no fresh handoff or snapshot".into(),
    }
}
