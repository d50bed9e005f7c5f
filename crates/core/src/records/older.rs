//! Turns the snapshots of format versions 1 and 2 into today's, as they are read.
//!
//! Both kept the conversation in the JSON. Version 1 had no threads: a snapshot named the session
//! that it continued, and held a copy of the user's words from that session and those before it.

use std::collections::HashMap;

use handoff_transcript::{Entry, Masked, Speaker, Stage, Voice};
use serde::Deserialize;

use super::record::Record;
use super::snapshot::Snapshot;
use crate::Time;
use crate::id::ThreadId;

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldSnapshot {
    digest: OldDigest,
    earlier: Vec<OldDigest>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldDigest {
    words: Vec<OldMessage>,
    replies: Vec<OldMessage>,
    /// Version 1 kept only the last reply, and any later one to a background notice.
    reply: Option<Masked>,
    afterword: Option<Masked>,
    last_calls: Vec<Masked>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldMessage {
    text: Masked,
    voice: Option<Voice>,
    stage: Option<Stage>,
    about: Option<Masked>,
    order: usize,
    at: Option<Time>,
}

/// `json` is the second line of the file.
pub(super) fn snapshot(json: &[u8]) -> serde_json::Result<Snapshot> {
    let mut snapshot: Snapshot = serde_json::from_slice(json)?;
    let OldSnapshot { digest: old, earlier } = serde_json::from_slice(json)?;
    let mut messages = Vec::from_iter(old.words.into_iter().chain(old.replies));
    messages.sort_by_key(|message| message.order);

    let digest = &mut snapshot.digest;
    let handed_down = earlier.into_iter().flat_map(|earlier| earlier.words);
    digest.entries.extend(handed_down.map(|words| Entry { at: None, ..entry(words) }));
    digest.handed_down = digest.entries.len();
    digest.entries.extend(messages.into_iter().map(entry));
    digest.prompts = digest.words().count();
    let at = digest.active;
    for (text, stage) in [(old.reply, Stage::Final), (old.afterword, Stage::AfterNotice)] {
        digest.entries.extend(text.map(|text| Entry::new(Speaker::Agent(stage), at, text)));
    }

    // These go into the timeline so that a search finds them.
    let checks = digest.checks.iter().map(|check| (&check.command, &check.lines[..]));
    for (command, lines) in digest.runs.iter().map(|run| (&run.command, &[][..])).chain(checks) {
        let lines = Vec::from_iter(lines.iter().map(|line| &**line)).join("\n");
        let entry = Entry::new(Speaker::Command, at, Masked::text(lines, usize::MAX));
        digest.entries.push(Entry { about: Some(command.clone()), ..entry });
    }
    let files = digest.files.iter().map(|file| (Speaker::Edit, file));
    let tasks = digest.tasks.iter().map(|task| &task.subject);
    let plans =
        digest.plan.iter().map(|plan| &plan.text).chain(tasks).map(|text| (Speaker::Plan, text));
    digest
        .entries
        .extend(files.chain(plans).map(|(speaker, text)| Entry::new(speaker, at, text.clone())));
    for call in old.last_calls {
        digest.entries.push(Entry {
            about: Some(call),
            ..Entry::new(Speaker::Command, at, Masked::default())
        });
    }
    Ok(snapshot)
}

fn entry(message: OldMessage) -> Entry {
    let speaker = match message.voice {
        Some(voice) => Speaker::User(voice),
        None => Speaker::Agent(message.stage.unwrap_or(Stage::Final)),
    };
    Entry { speaker, at: message.at, about: message.about, text: message.text }
}

/// Gives each record of version 1 the thread that the first session of its chain started.
pub(super) fn name_threads(records: &mut [Record]) {
    if records.iter().all(|record| record.thread.is_some() || record.session.is_none()) {
        return;
    }
    let links: HashMap<String, (Option<ThreadId>, Option<String>)> = records
        .iter()
        .filter_map(|record| {
            Some((
                record.key.clone(),
                (record.thread.clone(), record.activity()?.continues.clone()),
            ))
        })
        .collect();
    for record in records.iter_mut().filter(|record| record.thread.is_none()) {
        let Some(mut session) = record.session.as_deref() else { continue };
        let mut thread = None;
        for _ in 0..links.len() {
            match links.get(session) {
                Some((Some(named), _)) => thread = Some(named.clone()),
                Some((None, Some(earlier))) => session = earlier,
                _ => break,
            }
        }
        record.thread = Some(thread.unwrap_or_else(|| ThreadId::started_by(session)));
    }
}

/// Keeps, in a new snapshot of a session, what version 1 handed down to it. That is in no
/// transcript of its own.
pub fn keep_handed_down(before: Snapshot, snapshot: &mut Snapshot) {
    let count = before.digest.handed_down;
    snapshot.digest.entries.splice(..0, before.digest.entries.into_iter().take(count));
    snapshot.digest.handed_down = count;
    let header = &mut snapshot.header;
    header.activity.continues = before.header.activity.continues;
    header.activity.is_quick_question = false;
    if header.thread == Some(ThreadId::started_by(&header.key())) {
        header.thread = None;
    }
}
