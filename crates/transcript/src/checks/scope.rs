//! A scope is what a check was limited to: a directory, a package, a file or a test. A pass clears
//! an earlier failure only if its scope covers that of the failure.

use crate::shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    None,
    Part,
    Whole,
}

/// What a run was limited to. The items of one list add up, as in `cargo test --lib --doc`, and each
/// list narrows the others, as in `cargo test --lib sums`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub dir: String,
    /// Workspace members and crates.
    pub packages: Vec<String>,
    /// Files and directories, joined to `dir`.
    pub paths: Vec<String>,
    /// The part of the checks that a script is named for, as in `test:unit`.
    pub suites: Vec<String>,
    /// Cargo's targets, such as `--lib`.
    pub targets: Vec<String>,
    /// Names of tests, and patterns.
    pub names: Vec<String>,
    /// Options that each narrow it further, such as `--skip slow`.
    pub limits: Vec<String>,
    /// What it checks that a plain run does not.
    pub extras: Vec<String>,
}

impl Scope {
    /// How much of `earlier` this run covers.
    pub fn overlap(&self, earlier: &Self) -> Overlap {
        let has_options = earlier.extras.iter().all(|extra| self.extras.contains(extra))
            && self.limits.iter().all(|limit| earlier.limits.contains(limit));
        let places = compare(self.places(), earlier.places());
        let filters = compare(&self.suites, &earlier.suites)
            .min(compare(&self.targets, &earlier.targets))
            .min(compare(&self.names, &earlier.names));
        // Two filters that differ may well select the same test.
        let filters = if has_options { filters.max(Overlap::Part) } else { Overlap::Part };
        let packages = match compare(&self.packages, &earlier.packages) {
            // A package may be named by an option in one run, and by its directory in the other.
            Overlap::Part if self.names_dir_of(earlier) => Overlap::Whole,
            overlap => overlap,
        };
        if earlier.names_dir_of(self) && self.paths.is_empty() {
            return filters;
        }
        places.min(filters).min(packages)
    }

    fn places(&self) -> &[String] {
        if self.paths.is_empty() { std::slice::from_ref(&self.dir) } else { &self.paths }
    }

    fn names_dir_of(&self, other: &Self) -> bool {
        self.packages.iter().any(|package| last_part(package) == last_part(&other.dir))
    }
}

fn last_part(path: &str) -> Option<&str> {
    path.rsplit('/').next()
}

/// An empty list stands for everything.
fn compare(later: &[String], earlier: &[String]) -> Overlap {
    let is_covered = |item: &String| later.iter().any(|wide| lies_within(item, wide));
    if later.is_empty() || (!earlier.is_empty() && earlier.iter().all(is_covered)) {
        return Overlap::Whole;
    }
    let is_narrower = |item: &String| earlier.iter().any(|wide| lies_within(item, wide));
    if earlier.is_empty() || earlier.iter().any(is_covered) || later.iter().any(is_narrower) {
        return Overlap::Part;
    }
    Overlap::None
}

fn lies_within(narrow: &str, wide: &str) -> bool {
    // Windows does not tell capitals from small letters.
    if shell::has_drive(wide) && wide.contains(char::is_uppercase) {
        return lies_within(&narrow.to_lowercase(), &wide.to_lowercase());
    }
    let rest = narrow.strip_prefix(wide);
    let is_below = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']));
    // Version 1 did not record a check's directory.
    is_below || narrow.is_empty() || wide.is_empty()
}
