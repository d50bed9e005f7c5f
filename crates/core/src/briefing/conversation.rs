//! Both sides of a thread's conversation, in order.

use std::collections::HashSet;

use handoff_transcript::{Entry, Speaker, Stage, Voice};

use super::contents::{Contents, Detail};
use super::pack::{Page, Piece};
use super::worth::{self, Lengths, Message, Priority, WHOLE_REPLY};
use crate::records::handoff::STANDS_ALONE;
use crate::text::abridge::{Blocks, GAP};
use crate::text::{self, wording};

/// How many sessions have a heading of their own.
const HEADED: usize = 3;
/// No cap has room for more of the model's replies than this.
const MOST_REPLIES: usize = 50;
/// A final reply that is shorter than this says little more than "Done".
const REAL_REPLY: usize = 60;
/// How a remark opens that only announces the next tool call.
const ANNOUNCEMENTS: [&str; 7] = ["let me ", "let's ", "now ", "i'll ", "i’ll ", "i'm ", "i’m "];

/// An entry, with the index of its snapshot.
type Line<'s> = (usize, &'s Entry);

/// What comes after an entry. The conversation is weighed from its end.
#[derive(Default)]
struct Later<'s> {
    messages: usize,
    /// Turns that have ended, by a final reply or an interruption.
    turns: usize,
    replies: usize,
    remarks: usize,
    has_request: bool,
    has_reply: bool,
    /// The turn that the entry is in has a final reply.
    is_answered: bool,
    /// Where in the conversation the next remark of this turn is.
    next_remark: Option<usize>,
    texts: HashSet<(&'s str, Option<&'s str>)>,
}

pub fn add(page: &mut Page, contents: &Contents, detail: Detail) {
    let lines = lines(contents, detail);
    let first_plan = contents.snapshots.first().and_then(|first| first.digest.plan.as_ref());
    let began_with_plan = first_plan.is_some_and(|plan| plan.is_goal);
    let first_request =
        lines.iter().position(|(_, entry)| entry.is_request()).filter(|_| !began_with_plan);
    let is_full = detail == Detail::Full;
    let described_until = contents.described_until();
    let mut later = Later::default();
    let mut pieces = Vec::new();
    for (index, &(_, entry)) in lines.iter().enumerate().rev() {
        let is_covered = entry.at.is_some() && entry.at <= described_until;
        pieces.push(match entry.speaker {
            _ if is_full => Piece::new(Priority::Words.worth(), item(&label(entry), &entry.text)),
            Speaker::User(_) => later.message(entry, first_request == Some(index), is_covered),
            // A reply that repeats what `handoff share` printed says nothing new.
            _ if is_covered || entry.text.contains(STANDS_ALONE) => Piece::default(),
            Speaker::Agent(Stage::MidTurn) if detail == Detail::Lean => Piece::default(),
            Speaker::Agent(Stage::MidTurn) => later.remark(entry, page.next_number() + index),
            _ => later.reply(entry, detail),
        });
    }
    let headings =
        Vec::from_iter((0..contents.snapshots.len()).map(|own| heading_of(contents, own)));
    let mut heading = "";
    for (&(session, _), piece) in lines.iter().zip(pieces.into_iter().rev()) {
        if headings[session] != heading {
            heading = &headings[session];
            page.section(heading);
        }
        page.add(piece);
    }
}

/// What was said, or in full detail every entry. A fork repeats its parent's, and version 1 handed
/// words down, so what an earlier snapshot has is left out.
fn lines(contents: &Contents, detail: Detail) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    let mut known = HashSet::new();
    for (session, snapshot) in contents.snapshots.iter().enumerate() {
        let previous = lines.iter().rev().take_while(|(own, _)| own + 1 == session);
        known.extend(previous.map(|(_, entry)| (entry.at, &*entry.text)));
        for (index, entry) in snapshot.digest.entries.iter().enumerate() {
            let is_wanted = match entry.speaker {
                Speaker::User(_) | Speaker::Agent(_) => true,
                Speaker::Edit | Speaker::Plan => false,
                _ => detail == Detail::Full,
            };
            let is_undated = entry.at.is_none() && index >= snapshot.digest.handed_down;
            if is_wanted && (is_undated || !known.contains(&(entry.at, &*entry.text))) {
                lines.push((session, entry));
            }
        }
    }
    lines
}

