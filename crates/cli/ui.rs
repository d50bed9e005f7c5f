//! Output. Colour goes only to a terminal, and honours `NO_COLOR`.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use handoff_core::sys::Error;
use handoff_secrets::Hit;
use handoff_transcript::text;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::pager;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const PLAIN: Style = Style::new();

static MAY_PAGE: AtomicBool = AtomicBool::new(false);

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Lets `say` use a pager. It is for a person, and not for an agent that has a terminal too.
pub fn allow_pager() {
    MAY_PAGE.store(true, Ordering::Relaxed);
}

/// Prints to stdout. A reader that has gone away, as `head` does, is a quiet end.
pub fn say(text: impl Display) {
    let text = format!("{text}\n");
    // Stripping colour writes piece by piece, so it goes through a buffer.
    let mut buffer =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&std::io::stdout()));
    buffer.write_all(text.as_bytes()).expect("a vector takes any bytes");
    let bytes = buffer.into_inner();
    if MAY_PAGE.load(Ordering::Relaxed) && is_taller_than_screen(&text) && pager::show(&bytes) {
        return;
    }
    if let Err(fault) = std::io::stdout().write_all(&bytes) {
        let is_gone = fault.kind() == ErrorKind::BrokenPipe;
        if !is_gone {
            aside(format!("could not write to stdout: {fault}"));
        }
        std::process::exit(i32::from(!is_gone));
    }
}

fn is_taller_than_screen(text: &str) -> bool {
    let Some((columns, height)) = screen() else { return false };
    let plain = anstream::adapter::strip_str(text).to_string();
    plain.lines().map(|line| line.width().div_ceil(columns).max(1)).sum::<usize>() >= height
}

pub fn json(value: &impl serde::Serialize) {
    say(serde_json::to_string_pretty(value).unwrap_or_default());
}

/// Prints to stderr. If that fails, there is nowhere left to say so.
pub fn aside(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warn(fault: &Error) {
    report(paint(NOTE, "warning:"), fault);
}

pub fn error(error: &Error) {
    report(paint(BAD, "error:"), error);
}

fn report(label: String, error: &Error) {
    aside(format!("{label} {}", text::safe_line(&error.to_string(), 1000)));
    if let Error::Secrets(hits) = error {
        aside(self::hits(hits));
    }
    aside(format!("{} {}", paint(BOLD, "hint:"), text::safe(error.hint())));
}

pub fn hits(hits: &[Hit]) -> String {
    hits.iter().map(hit_line).collect::<Vec<_>>().join("\n")
}

fn hit_line(hit: &Hit) -> String {
    let start = hit.masked.find("[REDACTED").unwrap_or(0);
    format!("line {}: {}: {}", hit.line, paint(BAD, hit.certainty), around(&hit.masked, start, 160))
}

/// At most `limit` characters of `line`, with what starts at byte `at` among them.
pub fn around(line: &str, at: usize, limit: usize) -> String {
    let start = if line.len() > limit && at > limit / 2 {
        line.floor_char_boundary(at - limit / 3)
    } else {
        0
    };
    format!("{}{}", if start > 0 { "…" } else { "" }, text::clip(line[start..].trim(), limit))
}

/// The terminal's columns and lines, if stdout is one.
pub fn screen() -> Option<(usize, usize)> {
    let (width, height) = terminal_size::terminal_size_of(std::io::stdout())?;
    Some((width.0.into(), height.0.into()))
}

/// `text` in at most this many columns of a terminal.
pub fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fitting = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < columns
    });
    fitting.chain(['…']).collect()
}

/// Aligned columns. On a terminal the last is cut so that no row wraps.
pub fn table(rows: &[Vec<(Style, String)>]) -> Vec<String> {
    let columns = rows.first().map_or(0, Vec::len);
    let widths: Vec<usize> = (0..columns.saturating_sub(1))
        .map(|column| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0))
        .collect();
    let room = screen().map_or(usize::MAX, |(width, _)| {
        width.saturating_sub(widths.iter().map(|width| width + 2).sum()).max(20)
    });
    let cell = |(column, (style, text)): (usize, &(Style, String))| match widths.get(column) {
        Some(0) => String::new(),
        Some(width) => paint(*style, text) + &" ".repeat(width + 2 - text.width()),
        None => paint(*style, cut(text, room)),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}
