//! The shape of the source: no file depends on itself through others, and each type of `core` has
//! a name of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

const ROOTS: [&str; 5] = [
    "recall/src/lib.rs",
    "core/src/lib.rs",
    "transcript/src/lib.rs",
    "secrets/src/lib.rs",
    "cli/main.rs",
];

/// A path such as `crate::a::b` or `super::{a, B}`.
static PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:crate|super)(?:::\w+|::\{[^;]*\})+").unwrap());
static REEXPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"pub use (\w+)::([^;]*);").unwrap());

fn crates() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates")
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|end| *end == "rs").map(|_| path.into())),
    }
}

fn without_tests(file: &Path) -> String {
    fs::read_to_string(file).unwrap().split("#[cfg(test)]").next().unwrap().to_owned()
}

/// The file of the module that declares this one.
fn parent(file: &Path, root: &Path) -> PathBuf {
    let dir = file.ancestors().nth(if file.ends_with("mod.rs") { 2 } else { 1 }).unwrap();
    if Some(dir) == root.parent() { root.to_owned() } else { dir.join("mod.rs") }
}

/// The file that holds what `module` calls `name`, or `None` if that is from another crate.
fn look_up(module: &Path, name: &str) -> Option<PathBuf> {
    let mut children = [format!("{name}.rs"), format!("{name}/mod.rs")]
        .map(|child| module.with_file_name(child))
        .into_iter()
        .filter(|_| module.ends_with("mod.rs") || ROOTS.iter().any(|root| module.ends_with(root)));
    if let Some(child) = children.find(|child| child.exists()) {
        return Some(child);
    }
    for found in REEXPORT.captures_iter(&without_tests(module)) {
        if found[2].split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name) {
            let is_foreign = found[1].starts_with("handoff_");
            return if is_foreign { None } else { look_up(&look_up(module, &found[1])?, name) };
        }
    }
    Some(module.to_owned())
}

/// The files that `file` names. One that declares modules and has functions uses those modules.
fn imports(file: &Path, root: &Path) -> BTreeSet<PathBuf> {
    let source = without_tests(file);
    let mut used = BTreeSet::new();
    for path in PATH.find_iter(&source) {
        let (start, list) = path.as_str().split_once('{').unwrap_or((path.as_str(), ""));
        for item in list.trim_end_matches(['}', ',', '\n']).split(',') {
            let whole = format!("{start}{}", item.trim());
            used.extend(whole.split("::").try_fold(file.to_owned(), |at, name| match name {
                "crate" => Some(root.to_owned()),
                "super" => Some(parent(&at, root)),
                _ => look_up(&at, name),
            }));
        }
    }
    if source.contains("fn ") {
        let declared =
            source.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
        used.extend(declared.filter_map(|name| look_up(file, name)));
    }
    used.remove(file);
    used
}

#[test]
fn no_crate_has_a_cycle_at_any_depth() {
    for root in ROOTS.map(|root| crates().join(root)) {
        let files = files_under(root.parent().unwrap());
        let mut left = BTreeMap::from_iter(files.iter().map(|file| (file, imports(file, &root))));
        assert!(left.values().any(|used| !used.is_empty()), "{root:?}: no import was found");
        // A file that uses none of those that are left is in no cycle.
        while let Some(&file) =
            left.keys().find(|&&file| left[file].iter().all(|used| !left.contains_key(used)))
        {
            left.remove(file);
        }
        let path = std::iter::successors(left.keys().next().copied(), |file| {
            left[file].iter().find(|used| left.contains_key(used))
        });
        assert!(left.is_empty(), "a cycle: {:#?}", Vec::from_iter(path.skip(40).take(8)));
    }
}

#[test]
fn no_two_types_in_core_share_a_name() {
    let definition = Regex::new(r"(?m)^ *(?:pub\S* )?(?:struct|enum|trait) (\w+)").unwrap();
    let mut places: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for file in files_under(&crates().join("core/src")) {
        for found in definition.captures_iter(&without_tests(&file)) {
            places.entry(found[1].to_owned()).or_default().push(file.clone());
        }
    }
    assert!(places.contains_key("Record"));
    places.retain(|_, files| files.len() > 1);
    assert!(places.is_empty(), "{places:#?}");
}
