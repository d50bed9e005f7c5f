//! Credentials known by what surrounds them: key blocks, URLs, headers and the short flags of
//! common tools.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::finding::{Certainty, Finding};
use crate::marks::Marks;
use crate::text::{run_end, window};
use crate::value;

type Detector = fn(text: &str, after_mark: usize) -> Option<Range<usize>>;

const CONTEXTS: &[(&str, &[&str], Detector)] = &[
    ("private-key", &["-----BEGIN ", "---- BEGIN "], private_key),
    ("url-password", &["://"], url_password),
    (
        "authorization",
        &["Bearer ", "bearer ", "ation: token ", "ation: Token ", "ation: ApiKey "],
        bearer,
    ),
    ("authorization", &["Basic ", "basic "], basic),
    ("cookie", &["Cookie: ", "cookie: "], cookie),
    ("url-signature", &["&sig=", "?sig=", "X-Amz-Signature=", "X-Goog-Signature="], bearer),
    ("command-password", &[" -u ", " --user ", " --user="], user_and_password),
    ("command-password", &["mysql ", "mysqldump ", "mariadb "], |text, at| flag(text, at, " -p")),
    ("command-password", &["sshpass", " login ", "mongosh"], |text, at| flag(text, at, " -p ")),
    ("command-password", &["sqlcmd"], |text, at| flag(text, at, " -P ")),
    ("command-password", &["ssh-keygen"], |text, at| flag(text, at, " -N ")),
    ("command-password", &["ssh-keygen", "zip "], |text, at| flag(text, at, " -P ")),
    ("command-password", &["7z ", "rar "], |text, at| flag(text, at, " -p")),
    ("command-password", &["useradd", "usermod"], |text, at| flag(text, at, " -p ")),
    ("command-password", &["htpasswd ", "wpa_passphrase "], last_argument),
    ("command-password", &["ldap"], |text, at| flag(text, at, " -w ")),
    ("command-password", &["openssl enc"], |text, at| flag(text, at, " -k ")),
    ("command-password", &["ConvertTo-SecureString "], random_argument),
    ("command-password", &["echo "], piped),
    ("pgpass", &[":5432:", ":*:"], pgpass),
    ("command-password", &["redis-cli"], |text, at| flag(text, at, " -a ")),
];

/// The most marks that one row may have.
const MOST_MARKS: usize = 5;

static MARKS: Marks = {
    let (mut marks, mut row) = (Marks::NONE, 0);
    while row < CONTEXTS.len() {
        assert!(CONTEXTS[row].1.len() <= MOST_MARKS);
        marks = marks.with(CONTEXTS[row].1);
        row += 1;
    }
    marks
};

pub(crate) fn find(text: &str, found: &mut Vec<Finding>) {
    let bytes = text.as_bytes();
    // For each mark, where the last finding after it ends. Nothing before that is searched again.
    let mut done = [[0; MOST_MARKS]; CONTEXTS.len()];
    for at in MARKS.places(bytes) {
        for (&(rule, marks, detect), done) in CONTEXTS.iter().zip(&mut done) {
            for (mark, done) in marks.iter().map(|mark| mark.as_bytes()).zip(done) {
                if mark[0] == bytes[at]
                    && at >= *done
                    && bytes[at..].starts_with(mark)
                    && let Some(span) = detect(text, at + mark.len())
                {
                    *done = span.end;
                    found.push(Finding { span, certainty: Certainty::Secret, rule });
                }
            }
        }
    }
    for span in memchr::memchr_iter(b'@', bytes).filter_map(|at| password_before_host(text, at)) {
        found.push(Finding { span, certainty: Certainty::Secret, rule: "url-password" });
    }
}

/// From `BEGIN` to the end of the footer or, in a key that was cut short, to the last line of
/// base64.
fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    let label = window(text, at, 48)
        .split(['-', '\n'])
        .next()
        .filter(|label| label.contains("PRIVATE KEY"))?;
    let start = text[..at].trim_end_matches("BEGIN ").trim_end_matches([' ', '-']).len();
    let start = run_end(text, start, |byte| byte == b' ');
    let body = run_end(text, at + label.len(), |byte| byte == b'-');
    let rest = window(text, body, 16 * 1024);
    let rest = &rest[..rest.find("BEGIN ").unwrap_or(rest.len())];
    if let Some(footer) = rest.find("---END ").or_else(|| rest.find("--- END ")) {
        let label = run_end(text, body + footer + 3, |byte| {
            byte.is_ascii_uppercase() || b" 2".contains(&byte)
        });
        return Some(start..run_end(text, label, |byte| byte == b'-'));
    }
    let mut end = body;
    loop {
        let line = run_end(text, end, |byte| b" \t\r\n>".contains(&byte));
        let line_end =
            run_end(text, line, |byte| byte.is_ascii_alphanumeric() || b"+/=\\".contains(&byte));
        if line_end - line < 16 {
            return Some(start..end);
        }
        end = line_end;
    }
}

fn url_password(text: &str, at: usize) -> Option<Range<usize>> {
    let url =
        window(text, at, 512).split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next()?;
    let colon = url.find([':', '/']).filter(|&colon| url[colon..].starts_with(':'))?;
    let host = colon + url[colon..].find('@')?;
    // People paste passwords with `@` unescaped, so the last one before the path ends the password.
    let host = host + url[host..].split(['/', '?', ',']).next()?.rfind('@')?;
    let password = &url[colon + 1..host];
    let is_port = password
        .split_once(['/', '?'])
        .is_some_and(|(port, _)| port.bytes().all(|b| b.is_ascii_digit()));
    let is_example = value::is_placeholder(password) && password != "pw";
    (!is_port && !is_example && !url.starts_with('[')).then_some(at + colon + 1..at + host)
}

