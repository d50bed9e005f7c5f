//! Tells a value that could open something from a placeholder, a reference or a piece of code.

/// Words by which people say "put yours here".
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "your", "example", "placeholder", "changeme", "change_me", "change-me", "changeit", "replace",
    "redacted", "dummy", "sample", "fake", "insert", "todo", "xxxx", "****", "...", "…",
];

/// Passwords that documentation and local defaults use.
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    "pass", "passwd", "password", "pwd", "pw", "secret", "token", "key", "apikey", "user", "test",
    "root", "admin", "guest", "postgres", "mysql", "mypassword", "x-oauth-basic",
];

/// Whether `value` stands for a credential instead of being one.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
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

/// Spelled as the name of an environment variable is.
fn is_variable(name: &str) -> bool {
    name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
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

/// Whether `value` switches between capitals, small letters and digits more often than any name
/// does.
pub(crate) fn is_random(value: &str) -> bool {
    let count = value.as_bytes().windows(2).filter(switches).count();
    count >= 4 && count * 5 > value.len()
}

/// Whether two neighbours change between a letter and a digit, or from a small letter to a capital.
fn switches(pair: &&[u8]) -> bool {
    let a = pair[0];
    let b = pair[1];
    let both = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
    both && (a.is_ascii_digit() != b.is_ascii_digit()
        || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
}

/// Whether `value` is a name from code, such as `CheckpointStart` or `X509Certificate2`: two thirds
/// of it are words, and one of those starts with a capital.
fn is_camel_case(value: &str) -> bool {
    let pieces =
        value.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() && b.is_ascii_lowercase());
    let words = Vec::from_iter(pieces.filter(|piece| is_word(piece)));
    let letters: usize = words.iter().map(|word| word.len()).sum();
    value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && letters * 3 >= value.len() * 2
        && words.iter().any(|word| word[0].is_ascii_uppercase())
}

/// Whether these letters could be spoken, as `Strength` can and `Xkqzvb` cannot.
fn is_word(letters: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouyAEIOUY".contains(byte);
    let rare = letters.iter().filter(|byte| b"jqxzJQXZ".contains(byte)).count();
    letters.len() >= 3
        && rare * 4 <= letters.len()
        && letters.iter().any(is_vowel)
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 5)
}

/// Whether `value` is unlikely to stand in a text for any reason but that it is this credential.
pub fn is_distinctive(value: &str) -> bool {
    (8..=400).contains(&value.len())
        && !value.contains(char::is_whitespace)
        && (!is_wordy(value) || is_strong_password(value))
}

/// Whether `value` names or points to something: a URL, a path, an algorithm or a piece of code.
fn is_reference(value: &str) -> bool {
    let is_path = value.starts_with(['/', '~', '.']) && !is_random(value);
    let is_code = value.ends_with("()") || (value.contains(['(', '[', '<']) && !is_random(value));
    let has_extension = value.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=4).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_lowercase())
    });
    is_path
        || is_code
        || has_extension
        || value.contains("://")
        || ["arn:", "sha256", "sha512", "projects/"].iter().any(|start| value.starts_with(start))
        || names_algorithm(value)
        || is_placeholder(value)
}

/// The length of the longest stretch of letters and digits that is not a word.
fn longest_jumble(value: &str) -> usize {
    let stretches = value.split(|c: char| !c.is_ascii_alphanumeric());
    stretches.filter(|stretch| !is_wordy(stretch)).map(str::len).max().unwrap_or(0)
}

/// Whether a machine could have issued `value` as a token.
pub(crate) fn is_token(value: &str) -> bool {
    value.len() >= 8
        && value.bytes().all(is_token_byte)
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && (longest_jumble(value) >= 8 || is_random(value))
        && !is_name_with_number(value)
        && (value.len() < 12 || !is_camel_case(value))
        && !is_reference(value)
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.~+/=:|".contains(&byte)
}

/// Such as `Uint8Array` or `1Password`: words, with one short number among them.
fn is_name_with_number(value: &str) -> bool {
    let Some(start) = value.find(|c: char| c.is_ascii_digit()) else { return false };
    let rest = value[start..].trim_start_matches(|c: char| c.is_ascii_digit());
    let opens_word = rest.starts_with(|c: char| c.is_ascii_uppercase());
    let is_plain = |part: &str| !part.contains(|c: char| c.is_ascii_digit()) && is_wordy(part);
    opens_word && !is_random(value) && is_plain(&value[..start]) && is_plain(rest)
}

/// Whether `value` is so random that it needs only a label somewhere near. Hashes are not.
pub(crate) fn is_plainly_random(value: &str) -> bool {
    if value.len() < 12 {
        return false;
    }
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-:x.".contains(&byte));
    let marks = value.bytes().filter(|byte| b"!@#$%^&*+=".contains(byte)).count();
    let longest = longest_jumble(value);
    // In a path or a name with an id in it, the jumble is the lesser part.
    let is_mostly_jumble = longest * 3 >= value.len() || longest >= 16 || marks >= 3;
    let is_jumbled = is_random(value) || (marks >= 3 && longest >= 6) || longest >= 20;
    value.bytes().all(|byte| byte.is_ascii_graphic())
        && !is_hex
        && !value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_commit_or_hash)
        && is_mostly_jumble
        && is_jumbled
        && !is_camel_case(value)
        && !is_name_with_number(value)
        && (!is_reference(value) || (marks >= 3 && longest >= 6 && !value.contains("://")))
}

/// A commit's id, in full or abbreviated.
pub(crate) fn could_be_commit(value: &str) -> bool {
    matches!(value.len(), 7..=12 | 40)
        && value.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_commit_or_hash(part: &str) -> bool {
    part.len() >= 12 && part.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Hex or a UUID, which is a credential only where the text says that it is.
pub(crate) fn is_long_hex(value: &str) -> bool {
    value.len() >= 24
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && is_random(value)
}

/// Whether a person could have chosen `value`: letters, with a digit or a symbol among them.
pub(crate) fn is_password(value: &str) -> bool {
    let inner = value.trim_start_matches(['&', '*', '@']).trim_end_matches(['!', '?']);
    let has_symbol = inner.bytes().any(|byte| b"!@#$%^&*+".contains(&byte));
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    // `k8s-db-creds` and `config.password2` are names. `Winter_2026` is not.
    let is_name = inner.contains(['-', '_', '.', '/', ':'])
        && !has_symbol
        && !is_random(value)
        && !is_strong_password(value)
        && !is_passphrase(value.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'));
    value.len() >= 6
        && value.is_ascii()
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && (has_symbol || has_digit)
        && !(is_name || is_name_with_number(value) || is_reference(value))
}

/// What a rule on passwords makes people choose: both cases, and digits or a symbol at the end.
pub(crate) fn is_strong_password(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit() || "!@#$%^&*?".contains(c));
    let has_symbol = value.contains(['!', '@', '$', '%', '^', '&']);
    value.len() >= 8
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_digit)
        && (value.len() - stem.len() >= 2 || has_symbol)
        && !value.contains(['.', '/', ':', '='])
        && !is_reference(value)
}

/// Letters alone, which are a password only where nothing but a literal could stand.
pub(crate) fn is_passphrase(value: &str) -> bool {
    let is_name = ["password", "secret", "credentials", "creds"]
        .iter()
        .any(|word| value.ends_with(word) && (value.len() < 16 || value.contains('-')));
    value.len() >= 12
        && value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        && !is_name
        && !is_placeholder(value)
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
