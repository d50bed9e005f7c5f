//! A label is a word that announces a credential, such as `password` or the `TOKEN` of `API_TOKEN`.
//! This finds the labels in a text, and says what kind of value each announces.

use std::ops::Range;

use crate::marks::Marks;
use crate::text::run_end;
use crate::value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It may label a list of words, as "seed" does, but no other kind of value.
    Phrase,
    /// Often something else, as a bare "key" or "pass" is. Only a plainly random value counts.
    Vague,
    /// A machine issues it.
    Token,
    /// A person may have chosen it.
    Password,
}

pub struct Label {
    pub span: Range<usize>,
    pub kind: Kind,
}

/// Labels that are a whole word of a name, in lower case.
#[rustfmt::skip]
const WORDS: &[(Kind, &[&str])] = &[
    (Kind::Password, &[
        "pw", "pwd", "passwords", "passcode", "storepass", "keypass", "senha", "passe", "mdp",
        "contrasena", "clave", "sandi", "wachtwoord", "parola", "mnemonic", "identified",
        "requirepass",
    ]),
    (Kind::Token, &[
        "credential", "credentials", "creds", "authorization", "jeton", "chave", "secreto",
        "segredo", "kunci", "psk", "zugangsdaten",
    ]),
    (Kind::Phrase, &["phrase", "seed"]),
    (Kind::Vague, &["key", "pass", "auth", "pat", "login"]),
];

/// Labels that may also end a longer word, as in `mypassword`.
const ENDINGS: &[(Kind, &[&str])] = &[
    (Kind::Password, &["password", "passwd", "passphrase", "secret", "passwort", "kennwort"]),
    (Kind::Token, &["token", "apikey", "secretkey", "accesskey"]),
];

static MARKS: Marks = {
    let words = Marks::NONE.with(WORDS[0].1).with(WORDS[1].1).with(WORDS[2].1).with(WORDS[3].1);
    words.with(ENDINGS[0].1).with(ENDINGS[1].1)
};

/// Labels in other scripts, or with accents, as written in lower case.
#[rustfmt::skip]
const NOT_ASCII: &[(Kind, &[&str])] = &[
    (Kind::Password, &[
        "密码", "密碼", "口令", "パスワード", "비밀번호", "암호", "пароль", "парол", "contraseña",
        "पासवर्ड", "পাসওয়ার্ড", "كلمة المرور", "كلمة السر", "پاس ورڈ", "şifre", "hasło", "mật khẩu",
    ]),
    (Kind::Token, &[
        "密钥", "密鑰", "秘钥", "金鑰", "令牌", "トークン", "シークレット", "キー", "토큰", "시크릿", "키",
        "токен", "ключ", "секрет", "clé", "schlüssel", "टोकन", "कुंजी", "টোকেন", "مفتاح", "رمز",
    ]),
];

/// Words before "key" that make it a credential.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "secret", "access", "private", "signing", "encryption", "master", "license", "account",
    "auth", "client", "app", "admin", "service", "subscription", "session", "deploy", "role",
    "hmac", "jwt", "storage", "shared",
];

/// Words before a label that make it something else.
#[rustfmt::skip]
const NOT_SECRET: &[&str] = &[
    "public", "publishable", "pub", "cache", "primary", "foreign", "partition", "sort",
    "idempotency", "object", "s3", "page", "next", "continuation", "cancellation", "design", "gpg",
    "project", "issue", "first",
];

/// Words after a label, within a name, that make the name one of a fact about a credential.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "id", "ids", "name", "names", "file", "path", "dir", "url", "uri", "endpoint", "type", "length",
    "len", "size", "count", "limit", "ttl", "expiry", "expires", "arn", "ref", "version", "hash",
    "sha", "digest", "fingerprint", "address", "header", "prefix", "env", "var", "field", "policy",
];

