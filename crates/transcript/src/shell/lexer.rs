//! Enough of the shell's grammar to split a command line into simple commands.

use std::mem;

use super::command::{Command, Then};

/// A longer script is read no further.
const MAX_COMMANDS: usize = 200;
const MAX_DEPTH: usize = 8;

/// What the word being read is for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Argument,
    Output,
    Ignored,
    Delimiter,
}

#[derive(Default)]
struct Lexer<'s> {
    source: &'s str,
    at: usize,
    done: Vec<Command>,
    command: Command,
    /// Where the command's first word starts, and where its last argument ends.
    start: Option<usize>,
    end: usize,
    word: Option<String>,
    role: Role,
    heredocs: Vec<String>,
    depth: usize,
}

pub fn split(source: &str) -> Vec<Command> {
    let mut lexer = Lexer { source, ..Lexer::default() };
    while lexer.at < source.len() && lexer.done.len() < MAX_COMMANDS {
        lexer.at += lexer.step();
    }
    lexer.end_command(Then::End);
    if let Some(last) = lexer.done.last_mut().filter(|last| last.then != Then::Background) {
        last.then = Then::End;
    }
    lexer.done
}

impl Lexer<'_> {
    /// Reads the next piece of syntax, and returns its length.
    fn step(&mut self) -> usize {
        let rest = &self.source[self.at..];
        match rest.as_bytes() {
            [b' ' | b'\t' | b'\r', ..] | [b'&', b'>', ..] => self.end_word(),
            [b'\\', b'\n', ..] => return 2,
            [b'#', ..] if self.word.is_none() => return rest.find('\n').unwrap_or(rest.len()),
            [b'\n', ..] => {
                self.end_command(Then::Regardless);
                return 1 + self.skip_heredocs(&rest[1..]);
            }
            [first @ (b'&' | b'|'), second @ (b'&' | b'|'), ..] => {
                self.end_command(match (first, second) {
                    (b'&', b'&') => Then::And,
                    (b'|', b'&') => Then::Pipe,
                    _ => Then::Regardless,
                });
                return 2;
            }
            [b'|', ..] => self.end_command(Then::Pipe),
            [b'&', ..] => self.end_command(Then::Background),
            [b';', ..] => self.end_command(Then::Regardless),
            [b'(', ..] => {
                self.end_command(Then::End);
                self.depth = MAX_DEPTH.min(self.depth + 1);
            }
            [b')', ..] => {
                self.end_command(Then::End);
                self.depth = self.depth.saturating_sub(1);
            }
            [b'<', b'<', b'<', ..] => return self.redirect(Role::Ignored, 3),
            [b'<', b'<', ..] => return self.redirect(Role::Delimiter, 2),
            [b'<' | b'>', b'&', ..] => return self.redirect(Role::Ignored, 2),
            [b'<', ..] => return self.redirect(Role::Ignored, 1),
            [b'>', b'>', ..] => return self.redirect(Role::Output, 2),
            [b'>', ..] => return self.redirect(Role::Output, 1),
            _ => {
                let (text, length) = word_part(rest);
                self.start.get_or_insert(self.at);
                self.word.get_or_insert_default().push_str(text);
                return length;
            }
        }
        1
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match mem::take(&mut self.role) {
            Role::Argument => {
                self.end = self.at;
                if self.command.words.is_empty() && matches!(&*word, "do" | "then" | "else" | "if")
                {
                    self.start = None;
                    return;
                }
                self.command.words.push(word);
            }
            Role::Output => self.command.redirects.push(word),
            Role::Delimiter => {
                self.command.has_heredoc = true;
                self.heredocs.push(word);
            }
            Role::Ignored => {}
        }
    }

    fn end_command(&mut self, then: Then) {
        self.end_word();
        let mut command = mem::take(&mut self.command);
        let typed = self.start.take().and_then(|start| self.source.get(start..self.end));
        command.unwrap();
        if !command.words.is_empty() || command.is_redirected() {
            let typed = typed.unwrap_or_default().replace("\\\n", " ");
            self.done.push(Command { typed, then, depth: self.depth, ..command });
        } else if let Some(last) = self.done.last_mut().filter(|last| last.then == Then::End) {
            // The operator after a closing bracket belongs to the last command within it.
            last.then = then;
        }
    }

    /// Starts a redirection. Digits just before it name a stream, as in `2>`.
    fn redirect(&mut self, role: Role, length: usize) -> usize {
        let stream = self.word.take_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        self.end_word();
        self.role = if stream.as_deref() == Some("2") { Role::Ignored } else { role };
        length
    }

    /// The length of the bodies of the heredocs that the last line opened.
    fn skip_heredocs(&mut self, rest: &str) -> usize {
        let mut length = 0;
        for delimiter in self.heredocs.drain(..) {
            for line in rest[length..].split_inclusive('\n') {
                length += line.len();
                if line.trim() == delimiter.trim_start_matches('-') {
                    break;
                }
            }
        }
        length
    }
}

/// The next stretch of a word without its quoting, and how many bytes it takes up.
fn word_part(rest: &str) -> (&str, usize) {
    let whole = |length: usize| (&rest[..length], length);
    match rest.as_bytes() {
        [b'\'', ..] => quoted(rest, rest[1..].find('\'').map(|at| at + 1)),
        [b'"', ..] => quoted(rest, closing_quote(rest)),
        [b'$', b'(', ..] => whole(substitution_length(rest)),
        [b'[', ..] if rest.starts_with("[REDACTED ") => {
            whole(rest.find(']').map_or(1, |close| close + 1))
        }
        // In a Windows path a backslash escapes nothing.
        [_, b':', b'\\', ..] | [b'.', b'\\', ..] => {
            whole(rest.find([' ', ';', '\n', '|']).unwrap_or(rest.len()))
        }
        [b'\\', next, ..] if next.is_ascii_alphanumeric() || b"._".contains(next) => whole(1),
        [b'\\', ..] => {
            let end = rest.ceil_char_boundary(2.min(rest.len()));
            (&rest[1..end], end)
        }
        [_, others @ ..] => {
            let is_special = |byte: &u8| b" \t\r\n&|;()<>'\"\\$[".contains(byte);
            whole(1 + others.iter().position(is_special).unwrap_or(others.len()))
        }
        [] => whole(0),
    }
}

fn quoted(rest: &str, close: Option<usize>) -> (&str, usize) {
    match close {
        Some(close) => (&rest[1..close], close + 1),
        None => (&rest[1..], rest.len()),
    }
}

fn closing_quote(rest: &str) -> Option<usize> {
    let bytes = rest.as_bytes();
    // A commit message is usually a heredoc inside the quotes, and may hold quotes of its own.
    let from = if rest.starts_with("\"$(cat <<") { rest.find("\n)\"").unwrap_or(1) } else { 1 };
    let mut quotes = memchr::memchr_iter(b'"', &bytes[from..]).map(|at| at + from);
    quotes.find(|&at| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0)
}

/// The length of the `$(…)` or `$((…))` that `rest` starts with.
fn substitution_length(rest: &str) -> usize {
    let mut depth = 0;
    for at in memchr::memchr2_iter(b'(', b')', rest.as_bytes()) {
        depth += if rest.as_bytes()[at] == b'(' { 1 } else { -1 };
        if depth == 0 {
            return at + 1;
        }
    }
    rest.len()
}
