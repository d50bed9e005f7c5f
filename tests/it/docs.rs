//! The manual says what the product does.

use std::fmt::Write;
use std::path::Path;

use handoff_core::sys::Environment;

use crate::has;
use crate::support::{OPENING, Sandbox};

const README: &str = include_str!("../../README.md");

fn assert_generated(file: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if Environment::variable("HANDOFF_TEST_UPDATE").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        expected,
        "run: HANDOFF_TEST_UPDATE=1 cargo test docs"
    );
}

#[test]
fn the_readmes_piped_examples_run() {
    let sandbox = Sandbox::new();
    sandbox.save("# The work in hand");
    let printed: Vec<String> = README
        .lines()
        .filter(|line| line.starts_with("echo '"))
        .map(|example| sandbox.sh(example))
        .collect();
    let [load, save, compact, watch] = &printed[..] else {
        panic!("one example for each hook: {printed:?}")
    };
    has!(load, OPENING, "The work in hand");
    has!(save, "run /handoff");
    has!(compact, "In the summary");
    assert_eq!(watch, "");
}

#[test]
fn the_command_reference_is_the_help() {
    let sandbox = Sandbox::without_git();
    let help = |arguments: &[&str]| {
        sandbox
            .handoff(arguments)
            .args(&["--help"])
            .ok()
            .lines()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect::<String>()
    };
    let overview = help(&[]);
    let mut page = format!(
        "# The `handoff` command\n\n<!-- Generated from --help by tests/it/docs.rs. -->\n\n\
         It exits with 1 on an error, 2 on a misused flag and 3 when the secret gate refuses a \
         text. In a\nterminal, long output goes through your [pager](settings.md).\n\n```text\n{overview}```\n"
    );
    let verbs = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    for verb in verbs.filter(|verb| *verb != "help").chain(["claim", "link", "path", "scan"]) {
        has!(help(&[verb]), "Example");
        let _ = write!(page, "\n## {verb}\n\n```text\n{}```\n", help(&[verb]));
    }
    assert_generated("docs/cli.md", &page);
}

#[test]
fn the_picture_is_the_demos_output() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/demo.sh");
    let demo = Sandbox::without_git()
        .command("sh")
        .args(&[script, Sandbox::binaries().to_str().unwrap()])
        .ok();
    let shown = &demo[demo.find("Say 'continue'").unwrap()..];
    let steady = |text: &str, pattern: &str, value: &str| {
        regex::Regex::new(pattern).unwrap().replace(text, value).into_owned()
    };
    let shown = steady(
        &steady(shown, r"\([0-9-]{10} [0-9:]{5}\)", "(2027-01-28 14:30)"),
        r"at [0-9a-f]{7}",
        "at 77b446c",
    );

    let mut rows = String::new();
    for (number, line) in shown.lines().enumerate() {
        let colour = match line {
            _ if number == 0 => "#e5c07b",
            _ if line.starts_with("==") || line.starts_with("##") => "#61afef",
            _ if line.contains("FAILED") => "#e06c75",
            _ => "#d7dae0",
        };
        let text = line.replace('&', "&amp;").replace('<', "&lt;");
        let _ = writeln!(
            rows,
            "<text x=\"20\" y=\"{}\" fill=\"{colour}\" xml:space=\"preserve\">{text}</text>",
            30 + 17 * number
        );
    }
    let size = format!("width=\"1160\" height=\"{}\"", 32 + 17 * shown.lines().count());
    let style = "font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\" font-size=\"13\"";
    let picture = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {style}>\n<rect {size} rx=\"8\" \
         fill=\"#21252b\"/>\n{rows}</svg>\n"
    );
    assert_generated("docs/demo.svg", &picture);
}

#[test]
fn every_setting_is_documented_and_every_link_leads_somewhere() {
    let names = std::cell::RefCell::new(Vec::new());
    handoff_core::sys::settings::Settings::read(|name| {
        names.borrow_mut().push(format!("| `{name}` |"));
        None
    });
    names.take().iter().for_each(|row| has!(include_str!("../../docs/settings.md"), row));

    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = root
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name)));
    for page in pages {
        for link in std::fs::read_to_string(&page)
            .unwrap()
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                link.starts_with("https:") || page.with_file_name(link).exists(),
                "{page:?} links to {link}"
            );
        }
    }
}
