//! Separates what the user typed from what the client wrote in their name.

use std::borrow::Cow;

use crate::readers::wrappers::{INSERTS, INTERRUPTS, element, is_banner, is_wrapped};

#[derive(Debug, PartialEq)]
pub enum Text {
    Prompt(String),
    /// One of the client's own slash commands.
    Command(String),
    Shell(String),
    ShellOutput(String),
    Plan(String),
    Notice(String),
    Interrupt,
    Machine,
}

/// `vouched` says that the row names a person as its origin.
pub fn classify(text: &str, vouched: bool) -> Text {
    let text = without_inserts(text);
    let text = text.trim();
    let starts = |opening: &str| text.starts_with(opening) && is_wrapped(text);
    match text {
        _ if starts("<command-name>") || starts("<command-message>") => slash_command(text),
        _ if INTERRUPTS.contains(&text) => Text::Interrupt,
        _ if starts("<bash-input>") => {
            Text::Shell(element(text, "bash-input").unwrap_or_default().to_owned())
        }
        _ if starts("<bash-stdout>") || starts("<bash-stderr>") => Text::ShellOutput(
            ["bash-stdout", "bash-stderr"]
                .map(|name| element(text, name).unwrap_or_default())
                .join("\n"),
        ),
        _ if starts("<user-memory-input>") => {
            Text::Prompt(element(text, "user-memory-input").unwrap_or_default().into())
        }
        _ if text.starts_with("Implement the following plan:\n\n") && !vouched => {
            let plan = text.split_once('\n').map_or("", |(_, plan)| plan);
            Text::Plan(
                plan.split("If you need specific details from before")
                    .next()
                    .unwrap_or(plan)
                    .trim()
                    .to_owned(),
            )
        }
        _ if text.is_empty() || starts("<local-command-") => Text::Machine,
        _ if is_banner(text) && !vouched => Text::Machine,
        // The client may mark another agent's message as a person's, so its wrapper decides.
        _ if is_wrapped(text) => Text::Notice(text.to_owned()),
        _ => Text::Prompt(without_paste_marks(text)),
    }
}

/// The client puts what was pasted between `<pasted_content id="…">` and a closing tag with that
/// id.
fn without_paste_marks(text: &str) -> String {
    let mut pieces = text.split("pasted_content id=\"");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let before = kept.strip_suffix("</").or(kept.strip_suffix('<')).map(str::len);
        match before.zip(piece.split_once("\">")) {
            Some((before, (_, after))) => kept.replace_range(before.., after),
            None => kept.extend(["pasted_content id=\"", piece]),
        }
    }
    kept.trim().to_owned()
}

/// A skill's wrapper opens with its message, and that of a built-in command with its name.
fn slash_command(text: &str) -> Text {
    let name = element(text, "command-name").unwrap_or_default().trim().trim_start_matches('/');
    let arguments = element(text, "command-args").unwrap_or_default().trim();
    let typed = format!("/{name} {arguments}").trim_end().to_owned();
    match text.starts_with("<command-message>") {
        _ if name.is_empty() => Text::Machine,
        true => Text::Prompt(typed),
        false => Text::Command(typed),
    }
}

pub fn without_inserts(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if memchr::memmem::find(text.as_bytes(), b"</").is_none() {
        return text;
    }
    for name in INSERTS {
        if !text.contains(name) {
            continue;
        }
        let open = format!("<{name}>");
        let close = format!("</{name}>");
        let mut kept = String::new();
        let mut rest = &*text;
        while let Some((before, inside)) = rest.split_once(&open)
            && let Some((_, after)) = inside.split_once(&close)
        {
            // In the middle of a sentence, the user is speaking of the element.
            let is_quoted = before.ends_with(['`', ' ']) && !before.trim().is_empty();
            kept.push_str(if is_quoted { &rest[..rest.len() - after.len()] } else { before });
            rest = after;
        }
        if rest.len() < text.len() {
            text = Cow::Owned(kept + rest);
        }
    }
    text
}
