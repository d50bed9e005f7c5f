//! Edits a JSON settings file by splicing its text, so that every other byte stays as it is. An
//! item goes in right after its last sibling and comes out from there, which makes removing it the
//! exact inverse of adding it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use handoff_core::sys::{Error, Result, disk};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::Value;

const LIMIT: u64 = 8 << 20;

/// The text that containers had while they were empty, by their path joined with `/`.
pub type Empties = BTreeMap<String, String>;

pub struct Document {
    path: PathBuf,
    /// `None` if there is no such file.
    original: Option<String>,
    bom: &'static str,
    text: String,
    allows_comments: bool,
}

/// An object or an array, and its items.
struct Container {
    span: Range<usize>,
    is_object: bool,
    items: Vec<Range<usize>>,
}

/// The text of a file that may be missing.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let not_text = |_| {
        Error::refused(
            format!("could not parse {}: it is not UTF-8 text", path.display()),
            "save it as UTF-8",
        )
    };
    match disk::read(path, LIMIT) {
        Err(error) if error.is_missing() => Ok(None),
        bytes => String::from_utf8(bytes?).map(Some).map_err(not_text),
    }
}

impl Document {
    pub fn open(path: &Path, allows_comments: bool) -> Result<Self> {
        let original = read_text(path)?;
        let whole = original.as_deref().unwrap_or_default();
        let (bom, text) =
            whole.strip_prefix('\u{feff}').map_or(("", whole), |rest| ("\u{feff}", rest));
        let text = if text.trim().is_empty() { "{}\n" } else { text }.to_owned();
        let document = Self { path: path.to_owned(), original, bom, text, allows_comments };
        if !document.allows_comments {
            // The stricter of the two parsers, and as strict as the client's.
            serde_json::from_str::<serde::de::IgnoredAny>(&document.text)
                .map_err(|error| document.unparsed(&error.to_string()))?;
        }
        document.expect(&[], true)?;
        Ok(document)
    }

    pub fn original(&self) -> Option<&str> {
        self.original.as_deref()
    }

    pub fn into_text(self) -> String {
        format!("{}{}", self.bom, self.text)
    }

    pub fn is_empty(&self) -> bool {
        self.text.split_whitespace().collect::<String>() == "{}"
    }

    /// What is at `path`, or null.
    pub fn get(&self, path: &[&str]) -> Value {
        self.root().ok().as_ref().and_then(|root| descend(root, path)).map_or(Value::Null, to_value)
    }

    /// The array at `path`, in which whatever is not a string counts as an empty one.
    pub fn strings(&self, path: &[&str]) -> Vec<String> {
        let text = |item: &Value| item.as_str().unwrap_or_default().to_owned();
        self.get(path).as_array().into_iter().flatten().map(text).collect()
    }

    /// Adds `item` to the array at `path`, making that and the objects above it if need be.
    pub fn push(&mut self, path: &[&str], item: &Value, empties: &mut Empties) -> Result<()> {
        self.add(path, None, item, empties)
    }

    /// Puts `json` in place of the value at `path`, and returns the text of that, if there is one.
    pub fn replace(&mut self, path: &[&str], json: &str) -> Result<Option<String>> {
        let span = descend(&self.root()?, path).map(|node| node.start()..node.end());
        Ok(span.map(|span| {
            let before = self.text[span.clone()].to_owned();
            self.text.replace_range(span, json);
            before
        }))
    }

    /// Adds `item` to the object at `path` under `key`, or with no key to the array there.
    pub fn add<'k>(
        &mut self,
        path: &[&'k str],
        mut key: Option<&'k str>,
        item: &Value,
        empties: &mut Empties,
    ) -> Result<()> {
        let mut depth = path.len();
        let mut value = item.clone();
        loop {
            if let Some(container) = self.expect(&path[..depth], key.is_some())? {
                if container.items.is_empty() {
                    empties.insert(
                        path[..depth].join("/"),
                        self.text[container.span.clone()].to_owned(),
                    );
                }
                self.insert(&container, key, &value);
                return Ok(());
            }
            depth -= 1;
            value = key.map_or_else(
                || Value::Array(vec![value.clone()]),
                |key| serde_json::json!({ key: value }),
            );
            key = Some(path[depth]);
        }
    }

    /// Removes what is at `path`, and then each container that this leaves empty, unless it was
    /// there to begin with.
    pub fn remove(&mut self, path: &[&str], empties: &Empties) -> Result<()> {
        let Some((last, parent)) = path.split_last() else { return Ok(()) };
        let root = self.root()?;
        let Some((index, container)) =
            descend(&root, parent).and_then(|node| position(node, last).zip(container(node)))
        else {
            return Ok(());
        };
        let items = &container.items;
        let text = &self.text;
        let gap = |from: usize, to: usize| {
            Some(&text[from..to])
                .filter(|gap| gap.contains('/'))
                .map_or(String::new(), |gap| gap.replacen(',', "", 1))
        };
        let inside = container.span.start + 1..container.span.end - 1;
        let (span, replacement) = match (index.checked_sub(1), items.get(index + 1)) {
            (Some(previous), _) => (
                items[previous].end..items[index].end,
                gap(items[previous].end, items[index].start),
            ),
            (None, Some(next)) => (items[0].start..next.start, gap(items[0].end, next.start)),
            (None, None) => match empties.get(&parent.join("/")) {
                Some(original) => (container.span, original.clone()),
                None if !parent.is_empty() => return self.remove(parent, empties),
                None => (
                    inside.clone(),
                    gap(inside.start, items[0].start) + &gap(items[0].end, inside.end),
                ),
            },
        };
        self.text.replace_range(span, &replacement);
        Ok(())
    }

