//! What earlier releases stored opens whole. `tests/fixtures/v1.json` and `v2.json` have the files
//! that they wrote.

use std::collections::BTreeSet;
use std::fs::File;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use handoff_core::text::fingerprint;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::support::Sandbox;
use crate::{has, lacks};

fn fixture() -> Value {
    serde_json::from_str(include_str!("../fixtures/v1.json")).unwrap()
}

/// Moves the recording into a sandbox, and to an hour ago.
struct Move {
    places: Vec<(String, String)>,
    shift: TimeDelta,
    time: Regex,
}

impl Move {
    fn new(sandbox: &Sandbox, fixture: &Value) -> Self {
        let (from, to) = (fixture["root"].as_str().unwrap(), sandbox.root.to_str().unwrap());
        let store =
            |root: &str, name: &str| format!("{name}-{}", fingerprint(format!("{root}/{name}"), 8));
        let mut places =
            Vec::from(["app", "tree"].map(|name| (store(from, name), store(to, name))));
        places.push((from.to_owned(), to.to_owned()));
        let recorded: DateTime<Utc> = fixture["recorded"].as_str().unwrap().parse().unwrap();
        let shift = Utc::now() - TimeDelta::hours(1) - recorded;
        Self { places, shift, time: Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap() }
    }

    fn time(&self, text: &str) -> DateTime<Utc> {
        text.parse::<DateTime<Utc>>().unwrap() + self.shift
    }

    fn text(&self, text: &str) -> String {
        let later =
            |time: &Captures| self.time(&time[0]).to_rfc3339_opts(SecondsFormat::Nanos, true);
        let text = self.time.replace_all(text, later).into_owned();
        self.places.iter().fold(text, |text, (from, to)| text.replace(from, to))
    }
}

fn version_2() -> Value {
    serde_json::from_str(include_str!("../fixtures/v2.json")).unwrap()
}

fn restored() -> Sandbox {
    restore(&fixture())
}

fn restore(fixture: &Value) -> Sandbox {
    let sandbox = Sandbox::without_git();
    // This is the very commit at which version 2 was recorded.
    let date = "2020-01-01T00:00:00";
    sandbox.write("README.md", "demo\n");
    let first_commit = sandbox.shell("git init -q && git add -A && git commit -qm init");
    first_commit.env("GIT_AUTHOR_DATE", date).env("GIT_COMMITTER_DATE", date).ok();
    sandbox.sh("git worktree add -q ../tree -b topic");
    let moved = Move::new(&sandbox, fixture);
    for (name, file) in fixture["files"].as_object().unwrap() {
        let path = sandbox.root.join(moved.text(name));
        if let Some(target) = file["link"].as_str() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(moved.text(target), path).unwrap();
            continue;
        }
        // Ids are made from the store's name, which the move changes.
        let store = name.rsplit('/').nth(1).unwrap_or_default();
        let text = moved.text(file["text"].as_str().unwrap());
        sandbox.write(
            &path,
            text.replace("\"first_name\":null", &format!("\"first_name\":{store:?}")),
        );
        let modified = moved.time(file["modified"].as_str().unwrap());
        File::open(path).unwrap().set_modified(modified.into()).unwrap();
    }
    sandbox
}

#[test]
fn every_record_is_listed_and_shown_and_keeps_its_id() {
    let (sandbox, fixture) = (restored(), fixture());
    let (listed, then) = (sandbox.list(), fixture["listed"].as_array().unwrap());
    assert_eq!(listed.len(), then.len());
    let moved = Move::new(&sandbox, &fixture);
    for old in then {
        let path = moved.text(old["path"].as_str().unwrap());
        let new = listed.iter().find(|record| record["path"] == path).expect(&path);
        let shown = sandbox.handoff(&["show", "--full", new["id"].as_str().unwrap()]).output();
        has!(shown.stdout, old["title"].as_str().unwrap());
        assert_eq!(shown.stderr, "");
        assert!(old["kind"] == "handoff" || new["id"] == old["id"], "{path}");
    }
}

/// A handoff's id comes from its store's name, which the recording's own path gave it.
#[test]
fn a_handoff_keeps_its_id() {
    let (sandbox, fixture) = (restored(), fixture());
    let owner = sandbox.store().join("project.json");
    let mut fields: Value = serde_json::from_str(&sandbox.read(&owner)).unwrap();
    fields["first_name"] = "app-5af93fbd".into();
    sandbox.write(&owner, fields.to_string());
    let ids =
        BTreeSet::from_iter(sandbox.list().into_iter().map(|record| record["id"].to_string()));
    for old in fixture["listed"].as_array().unwrap() {
        assert!(
            ids.contains(&old["id"].to_string()) || old["title"] == "Worktree streaming",
            "{old}"
        );
    }
}

