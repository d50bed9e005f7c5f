//! In a table, a label at the head of a column labels every cell below it. This finds the
//! credentials in such a column, in Markdown, CSV or aligned output.

use std::ops::Range;

use crate::finding::{Certainty, Finding};
use crate::label::{Kind, Label};
use crate::text::window;
use crate::value;

/// A longer line is prose, or a table that nobody would paste.
const MAX_LINE: usize = 400;
const MAX_HEADING: usize = 24;
const SEPARATORS: [&str; 5] = ["|", "\t", ",", ";", "  "];

/// Returns where the table ends, if `label` heads a column of one.
pub fn find(text: &str, label: &Label, found: &mut Vec<Finding>) -> Option<usize> {
    let reach = text.ceil_char_boundary(label.span.start.saturating_sub(MAX_LINE));
    let start = text[reach..label.span.start].rfind('\n').map_or(reach, |at| reach + at + 1);
    let header = line_at(text, start)?;
    let separator =
        SEPARATORS.into_iter().find(|separator| text[header.clone()].trim().contains(separator))?;
    let headings = cells(text, header.clone(), separator);
    let column = headings.iter().position(|cell| cell.end == label.span.end)?;
    if headings.iter().any(|cell| cell.len() > MAX_HEADING) {
        return None;
    }
    let mut end = header.end;
    while let Some(row) = line_at(text, end + 1) {
        let cells = cells(text, row.clone(), separator);
        if cells.len() != headings.len() {
            break;
        }
        let cell = &text[cells[column].clone()];
        let is_chosen = label.kind == Kind::Password && value::is_strong_password(cell);
        if value::is_plainly_random(cell) || (is_chosen && !cell.contains(' ')) {
            let span = cells[column].clone();
            found.push(Finding { span, certainty: Certainty::Likely, rule: "credential" });
        }
        end = row.end;
    }
    Some(end)
}

fn line_at(text: &str, start: usize) -> Option<Range<usize>> {
    text.get(start..)?;
    let line = window(text, start, MAX_LINE).split('\n').next()?;
    (line.len() + 4 < MAX_LINE).then_some(start..start + line.len())
}

/// Without the white space, quotes and emphasis around each.
fn cells(text: &str, line: Range<usize>, separator: &str) -> Vec<Range<usize>> {
    let is_padding = |c: char| c.is_whitespace() || "`\"'*".contains(c);
    let mut cells = Vec::new();
    let mut at = line.start;
    for cell in text[line].split(separator) {
        let start = at + cell.len() - cell.trim_start_matches(is_padding).len();
        let length = cell.trim_matches(is_padding).len();
        // Aligned output is padded with any number of spaces.
        if length > 0 || separator != "  " {
            cells.push(start..start + length);
        }
        at += cell.len() + separator.len();
    }
    cells
}
