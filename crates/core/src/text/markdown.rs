//! The outline of a Markdown text. Only headings matter here, so this reads lines and builds no
//! tree.

/// A section lies within the one before it that has a lesser level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What comes before the first heading.
    Preamble,
    Heading(usize),
    /// A line in bold, or a few words with a colon, that stands in for a heading.
    Label,
}

impl Level {
    /// The levels that a heading can have.
    pub fn outermost_first() -> impl Iterator<Item = Self> {
        (1..=6).map(Self::Heading).chain([Self::Label])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Section<'a> {
    pub level: Level,
    pub heading: &'a str,
    /// The heading and all that follows, up to the next heading of any level.
    pub text: &'a str,
}

/// The YAML front matter and what follows it.
pub fn front_matter(text: &str) -> (&str, &str) {
    let Some(rest) = text.strip_prefix("---\n") else { return ("", text) };
    let is_field = rest
        .lines()
        .next()
        .and_then(|line| line.split_once(':'))
        .is_some_and(|(name, _)| !name.contains(' '));
    match rest.find("\n---") {
        Some(end) if is_field => text.split_at(
            rest[end + 1..].find('\n').map_or(text.len(), |line_end| 4 + end + 1 + line_end + 1),
        ),
        _ => ("", text),
    }
}

/// The value of a top-level field of front matter.
pub fn field<'a>(front_matter: &'a str, name: &str) -> Option<&'a str> {
    let value = front_matter.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

/// The sections in order. Joined, they are `text`.
pub fn sections(text: &str) -> impl Iterator<Item = Section<'_>> {
    let mut headings = headings(text).peekable();
    let lead_end = headings.peek().map_or(text.len(), |&(start, ..)| start);
    let lead = (lead_end > 0).then(|| Section {
        level: Level::Preamble,
        heading: "",
        text: &text[..lead_end],
    });
    lead.into_iter().chain(std::iter::from_fn(move || {
        let (start, level, heading) = headings.next()?;
        Some(Section {
            level,
            heading,
            text: &text[start..headings.peek().map_or(text.len(), |&(next, ..)| next)],
        })
    }))
}

/// Where each heading starts, its level and its words.
pub fn headings(text: &str) -> impl Iterator<Item = (usize, Level, &str)> {
    let (front, rest) = front_matter(text);
    let mut lines = rest.split_inclusive('\n').peekable();
    let mut at = front.len();
    let mut fence = Fence::default();
    let mut after_gap = true;
    std::iter::from_fn(move || {
        while let Some(line) = lines.next() {
            let start = at;
            let stands_alone = after_gap;
            at += line.len();
            after_gap = line.trim().is_empty();
            if fence.covers(line) || after_gap || line.starts_with("    ") || line.starts_with('\t')
            {
                continue;
            }
            let next = lines.peek().map_or("", |next| next.trim());
            if let Some((level, heading)) = heading(line.trim(), next, stands_alone) {
                after_gap = true;
                return Some((start, level, heading));
            }
        }
        None
    })
}

pub(super) fn heading<'a>(
    line: &'a str,
    next: &str,
    stands_alone: bool,
) -> Option<(Level, &'a str)> {
    let words = line.trim_start_matches('#');
    let is_underlined = |mark: char| next.len() >= 3 && next.chars().all(|c| c == mark);
    let is_plain = stands_alone
        && line.len() <= 120
        && !line.starts_with(['-', '|', '>', '<', '='])
        && !line.starts_with("* ");
    let bold = line
        .trim_end_matches(':')
        .strip_prefix("**")
        .and_then(|rest| rest.strip_suffix("**"))
        .filter(|inner| !inner.contains("**"));
    match line.len() - words.len() {
        level @ 1..=6 if words.starts_with([' ', '\t', '\u{a0}']) => Some((
            Level::Heading(level),
            words.trim_matches(|c: char| c == '#' || c.is_whitespace()),
        )),
        _ if !is_plain => None,
        _ if is_underlined('=') => Some((Level::Heading(1), line)),
        _ if is_underlined('-') => Some((Level::Heading(2), line)),
        _ => bold
            .or(line.strip_suffix(':').filter(|label| label.len() <= 30))
            .map(|label| (Level::Label, label.trim_end_matches(':'))),
    }
}

