//! The two single lines: one for the model about records that it is not given, and one for the user.

use handoff_transcript::text;

use super::{Contents, largest};
use crate::Time;
use crate::choice::{Choice, Mention, Record, Why};
use crate::client::{Cap, Client};
use crate::wording::ago;

const MOST: usize = 400;

impl Record<'_> {
    fn title(self, most: usize) -> String {
        let title = match self {
            Self::Handoff(handoff) => handoff.title(),
            Self::Snapshot(summary) => summary.title.clone(),
        };
        format!("\"{}\"", text::clip(&title, most))
    }

    fn age(self, now: Time) -> String {
        match self {
            Self::Handoff(handoff) => ago(handoff.changed, now),
            Self::Snapshot(summary) => ago(summary.active, now),
        }
    }

    fn id(self) -> String {
        match self {
            Self::Handoff(handoff) => handoff.id.clone(),
            Self::Snapshot(summary) => summary.id(),
        }
    }
}

impl Mention<'_> {
    fn describe(&self, most: usize, branch: Option<&str>) -> String {
        let title = self.record.title(most);
        match (self.why, self.record) {
            (Why::SomeoneElses, Record::Handoff(handoff)) => {
                format!(
                    "the handoff {title}, committed by {}",
                    handoff.committer.as_deref().unwrap_or_default()
                )
            }
            (Why::Running, Record::Handoff(_)) => {
                format!("the handoff {title}, whose session is still running")
            }
            (_, Record::Handoff(_)) => format!("the handoff {title}"),
            (Why::Running, _) => format!("a session that is still running, {title}"),
            (Why::Last, _) => format!("the last session, {title}"),
            (_, Record::Snapshot(summary)) => {
                let elsewhere = summary.branch.as_deref().filter(|&own| Some(own) != branch);
                let place = elsewhere
                    .map(|branch| format!(" on branch {}", text::clip(branch, 40)))
                    .unwrap_or_default();
                format!(
                    "{} session{place}, {title}",
                    if summary.loose_ends.is_empty() { "a" } else { "an unfinished" }
                )
            }
        }
    }
}

pub fn for_model(choice: &Choice, branch: Option<&str>, now: Time) -> Option<String> {
    let line = |shown: usize, title: usize| {
        let named = choice.mentions.iter().take(shown);
        let named = named.map(|mention| {
            format!(
                "{} ({}, id {})",
                mention.describe(title, branch),
                mention.record.age(now),
                mention.record.id()
            )
        });
        let more = (choice.mentions.len() > shown)
            .then(|| format!("and {} more", choice.mentions.len() - shown));
        let id = if let [only] = &choice.mentions[..] { only.record.id() } else { "ID".to_owned() };
        format!(
            "Not loaded: {}. If the user means to continue that work, run `handoff resume {id}`.",
            named.chain(more).collect::<Vec<_>>().join("; ")
        )
    };
    let fits = |line: String| Cap::COMMAND.with(MOST).fits(&line);
    let shown =
        largest(1..=choice.mentions.len().clamp(1, 3), |shown| fits(line(shown, 40))).unwrap_or(1);
    (!choice.mentions.is_empty())
        .then(|| line(shown, largest(20..=100, |title| fits(line(shown, title))).unwrap_or(20)))
}

pub fn for_user(
    choice: &Choice,
    contents: &Contents,
    client: Client,
    branch: Option<&str>,
    now: Time,
) -> Option<String> {
    let handoffs =
        contents.handoffs.iter().map(|(handoff, _)| ("the handoff", Record::Handoff(handoff)));
    let snapshot = contents.snapshot.as_ref().map(|(snapshot, _)| {
        (
            if contents.is_own { "this session's snapshot" } else { "the unfinished session" },
            Record::Snapshot(&snapshot.summary),
        )
    });
    let loaded: Vec<_> = handoffs
        .chain(snapshot)
        .map(|(kind, record)| format!("{kind} {} ({})", record.title(50), record.age(now)))
        .collect();
    let resume = format!("{} resume", client.skill());
    match (choice.stale, choice.mentions.first()) {
        _ if !loaded.is_empty() => Some(format!("Loaded {}.", loaded.join(" and "))),
        (Some(record), _) => {
            let kind =
                if matches!(record, Record::Handoff(_)) { "handoff" } else { "unfinished session" };
            Some(format!(
                "The {kind} {} ({}) is too old to load. {resume} {} brings it back.",
                record.title(50),
                record.age(now),
                record.id()
            ))
        }
        (None, Some(mention)) => Some(format!(
            "Not loaded: {} ({}). {resume} {} loads it.",
            mention.describe(50, branch),
            mention.record.age(now),
            mention.record.id()
        )),
        (None, None) => None,
    }
}
