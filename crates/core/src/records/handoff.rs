//! A handoff: Markdown written on purpose, under one comment that says when and where.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::id::{RecordId, SessionId, ThreadId};
use crate::project::SENSITIVE;
use crate::sys::git::Position;
use crate::sys::{Result, disk, paths};
use crate::text::markdown;
use crate::{Time, text};

const META: &str = "<!-- handoff:v1 ";
/// Starts a line that closes a shared handoff in every clone. The time and the text's hash follow.
const DONE: &str = "<!-- handoff:done ";
/// The last line of what `handoff share` prints.
pub const STANDS_ALONE: &str = "<!-- handoff:shared -->";

pub const MAX_DRAFT: u64 = 1 << 20;
/// Leaves the largest draft room for notes.
pub const MAX_FILE: u64 = 2 << 20;
/// Bounds on the work of reporting drift.
const MAX_CITED: usize = 40;
const MAX_HASHED: u64 = 256 << 10;

/// The kinds of record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Handoff,
    /// A handoff that a model wrote because its context was about to go.
    Checkpoint,
    /// What the client wrote when it compacted.
    Summary,
    /// Notes on a thread that has no handoff to hold them.
    Notes,
    Snapshot,
}

/// The comment at the top of a filed handoff.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clone: Option<String>,
    /// The folder of the project that it was written in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// A hash of the text, which dates it however the file is copied, and the last note's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sum: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noted: Option<Time>,
    /// Each cited file with its hash. In an object, `"token.rs": "1a2b…"` would look like a key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<(String, String)>,
}

impl Meta {
    pub fn at(position: Position) -> Self {
        let Position { branch, head, clone } = position;
        Self { branch, head, clone, ..Self::default() }
    }

    pub fn position(&self) -> Position {
        Position { branch: self.branch.clone(), head: self.head.clone(), clone: self.clone.clone() }
    }

    pub fn comment(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default();
        format!("{META}{} -->", json.replace('>', "\\u003e"))
    }

    fn from_front_matter(body: &str) -> Self {
        let front = markdown::front_matter(body).0;
        let field = |name: &str| markdown::field(front, name).map(str::to_owned);
        Self {
            branch: field("branch"),
            head: field("git_commit").or_else(|| field("commit")),
            ..Self::default()
        }
    }

    /// Anyone may have written the comment, and its fields are shown and looked up.
    fn made_safe(mut self) -> Self {
        self.id = self.id.filter(|id| is_hex_id(id));
        self.thread = self.thread.filter(|id| is_hex_id(id));
        self.head = self.head.filter(|id| is_hex_id(id));
        self.kind = self.kind.filter(|&kind| kind != Kind::Snapshot);
        self.branch = self.branch.map(|branch| text::safe_line(&branch, 200));
        self.dir =
            self.dir.map(|dir| text::safe_line(&dir, 200)).filter(|dir| paths::stays_inside(dir));
        self.session = self.session.map(|id| SessionId::new(&id));
        self.files.truncate(MAX_CITED);
        self.files.retain(|(path, _)| paths::stays_inside(path));
        self
    }
}

fn is_hex_id(id: &str) -> bool {
    (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handoff {
    pub meta: Meta,
    /// When its thread was closed, if the file says so and its text has not changed since.
    pub done: Option<Time>,
    /// It came from `handoff share`.
    pub stands_alone: bool,
    /// Not masked, since a person may have edited the file. It leaves only through the mask.
    body: String,
}

impl Handoff {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(&disk::read_text(path, MAX_FILE)?))
    }

    pub fn parse(file: &str) -> Self {
        let cleaned = text::clean(file);
        let (comment, body) = split_header(&cleaned);
        let (marks, text): (Vec<&str>, Vec<&str>) = body
            .split_inclusive('\n')
            .partition(|line| line.starts_with(DONE) || line.starts_with(STANDS_ALONE));
        let text = text.concat();
        let body = text.trim_start_matches('\n').trim_end();
        // With a comment that has been mangled, it is a handoff made by hand.
        let meta = comment.and_then(|line| serde_json::from_str(json_in(line)?).ok());
        let meta = meta.unwrap_or_else(|| Meta::from_front_matter(body));
        let stands_alone = marks.iter().any(|line| line.starts_with(STANDS_ALONE));
        let mut handoff =
            Self { meta: meta.made_safe(), done: None, stands_alone, body: body.to_owned() };
        handoff.done = marks.iter().rev().find_map(|line| {
            let (time, rest) = line.strip_prefix(DONE)?.split_once(' ')?;
            rest.starts_with(&handoff.sum()).then(|| time.parse().ok())?
        });
        handoff
    }

    /// The thread that it names. What `handoff share` printed is known by its title.
    pub fn thread(&self) -> Option<ThreadId> {
        let by_title = || ThreadId::from_seed(&format!("shared {}", text::dashed(&self.title())));
        self.meta.thread.clone().or_else(|| self.stands_alone.then(by_title))
    }

    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    /// What it says, with credentials masked.
    pub fn text(&self) -> String {
        handoff_secrets::mask(&self.body).into_owned()
    }

    pub fn title(&self) -> String {
        markdown::title(&self.body)
    }

    pub fn sum(&self) -> String {
        text::fingerprint(&self.body, 8)
    }

    /// The project's files that it names, relative to `root`.
    pub fn cited(&self, root: &Path) -> Vec<String> {
        if self.meta.time.is_some() {
            return self.meta.files.iter().map(|(path, _)| path.clone()).collect();
        }
        cited(&self.body, root, None)
    }

    /// Whether it is `later` as that was before some edits, and not another job.
    pub fn is_earlier_state_of(&self, later: &Self) -> bool {
        let is_retold = self.meta.time.is_some() && self.title() == later.title();
        self.meta.time == later.meta.time && (is_retold || !self.is_replaced_by(&later.text()))
    }

    /// Whether `later` is about other work. Under the same title, it is if most of this one's text
    /// is gone from it. Under another title, it is if any line is gone. Headings do not count,
    /// since all handoffs from one template share them.
    pub fn is_replaced_by(&self, later: &str) -> bool {
        let later_lines: HashSet<&str> = later.lines().collect();
        let own = self.text();
        let lines = own.lines().filter(|line| !line.starts_with('#') && !line.is_empty());
        let (kept, gone): (Vec<&str>, Vec<&str>) =
            lines.partition(|line| later_lines.contains(line));
        match self.title() {
            title if title == markdown::title(later) => {
                gone.concat().len() > kept.concat().len() + title.len()
            }
            _ => kept.is_empty() || !gone.is_empty(),
        }
    }
}

