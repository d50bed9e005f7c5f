//! What the next session in this project would be given, and why.

use handoff_core::actions::{Audience, Survey};
use handoff_core::briefing::{Contents, Namer, Occasion};
use handoff_core::client::Client;
use handoff_core::project::Project;
use handoff_core::records::{Kind, Snapshot};
use handoff_core::sys::Environment;
use handoff_core::sys::settings::Load;
use handoff_core::text::wording::ago;
use handoff_core::thread::Thread;
use handoff_core::thread::choice::{Start, choose};

use super::report::Report;

pub fn check(env: &Environment, project: &Project, report: &mut Report) {
    let survey = Survey::catch_up(env, project, None);
    let threads = survey.all_threads(Audience::People);
    // Listing reads only a snapshot's first line.
    for record in threads
        .iter()
        .flat_map(|thread| &thread.records)
        .filter(|record| record.kind() == Kind::Snapshot)
    {
        env.or_report(Snapshot::read(&record.path));
    }
    let choice = choose(&survey.situation(Start::New, &threads));
    let cap = Client::default().cap;
    let card = Namer { env, project }.card(&choice.card, None, cap);
    let lines = &mut report.next_session;
    match choice.whole {
        Some(thread) => {
            let occasion = Occasion { card: card.as_deref(), ..Occasion::usual(cap, env.now) };
            let size =
                Contents::of_thread(env, project, thread, None).briefing(&occasion).chars().count();
            lines.push(format!(
                "gets \"{}\" ({}), because it has {}",
                thread.title,
                ago(thread.active, env.now),
                reasons(thread)
            ));
            lines.push(format!("{size} characters in all"));
        }
        None => lines.push(format!("loads nothing, because {}", why_nothing(env, &threads))),
    }
    lines.extend(choice.card.iter().map(|thread| {
        format!("is told of \"{}\" ({})", thread.title, ago(thread.active, env.now))
    }));
}

fn reasons(thread: &Thread) -> String {
    let handoff = thread.is_handed_off().then_some("a fresh handoff or note");
    Vec::from_iter(handoff.into_iter().chain(thread.loose_ends.iter().map(|end| end.phrase())))
        .join(", ")
}

fn why_nothing(env: &Environment, threads: &[Thread]) -> &'static str {
    let unfinished =
        Vec::from_iter(threads.iter().filter(|thread| thread.is_open() && thread.is_unfinished()));
    match env.settings.load {
        Load::Off => "HANDOFF_LOAD is off",
        Load::Offer => "HANDOFF_LOAD is offer",
        _ if unfinished.is_empty() && threads.iter().any(|thread| thread.is_done) => {
            "the work here was marked done"
        }
        _ if unfinished.is_empty() => "no work is unfinished",
        _ if !unfinished.iter().any(|thread| thread.is_fresh(env.now, env.settings.max_age)) => {
            "all unfinished work is stale"
        }
        _ => "all fresh work is elsewhere, someone else's, or in a running session",
    }
}
