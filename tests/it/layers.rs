//! No crate has an import cycle among its top-level modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

fn source_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// Each top-level module under `dir`, with the others that it uses.
fn imports(dir: &str) -> BTreeMap<String, BTreeSet<String>> {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(dir);
    let import = Regex::new(r"crate::(\{[^;]*\}|[a-z_]+)").unwrap();
    let mut modules = BTreeMap::new();
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut used = BTreeSet::new();
        for found in import.captures_iter(&source_of(&path)) {
            used.extend(
                found[1].split(|c: char| !c.is_alphabetic() && c != '_').map(str::to_owned),
            );
        }
        used.remove(&name);
        modules.insert(name, used);
    }
    modules.retain(|name, _| name != "lib" && name != "main");
    modules
}

#[test]
fn imports_point_only_downward() {
    for dir in ["core/src", "transcript/src", "secrets/src", "cli"] {
        let mut left = imports(dir);
        assert!(left.values().any(|used| !used.is_empty()), "{dir}: no import was found");
        while let Some(lowest) =
            left.iter().find(|(_, used)| used.iter().all(|name| !left.contains_key(name)))
        {
            left.remove(&lowest.0.clone());
        }
        assert!(left.is_empty(), "{dir} has a cycle among {:?}", left.keys());
    }
}
