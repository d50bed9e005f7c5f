//! Lets `handoff` write to the private store from inside Codex's sandbox, by splicing one entry
//! into `config.toml`.

use std::ops::Range;
use std::path::Path;

use handoff_core::client::codex_config::{Config, Sandbox};
use handoff_core::sys::{Environment, Error, Result};
use toml_edit::Item;

use super::clients::Obstacle;
use super::job::Job;
use super::json::{Document, read_text};

const TABLE: &str = "sandbox_workspace_write";
const KEY: &str = "writable_roots";

pub fn allow(job: &mut Job, _: &mut Document) -> Result<()> {
    let env = job.env;
    let path = Config::path(job.env);
    // Codex passes over a root that does not exist.
    job.plan.dirs.push(env.root.clone());
    let before = read_text(&path)?;
    let mut text = before.clone().unwrap_or_default();
    if Config::parse(&path, text.clone())?.can_write(env) {
        return Ok(());
    }
    // The user may have gone from one way of setting permissions to the other.
    if let Some((earlier, _)) = &job.receipts.codex_root {
        text = without(&path, &text, earlier).unwrap_or(text);
    }
    let config = Config::parse(&path, text.clone())?;
    // A JSON string is also a TOML string.
    let root = serde_json::Value::from(env.root.to_string_lossy()).to_string();
    let (at, addition) =
        match (config.sandbox(), config.get(&[TABLE, KEY]).and_then(Item::as_array)) {
            (Sandbox::Fixed(mode), _) => {
                job.plan.remarks.push(fixed(mode) + ". Briefings and snapshots work all the same.");
                return Ok(());
            }
            (Sandbox::Profile(name), _) => insertion(
                &config,
                &text,
                &["permissions", name, "filesystem"],
                format!("{root} = \"write\""),
            ),
            (_, Some(roots)) => (just_inside(roots.span()), root + separator(roots.is_empty())),
            (_, None) => insertion(&config, &text, &[TABLE], format!("{KEY} = [{root}]")),
        };
    text.insert_str(at, &addition);
    if !Config::parse(&path, text.clone()).is_ok_and(|config| config.can_write(env)) {
        let problem = format!("could not add the private store to {}", path.display());
        return Err(Error::refused(
            problem,
            format!("let the sandbox write to {} by hand", env.root.display()),
        ));
    }
    let made_file = before.is_none()
        || job.receipts.codex_root.as_ref().is_some_and(|(_, made_file)| *made_file);
    job.receipts.codex_root = Some((addition, made_file));
    job.plan.edit(&path, before, Some(text));
    Ok(())
}

/// Where `entry` goes to be in `table`, and the text that puts it there.
fn insertion(config: &Config, text: &str, table: &[&str], entry: String) -> (usize, String) {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let name = table.iter().map(|key| as_key(key)).collect::<Vec<_>>().join(".");
    match config.get(table) {
        Some(Item::Table(found)) if found.is_dotted() => (
            text.len() - text.trim_start_matches('\u{feff}').len(),
            format!("{name}.{entry}{newline}"),
        ),
        Some(Item::Table(found)) if !found.is_implicit() => {
            let header = just_inside(found.span());
            (
                text[header..].find(['\r', '\n']).map_or(text.len(), |end| header + end),
                format!("{newline}{entry}"),
            )
        }
        Some(Item::Value(found)) => (
            just_inside(found.span()),
            entry + separator(found.as_inline_table().is_some_and(|table| table.is_empty())),
        ),
        _ => (
            text.len(),
            format!(
                "{}[{name}]{newline}{entry}{newline}",
                if text.is_empty() { "" } else { newline }
            ),
        ),
    }
}

fn as_key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}

fn just_inside(span: Option<Range<usize>>) -> usize {
    span.map_or(0, |span| span.start + 1)
}

fn separator(is_alone: bool) -> &'static str {
    if is_alone { "" } else { ", " }
}

/// `text` without what we added, if that is still there and can be taken out.
fn without(path: &Path, text: &str, addition: &str) -> Option<String> {
    let (before, after) = text.split_once(addition)?;
    // Keys that the user has put under our header would fall into the table above it.
    let next = after.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let mut rest = before.to_owned();
    if addition.trim_start().starts_with('[')
        && next.is_some_and(|line| !line.starts_with('['))
        && let Some((header, _)) = addition.trim_end().rsplit_once('\n')
    {
        rest += &format!("{header}\n");
    }
    rest += after;
    Config::parse(path, rest.clone()).is_ok().then_some(rest)
}

pub fn disallow(job: &mut Job, _: &mut Document) -> Result<()> {
    if job.receipts.installs.values().any(|other| other.client == job.target.client) {
        return Ok(());
    }
    let path = Config::path(job.env);
    let (Some((addition, made_file)), Some(before)) =
        (job.receipts.codex_root.take(), read_text(&path)?)
    else {
        return Ok(());
    };
    match without(&path, &before, &addition) {
        Some(after) => job.plan.edit(
            &path,
            Some(before),
            Some(after).filter(|after| !(made_file && after.is_empty())),
        ),
        None => {
            let place = job.env.abbreviate(&path);
            job.plan.remarks.push(format!(
                "{place} has been edited, so the private store is left writable in it."
            ));
        }
    }
    Ok(())
}

fn fixed(mode: &str) -> String {
    format!(
        "Codex's sandbox is {mode}, which takes no further paths, so filing a handoff needs your \
         approval"
    )
}

pub fn obstacles(env: &Environment, _: &Path) -> Result<Vec<Obstacle>> {
    let config = Config::read(env)?;
    Ok(match config.sandbox() {
        Sandbox::Fixed(mode) => {
            vec![Obstacle {
                text: fixed(mode),
                fix: Some("use workspace-write or a profile of your own, and install again"),
            }]
        }
        _ if config.can_write(env) && env.root.is_dir() => Vec::new(),
        _ => vec![Obstacle {
            text: "Codex's sandbox cannot write to the private store".to_owned(),
            fix: None,
        }],
    })
}
