//! The `HANDOFF_*` settings. A bad value is reported and its default used, so that it never costs a
//! briefing.

use chrono::TimeDelta;

use crate::text;

pub const FOREVER: TimeDelta = TimeDelta::days(365_000);

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub max_age: TimeDelta,
    /// How long a thread keeps its snapshots, if that is set.
    pub retain: Option<TimeDelta>,
    pub keep: usize,
    pub load: Load,
    pub snapshots: bool,
    pub remind_at: Threshold,
    pub write_at: Threshold,
    /// At how many tokens the context is reset with a handoff.
    pub reset_at: Option<u64>,
    /// A sentence for each value that could not be used.
    pub complaints: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Load {
    #[default]
    Auto,
    Offer,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    Tokens(u64),
    /// Of the point where the client compacts.
    Percent(u64),
    Off,
}

impl Threshold {
    pub fn tokens(self, compaction_point: u64) -> Option<u64> {
        match self {
            Self::Tokens(tokens) => Some(tokens),
            Self::Percent(percent) => Some(compaction_point.saturating_mul(percent) / 100),
            Self::Off => None,
        }
    }
}

impl Settings {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let mut reader = Reader { variable, complaints: Vec::new() };
        let amount = "tokens such as 70k, a percentage such as 85%, or off";
        Self {
            max_age: reader
                .get("HANDOFF_MAX_AGE", duration, "a time such as 90m, 24h or 3d")
                .unwrap_or(TimeDelta::days(1)),
            // A value that cannot be read must not delete anything.
            retain: (reader.variable)("HANDOFF_RETAIN").map(|_| {
                let expected = "a time such as 30d, 6 months or 1y, or forever";
                reader.get("HANDOFF_RETAIN", retention, expected).unwrap_or(FOREVER)
            }),
            keep: reader
                .get(
                    "HANDOFF_KEEP",
                    |value| value.parse().ok().filter(|&n| n > 0),
                    "a number from 1",
                )
                .unwrap_or(5),
            load: reader.get("HANDOFF_LOAD", load, "auto, offer or off").unwrap_or(Load::Auto),
            // A value that cannot be read counts as off: whoever sets this at all means to store
            // less.
            snapshots: (reader.variable)("HANDOFF_SNAPSHOTS").is_none()
                || reader.get("HANDOFF_SNAPSHOTS", switch, "on or off").unwrap_or(false),
            remind_at: reader
                .get("HANDOFF_REMIND_AT", threshold, amount)
                .unwrap_or(Threshold::Tokens(70_000)),
            write_at: reader
                .get("HANDOFF_WRITE_AT", threshold, amount)
                .unwrap_or(Threshold::Percent(85)),
            reset_at: reader
                .get("HANDOFF_RESET_AT", tokens, "tokens such as 70k, or off")
                .flatten(),
            complaints: reader.complaints,
        }
    }
}

struct Reader<F> {
    variable: F,
    complaints: Vec<String>,
}

impl<F: Fn(&str) -> Option<String>> Reader<F> {
    fn get<T>(&mut self, name: &str, parse: fn(&str) -> Option<T>, expected: &str) -> Option<T> {
        let value = (self.variable)(name)?;
        let parsed = parse(&value.trim().to_lowercase());
        if parsed.is_none() {
            self.complaints.push(format!(
                "{name} is \"{}\", but takes {expected}",
                text::safe_line(&value, 30)
            ));
        }
        parsed
    }
}

fn switch(value: &str) -> Option<bool> {
    match value {
        "on" | "1" | "true" | "yes" => Some(true),
        "off" | "0" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn load(value: &str) -> Option<Load> {
    match value {
        "auto" => Some(Load::Auto),
        "offer" => Some(Load::Offer),
        _ => switch(value).map(|on| if on { Load::Auto } else { Load::Off }),
    }
}

/// A number and the unit after it.
fn quantity(value: &str) -> Option<(f64, &str)> {
    let (number, unit) =
        value.split_at(value.find(|c: char| c.is_alphabetic() || c == '%').unwrap_or(value.len()));
    let number: f64 = number.trim().replace(['_', ','], "").parse().ok()?;
    (0.0..1e12).contains(&number).then_some((number, unit))
}

/// A bare number is hours.
pub fn duration(value: &str) -> Option<TimeDelta> {
    let (number, unit) = quantity(value)?;
    let seconds = match unit {
        "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "" | "h" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        "w" | "week" | "weeks" => 604_800.0,
        "mo" | "month" | "months" => 30.0 * 86_400.0,
        "y" | "year" | "years" => 365.0 * 86_400.0,
        _ => return None,
    };
    Some(TimeDelta::try_seconds((number * seconds) as i64)?.min(FOREVER))
}

/// `6m` may mean months, and a bare `30` days, so neither is taken for the shorter time.
fn retention(value: &str) -> Option<TimeDelta> {
    match quantity(value) {
        _ if value == "forever" => Some(FOREVER),
        Some((_, "" | "m")) => None,
        _ => duration(value).filter(|span| !span.is_zero()),
    }
}

fn threshold(value: &str) -> Option<Threshold> {
    if switch(value) == Some(false) {
        return Some(Threshold::Off);
    }
    match quantity(value)? {
        (percent @ 1.0..=100.0, "%") => Some(Threshold::Percent(percent as u64)),
        (thousands, "k") => Some(Threshold::Tokens((thousands * 1e3) as u64)),
        (millions, "m") => Some(Threshold::Tokens((millions * 1e6) as u64)),
        // "85" was meant as a percentage, or as thousands.
        (tokens @ 101.0.., "") => Some(Threshold::Tokens(tokens as u64)),
        _ => None,
    }
}

fn tokens(value: &str) -> Option<Option<u64>> {
    match threshold(value)? {
        Threshold::Tokens(tokens) => Some(Some(tokens)),
        Threshold::Off => Some(None),
        Threshold::Percent(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Settings {
        Settings::read(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn amounts_are_read_as_people_write_them() {
        for (value, hours) in [("48", 48), ("48h", 48), ("2 days", 48), (" 1.5D ", 36), ("120m", 2)]
        {
            assert_eq!(with("HANDOFF_MAX_AGE", value).max_age, TimeDelta::hours(hours), "{value}");
        }
        for (value, tokens) in
            [("50k", Some(50_000)), ("50,000", Some(50_000)), ("50%", Some(100_000)), ("OFF", None)]
        {
            assert_eq!(with("HANDOFF_WRITE_AT", value).write_at.tokens(200_000), tokens, "{value}");
        }
    }

    #[test]
    fn a_bad_value_is_named_and_falls_on_the_safe_side() {
        let settings = with("HANDOFF_MAX_AGE", "soon");
        assert_eq!(settings.max_age, TimeDelta::hours(24));
        assert_eq!(
            settings.complaints,
            ["HANDOFF_MAX_AGE is \"soon\", but takes a time such as 90m, 24h or 3d"]
        );
        assert!(!with("HANDOFF_SNAPSHOTS", "of").snapshots);
        assert_eq!(with("HANDOFF_WRITE_AT", "85").complaints.len(), 1);
    }
}
