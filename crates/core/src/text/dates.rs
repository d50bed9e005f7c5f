//! Dates as people write them in headings.

use chrono::NaiveDate;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// The first date in `heading`. In `03/04/2026`, the day is taken to come first if `day_first`.
pub fn find(heading: &str, day_first: bool) -> Option<NaiveDate> {
    let lower = heading.to_lowercase().replace(['年', '月', '日'], " ");
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    words.windows(3).find_map(|words| {
        let (year, month, day) = match [words[0], words[1], words[2]] {
            [year, month, day] if is_year(year) => (year, month, day),
            [month, day, year] if is_year(year) && is_name(month) => (year, month, day),
            [day, month, year] if is_year(year) && (day_first || is_name(month)) => {
                (year, month, day)
            }
            [month, day, year] if is_year(year) => (year, month, day),
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year.parse().ok()?, month_number(month)?, leading_number(day)?)
    })
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.starts_with("20")
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
}

fn month_number(word: &str) -> Option<u32> {
    let named = (1..).zip(MONTHS).find(|(_, name)| word.starts_with(name));
    named.map(|(number, _)| number).or_else(|| word.parse().ok())
}

/// The 5 of "5th" or "05t14".
fn leading_number(word: &str) -> Option<u32> {
    word.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_are_found_in_the_usual_spellings() {
        for heading in [
            "Session of 2026-03-05",
            "2026/3/5 14:00",
            "March 5th, 2026",
            "Thu 5 Mar 2026",
            "05.03.2026",
            "2026年3月5日",
        ] {
            let date = super::find(heading, true).map(|date| date.to_string());
            assert_eq!(date.as_deref(), Some("2026-03-05"), "{heading}");
        }
    }
}