/// Every label in `text`, in order.
pub fn find(text: &str) -> Vec<Label> {
    let mut labels = Vec::new();
    let mut end = 0;
    for at in MARKS.places(text.as_bytes()) {
        if at >= end && is_name_byte(text.as_bytes()[at]) {
            let start =
                at - text[..at].bytes().rev().take_while(|&byte| is_name_byte(byte)).count();
            end = run_end(text, at, is_name_byte);
            labels.extend(classify(text, start..end).map(|kind| Label { span: start..end, kind }));
        }
    }
    if !text.is_ascii() {
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            find_not_ascii(line, start, &mut labels);
            start += line.len();
        }
        labels.sort_by_key(|label| label.span.start);
    }
    labels
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// `line` starts at `offset` in the text.
fn find_not_ascii(line: &str, offset: usize, labels: &mut Vec<Label>) {
    // Dashes, quotes and box drawing are far commoner than other scripts.
    if line.is_ascii() || !line.chars().any(|c| !c.is_ascii() && c.is_alphabetic()) {
        return;
    }
    let lower: String = line.chars().map(lower_case_of_same_length).collect();
    for &(kind, words) in NOT_ASCII {
        let present = words.iter().filter(|word| lower.contains(**word));
        for (start, word) in present.flat_map(|word| lower.match_indices(word)) {
            labels.push(Label { span: offset + start..offset + start + word.len(), kind });
        }
    }
}

fn lower_case_of_same_length(c: char) -> char {
    c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c)
}

/// What the name at `span` labels. The label may be any word of it, as in `DB_PASSWORD_PROD`.
fn classify(text: &str, span: Range<usize>) -> Option<Kind> {
    let name = &text[span.clone()];
    if !(2..=80).contains(&name.len()) {
        return None;
    }
    let mut found = None;
    let mut previous = None;
    for word in words(name) {
        let kind = kind_of(word);
        if let Some(kind) = kind {
            let before = previous.unwrap_or_else(|| word_before(text, span.start));
            let is_variable = previous.is_some() && word.bytes().all(|b| b.is_ascii_uppercase());
            let is_key = word.eq_ignore_ascii_case("key");
            found = match kind {
                _ if kind != Kind::Password && is_among(before, NOT_SECRET) => None,
                Kind::Vague if is_key && (is_variable || is_among(before, SECRET_KEYS)) => {
                    Some(Kind::Token)
                }
                Kind::Vague if word.eq_ignore_ascii_case("pass") && is_variable => {
                    Some(Kind::Password)
                }
                Kind::Vague if previous.is_some() && !is_key => Some(Kind::Token),
                kind => Some(kind),
            }
            .max(found);
        } else if found.is_some() && is_among(word, ABOUT) {
            found = None;
        }
        previous = Some(word);
    }
    // Any long enough jumble has a `pw` in it.
    let is_jumble = |part: &str| part.len() >= 10 && !value::is_wordy(part);
    let found = found?;
    let is_name = !value::is_random(name) && !name.split(['_', '-']).any(is_jumble);
    is_name.then_some(found)
}

fn kind_of(word: &str) -> Option<Kind> {
    let whole = WORDS.iter().find(|(_, labels)| is_among(word, labels));
    let row = whole
        .or_else(|| ENDINGS.iter().find(|(_, ends)| ends.iter().any(|end| ends_in(word, end))));
    let is_variable = word.ends_with("PASS") && word != "BYPASS";
    row.map(|(kind, _)| *kind)
        .or(is_variable.then_some(Kind::Password))
        .filter(|_| word.len() <= 32)
}

fn ends_in(word: &str, ending: &str) -> bool {
    word.len().checked_sub(ending.len()).is_some_and(|at| word[at..].eq_ignore_ascii_case(ending))
}

/// The words of `snake_case`, `kebab-case` and `camelCase`, without digits at their ends.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let bytes = name.as_bytes();
    let mut start = 0;
    std::iter::from_fn(move || {
        start = run_end(name, start, |byte| !byte.is_ascii_alphabetic());
        let capitals = run_end(name, start, |byte| byte.is_ascii_uppercase());
        let mut end = run_end(name, capitals, |byte| byte.is_ascii_lowercase());
        if capitals > start + 1 && end > capitals {
            // The last capital of `APIKey` opens the next word.
            end = capitals - 1;
        }
        let word = (start < bytes.len()).then(|| &name[start..end]);
        start = end;
        word
    })
}

/// The "API" of "API key".
fn word_before(text: &str, at: usize) -> &str {
    let before = text[..at].strip_suffix([' ', '.']).unwrap_or("");
    let length = before.bytes().rev().take(16).take_while(u8::is_ascii_alphanumeric).count();
    &before[before.len() - length..]
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed))
}