/// `file` with a line that says when its thread was closed, or with no such line.
pub fn with_done(file: &str, done: Option<Time>) -> String {
    let mut marked: String =
        file.split_inclusive('\n').filter(|line| !line.starts_with(DONE)).collect();
    if let Some(time) = done {
        let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
        let gap = if marked.ends_with('\n') { "" } else { newline };
        let sum = Handoff::parse(file).sum();
        marked += &format!("{gap}{DONE}{time:?} {sum} -->{newline}");
    }
    marked
}

/// The line with the comment, if there is one, and the text under the lines that filing adds.
pub fn split_header(file: &str) -> (Option<&str>, &str) {
    let mut comment = None;
    let mut rest = file.trim_start_matches('\u{feff}');
    loop {
        let start = rest.trim_start();
        let (line, after) = start.split_once('\n').unwrap_or((start, ""));
        let line = line.trim_end();
        if json_in(line).is_some() {
            comment = comment.or(Some(line));
        } else if line != SENSITIVE {
            return (comment, rest);
        }
        rest = after;
    }
}

fn json_in(line: &str) -> Option<&str> {
    line.strip_prefix(META)?.strip_suffix("-->")
}

/// The files under `root` that `body` names, in order. A path is tried from `dir` first.
pub fn cited(body: &str, root: &Path, dir: Option<&str>) -> Vec<String> {
    let root_prefix = format!("{}/", root.display());
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    for word in body.split(ends_a_path).map(|word| word.trim_end_matches('.')) {
        if files.len() == MAX_CITED || seen.len() == 2000 {
            break;
        }
        let may_be_path = word.contains(['.', '/']) || word.ends_with("file");
        if !may_be_path || word.starts_with("thoughts/CURRENT") || !seen.insert(word) {
            continue;
        }
        let from_root = word.strip_prefix(&root_prefix);
        let from_dir = match (dir, from_root) {
            (Some(dir), None) => Some(Path::new(dir).join(word)),
            _ => None,
        };
        let spellings = from_dir.into_iter().chain([from_root.unwrap_or(word).into()]);
        let mut within =
            spellings.filter_map(|path| paths::relative(&paths::normal(&root.join(path)), root));
        files.extend(
            within.find(|path| root.join(path).is_file()).filter(|path| !files.contains(path)),
        );
    }
    files
}

fn ends_a_path(c: char) -> bool {
    c.is_whitespace() || "`'\"()[]<>|,;*#:".contains(c)
}

/// A hash of the file's content that ignores line endings, or of a large file's size and start.
/// `None` if it is gone, or is no longer a file that can be read.
pub fn hash(path: &Path) -> Option<String> {
    let size = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut bytes = vec![0; size.min(MAX_HASHED) as usize];
    std::fs::File::open(path).ok()?.read_exact(&mut bytes).ok()?;
    if bytes.contains(&b'\r') {
        bytes.retain(|&byte| byte != b'\r');
    }
    if size > MAX_HASHED {
        bytes.extend(size.to_le_bytes());
    }
    Some(text::fingerprint(bytes, 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comment_survives_any_branch_name() {
        let meta = Meta { branch: Some("a-->b".into()), ..Meta::default() };
        let handoff =
            Handoff::parse(&format!("\u{feff}{SENSITIVE}\r\n{}\r\n# T\r\n", meta.comment()));
        assert_eq!((handoff.text().as_str(), handoff.meta), ("# T", meta));
    }

    #[test]
    fn a_comment_cannot_point_outside_the_project() {
        let json = r#"{"head":"HEAD~1","dir":"..","files":[["../x","1"],["/x","1"],["x","1"]]}"#;
        let handoff = Handoff::parse(&format!("{META}{json} -->"));
        assert_eq!(handoff.meta, Meta { files: vec![("x".into(), "1".into())], ..Meta::default() });
    }
}
