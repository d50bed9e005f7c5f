//! Chooses the thread for a start, and writes the briefing for the model and the line for the user.

use super::{Answer, HookCall};
use crate::actions::{Audience, Depth, Survey, link_to};
use crate::briefing::{Contents, Detail, Namer, Occasion};
use crate::records::{Kind, archive};
use crate::session::{Cycle, Session, ThreadLink};
use crate::thread::Thread;
use crate::thread::choice::{Choice, Start, choose};

/// What a session is told, and what it may then take up.
#[derive(Default)]
pub struct Briefing {
    pub answer: Answer,
    pub offered: Option<ThreadLink>,
}

pub fn brief(
    call: &HookCall,
    survey: &Survey,
    session: Option<&Session>,
    start: Start,
) -> Briefing {
    let env = call.env;
    let project = survey.project;
    let namer = Namer { env, project };
    let compacted = match start {
        Start::Nothing => return Briefing::default(),
        Start::Compaction { .. } => session,
        _ => None,
    };
    let is_of_any_age = matches!(start, Start::ClearOfColdResume(_) | Start::Resume { .. });
    let depth = if is_of_any_age { Depth::All } else { Depth::Recent };
    let threads = survey.threads(
        depth,
        match compacted {
            // A session that no hook has described is known by its snapshot alone.
            Some(session) if session.attended.is_none() => Audience::Everyone,
            _ => Audience::of(session),
        },
    );
    let choice = choose(&survey.situation(start.clone(), &threads));
    let card = card(call, &namer, &choice, &start);

    let Some((thread, contents)) = whole(call, survey, &choice, compacted) else {
        let to_user = namer.line(None, &choice.card, call.client);
        return Briefing { answer: Answer { to_model: card, to_user, plain: None }, offered: None };
    };
    let own_handoff = thread.handoff().filter(|handoff| handoff.origin.store == project.store);
    env.or_report(archive::refresh(env, project, own_handoff.into_iter()));

    let has_clients_summary = compacted.is_some_and(|session| !session.cycle.is_reset());
    let briefing = contents.briefing(&Occasion {
        cap: call.client.cap,
        detail: if has_clients_summary { Detail::Lean } else { Detail::Usual },
        is_own: compacted.is_some(),
        card: card.as_deref(),
        now: env.now,
    });
    let to_user = match compacted {
        Some(_) => None,
        None => namer.line(Some((&thread, &contents)), &choice.card, call.client),
    };
    let answer = Answer { to_model: Some(briefing), to_user, plain: None };
    Briefing { answer, offered: Some(link_to(project, &thread, &contents)) }
}

/// After `/clear`, the card has the opening of the last reply.
fn card(call: &HookCall, namer: &Namer, choice: &Choice, start: &Start) -> Option<String> {
    let cleared = match (start, choice.card.first()) {
        (Start::Clear { thread: Some(own), .. }, Some(thread)) if thread.id == *own => {
            Contents::as_stored(call.env, namer.project, thread, None)
        }
        _ => Contents::default(),
    };
    namer.card(&choice.card, cleared.last_reply(), call.client.cap)
}

/// The thread that was chosen, if any of it can be read.
fn whole(
    call: &HookCall,
    survey: &Survey,
    choice: &Choice,
    compacted: Option<&Session>,
) -> Option<(Thread, Contents)> {
    let mut thread = choice.whole?.clone();
    survey.recheck_loose_ends(&mut thread);
    if let Some(session) = compacted {
        drop_outdated(&mut thread, &session.cycle);
    }
    let mut contents = Contents::of_thread(call.env, survey.project, &thread, choice.beside);
    if let Some(session) = compacted {
        contents.add_earlier_words(call.env, survey.project, session);
    }
    (!contents.is_empty()).then_some((thread, contents))
}

/// The client has just given its own summary, which makes any older checkpoint out of date.
fn drop_outdated(thread: &mut Thread, cycle: &Cycle) {
    thread.records.retain(|record| match record.kind() {
        Kind::Snapshot => true,
        Kind::Checkpoint | Kind::Summary => cycle.checkpoint() == Some(&record.id),
        Kind::Handoff | Kind::Notes => !thread.is_done,
    });
}
