//! Small phrases that every message spells the same way.

use chrono::Local;

use crate::Time;

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "just now", "5 minutes ago", "30 hours ago", "3 days ago".
pub fn ago(time: Time, now: Time) -> String {
    let minutes = usize::try_from((now - time).num_minutes()).unwrap_or(0);
    let hours = minutes / 60;
    let days = minutes / (24 * 60);
    let span = match (hours, days) {
        _ if minutes == 0 => return "just now".to_owned(),
        (0, _) => count(minutes, "minute"),
        (_, ..2) => count(hours, "hour"),
        (_, ..60) => count(days, "day"),
        (_, ..730) => count(days / 30, "month"),
        _ => count(days / 365, "year"),
    };
    format!("{span} ago")
}

/// "2027-01-28 14:30", in the user's time zone.
pub fn date(time: Time) -> String {
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}

/// The first `most` items, and how many more there are.
pub fn some_of<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `text` as one word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/._-+:@".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
