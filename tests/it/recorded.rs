//! Transcripts that the real clients wrote of one scripted session, without their own prompts.

use std::path::PathBuf;

use handoff_core::client::Client;
use handoff_transcript::Pace;
use serde_json::{Value, json};

use crate::screens::assert_screen;
use crate::support::{OPENING, Sandbox};
use crate::{has, lacks};

pub fn recording(name: &str) -> PathBuf {
    PathBuf::from(format!("{}/tests/fixtures/transcripts/{name}.jsonl", env!("CARGO_MANIFEST_DIR")))
}

#[test]
fn every_client_has_a_recording_that_is_read_like_this() {
    let sandbox = Sandbox::without_git();
    let mut shown = String::new();
    for name in Client::all().map(|client| client.key).chain(["claude-print"]) {
        let show = sandbox.handoff(&["show", "--transcript", recording(name).to_str().unwrap()]);
        shown += &format!("=== {name}\n{}\n", show.ok());
    }
    assert_screen("recorded", &sandbox, &shown);
}

#[test]
fn a_reading_can_be_resumed_after_any_line_of_any_recording() {
    let sandbox = Sandbox::without_git();
    for client in Client::all() {
        let (mut file, mut mark) = (sandbox.transcript(client.key), Vec::new());
        let mut stored = String::new();
        for line in sandbox.read(recording(client.key)).split_inclusive('\n') {
            let resumed = client.format.read(&file.raw(line).path, None, &mark).unwrap();
            let cold = client.format.read(&file.path, None, &[]).unwrap();
            assert_eq!(json!(resumed.digest), json!(cold.digest), "{client:?}");
            stored.replace_range(resumed.seam.offset as usize.., &resumed.timeline);
            assert_eq!(stored, cold.timeline, "{client:?}");
            mark = resumed.bookmark.unwrap();
        }
    }
}

#[test]
fn skimming_changes_the_digest_of_no_recording() {
    for client in Client::all() {
        let rows = std::fs::read(recording(client.key)).unwrap();
        let [skimmed, parsed] =
            [Pace::Skim, Pace::Thorough].map(|pace| client.format.digest(&rows[..], pace).unwrap());
        assert_eq!(skimmed, parsed, "{client:?}");
    }
}

#[test]
fn a_transcript_that_is_not_understood_replaces_nothing_and_the_user_is_told_once() {
    for client in Client::all() {
        let mut sandbox = Sandbox::new();
        sandbox.set("HANDOFF_MAX_AGE", "5000w");
        let end = |text: &str| {
            let fields = json!({ "transcript_path": sandbox.write("~/t.jsonl", text) });
            sandbox.hook("save-handoff", "a", fields).args(&["--client", client.key]).ok();
        };
        end(&sandbox.read(recording(client.key)));
        end("{\"format\":\"of the future\",\"content\":\"Hello\"}\n");
        let next = sandbox.session();
        has!(next.briefing, "test_rounding");
        has!(next.told, "was not understood");
        lacks!(sandbox.session().told, "was not understood");
    }
}

#[test]
fn every_client_is_wired_and_unwired_and_those_left_are_named() {
    let sandbox = Sandbox::without_git();
    has!(sandbox.handoff(&["install", "--client", "all"]).fails(1), "found no agent");
    let before = sandbox.tree("~");
    for client in Client::all() {
        sandbox.handoff(&["install", "--client", client.key]).ok();
        has!(sandbox.handoff(&["doctor"]).ok(), format!("{} is wired", client.name));
    }
    let said = sandbox.handoff(&["uninstall"]).ok();
    Client::all().skip(1).for_each(|client| has!(said, format!("{} is still wired", client.name)));
    sandbox.handoff(&["uninstall", "--client", "all"]).ok();
    assert_eq!(sandbox.tree("~"), before);
}

#[test]
fn gemini_gets_with_its_next_prompt_what_it_drops_at_clear() {
    let sandbox = Sandbox::new();
    let hook = |binary: &str, session: &str, fields: Value| {
        sandbox.hook(binary, session, fields).args(&["--client", "gemini"])
    };
    sandbox.save("# Totals");
    hook("load-handoff", "a", json!({})).ok();
    hook("save-handoff", "a", json!({ "reason": "clear" })).ok();
    let (to_model, to_user) = hook("load-handoff", "b", json!({ "source": "clear" })).told();
    assert!(to_model.is_empty() && to_user.contains("Totals"));
    let prompt =
        || hook("watch-context", "b", json!({ "hook_event_name": "BeforeAgent" })).context();
    has!(prompt(), OPENING, "# Totals");
    assert_eq!(prompt(), "");
}