/// The first heading without its "Handoff:", or else the first line. It is masked.
pub fn title(text: &str) -> String {
    let (front, rest) = front_matter(text);
    let heading = headings(text)
        .next()
        .filter(|&(_, level, _)| level != Level::Label)
        .map(|(.., words)| words);
    let first_line = rest.lines().find(|line| !line.trim().is_empty() && !line.starts_with("<!--"));
    let title = heading.or(field(front, "title")).or(first_line).unwrap_or("untitled");
    super::safe_line(without_label(title).unwrap_or(title), 100)
}

/// `text` without its front matter, and without the title that opens it.
pub fn without_title(text: &str) -> &str {
    let rest = front_matter(text).1.trim_start();
    match rest.strip_prefix("# ") {
        Some(titled) => titled.split_once('\n').map_or("", |(_, body)| body),
        None => rest,
    }
}

fn without_label(title: &str) -> Option<&str> {
    let (label, rest) = title.split_at_checked("handoff".len())?;
    let subject = rest.trim_start().strip_prefix([':', '—', '–', '-'])?;
    (label.eq_ignore_ascii_case("handoff") && !subject.trim().is_empty()).then_some(subject)
}

/// One item of a list.
pub struct Item<'a> {
    pub indent: usize,
    /// Its checkbox with the space after it, or `""`.
    pub checkbox: &'a str,
    pub text: &'a str,
}

impl<'a> Item<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let (marker, rest) = line.trim_start().split_once(char::is_whitespace)?;
        let is_number =
            marker.strip_suffix(['.', ')']).is_some_and(|own| own.parse::<u16>().is_ok());
        let rest = rest.trim_start_matches([' ', '\t']);
        let has_box = ["[ ] ", "[x] ", "[X] "].iter().any(|checkbox| rest.starts_with(checkbox));
        let (checkbox, text) = rest.split_at(if has_box { "[ ] ".len() } else { 0 });
        let indent = line.len() - line.trim_start().len();
        (is_number || matches!(marker, "-" | "*" | "+")).then_some(Self { indent, checkbox, text })
    }

    pub fn is_open(&self) -> bool {
        !self.checkbox.is_empty() && !self.is_checked()
    }

    pub fn is_checked(&self) -> bool {
        self.checkbox.contains(['x', 'X'])
    }
}

/// The list items of `text` that are not in code, each with the place at which its line ends.
pub fn items(text: &str) -> impl Iterator<Item = (usize, Item<'_>)> {
    let mut fence = Fence::default();
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        if fence.covers(line) { None } else { Some((end, Item::of(line)?)) }
    })
}

/// Follows fenced code, in which `#` starts a comment and not a heading.
#[derive(Default)]
pub struct Fence<'a> {
    pub open: Option<&'a str>,
}

impl<'a> Fence<'a> {
    /// How things stand at the end of `text`.
    pub fn after(text: &'a str) -> Self {
        let mut fence = Self::default();
        text.lines().for_each(|line| _ = fence.covers(line));
        fence
    }

    /// Takes the next line, and says whether it is part of a fenced block.
    pub fn covers(&mut self, line: &'a str) -> bool {
        let item = Item::of(line).filter(|_| self.open.is_none());
        let line = item.map_or(line, |item| item.text).trim();
        let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let marks = &line[..line.len() - rest.len()];
        match self.open {
            Some(open) if rest.is_empty() && marks.starts_with(open) => self.open = None,
            Some(_) => {}
            None if marks.len() >= 3 && !rest.contains('`') => self.open = Some(marks),
            None => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::Level::{Heading, Label, Preamble};
    use super::*;

    #[test]
    fn titles_lose_their_label() {
        for (text, expected) in [
            ("# Handoff: Fix login", "Fix login"),
            ("# HANDOFF — Fix login", "Fix login"),
            ("# Handoff", "Handoff"),
            ("---\ntitle: \"Fix login\"\n---\ntext", "Fix login"),
            ("\nFix login\nsoon", "Fix login"),
        ] {
            assert_eq!(title(text), expected);
        }
    }

    #[test]
    fn headings_are_found_in_every_spelling_and_not_in_code() {
        let text = "---\ndate: 1\n# not\n---\n# One #\n```sh\n# \
                    not\n```\n\nTwo\n---\n\n**Three:**\n- a\n\nFour:\n#5 is not\n    # not\n";
        let found: Vec<_> =
            sections(text).map(|section| (section.level, section.heading)).collect();
        assert_eq!(
            found,
            [
                (Preamble, ""),
                (Heading(1), "One"),
                (Heading(2), "Two"),
                (Label, "Three"),
                (Label, "Four")
            ]
        );
        assert_eq!(sections(text).map(|section| section.text).collect::<String>(), text);
    }
}
