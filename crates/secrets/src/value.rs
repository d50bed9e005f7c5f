//! Tells a value that could open something from a placeholder, a reference or a piece of code.

/// Words by which people say "put yours here".
const STAND_INS: &[&str] = &[
    "your",
    "example",
    "placeholder",
    "changeme",
    "change_me",
    "change-me",
    "changeit",
    "replace",
    "redacted",
    "dummy",
    "sample",
    "fake",
    "insert",
    "todo",
    "xxxx",
    "****",
    "...",
    "…",
];

/// Passwords that documentation and local defaults use.
const DEFAULTS: &[&str] = &[
    "pass",
    "passwd",
    "password",
    "pwd",
    "pw",
    "secret",
    "token",
    "key",
    "apikey",
    "user",
    "test",
    "root",
    "admin",
    "guest",
    "postgres",
    "mysql",
    "mypassword",
    "x-oauth-basic",
];

/// Whether `value` stands for a credential instead of being one.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = |name: &str| {
        name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
    };
    value.starts_with(['<', '[', '{', '('])
        || value
            .strip_prefix('$')
            .is_some_and(|name| is_variable(name) || is_wordy(name) || name.starts_with("env:"))
        || ["${", "$(", "{{", "#{", "%s", "%("].iter().any(|mark| value.contains(mark))
        || (value.starts_with('%') && value.ends_with('%'))
        || (value.contains('_') && is_variable(value) && is_wordy(value))
        || value.bytes().all(|byte| matches!(byte, b'*' | b'x' | b'X' | b'0' | b'.' | b'-' | b'_'))
        || DEFAULTS.contains(&lower.as_str())
        || (STAND_INS.iter().any(|word| lower.contains(word)) && !is_random(value))
}

/// Whether something shaped like a vendor's key is only a picture of one.
pub(crate) fn is_dummy_key(key: &str) -> bool {
    let last_part = key.rsplit(['-', '_', '.', '/']).next().unwrap_or(key);
    let filler = |fill: u8| {
        last_part.len() >= 8 && last_part.bytes().rev().take(12).all(|byte| byte == fill)
    };
    let spelled_out = key.split(['-', '_', '.']).all(|part| part.len() <= 11) && is_wordy(key);
    filler(b'x') || filler(b'X') || filler(b'0') || spelled_out
}

/// Whether `value` reads as words, as in `refresh-token-v2`, `config.apiKey` or `/run/secrets/db`.
pub(crate) fn is_wordy(value: &str) -> bool {
    value.split(['-', '_', '.', '/', ':', '~', '\\']).all(|part| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let short_number = part.len() - letters.len() <= if letters.is_empty() { 4 } else { 3 };
        let vowels = letters.bytes().filter(|byte| b"aeiouyAEIOUY".contains(byte)).count();
        let speakable = letters.len() < 16 || (letters.len() <= 40 && vowels * 4 >= letters.len());
        short_number
            && speakable
            && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !is_random(letters)
    })
}

/// Whether `value` switches between capitals, small letters and digits more often than any name does.
pub(crate) fn is_random(value: &str) -> bool {
    let switches = |pair: &&[u8]| {
        let (a, b) = (pair[0], pair[1]);
        let both = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        both && (a.is_ascii_digit() != b.is_ascii_digit()
            || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    };
    let count = value.as_bytes().windows(2).filter(switches).count();
    count >= 4 && count * 5 > value.len()
}

/// Whether a machine could have issued `value` as a token.
pub(crate) fn is_token(value: &str) -> bool {
    let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.~+/=:|".contains(&byte);
    let is_path = value.starts_with(['/', '~', '.']) && !is_random(value);
    value.len() >= 8
        && value.bytes().all(is_token_byte)
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !value.contains("://")
        && !is_path
        && !names_algorithm(value)
        && !is_placeholder(value)
        && !is_wordy(value)
}

/// Whether a person could have chosen `value` as a password: letters, with a digit or a symbol among them.
pub(crate) fn is_password(value: &str) -> bool {
    let is_code = value.contains(['(', '[', '<'])
        && value.ends_with([')', ']', '>', '(', '['])
        && !is_random(value);
    let is_name =
        value.contains(['_', '.', '/', ':']) && is_wordy(value.trim_start_matches(['&', '*', '@']));
    let inner = value.trim_start_matches(['&', '*', '@']).trim_end_matches(['!', '?']);
    let has_symbol = inner.bytes().any(|byte| b"!@#$%^&*+".contains(&byte));
    value.len() >= 6
        && value.is_ascii()
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && (has_symbol || value.bytes().any(|byte| byte.is_ascii_digit()))
        && !(is_code
            || is_name
            || names_algorithm(value)
            || value.contains("://")
            || is_placeholder(value))
}

fn names_algorithm(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let algorithms = [
        "argon2", "sha", "pbkdf2", "base64", "aes", "hs256", "rs256", "oauth2", "ed25519", "scram",
    ];
    let is_parameter = |rest: &str| {
        !rest.starts_with(|c: char| c.is_ascii_alphabetic()) || matches!(rest, "id" | "url")
    };
    !is_random(value)
        && algorithms.iter().any(|name| lower.strip_prefix(name).is_some_and(is_parameter))
}
