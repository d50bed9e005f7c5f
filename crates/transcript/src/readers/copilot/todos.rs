//! Copilot's model keeps its tasks with SQL. This reads the three statements that it uses.

use crate::digest::TaskChange;
use crate::masked::Masked;

#[derive(PartialEq)]
enum Token {
    /// In lower case.
    Word(String),
    Text(String),
    Mark(char),
}

pub fn read(query: &str) -> Vec<TaskChange> {
    let mut changes = Vec::new();
    for statement in tokens(query).split(|token| *token == Token::Mark(';')) {
        let words: Vec<&str> = statement.iter().filter_map(Token::word).collect();
        let status = statement
            .iter()
            .skip_while(|token| token.word() != Some("status"))
            .find_map(Token::text);
        changes.extend(match (words.first(), status) {
            _ if !words.iter().take(5).any(|word| *word == "todos") => Vec::new(),
            (Some(&"insert"), _) => insert(statement),
            (Some(&"update"), Some(status)) => set_status(statement, status),
            (Some(&"delete"), _) => set_status(statement, "deleted"),
            _ => Vec::new(),
        });
    }
    changes
}

/// `INSERT INTO todos (id, title, …) VALUES (…), (…)`
fn insert(statement: &[Token]) -> Vec<TaskChange> {
    let mut lists = statement.split(|token| *token == Token::Mark('(')).skip(1);
    let columns = Vec::from_iter(lists.next().unwrap_or_default().iter().filter_map(Token::word));
    let tasks = lists.filter_map(|row| {
        let value = |column: &str| {
            let index = columns.iter().position(|name| *name == column)?;
            let mut values = row.iter().filter(|token| !matches!(token, Token::Mark(_)));
            values.nth(index)?.text().map(Masked::path)
        };
        Some(TaskChange::One { id: value("id")?, subject: value("title"), status: value("status") })
    });
    tasks.collect()
}

fn set_status(statement: &[Token], status: &str) -> Vec<TaskChange> {
    let condition = statement.iter().skip_while(|token| token.word() != Some("where"));
    if condition.clone().any(|token| token.word() == Some("id")) {
        let status = Some(Masked::path(status));
        let ids = condition.filter_map(Token::text).map(Masked::path);
        ids.map(|id| TaskChange::One { id, subject: None, status: status.clone() }).collect()
    } else {
        Vec::from_iter(matches!(status, "done" | "deleted").then_some(TaskChange::All(Vec::new())))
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
