//! Copilot's model keeps its tasks with SQL. This reads the three statements that it uses.

use crate::event::Event;
use crate::log::Log;

#[derive(PartialEq)]
enum Token {
    /// In lower case.
    Word(String),
    Text(String),
    Mark(char),
}

pub fn read(query: &str, log: &mut Log) {
    for statement in tokens(query).split(|token| *token == Token::Mark(';')) {
        let words: Vec<&str> = statement.iter().filter_map(Token::word).collect();
        if !words.iter().take(5).any(|word| *word == "todos") {
            continue;
        }
        match words[0] {
            "insert" => insert(statement, log),
            "update" => {
                let status = statement.iter().skip_while(|token| token.word() != Some("status"));
                if let Some(status) = status.filter_map(Token::text).next() {
                    set_status(statement, status, log);
                }
            }
            "delete" => set_status(statement, "deleted", log),
            _ => {}
        }
    }
}

/// `INSERT INTO todos (id, title, …) VALUES (…), (…)`
fn insert(statement: &[Token], log: &mut Log) {
    let mut lists = statement.split(|token| *token == Token::Mark('(')).skip(1);
    let columns: Vec<&str> =
        lists.next().unwrap_or_default().iter().filter_map(Token::word).collect();
    for row in lists {
        let values: Vec<&Token> =
            row.iter().filter(|token| !matches!(token, Token::Mark(_))).collect();
        let value = |column: &str| {
            let index = columns.iter().position(|name| *name == column)?;
            values.get(index)?.text().map(str::to_owned)
        };
        if let Some(id) = value("id") {
            log.push(Event::TaskChanged { id, subject: value("title"), status: value("status") });
        }
    }
}

fn set_status(statement: &[Token], status: &str, log: &mut Log) {
    let condition: Vec<&Token> =
        statement.iter().skip_while(|token| token.word() != Some("where")).collect();
    if condition.iter().any(|token| token.word() == Some("id")) {
        for id in condition.into_iter().filter_map(Token::text) {
            log.push(Event::TaskChanged {
                id: id.to_owned(),
                subject: None,
                status: Some(status.into()),
            });
        }
    } else if matches!(status, "done" | "deleted") {
        log.push(Event::Tasks(Vec::new()));
    }
}

fn tokens(query: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut chars = query.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\'' {
            let mut text = String::new();
            // Two quotes in a row are one.
            while let Some(c) =
                chars.next().filter(|&c| c != '\'' || chars.next_if_eq(&'\'').is_some())
            {
                text.push(c);
            }
            tokens.push(Token::Text(text));
        } else if c.is_alphanumeric() {
            let mut word = String::from(c);
            word.extend(std::iter::from_fn(|| chars.next_if(|c| c.is_alphanumeric() || *c == '_')));
            tokens.push(Token::Word(word.to_lowercase()));
        } else if !c.is_whitespace() {
            tokens.push(Token::Mark(c));
        }
    }
    tokens
}

impl Token {
    fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}
