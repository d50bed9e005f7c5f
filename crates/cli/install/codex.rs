//! Lets `handoff` write to the private store from inside Codex's sandbox, by splicing one path into `config.toml`.

use std::path::{Path, PathBuf};

use handoff_core::{Environment, Error, Result};
use toml_edit::{Document, Item};

use super::Plan;
use super::json::read_text;
use super::receipt::Receipts;

const TABLE: &str = "sandbox_workspace_write";
const KEY: &str = "writable_roots";

fn config(env: &Environment) -> PathBuf {
    env.codex_home.join("config.toml")
}

fn parse<'t>(path: &Path, text: &'t str) -> Result<Document<&'t str>> {
    Document::parse(text).map_err(|error| {
        let place = error.to_string().lines().next().unwrap_or_default().to_owned();
        Error::refused(
            format!("could not parse {}: {place}: {}", path.display(), error.message()),
            "Codex cannot read it either; correct it and try again",
        )
    })
}

fn roots<'d>(document: &'d Document<&str>) -> Option<&'d toml_edit::Array> {
    document.get(TABLE)?.get(KEY)?.as_array()
}

fn lists_root(document: &Document<&str>, env: &Environment) -> bool {
    roots(document).is_some_and(|roots| {
        roots.iter().any(|root| root.as_str().map(Path::new) == Some(&env.root))
    })
}

pub fn has_root(env: &Environment) -> bool {
    let text = read_text(&config(env)).ok().flatten().unwrap_or_default();
    parse(&config(env), &text).is_ok_and(|document| lists_root(&document, env)) && env.root.is_dir()
}

pub(super) fn add_root(env: &Environment, receipts: &mut Receipts, plan: &mut Plan) -> Result<()> {
    // Codex passes over a root that does not exist.
    plan.dirs.push(env.root.clone());
    let (path, before) = (config(env), read_text(&config(env))?);
    let mut text = before.clone().unwrap_or_default();
    let document = parse(&path, &text)?;
    if lists_root(&document, env) {
        return Ok(());
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // A JSON string is also a TOML string.
    let root = serde_json::Value::from(env.root.to_string_lossy()).to_string();
    let entry = format!("{KEY} = [{root}]");
    let opening = |span: Option<std::ops::Range<usize>>| span.map_or(0, |span| span.start + 1);
    let comma = |is_empty: bool| if is_empty { "" } else { ", " };
    let (at, addition) = match (roots(&document), document.get(TABLE)) {
        (Some(roots), _) => (opening(roots.span()), root + comma(roots.is_empty())),
        (None, Some(Item::Table(table))) if table.is_dotted() => (
            text.len() - text.trim_start_matches('\u{feff}').len(),
            format!("{TABLE}.{entry}{newline}"),
        ),
        (None, Some(Item::Table(table))) => {
            let header = opening(table.span());
            (
                text[header..].find(['\r', '\n']).map_or(text.len(), |end| header + end),
                format!("{newline}{entry}"),
            )
        }
        (None, Some(item)) => (
            opening(item.span()),
            entry + comma(item.as_inline_table().is_some_and(|table| table.is_empty())),
        ),
        (None, None) => (
            text.len(),
            format!(
                "{}[{TABLE}]{newline}{entry}{newline}",
                if text.is_empty() { "" } else { newline }
            ),
        ),
    };
    text.insert_str(at, &addition);
    if !parse(&path, &text).is_ok_and(|document| lists_root(&document, env)) {
        return Err(Error::refused(
            format!("could not add the private store to {}", path.display()),
            format!("make {TABLE}.{KEY} an array of paths"),
        ));
    }
    receipts.codex_root = Some((addition, before.is_none()));
    plan.edit(&path, before, Some(text));
    Ok(())
}

pub(super) fn remove_root(
    env: &Environment,
    receipts: &mut Receipts,
    plan: &mut Plan,
) -> Result<()> {
    let path = config(env);
    let (Some((addition, made_file)), Some(before)) =
        (receipts.codex_root.take(), read_text(&path)?)
    else {
        return Ok(());
    };
    let document = parse(&path, &before)?;
    // Keys that the user has put under our header would fall into the table above it.
    let has_company =
        document.get(TABLE).and_then(Item::as_table).is_some_and(|table| table.len() > 1);
    let ours = addition
        .split_once(&format!("[{TABLE}]"))
        .filter(|_| has_company)
        .map_or(addition.as_str(), |(_, entry)| entry.trim_end());
    let after = before.replacen(ours, "", 1);
    if parse(&path, &after).is_ok_and(|document| !lists_root(&document, env)) {
        plan.edit(
            &path,
            Some(before),
            Some(after).filter(|after| !(made_file && after.is_empty())),
        );
    } else {
        plan.remarks.push(format!(
            "{} has been edited, so the private store is left in its {KEY}.",
            env.abbreviate(&path)
        ));
    }
    Ok(())
}
