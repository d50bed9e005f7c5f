//! A thread as one handoff that stands alone, for another machine or another person. Its reader has
//! none of our records or folders, so it has full dates, and no id or local path.

use std::path::{MAIN_SEPARATOR, Path};

use chrono::Local;

use super::contents::Contents;
use super::frame::Occasion;
use super::pack::Page;
use crate::client::Client;
use crate::project::Project;
use crate::records::{Kind, Record, handoff};
use crate::sys::{Environment, Result};
use crate::text::{self, markdown};
use crate::thread::Thread;

/// What a briefing needs around the text where it arrives.
const FRAME: usize = 1200;
/// The snapshots get at least this much room, however long the handoff is.
const LEAST_ROOM: usize = 3000;

const DATELINE: &str = "Last worked on at ";
const STATE: &str = "\n## State of the work\n";

/// The line under the title.
pub fn dateline(thread: &Thread) -> String {
    let date = thread.active.with_timezone(&Local).format("%Y-%m-%d %H:%M:%S %:z");
    let branch = thread.branch.as_ref().map(|name| format!(", on branch `{name}`"));
    format!("{DATELINE}{date}{}.", branch.unwrap_or_default())
}

impl Contents {
    /// A shared handoff has the conversation in it. That is left out where the snapshots from which
    /// it was made are at hand. Elsewhere, the user's words in it outlast later handoffs.
    pub(super) fn settle_shared(
        &mut self,
        env: &Environment,
        project: &Project,
        thread: &Thread,
    ) -> Result<()> {
        let mut records = thread.records.iter();
        let Some(shared) = records.find(|own| own.document().is_some_and(|own| own.stands_alone))
        else {
            return Ok(());
        };
        let has_sources =
            self.snapshots.first().is_some_and(|first| first.header.active < shared.time);
        match self.documents.iter_mut().find(|own| own.record.id == shared.id) {
            Some(own) if has_sources && own.handoff.meta.thread.is_some() => {
                own.text.truncate(own.text.rfind(STATE).unwrap_or(own.text.len()));
            }
            None if !has_sources => {
                self.add(env, project, shared)?;
                self.documents.rotate_right(1);
                self.documents[0].text = users_words(&self.documents[0].text);
                if let Record::Document(_, document) = &mut self.documents[0].record {
                    document.kind = Kind::Notes;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn standing_alone(&self, env: &Environment, project: &Project, thread: &Thread) -> String {
        let mut text = format!("# Handoff: {}\n\n{}\n", thread.title, dateline(thread));
        for document in self.documents.iter().filter(|own| own.record.kind() != Kind::Summary) {
            let body = markdown::without_title(&document.text).trim();
            let undated =
                body.strip_prefix(DATELINE).map(|rest| rest.split_once('\n').unwrap_or_default().1);
            let body = undated.unwrap_or(body);
            text += &format!("\n{}\n", body.trim());
        }
        let cap = Client::default().cap;
        let cap = cap.with(cap.less(FRAME + cap.size(&text)).limit.max(LEAST_ROOM));
        let mut page = Page::default();
        self.add_snapshots(&mut page, &Occasion::usual(cap, env.now), None);
        if !self.snapshots.is_empty() {
            text += &format!("{STATE}{}", page.render(&page.pack(cap, 0)));
        }

        let roots = thread.records.iter().map(|record| &*record.origin.root);
        let mut roots = Vec::from_iter(roots.chain([&*project.root, project.top()]));
        // A worktree may lie within the main one.
        roots.sort_by_key(|root| std::cmp::Reverse(root.as_os_str().len()));
        for root in roots {
            text = without_folder(&text, root, "", ".");
            // Claude Code names its own folders after the project's path.
            let dashed = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            text = text.replace(&format!("/{dashed}/"), "/PROJECT/");
        }
        for record in &thread.records {
            let session = record.session.as_deref().filter(|id| id.len() > 6);
            for id in [&*thread.id, &*record.id].into_iter().chain(session) {
                text = text.replace(id, "ID");
            }
        }
        let text = without_folder(&text, &env.home, "~/", "~");
        format!("{}\n{}", text::safe(&text), handoff::STANDS_ALONE)
    }
}

/// The items of a shared conversation that are the user's.
fn users_words(shared: &str) -> String {
    let items = shared.split("\n- ").filter(|item| item.starts_with("User"));
    let items =
        items.map(|item| format!("- {}\n", item.split("\n\n").next().unwrap_or(item).trim_end()));
    let heading = "## The user's words and rules, from where this work was shared\n";
    heading.to_owned() + &String::from_iter(items)
}

/// `text` with `inside` for each "FOLDER/", and `itself` for each mention of the folder alone.
fn without_folder(text: &str, folder: &Path, inside: &str, itself: &str) -> String {
    let (Some(name), Some(_)) = (folder.to_str(), folder.parent()) else { return text.to_owned() };
    let text = &text.replace(&format!("file://{name}"), name);
    let mut result = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(name) {
        let after = &text[start + name.len()..];
        if text[..start].ends_with(is_in_name) || after.starts_with(is_in_name) || start < done {
            continue;
        }
        let is_inside = after.starts_with(['/', MAIN_SEPARATOR]);
        result.extend([&text[done..start], if is_inside { inside } else { itself }]);
        done = start + name.len() + usize::from(is_inside);
    }
    result + &text[done..]
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}