    fn insert(&mut self, container: &Container, key: Option<&str>, value: &Value) {
        let text = &self.text;
        let label = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let (at, addition) = match container.items.last() {
            Some(last) if line_up_to(text, last.start).trim().is_empty() => {
                let indent = indent_of(line_up_to(text, last.start));
                (last.end, format!(",{}", self.on_own_line(indent, &label, value)))
            }
            Some(last) => (last.end, format!(", {label}{value}")),
            None => {
                let outer = indent_of(line_up_to(text, container.span.start));
                let mut item =
                    self.on_own_line(&format!("{outer}{}", self.indent_step()), &label, value);
                if !text[container.span.clone()].contains('\n') {
                    item.extend([self.newline(), outer]);
                }
                (container.span.start + 1, item)
            }
        };
        self.text.insert_str(at, &addition);
    }

    /// A new line with `value` on it, laid out as the rest of the file is.
    fn on_own_line(&self, indent: &str, label: &str, value: &Value) -> String {
        let step = self.indent_step();
        let mut pretty = format!("\n{label}");
        for line in format!("{value:#}").split_inclusive('\n') {
            pretty.extend([&step.repeat(indent_of(line).len() / 2), line.trim_start()]);
        }
        pretty.replace('\n', &format!("{}{indent}", self.newline()))
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The indent of the first key that has one, or else two spaces.
    fn indent_step(&self) -> &str {
        let mut indents = self.text.lines().filter(|line| line.contains('"')).map(indent_of);
        indents.find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    /// The container at `path`, if there is anything there.
    fn expect(&self, path: &[&str], is_object: bool) -> Result<Option<Container>> {
        let root = self.root()?;
        let Some(node) = descend(&root, path) else { return Ok(None) };
        container(node).filter(|found| found.is_object == is_object).map(Some).ok_or_else(|| {
            let before = &self.text[..node.start()];
            let line = before.matches('\n').count() + 1;
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            let name = if path.is_empty() {
                "the settings".to_owned()
            } else {
                format!("\"{}\"", path.join("."))
            };
            self.unparsed(&format!(
                "{name} should be {} at line {line} column {column}",
                if is_object { "an object" } else { "an array" }
            ))
        })
    }

    fn root(&self) -> Result<Node<'_>> {
        let options = ParseOptions {
            allow_comments: self.allows_comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            ..ParseOptions::default()
        };
        let parsed = jsonc_parser::parse_to_ast(&self.text, &CollectOptions::default(), &options);
        parsed
            .map_err(|error| self.unparsed(&error.to_string()))?
            .value
            .ok_or_else(|| self.unparsed("it has only comments at line 1 column 1"))
    }

    fn unparsed(&self, cause: &str) -> Error {
        Error::refused(
            format!("could not parse {}: {cause}", self.path.display()),
            "the client cannot read it either; correct it and try again",
        )
    }
}

fn line_up_to(text: &str, at: usize) -> &str {
    &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at]
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Of a repeated key, the last counts, as in JavaScript.
fn position(node: &Node, step: &str) -> Option<usize> {
    match node {
        Node::Object(object) => {
            object.properties.iter().rposition(|property| property.name.as_str() == step)
        }
        Node::Array(array) => step.parse().ok().filter(|&index| index < array.elements.len()),
        _ => None,
    }
}

fn descend<'n, 't>(root: &'n Node<'t>, path: &[&str]) -> Option<&'n Node<'t>> {
    path.iter().try_fold(root, |node, step| match node {
        Node::Object(object) => Some(&object.properties[position(node, step)?].value),
        Node::Array(array) => Some(&array.elements[position(node, step)?]),
        _ => None,
    })
}

fn container(node: &Node) -> Option<Container> {
    let items = match node {
        Node::Object(object) => object
            .properties
            .iter()
            .map(|property| property.name.start()..property.value.end())
            .collect(),
        Node::Array(array) => {
            array.elements.iter().map(|element| element.start()..element.end()).collect()
        }
        _ => return None,
    };
    Some(Container {
        span: node.start()..node.end(),
        is_object: matches!(node, Node::Object(_)),
        items,
    })
}

/// Numbers are of no interest here.
fn to_value(node: &Node) -> Value {
    match node {
        Node::StringLit(text) => text.value.as_ref().into(),
        Node::BooleanLit(flag) => flag.value.into(),
        Node::Object(object) => object
            .properties
            .iter()
            .map(|property| (property.name.as_str(), to_value(&property.value)))
            .collect(),
        Node::Array(array) => array.elements.iter().map(to_value).collect(),
        Node::NumberLit(_) | Node::NullKeyword(_) => Value::Null,
    }
}
