//! Makes text from outside fit to store and show. The order matters: clean, then mask, and only
//! then shorten, so that neither an escape code nor a cut can hide a credential from the mask.

use std::borrow::Cow;

/// The first and last lines of a briefing.
pub const OPENING: &str = "=== RESUMING FROM HANDOFF ===";
pub const CLOSING: &str = "=== END HANDOFF ===";

/// Of a text with more bytes than this, only the two ends are looked at.
const HUGE: usize = 256 * 1024;

/// [`String::from_utf8_lossy`], which is several times slower on valid text.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// `bytes` as text, without a copy if they are valid UTF-8.
pub fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| decode(error.as_bytes()).into_owned())
}

/// `text` without terminal escapes, control characters or credentials.
pub fn safe(text: &str) -> String {
    handoff_secrets::mask(&clean(text)).into_owned()
}

/// [`safe`] text on one line of at most `limit` characters.
pub fn safe_line(text: &str, limit: usize) -> String {
    clip(&one_line(&safe(text)), limit).into_owned()
}

/// `text` without terminal escapes, invisible characters, or controls other than newline and tab.
pub fn clean(text: &str) -> Cow<'_, str> {
    if is_clean(text) {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
                chars.next_if(|c| ('@'..='~').contains(c));
            }
            '\x1b' if chars.next_if_eq(&']').is_some() => {
                while chars.next_if(|c| !c.is_control()).is_some() {}
            }
            '\x1b' => drop(chars.next_if_eq(&'\\')),
            '\r' if chars.peek() != Some(&'\n') => cleaned.push('\n'),
            _ if is_unwanted(c) => {}
            _ => cleaned.push(c),
        }
    }
    Cow::Owned(cleaned)
}

/// Most stretches of a text are plain ASCII, which is checked many bytes at a time.
fn is_clean(text: &str) -> bool {
    text.as_bytes().chunks(64).enumerate().all(|(block, bytes)| {
        let is_plain =
            bytes.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
        let within = text.floor_char_boundary(block * 64)..text.ceil_char_boundary(block * 64 + 64);
        is_plain || !text[within].contains(is_unwanted)
    })
}

fn is_unwanted(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || is_invisible(c)
}

/// Characters that hide text from a person but not from a model, or that reorder it. The joiners
/// stay, since emoji and some scripts need them.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{180e}' | '\u{200b}' | '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
            | '\u{e0000}'..='\u{e01ef}')
}

/// Takes any briefing out of a message that quotes one, so that briefings never nest.
pub(crate) fn without_briefings(text: &str) -> Cow<'_, str> {
    if !text.contains(CLOSING) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, quoted)) = rest.split_once(OPENING)
        && let Some((_, after)) = quoted.split_once(CLOSING)
    {
        kept.extend([before, "[an earlier briefing]"]);
        rest = after;
    }
    if kept.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(kept + rest) }
}

/// The first address of a pull request or an issue in `text`.
pub(crate) fn ticket_address(text: &str) -> Option<&str> {
    text.match_indices("https://").take(20).find_map(|(start, _)| {
        let url =
            text[start..].split(|c: char| c.is_whitespace() || "\"')>\\".contains(c)).next()?;
        let marks = ["/pull/", "/issues/", "/merge_requests/"];
        let number = marks.iter().find_map(|mark| Some(url.find(mark)? + mark.len()))?;
        let digits = url[number..].bytes().take_while(u8::is_ascii_digit).count();
        (digits > 0).then(|| &url[..number + digits])
    })
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters from the start, the last of them `…` if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().map(|(at, _)| at).skip(limit.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(end), Some(_)) => Cow::Owned(format!("{}…", text[..end].trim_end())),
        _ => Cow::Borrowed(text),
    }
}

/// At most `limit` characters from both ends: a paste is introduced at its start and asked about at
/// its end.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    const GAP: &str = " […] ";
    if limit < 160 || text.chars().nth(limit).is_none() {
        return clip(text, limit);
    }
    let tail_length = limit * 2 / 5;
    let head_end =
        text.char_indices().nth(limit - tail_length - GAP.chars().count()).map_or(0, |(at, _)| at);
    let tail_start = text.char_indices().nth_back(tail_length - 1).map_or(0, |(at, _)| at);
    let head = &text[..head_end];
    let tail = &text[tail_start..];
    let head = head
        .rsplit_once(char::is_whitespace)
        .filter(|(_, cut)| cut.len() < 20)
        .map_or(head, |(kept, _)| kept);
    let tail = tail
        .split_once(char::is_whitespace)
        .filter(|(cut, _)| cut.len() < 20)
        .map_or(tail, |(_, kept)| kept);
    Cow::Owned([head.trim_end(), GAP, tail.trim_start()].concat())
}

/// Bounds the work spent on a huge text, plain or JSON-escaped. This cut comes before masking, so
/// it leaves far more than is ever kept of either end, and falls between words and outside escapes.
pub(crate) fn ends(text: &str) -> Cow<'_, str> {
    if text.len() <= HUGE + 16 {
        return Cow::Borrowed(text);
    }
    let head = &text[..text.floor_char_boundary(HUGE / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - HUGE / 2)..];
    let is_break = |c: char| c == ' ' || !c.is_ascii();
    let head = match head.rfind(is_break).filter(|&at| at > HUGE / 4) {
        Some(at) => &head[..at],
        None => head[..head.rfind('\\').filter(|at| at + 6 > head.len()).unwrap_or(head.len())]
            .trim_end_matches('\\'),
    };
    let tail = match tail.find(is_break).filter(|&at| at < HUGE / 4) {
        Some(at) => &tail[at..],
        None => tail.trim_start_matches(['\\', '"']),
    };
    Cow::Owned(format!("{head} […] {tail}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_controls_go() {
        assert_eq!(
            clean("\u{feff}\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07a\0\tb\u{202e}"),
            "red\na\tb"
        );
    }

    #[test]
    fn an_escape_code_cannot_hide_a_key() {
        let key = &handoff_secrets::examples(1)[0].1;
        assert_eq!(safe(&format!("{}\x1b[0m{}", &key[..9], &key[9..])), "[REDACTED anthropic-key]");
    }

    #[test]
    fn shortening_respects_its_limit_and_keeps_both_ends() {
        let text = format!("start {} end", "語 word ".repeat(200));
        assert!((1..900).all(|limit| shorten(&text, limit).chars().count() <= limit));
        let short = shorten(&text, 200);
        assert!(short.starts_with("start") && short.ends_with("end"));
    }
}
