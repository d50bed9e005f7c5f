//! Adds a dated line of progress to a thread.

use std::path::PathBuf;

use chrono::Utc;

use super::gate::gate;
use super::{Audience, Survey, target};
use crate::id::ThreadId;
use crate::project::{Project, SENSITIVE, Shelf};
use crate::records::{Author, Handoff, Kind, Meta, Record, archive, handoff};
use crate::session::{Membership, Session, ThreadLink};
use crate::sys::disk::{self, Writing};
use crate::sys::{Environment, Error, Result};
use crate::text::{self, markdown, wording};
use crate::thread::Thread;

const HEADING: &str = "Progress notes";

/// Also checks off the list item that has the words in `tick`. Returns the file that was written.
pub fn note(
    env: &Environment,
    project: &Project,
    mut session: Option<&mut Session>,
    note: &str,
    tick: Option<&str>,
) -> Result<PathBuf> {
    if note.trim().is_empty() {
        return Err(Error::refused(
            "the note is empty",
            "say what has changed: handoff note 'Importer done; tests next'",
        ));
    }
    let note = &gate(env, project, session.as_deref(), note)?;
    let link = session.as_deref_mut().map(|session| link_for(env, project, session, tick));
    let survey = Survey::catch_up(env, project, session.as_deref());
    let threads = survey.all_threads(Audience::of(session.as_deref()));
    let in_hand = match &link {
        Some(link) => threads.iter().find(|thread| thread.id == link.thread),
        None => target::in_hand(&survey, &threads),
    };
    let thread = in_hand.cloned().unwrap_or_else(|| Thread {
        id: link.as_ref().map_or(new_thread(env, project, &threads), |link| link.thread.clone()),
        branch: project.position().branch,
        ..Thread::default()
    });

    let line = format!(
        "- {}: {}\n",
        wording::date(env.now),
        text::clean(note.trim()).replace('\n', "\n  ")
    );
    let path = match thread.handoff().filter(|handoff| can_hold_notes(handoff)) {
        Some(handoff) => add_to_handoff(env, project, handoff, &line, tick)?,
        None if tick.is_some() => {
            return Err(Error::refused(
                "this work has no handoff of yours with a list to check off",
                "leave out --tick",
            ));
        }
        None => add_to_notes(env, project, &thread, &line)?,
    };
    // The note is written, so nothing after this may make the command fail.
    if let Some((session, link)) = session.zip(link) {
        env.or_report(session.update(env, |session| {
            if tick.is_some() || link.thread == session.own_thread() {
                session.join(link);
            } else {
                session.join_tentatively(link);
            }
        }));
    }
    Ok(path)
}

/// The thread for a note where none is open. Notes that race one another all arrive at the same id.
fn new_thread(env: &Environment, project: &Project, threads: &[Thread]) -> ThreadId {
    let closed = threads.iter().filter(|thread| thread.is_done).count();
    ThreadId::from_seed(&format!("notes {} {closed}", project.id_seed(env)))
}

/// A note goes to the thread that the session was given, unless its edits show that it has turned
/// to other work. Checking off a step of that thread's handoff shows that it has not.
fn link_for(
    env: &Environment,
    project: &Project,
    session: &mut Session,
    tick: Option<&str>,
) -> ThreadLink {
    let snapshot = super::catch_up_own(env, project, session);
    let has_edits = snapshot.is_some_and(|snapshot| !snapshot.digest.files.is_empty());
    match (&session.part.membership, &session.part.offered) {
        (Membership::Joined(link) | Membership::Tentative(link), _) => link.clone(),
        (_, Some(link)) if tick.is_some() || !has_edits => link.clone(),
        _ => ThreadLink::new(session.own_thread(), project.position().branch),
    }
}

/// A note is not added to someone else's handoff, or to one that is not in UTF-8.
fn can_hold_notes(handoff: &Record) -> bool {
    let is_utf8 = || {
        disk::read(&handoff.present_path(), handoff::MAX_FILE)
            .is_ok_and(|bytes| str::from_utf8(&bytes).is_ok())
    };
    *handoff.author() == Author::User && is_utf8()
}

fn add_to_handoff(
    env: &Environment,
    project: &Project,
    handoff: &Record,
    line: &str,
    tick: Option<&str>,
) -> Result<PathBuf> {
    project.make_store(env)?;
    let store = &handoff.origin.store;
    let _lock = store.lock()?;
    let path = handoff.present_path();
    let mut file = String::from_utf8_lossy(&disk::read(&path, handoff::MAX_FILE)?).into_owned();
    if let Some(words) = tick {
        check_off(&mut file, words)?;
    }
    Writing::like(&path).dated(Utc::now()).write(&path, appended(file, line)?)?;
    env.or_report(archive::copy(env, store, &path, &handoff.key));
    Ok(path)
}

fn add_to_notes(
    env: &Environment,
    project: &Project,
    thread: &Thread,
    line: &str,
) -> Result<PathBuf> {
    let own = project.make_store(env)?;
    let store = thread.newest(Kind::Notes).map_or(own, |notes| &notes.origin.store);
    let _lock = store.lock()?;
    let usual = || store.shelf(Shelf::Archive).join(format!("notes-{}.md", thread.id));
    let path = thread.newest(Kind::Notes).map_or_else(usual, |notes| notes.path.clone());
    let file = disk::if_present(disk::read_text(&path, handoff::MAX_FILE))?.unwrap_or_else(|| {
        let meta = Meta {
            time: Some(env.now),
            kind: Some(Kind::Notes),
            thread: Some(thread.id.clone()),
            branch: thread.branch.clone(),
            ..Meta::default()
        };
        format!("{SENSITIVE}\n{}\n## {HEADING}\n", meta.comment())
    });
    Writing::private().dated(Utc::now()).write(&path, appended(file, line)?)?;
    Ok(path)
}

/// `file` with `line` under its last heading, and its comment brought up to date.
fn appended(mut file: String, line: &str) -> Result<String> {
    let has_heading =
        markdown::headings(&file).last().is_some_and(|(.., heading)| heading == HEADING);
    let gap = if file.ends_with('\n') { "" } else { "\n" };
    let added =
        if has_heading { format!("{gap}{line}") } else { format!("{gap}\n## {HEADING}\n{line}") };
    file += &if file.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    if file.len() as u64 > handoff::MAX_FILE {
        let problem =
            format!("the note would take the handoff over {} MB", handoff::MAX_FILE >> 20);
        return Err(Error::refused(problem, "file a new handoff instead"));
    }
    let parsed = Handoff::parse(&file);
    let (Some(comment), Some(_)) = (handoff::split_header(&file).0, parsed.meta.time) else {
        return Ok(file);
    };
    let meta = Meta { sum: Some(parsed.sum()), noted: Some(Utc::now()), ..parsed.meta };
    Ok(file.replacen(comment, &meta.comment(), 1))
}

fn check_off(file: &mut String, words: &str) -> Result<()> {
    let wanted = words.to_lowercase();
    let open = markdown::items(file)
        .filter(|(_, item)| !item.is_checked() && item.text.to_lowercase().contains(&wanted))
        .map(|(end, item)| end - item.text.len() - item.checkbox.len()..end - item.text.len());
    let open = Vec::from_iter(open);
    let [checkbox] = &open[..] else {
        let problem = format!("{} open items have \"{words}\" in them", open.len());
        return Err(Error::refused(
            problem,
            "give words that only one list item has; `handoff show` prints the list",
        ));
    };
    file.replace_range(checkbox.clone(), "[x] ");
    Ok(())
}
