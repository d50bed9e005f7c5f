//! Dates as people write them in headings.

use chrono::NaiveDate;

/// In English, German, Spanish, Portuguese and French. With a year, three letters of any will do.
const MONTHS: [&str; 12] = [
    "january januar enero janeiro janvier",
    "february februar febrero fevereiro février",
    "march märz marzo março mars",
    "april abril avril",
    "may mai mayo maio",
    "june juni junio junho juin",
    "july juli julio julho juillet",
    "august agosto août",
    "september septiembre setembro septembre",
    "october oktober octubre outubro octobre",
    "november noviembre novembro novembre",
    "december dezember diciembre dezembro décembre",
];
/// Stands in for a year that is not given. It is a leap year.
const ANY_YEAR: i32 = 2000;

/// A date, and the numbers after it, which are a time or a count. Later is greater.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(NaiveDate, Vec<u32>);

/// A journal without dates may number its entries, as "Session 2".
pub fn session_number(heading: &str) -> Option<Date> {
    let heading = heading.to_lowercase();
    let number = heading.strip_prefix("session ")?.split(|c: char| !c.is_ascii_digit()).next()?;
    Some(Date(NaiveDate::MIN, vec![number.parse().ok()?]))
}

/// The first date in `heading`. In `03/04/2026`, the day is taken to come first if `day_first`.
pub fn find(heading: &str, day_first: bool) -> Option<Date> {
    let lower = heading.to_lowercase().replace(['年', '月', '日'], " ");
    let mut words = Vec::from_iter(lower.split(|c: char| !c.is_alphanumeric()));
    words.retain(|word| !matches!(*word, "" | "de" | "of"));
    // With two digits for its year, only slashes tell a date from a version or a time.
    let has_short_year = lower.matches('/').count() >= 2;
    (0..words.len()).find_map(|start| {
        let (date, length) = date_at(&words[start..], day_first, has_short_year)?;
        Some(Date(date, numbers_after(&words[start + length - 1..])))
    })
}

/// The date that `words` start with, and how many of them it takes.
fn date_at(words: &[&str], day_first: bool, has_short_year: bool) -> Option<(NaiveDate, usize)> {
    let ((year, month, day), length) = match *words {
        [all, ..] if all.len() == 8 && all.starts_with("20") && all.is_ascii() => {
            ((all[..4].parse().ok()?, &all[4..6], &all[6..]), 1)
        }
        [year, month, day, ..] if is_year(year) => ((year.parse().ok()?, month, day), 3),
        [first, second, year, ..] if is_year(year) || (has_short_year && year.len() == 2) => {
            let year = 2000 + year.parse::<i32>().ok()? % 100;
            let is_day_first =
                named_month(first).is_none() && (day_first || named_month(second).is_some());
            (if is_day_first { (year, second, first) } else { (year, first, second) }, 3)
        }
        // Without a year, "1. Set up" and "2. Out of scope" must not pass for Portuguese dates.
        [month, day, ..] | [day, month, ..] if is_plain_month(month) => ((ANY_YEAR, month, day), 2),
        _ => return None,
    };
    let month = named_month(month).or_else(|| month.parse().ok())?;
    Some((NaiveDate::from_ymd_opt(year, month, numbers(day).next()?)?, length))
}

/// The numbers that follow a date whose last word is the first of `words`, as in `05t14`.
fn numbers_after(words: &[&str]) -> Vec<u32> {
    let mut found = Vec::from_iter(words.iter().flat_map(|word| numbers(word)).skip(1));
    let has =
        |half: &str| words.iter().any(|word| word.trim_start_matches(char::is_numeric) == half);
    if let Some(hour) = found.first_mut().filter(|hour| **hour <= 12) {
        if has("pm") {
            *hour = *hour % 12 + 12;
        } else if has("am") {
            *hour %= 12;
        }
    }
    found
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.starts_with("20")
}

fn is_plain_month(word: &str) -> bool {
    let is_named = |names: &&str| {
        (word.len() >= 3 && names.starts_with(word)) || names.split(' ').any(|name| name == word)
    };
    MONTHS.iter().any(is_named)
}

fn named_month(word: &str) -> Option<u32> {
    let is_named = |names: &str| names.split(' ').any(|name| name.starts_with(word));
    (1..)
        .zip(MONTHS)
        .find(|(_, names)| word.len() >= 3 && is_named(names))
        .map(|(number, _)| number)
}

/// The numbers in a word that starts with one, such as "5th".
fn numbers(word: &str) -> impl Iterator<Item = u32> {
    word.split(|c: char| !c.is_ascii_digit()).map_while(|digits| digits.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn dates_are_found_in_the_usual_spellings() {
        for heading in [
            "Session of 2026-03-05",
            "2026/3/5 14:00",
            "20260305",
            "March 5th, 2026",
            "Thu 5 Mar 2026",
            "5 de marzo de 2026",
            "5. März 2026",
            "05.03.2026",
            "05/03/26",
            "2026年3月5日",
        ] {
            let date = find(heading, true).map(|stamp| stamp.0.to_string());
            assert_eq!(date.as_deref(), Some("2026-03-05"), "{heading}");
        }
        for heading in ["Step 2 marketing", "Version 1.12.26"] {
            assert_eq!(find(heading, true), None);
        }
    }

    #[test]
    fn times_and_counts_order_the_entries_of_a_day() {
        for (earlier, later) in [
            ("2026-03-05 08:00", "2026-03-05 19:00"),
            ("2026-03-05T08:00", "2026-03-05T19:00"),
            ("Mar 5, 11:30 AM", "Mar 5, 1:15 PM"),
            ("2026-03-05 (session 9)", "2026-03-05 (session 12)"),
            ("Fri Dec 4", "Sat Dec 12"),
        ] {
            assert!(find(earlier, true).unwrap() < find(later, true).unwrap(), "{earlier}");
        }
    }
}