/// `user:password@host` with no scheme, as database drivers and `scp` take it.
fn password_before_host(text: &str, end: usize) -> Option<Range<usize>> {
    let before = &text[text.ceil_char_boundary(end.saturating_sub(160))..end];
    let word = before.rsplit(|c: char| c.is_whitespace() || "\"'`=".contains(c)).next()?;
    let (user, password) = word.split_once([':', '/'])?;
    let is_name = user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    let is_secret = value::is_plainly_random(password) || value::is_strong_password(password);
    (is_name && is_secret && !password.contains('/')).then_some(end - password.len()..end)
}

fn token(text: &str, at: usize) -> Range<usize> {
    let end =
        run_end(text, at, |byte| byte.is_ascii_alphanumeric() || b"_-.~+/=%|".contains(&byte));
    at..at + text[at..end].trim_end_matches('.').len()
}

fn bearer(text: &str, at: usize) -> Option<Range<usize>> {
    let span = token(text, at);
    (span.len() >= 12 && value::is_token(&text[span.clone()].replace('%', ""))).then_some(span)
}

/// "Basic" is an English word too, so the value must be base64 that decodes to `user:password`.
fn basic(text: &str, at: usize) -> Option<Range<usize>> {
    let span = token(text, at);
    let encoded = &text[span.clone()];
    let decoded = STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).unwrap_or_default();
    let is_pair = decoded.len() >= 5
        && decoded.contains(&b':')
        && decoded.iter().all(|b| (b' '..=b'~').contains(b));
    (is_pair || (text[..at].ends_with("ation: Basic ") && value::is_token(encoded))).then_some(span)
}

fn cookie(text: &str, at: usize) -> Option<Range<usize>> {
    let header = window(text, at, 4096).split(['\n', '\r', '"', '\'', '`']).next()?;
    let mut values =
        header.split(';').filter_map(|pair| pair.split_once('=')).map(|(_, value)| value.trim());
    values
        .any(|value| value.len() >= 16 && value::is_random(value))
        .then_some(at..at + header.len())
}

/// A shell word from `at`, without its quotes.
fn argument(text: &str, at: usize) -> Range<usize> {
    let rest = window(text, at, 256);
    match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            at + 1..at + 1 + rest[1..].find([quote, '\n']).unwrap_or(rest.len() - 1)
        }
        _ => {
            at..at
                + rest.find(|c: char| c.is_whitespace() || "`\"'".contains(c)).unwrap_or(rest.len())
        }
    }
}

/// `curl -u name:password`, but not `docker run -u 1000:1000` or `git push -u origin a:b`.
fn user_and_password(text: &str, at: usize) -> Option<Range<usize>> {
    let word = argument(text, at);
    let span = word.start + text[word.clone()].find(':')? + 1..word.end;
    let password = &text[span.clone()];
    let before = text[text.ceil_char_boundary(at.saturating_sub(256))..at].replace("\\\n", " ");
    let after_curl = before
        .rsplit(['\n', '`', '|', ';'])
        .next()
        .is_some_and(|command| command.contains("curl "));
    // `date -u +%H:%M` has the same form.
    let is_user = !text[word.start..span.start].contains(['%', '/']);
    (is_user && (value::is_password(password) || (after_curl && !value::is_placeholder(password))))
        .then_some(span)
}

/// An argument that looks like a password, after any `user:`.
fn random_argument(text: &str, at: usize) -> Option<Range<usize>> {
    let word = argument(text, at);
    let value = text[word.clone()].rsplit(':').next()?;
    let is_secret = value::is_plainly_random(value) || value::is_strong_password(value);
    (is_secret && !text[word.clone()].contains(' ')).then_some(word.end - value.len()..word.end)
}

fn last_argument(text: &str, at: usize) -> Option<Range<usize>> {
    let command = window(text, at, 256).split(['\n', '`', '|', ';', '>']).next()?.trim_end();
    random_argument(text, at + command.rfind(' ')? + 1)
}

/// Tools ask for a credential on stdin, to keep it off their own command line.
fn piped(text: &str, at: usize) -> Option<Range<usize>> {
    let at = if text[at..].starts_with("-n ") { at + 3 } else { at };
    let span = argument(text, at);
    let is_piped = text[span.end..].trim_start_matches(['"', '\'', ' ']).starts_with("| ");
    if is_piped { random_argument(text, at) } else { None }
}

/// `host:port:database:user:password`
fn pgpass(text: &str, at: usize) -> Option<Range<usize>> {
    if text[argument(text, at)].contains(':') { random_argument(text, at) } else { None }
}

fn flag(text: &str, at: usize, flag: &str) -> Option<Range<usize>> {
    let from = at - usize::from(text[..at].ends_with(' '));
    let command = window(text, from, 256).split(['\n', '`', '|', ';']).next()?;
    let span = argument(text, from + command.find(flag)? + flag.len());
    let password = &text[span.clone()];
    let is_port = password.bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
    (password.len() >= 4 && !is_port && !value::is_placeholder(password)).then_some(span)
}