impl<'s> Later<'s> {
    fn message(&mut self, words: &'s Entry, is_first: bool, is_covered: bool) -> Piece<'static> {
        let is_latest = words.is_request() && !std::mem::replace(&mut self.has_request, true);
        let is_repeat = !self.texts.insert((&words.text, words.about.as_deref()));
        // A short message is cheap to keep, and may be a rule in any language.
        let is_short = words.text.chars().nth(36).is_none();
        let kind = match words {
            _ if is_first || (is_latest && !is_covered) => Message::Request,
            _ if is_repeat || words.is_acknowledgement() => Message::Filler,
            _ if words.is_rule() => Message::Rule,
            _ if is_covered => Message::Covered,
            _ if is_short || words.is_correction() => Message::Correction,
            _ => Message::Other,
        };
        let lengths = worth::message(kind, self.messages);
        self.messages += 1;
        // Any other message may have been typed while the turn went on.
        if words.voice() == Some(Voice::Interruption) {
            (self.is_answered, self.next_remark) = (false, None);
            self.turns += 1;
        }
        let is_labelled = is_latest && !is_first && words.about.is_none();
        let label = if is_labelled { "User (latest request)".to_owned() } else { label(words) };
        let blocks = Blocks::of(&words.text);
        Piece::of_lengths(lengths, words.text.len(), |limit| {
            item(&label, &with_rules(blocks.with_end(limit), words, &blocks, kind))
        })
    }

    fn reply(&mut self, reply: &Entry, detail: Detail) -> Piece<'static> {
        let is_final = reply.stage() == Some(Stage::Final);
        let is_last = is_final && !std::mem::replace(&mut self.has_reply, true);
        let age = if is_final { self.replies } else { self.replies + 2 };
        // "Done." and an answer to a notice do not take the place of one of the last two replies.
        self.replies += usize::from(is_final && (reply.text.len() >= REAL_REPLY || age >= 2));
        self.is_answered = true;
        self.turns += 1;
        let lengths = match detail {
            Detail::Lean if is_last => worth::reply_beside_summary(),
            Detail::Usual if age < MOST_REPLIES => worth::reply(age),
            _ => Vec::new(),
        };
        shortened(if is_last { "Agent (last reply)".into() } else { label(reply) }, reply, lengths)
    }

    /// A remark is shown only with the later ones of its turn, which may correct it.
    fn remark(&mut self, remark: &Entry, number: usize) -> Piece<'static> {
        let is_the_very_last = self.turns == 0 && self.remarks == 0;
        let is_empty_talk = only_announces(&remark.text) && !is_the_very_last;
        if self.is_answered || self.remarks > MOST_REPLIES || is_empty_talk {
            return Piece::default();
        }
        let lengths = worth::remark(self.remarks, self.turns);
        self.remarks += 1;
        shortened(label(remark), remark, lengths).only_with(self.next_remark.replace(number))
    }
}

fn only_announces(remark: &str) -> bool {
    let opening = text::clip(remark, 12).to_lowercase();
    let is_one_sentence = remark.len() < 160 && !remark.contains(". ") && !remark.contains('\n');
    is_one_sentence
        && (remark.ends_with(':') || ANNOUNCEMENTS.iter().any(|own| opening.starts_with(own)))
}

fn shortened(label: String, entry: &Entry, lengths: Lengths) -> Piece<'static> {
    let blocks = Blocks::of(if lengths.is_empty() { "" } else { &entry.text });
    let extract = |limit: usize| match blocks.least_whole() {
        Some(least) if limit < WHOLE_REPLY => blocks.with_conclusion(limit.max(least)),
        _ => blocks.with_end(limit),
    };
    Piece::of_lengths(lengths, entry.text.len(), |limit| item(&label, &extract(limit)))
}

/// A shortened message, with the standing orders that it has lost.
fn with_rules(mut short: String, words: &Entry, blocks: &Blocks, kind: Message) -> String {
    if matches!(kind, Message::Request | Message::Rule) && short.contains("[…") {
        let is_free =
            |rule: &&str| blocks.free_paragraphs().any(|paragraph| paragraph.contains(rule));
        for rule in words.rules().filter(is_free).take(3) {
            if !short.contains(rule) {
                short = format!("{} {GAP} {rule} {GAP}", short.trim_end_matches(GAP).trim_end());
            }
        }
    }
    short
}

fn label(entry: &Entry) -> String {
    match (entry.speaker, entry.about.as_deref()) {
        (Speaker::User(Voice::Refusal), Some(about)) => format!("User (refusing {about})"),
        (Speaker::User(Voice::Interruption), Some(about)) => {
            format!("User (interrupting, to \"{about}\")")
        }
        (Speaker::User(_), Some(about)) => format!("User (to \"{about}\")"),
        (Speaker::User(Voice::Interruption), None) => "User (interrupting)".to_owned(),
        (Speaker::User(Voice::Approval), None) => "User (approving a tool call)".to_owned(),
        (Speaker::User(_), None) => "User".to_owned(),
        (Speaker::Agent(Stage::MidTurn), _) => "Agent (mid-turn)".to_owned(),
        (Speaker::Agent(Stage::AfterNotice), _) => "Agent (after a background notice)".to_owned(),
        (Speaker::Subagent, _) => "Subagent".to_owned(),
        (Speaker::FailedCommand, Some(command)) => format!("Ran `{command}`, which failed"),
        (_, Some(command)) => format!("Ran `{command}`"),
        (_, None) => "Agent".to_owned(),
    }
}

/// Further lines are indented, so that a pasted heading cannot pass for one of the briefing's own.
pub fn item(label: &str, text: &str) -> String {
    let separator = if text.is_empty() { "" } else { ": " };
    format!("- {}\n", [label, separator, text].concat().replace('\n', "\n  "))
}

fn heading_of(contents: &Contents, session: usize) -> String {
    let header = &contents.snapshots[session].header;
    let (client, until) = (header.client.name, || wording::date(header.active));
    match contents.snapshots.len() - session {
        _ if contents.snapshots.len() == 1 => "\n## Conversation\n".to_owned(),
        ..=HEADED => format!("\n## Conversation in {client}, until {}\n", until()),
        _ => "\n## Conversation in earlier sessions\n".to_owned(),
    }
}
