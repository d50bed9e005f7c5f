//! A handoff: Markdown written on purpose, with one comment that says when and where.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use handoff_transcript::text;
use serde::{Deserialize, Serialize};

use crate::{Doing, Result, Time, disk, fingerprint, markdown};

pub const SENSITIVE: &str = "<!-- HIGHLY SENSITIVE. Do not share this file. -->";
const META: &str = "<!-- handoff:v1 ";

pub const MAX_DRAFT: u64 = 1 << 20;
/// Leaves the largest draft room for notes.
pub const MAX_FILE: u64 = 2 << 20;
/// Bounds on the work of reporting drift.
const MAX_CITED: usize = 40;
const MAX_HASHED: u64 = 256 << 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// Each cited file with its hash. Not an object, in which `"token.rs": "1a2b…"` would look like a credential.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<(String, String)>,
}

impl Meta {
    pub fn comment(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default();
        format!("{META}{} -->", json.replace('>', "\\u003e"))
    }

    /// Anyone may have written the comment, and its fields are shown and looked up.
    fn made_safe(mut self) -> Self {
        self.branch = self.branch.map(|branch| text::safe_line(&branch, 200));
        self.head = self.head.filter(|id| {
            (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        });
        self.session = self.session.map(|id| crate::session::key(&id));
        self.files.truncate(MAX_CITED);
        self.files.retain(|(path, _)| stays_inside(path));
        self
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handoff {
    pub path: PathBuf,
    /// What `handoff resume` takes, and its path as a person would write it.
    pub id: String,
    pub place: String,
    /// When it was last changed, or committed.
    pub changed: Time,
    pub resumed: Option<Resumed>,
    /// Who committed it, if that was not this user.
    pub committer: Option<String>,
    pub meta: Meta,
    /// Not masked: a person may have edited the file.
    body: String,
}

/// When, where and by which session `handoff resume` made a handoff current.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resumed {
    pub at: Time,
    pub branch: Option<String>,
    pub session: Option<String>,
}

impl Handoff {
    pub fn read(path: &Path) -> Result<Self> {
        let file = disk::open(path)?;
        let changed = disk::modified(&file.metadata().doing("read", path)?);
        let bytes = disk::read_from(file, MAX_FILE).doing("read", path)?;
        Ok(Self { path: path.to_owned(), changed, ..Self::parse(&bytes) })
    }

    /// Reads only as much as usually holds the title and the comment.
    pub(crate) fn read_start(path: &Path) -> Result<Self> {
        let mut bytes = Vec::with_capacity(4096);
        disk::open(path)?.take(4096).read_to_end(&mut bytes).doing("read", path)?;
        if bytes.len() == 4096 {
            // A credential cut in half would not be recognised.
            bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
            let start = Self::parse(&bytes);
            return if markdown::headings(&start.body).next().is_some() {
                Ok(start)
            } else {
                Self::read(path)
            };
        }
        Ok(Self::parse(&bytes))
    }

    pub fn parse(bytes: &[u8]) -> Self {
        let raw = text::decode(bytes);
        let cleaned = text::clean(&raw);
        let (comment, body) = split_header(&cleaned);
        let body = body.trim_start_matches('\n').trim_end();
        let meta = comment.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| {
            let field = |name: &str| {
                markdown::field(markdown::front_matter(body).0, name).map(str::to_owned)
            };
            Meta {
                branch: field("branch"),
                head: field("git_commit").or_else(|| field("commit")),
                ..Meta::default()
            }
        });
        Self { meta: meta.made_safe(), body: body.to_owned(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    /// What it says, with secrets masked.
    pub fn text(&self) -> String {
        handoff_secrets::mask(&self.body).into_owned()
    }

    pub fn title(&self) -> String {
        title(&self.body)
    }

    /// The time from which its freshness counts.
    pub fn dated(&self) -> Time {
        self.resumed.as_ref().map_or(self.changed, |resumed| self.changed.max(resumed.at))
    }

    /// The time up to which it describes the work. A later note adds a line, not a new description.
    pub fn written(&self) -> Time {
        self.meta.time.map_or(self.changed, |filed| filed.min(self.changed))
    }

    /// When it was resumed, or else written, and by which session.
    pub(crate) fn last_taken_up(&self) -> (Time, Option<&str>) {
        let filed = (self.written(), self.meta.session.as_deref());
        self.resumed.as_ref().map_or(filed, |resumed| (resumed.at, resumed.session.as_deref()))
    }

    /// The project's files that it names.
    pub fn cited(&self, root: &Path) -> Vec<String> {
        if self.meta.time.is_some() {
            self.meta.files.iter().map(|(path, _)| path.clone()).collect()
        } else {
            cited(&self.body, root)
        }
    }
}

/// The JSON of the comment, if there is one, and the text under the lines that filing adds.
pub(crate) fn split_header(text: &str) -> (Option<&str>, &str) {
    let (mut comment, mut rest) = (None, text.trim_start_matches('\u{feff}'));
    loop {
        let start = rest.trim_start();
        let (line, after) = start.split_once('\n').unwrap_or((start, ""));
        match line.trim_end().strip_prefix(META).and_then(|json| json.strip_suffix("-->")) {
            Some(json) => comment = comment.or(Some(json)),
            None if line.trim_end() == SENSITIVE => {}
            None => return (comment, rest),
        }
        rest = after;
    }
}

/// The first heading without its "Handoff:", or else the first line.
pub fn title(body: &str) -> String {
    let (front, rest) = markdown::front_matter(body);
    let heading = markdown::headings(body)
        .next()
        .filter(|&(_, level, _)| level < 7)
        .map(|(.., heading)| heading);
    let first_line =
        || rest.lines().find(|line| !line.trim().is_empty() && !line.starts_with("<!--"));
    let title = heading
        .or_else(|| markdown::field(front, "title"))
        .or_else(first_line)
        .unwrap_or("untitled");
    let label = title
        .get(..7)
        .filter(|start| start.eq_ignore_ascii_case("handoff"))
        .map(|_| title[7..].trim_start());
    let subject = label
        .and_then(|rest| rest.strip_prefix([':', '—', '–', '-']))
        .filter(|subject| !subject.trim().is_empty());
    text::safe_line(subject.unwrap_or(title), 100)
}

/// The words of `text` in lower case, joined by dashes.
pub(crate) fn words(text: &str) -> String {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

/// A title as part of a file name.
pub fn slug(title: &str) -> String {
    let words = words(title);
    let start = &words[..words.floor_char_boundary(60)];
    let whole_words = start
        .rsplit_once('-')
        .filter(|_| start.len() < words.len())
        .map_or(start, |(whole, _)| whole);
    if whole_words.is_empty() { "handoff" } else { whole_words }.to_owned()
}

pub fn is_markdown(name: impl AsRef<Path>) -> bool {
    name.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// The files under `root` that `body` names, in order.
pub(crate) fn cited(body: &str, root: &Path) -> Vec<String> {
    let root_prefix = format!("{}/", root.display());
    let is_boundary = |c: char| c.is_whitespace() || "`'\"()[]<>|,;*#:".contains(c);
    let words = body.split(is_boundary).map(|word| word.trim_end_matches('.'));
    let paths = words.filter(|word| word.contains(['.', '/']) || word.ends_with("file"));
    let paths =
        paths.map(|path| path.strip_prefix(&root_prefix).unwrap_or(path).trim_start_matches("./"));
    let mut seen = BTreeSet::new();
    let candidates = paths
        .filter(|path| {
            stays_inside(path) && !path.starts_with("thoughts/CURRENT") && seen.insert(*path)
        })
        .take(2000);
    candidates.filter(|path| root.join(path).is_file()).take(MAX_CITED).map(str::to_owned).collect()
}

fn stays_inside(path: &str) -> bool {
    path.len() < 300
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// A hash of the file's content that ignores line endings, or of a large file's size and start.
pub(crate) fn hash(path: &Path) -> Option<String> {
    let file = disk::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    let mut bytes = Vec::with_capacity(size.min(MAX_HASHED) as usize + 1);
    file.take(MAX_HASHED).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&b'\r') {
        bytes.retain(|&byte| byte != b'\r');
    }
    if size > MAX_HASHED {
        bytes.extend(size.to_le_bytes());
    }
    Some(fingerprint(bytes, 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_lose_their_label() {
        let cases = [
            ("# Handoff: Fix login", "Fix login"),
            ("# HANDOFF — Fix login", "Fix login"),
            ("# Handoff", "Handoff"),
            ("---\ntitle: \"Fix login\"\n---\ntext", "Fix login"),
            ("\nFix login\nsoon", "Fix login"),
        ];
        for (body, expected) in cases {
            assert_eq!(title(body), expected);
        }
        assert_eq!(slug("../Fix $(login) 登录!"), "fix-login-登录");
    }

    #[test]
    fn the_comment_survives_any_branch_name() {
        let meta = Meta { branch: Some("a-->b".into()), ..Meta::default() };
        let handoff = Handoff::parse(
            format!("\u{feff}{SENSITIVE}\r\n{}\r\n# T\r\n", meta.comment()).as_bytes(),
        );
        assert_eq!((handoff.text().as_str(), handoff.meta), ("# T", meta));
    }

    #[test]
    fn a_comment_cannot_cite_a_file_outside_the_project() {
        let handoff = Handoff::parse(
            br#"<!-- handoff:v1 {"head":"HEAD~1","files":[["../x","1"],["/x","1"],["x","1"]]} -->"#,
        );
        assert_eq!(handoff.meta, Meta { files: vec![("x".into(), "1".into())], ..Meta::default() });
    }
}
