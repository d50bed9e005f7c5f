//! A card is a few lines that name the threads which were not loaded, so that the model can resume
//! one if the user asks about it. This also writes the line that the user sees at a start.

use super::contents::Contents;
use crate::client::{Cap, Client};
use crate::project::Project;
use crate::records::Author;
use crate::sys::Environment;
use crate::text::{self, wording};
use crate::thread::Thread;

const MOST: usize = 600;
const MOST_FOR_ONE: usize = 400;

/// Names threads as seen from one project.
pub struct Namer<'a> {
    pub env: &'a Environment,
    pub project: &'a Project,
}

impl Namer<'_> {
    /// What sets a thread apart from work that could be loaded here.
    pub fn place(&self, thread: &Thread, limit: usize) -> Vec<String> {
        let here = self.project.position().branch;
        let branch = thread.branch.as_ref().filter(|_| thread.branch != here);
        let dir = (!thread.is_here).then(|| self.project.spell(self.env, &thread.dir));
        let author = match &thread.author {
            Author::User => None,
            Author::Other(name) => Some(format!("committed by {}", text::clip(name, limit))),
            Author::Unknown => thread.handoff().map(|handoff| {
                let path = self.project.spell(self.env, &handoff.path);
                format!("git cannot say who wrote {}", text::clip(&path, limit))
            }),
        };
        let facts = [
            branch.map(|branch| format!("branch {}", text::clip(branch, limit))),
            dir.map(|dir| format!("in {}", Cap::ROOMY.with(limit).tail(&dir))),
            author,
            thread.has_lost_branch.then(|| "finished".to_owned()),
            thread.is_running.then(|| "in a running session".to_owned()),
        ];
        facts.into_iter().flatten().collect()
    }

    fn name(&self, thread: &Thread, limit: usize, with_id: bool) -> String {
        let mut facts = vec![wording::ago(thread.active, self.env.now)];
        facts.extend(self.place(thread, limit.min(50)));
        facts.extend(with_id.then(|| format!("id {}", thread.id)));
        format!("\"{}\" ({})", text::clip(&thread.title, limit), facts.join(", "))
    }

    /// `reply` is the last one in the first thread, if that has just been cleared.
    pub fn card(&self, threads: &[&Thread], reply: Option<&str>, cap: Cap) -> Option<String> {
        let (most, which, id) = match threads {
            [] => return None,
            [only] => (MOST_FOR_ONE, "it", &*only.id),
            _ => (MOST, "one of them", "ID"),
        };
        let card = |limit: usize| {
            let names = threads.iter().map(|thread| self.name(thread, limit, true));
            let mut lines = Vec::from_iter(names.map(|name| format!("- {name}\n")));
            if let Some(reply) = reply {
                let opening = text::safe_line(reply, limit * 3 / 2);
                lines.insert(1, format!("  Its last reply began: {opening}\n"));
            }
            let advice =
                format!("Only if the user's message is about {which}, run `handoff resume {id}`.");
            format!("Earlier work, not loaded:\n{}{advice}", String::from_iter(lines))
        };
        let fitting =
            (2..=20).rev().map(|step| card(step * 5)).find(|card| cap.with(most).fits(card));
        Some(text::defuse(&fitting.unwrap_or_else(|| card(5))))
    }

    /// The line for the user. It names the same threads as the briefing does.
    pub fn line(
        &self,
        whole: Option<(&Thread, &Contents)>,
        card: &[&Thread],
        client: Client,
    ) -> Option<String> {
        let others =
            Vec::from_iter(card.iter().map(|thread| self.name(thread, 50, true))).join("; ");
        let Some((thread, contents)) = whole else {
            let (what, name) = if let [only] = card { ("it", &*only.id) } else { ("one", "ID") };
            let how = format!("say so, or run {} resume {name}", client.skill);
            let offer = format!("Earlier work: {others}. To pick {what} up, {how}.");
            return (!card.is_empty()).then_some(offer);
        };
        let mut line = format!("Say 'continue' to pick up {}.", self.name(thread, 60, false));
        if let Some(step) = contents.next_step() {
            line += &format!(" Next: {}.", step.trim_end_matches('.'));
        }
        let drift = contents.drift.phrases(0);
        if !drift.is_empty() {
            line += &format!(" Drift: {}.", drift.join("; "));
        }
        if !card.is_empty() {
            line += &format!(" Also open: {others}.");
        }
        Some(line)
    }
}
