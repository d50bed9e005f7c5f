//! Work on text that knows nothing of where the text is kept.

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

#[cfg(test)]
mod tests {
    #[test]
    fn a_slug_is_safe_in_a_file_name() {
        assert_eq!(super::slug("../Fix $(login) 登录!"), "fix-login-登录");
        assert_eq!(super::slug("?"), "handoff");
    }
}
