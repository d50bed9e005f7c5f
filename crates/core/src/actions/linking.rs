//! A session that is given a thread remembers that thread's titles and files. By those, its later
//! work can be told to belong there or not.

use crate::briefing::{Contents, Work};
use crate::project::Project;
use crate::session::ThreadLink;
use crate::thread::Thread;

/// How many of a thread's files can show that a session has taken it up.
const MAX_LINKED_FILES: usize = 100;

pub fn link_to(project: &Project, thread: &Thread, contents: &Contents) -> ThreadLink {
    let cited = contents.description().map(|document| document.handoff.cited(&project.root));
    let mut files = cited.unwrap_or_default();
    for file in Work(&contents.snapshots).latest(|snapshot| &snapshot.digest.files) {
        if files.len() < MAX_LINKED_FILES && !files.iter().any(|known| known == file) {
            files.push(file.to_owned());
        }
    }
    ThreadLink::new(thread.id.clone(), project.position().branch)
        .with_title(&thread.title)
        .with_title(thread.handoff().map_or(&thread.title, |handoff| &handoff.title))
        .with_files(files.iter().map(String::as_str))
}