#[test]
fn what_was_open_is_open_and_what_was_done_or_forgotten_stays_so() {
    let sandbox = restored();
    let status = sandbox.handoff(&["status"]).ok();
    has!(status, "Work that was killed", "Quota window", "Worktree streaming", "totals in Codex");
    lacks!(status, "Retired rename", "ledger module", "retired report", "Summarise");
    has!(sandbox.handoff(&["resume", "quota", "window"]).ok(), "Never push", "Quota checkpoint");

    let forgotten = fixture()["forgotten_session"].as_str().unwrap().to_owned();
    let transcript = format!("~/.claude/projects/-var-tmp-v1-app/{forgotten}.jsonl");
    let before = sandbox.list().len();
    sandbox
        .hook("save-handoff", &forgotten, serde_json::json!({ "transcript_path": transcript }))
        .ok();
    assert_eq!(sandbox.list().len(), before);
    assert_eq!(sandbox.session().told.matches("handoff doctor").count(), 0);
}

#[test]
fn its_wiring_is_upgraded_and_then_taken_out_to_the_byte() {
    for upgrades in [true, false] {
        let sandbox = restored();
        if upgrades {
            sandbox.handoff(&["install", "--client", "all"]).ok();
            let settings = sandbox.read("~/.claude/settings.json");
            has!(settings, "PostCompact", "Bash(handoff status:*)");
            lacks!(settings, "PostToolUse");
            has!(sandbox.read("~/.claude/skills/handoff/SKILL.md"), "search WORDS");
            lacks!(sandbox.handoff(&["doctor"]).ok(), "fix:");
        }
        sandbox.handoff(&["uninstall", "--client", "all"]).ok();
        let claude = "{\n\t\"model\": \"opus\",\n\t\"permissions\": {\"allow\": [\"Bash(handoff \
                      save:*)\"]}\n}\n";
        assert_eq!(sandbox.read("~/.claude/settings.json"), claude);
        assert_eq!(sandbox.read("~/.codex/config.toml"), "model = \"m\" # mine\n");
        assert_eq!(sandbox.read("~/.gemini/settings.json"), "// mine\n{}\n");
        for gone in ["~/.codex/hooks.json", "~/.claude/skills/handoff", "~/.agents/skills/handoff"]
        {
            assert!(!sandbox.path(gone).exists(), "{gone}");
        }
    }
}

#[test]
fn version_2_keeps_its_ids_its_threads_and_what_was_done() {
    let fixture = version_2();
    let sandbox = restore(&fixture);
    let listed = sandbox.list();
    for old in fixture["listed"].as_array().unwrap() {
        let new = listed.iter().find(|record| record["id"] == old["id"]).expect("the same id");
        for field in ["kind", "title", "thread", "done"] {
            assert_eq!(new[field], old[field], "{old}");
        }
        let shown = sandbox.handoff(&["show", "--full", old["id"].as_str().unwrap()]).output();
        has!(shown.stdout, old["title"].as_str().unwrap());
        assert_eq!(shown.stderr, "");
    }
    let quota = sandbox.handoff(&["show", "--full", "quota", "window"]).ok();
    has!(quota, "Never push", "The default is kept", "Shall I go on?", "./seed.sh", "rounds_down");
    has!(sandbox.handoff(&["status"]).ok(), "Work that was killed");
}

#[test]
fn what_version_2_forgot_or_declined_is_not_stored_in_any_worktree() {
    let fixture = version_2();
    let sandbox = restore(&fixture);
    for session in
        ["forgotten_session", "unstored_session"].map(|key| fixture[key].as_str().unwrap())
    {
        let transcript = format!("~/.claude/projects/-var-tmp-v2-app/{session}.jsonl");
        let fields =
            serde_json::json!({ "transcript_path": transcript, "cwd": sandbox.root.join("tree") });
        sandbox.hook("save-handoff", session, fields).ok();
    }
    lacks!(sandbox.stored(), "Words that were");
}

#[test]
fn a_released_store_is_not_given_to_a_new_repository_at_its_path() {
    for fixture in [fixture(), version_2()] {
        let sandbox = restore(&fixture);
        sandbox.shell("mv app old").dir(&sandbox.root).ok();
        sandbox.repository("app");
        assert_eq!(sandbox.list().len(), 0);
    }
}

#[test]
fn the_wiring_of_version_2_is_upgraded_and_then_taken_out_to_the_byte() {
    let sandbox = restore(&version_2());
    sandbox.handoff(&["install"]).ok();
    has!(sandbox.read("~/.claude/settings.json"), "Bash(handoff share:*)");
    has!(sandbox.read("~/.claude/skills/handoff/SKILL.md"), "share [NAME]");
    sandbox.handoff(&["uninstall"]).ok();
    assert_eq!(sandbox.read("~/.claude/settings.json"), "{\n\t\"model\": \"opus\"\n}\n");
}
