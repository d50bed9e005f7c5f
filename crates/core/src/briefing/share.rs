//! A thread as one handoff that stands alone, for another machine or another person. Its reader has
//! none of our records or folders, so it has full dates, and no id or local path.

use std::path::{MAIN_SEPARATOR, Path};

use chrono::Local;

use super::pack::Page;
use super::{Contents, Detail, Occasion};
use crate::client::Client;
use crate::project::Project;
use crate::records::{Kind, handoff};
use crate::sys::Environment;
use crate::text::{self, markdown};
use crate::thread::Thread;

/// What a briefing needs around the text where it arrives.
const FRAME: usize = 1200;
/// The snapshots get at least this much room, however long the handoff is.
const LEAST_ROOM: usize = 3000;

impl Contents {
    pub fn standing_alone(&self, env: &Environment, project: &Project, thread: &Thread) -> String {
        let date = thread.active.with_timezone(&Local).format("%Y-%m-%d %H:%M %:z");
        let branch = thread.branch.as_ref().map(|name| format!(", on branch `{name}`"));
        let mut text = format!(
            "# Handoff: {}\n\nLast worked on at {date}{}.\n",
            thread.title,
            branch.unwrap_or_default()
        );
        for document in self.documents.iter().filter(|own| own.record.kind != Kind::Summary) {
            text += &format!("\n{}\n", markdown::without_title(&document.text).trim());
        }
        let cap = Client::default().cap;
        let cap = cap.with(cap.less(FRAME + cap.size(&text)).limit.max(LEAST_ROOM));
        let occasion =
            Occasion { cap, detail: Detail::Usual, is_own: false, card: None, now: env.now };
        let mut page = Page::default();
        self.add_snapshots(&mut page, &occasion, None);
        if !self.snapshots.is_empty() {
            text += &format!("\n## State of the work\n{}", page.render(&page.pack(cap, 0)));
        }

        let roots = thread.records.iter().map(|record| &*record.place.root);
        let mut roots = Vec::from_iter(roots.chain([&*project.root, project.top()]));
        // A worktree may lie within the main one.
        roots.sort_by_key(|root| std::cmp::Reverse(root.as_os_str().len()));
        for root in roots {
            text = without_folder(&text, root, "", ".");
        }
        let text = without_folder(&text, &env.home, "~/", "~");
        format!("{}\n{}", text::safe(&text), handoff::STANDS_ALONE)
    }
}

/// `text` with `inside` for each "FOLDER/", and `itself` for each mention of the folder alone.
fn without_folder(text: &str, folder: &Path, inside: &str, itself: &str) -> String {
    let (Some(name), Some(_)) = (folder.to_str(), folder.parent()) else { return text.to_owned() };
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
