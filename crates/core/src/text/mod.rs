//! Functions on plain text and Markdown. They know nothing of projects, stores or clients.

pub mod abridge;
pub mod dates;
pub mod markdown;
pub mod wording;

pub use handoff_transcript::text::{clean, clip, one_line, safe, safe_line, shorten};

/// The first `digits` hex digits of the MD5 of `data`. It names things; it protects nothing.
pub fn fingerprint(data: impl AsRef<[u8]>, digits: usize) -> String {
    let mut hex = format!("{:032x}", u128::from_be_bytes(md5::compute(data).0));
    hex.truncate(digits);
    hex
}

/// The words of `text` in lower case, joined by dashes.
pub fn dashed(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// A title as part of a file name.
pub fn slug(title: &str) -> String {
    let mut slug = dashed(title);
    if slug.len() > 60 {
        slug.truncate(slug.floor_char_boundary(60));
        slug.truncate(slug.rfind('-').unwrap_or(slug.len()));
    }
    if slug.is_empty() { "handoff".to_owned() } else { slug }
}

/// `request` with each link cut down to what a title has room for: `#7340` for an issue or a pull
/// request, and otherwise the host.
pub fn with_short_links(request: &str) -> String {
    let words = request.split_whitespace().take(200).map(|word| {
        let Some(start) = word.find("https://").or(word.find("http://")) else {
            return word.into();
        };
        // Scripts without spaces run on after a link, but a path may have a name in them too.
        let length = word[start..].char_indices().find_map(|(at, c)| {
            let runs_on =
                !c.is_ascii() && word[..start + at].ends_with(|c: char| c.is_ascii_alphanumeric());
            (runs_on || ")>\"'`。，".contains(c)).then_some(at)
        });
        let link = word[start..start + length.unwrap_or(word.len() - start)]
            .trim_end_matches(['.', ',', ';', ':', '!', '?']);
        format!("{}{}{}", &word[..start], short_link(link), &word[start + link.len()..])
    });
    words.collect::<Vec<String>>().join(" ")
}

fn short_link(link: &str) -> String {
    let parts: Vec<&str> = link.split(['/', '?', '#']).skip(2).collect();
    let number = parts.windows(2).find_map(|pair| {
        let is_ticket =
            ["issues", "pull", "pulls", "merge_requests", "pull-requests"].contains(&pair[0]);
        pair[1].parse::<u64>().ok().filter(|_| is_ticket)
    });
    let host = parts.first().and_then(|host| host.rsplit('@').next()).unwrap_or(link);
    number.map_or_else(|| host.to_owned(), |number| format!("#{number}"))
}

/// Stored text cannot open or close a briefing: what looks like a marker gets dashes instead.
pub fn defuse(text: &str) -> String {
    let mut defused = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let is_marker = line.contains("==") && {
            let packed = line.replace(char::is_whitespace, "").to_ascii_uppercase();
            ["==ENDHANDOFF", "ENDHANDOFF==", "==RESUMINGFROMHANDOFF"]
                .iter()
                .any(|own| packed.contains(own))
                && line
                    .to_ascii_uppercase()
                    .split_whitespace()
                    .any(|word| word.trim_matches('=') == "HANDOFF")
        };
        if is_marker {
            defused += &line.replace("===", "---").replace("==", "--")
        } else {
            defused += line
        }
    }
    // Claude Code gives the model a hook's text inside this element.
    for (at, _) in defused.to_ascii_lowercase().match_indices("system-reminder") {
        if defused[..at].trim_end_matches(['/', ' ']).ends_with('<') {
            defused.replace_range(at + "system".len()..=at + "system".len(), "_");
        }
    }
    defused
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_in_a_title_is_its_number_or_its_host() {
        for (request, title) in [
            ("https://example.com/a/b/issues/7340#issuecomment-1 flickers", "#7340 flickers"),
            ("Review (https://example.com/a/-/merge_requests/12/diffs).", "Review (#12)."),
            ("See http://docs.example/issues/new?x=1, then fix", "See docs.example, then fix"),
            ("https://ja.example/wiki/日本語 を読んで", "ja.example を読んで"),
            ("看https://example.com/a/b/pull/5这个", "看#5这个"),
        ] {
            assert_eq!(super::with_short_links(request), title);
        }
    }

    #[test]
    fn a_slug_is_safe_in_a_file_name() {
        assert_eq!(super::slug("../Fix $(login) 登录!"), "fix-login-登录");
        assert_eq!(super::slug("?"), "handoff");
    }
}
