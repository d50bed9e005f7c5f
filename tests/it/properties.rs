//! What must hold for any input. Each test is seeded, so a failure repeats.

use fastrand::Rng;
use handoff_transcript::{Format, Pace};
use proptest::prelude::{ProptestConfig, prop, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::install::round_trip;
use crate::lacks;
use crate::support::{CLOSING, OPENING, Sandbox, Transcript};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "word ", "A whole sentence about the ledger. ", "語", "🚀", "\n", "\n\n", "\n# ", "\n## Next steps\n", "\n### Gotchas\n", "\n```\n", "\n---\n",
    "\"", "\\", "{\"", "}", "\r\n", "\u{1b}[1m", "- [ ] ", "Never ", "?", OPENING, CLOSING, "\"type\":\"progress\"", "the user said:",
];

fn text(random: &mut Rng, most: usize) -> String {
    let length =
        if random.u8(..4) == 0 { random.usize(1..most) } else { random.usize(1..=most.isqrt()) };
    (0..length).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

/// A session with a little of everything. `planted` is put into some of its texts.
fn session(transcript: &mut Transcript, random: &mut Rng, steps: usize, planted: &str) {
    let mut fork = None;
    for _ in 0..steps {
        let [before, after] = [(); 2].map(|()| text(random, 200));
        let said = if random.bool() { format!("{before} {planted} {after}") } else { before };
        match random.u8(..13) {
            0 | 1 => transcript.user(said),
            2 => transcript.reply(&said),
            3 => transcript.call("Edit", json!({ "file_path": format!("src/{}/{}.rs", random.u8(..9), random.u16(..)) }), false, "ok", json!({ "originalFile": said })),
            4 => transcript.bash(&format!("pytest tests/{}.py", random.u8(..9)), random.u8(..2), &format!("FAILED {said}")),
            5 => transcript.todos(&vec![(said.as_str(), "pending"); random.usize(..30)]),
            6 => transcript.call("Read", json!({}), false, &said, json!({ "file": { "content": said } })),
            7 => transcript.call("Grep", json!({}), true, &format!("The user doesn't want that, the user said: {said}"), said.as_str().into()),
            8 => transcript.record(json!({ "type": "progress", "data": { "message": { "type": "user", "message": { "content": said } } } })),
            9 => transcript.assistant(json!({ "type": "thinking", "thinking": said }), "tool_use"),
            10 => transcript.call("AskUserQuestion", json!({}), false, "", json!({ "answers": { &said: after } })),
            11 => transcript.raw(format!("{}\n", json!({ "type": "queue-operation", "operation": "enqueue", "content": said }))),
            _ => {
                transcript.parent = std::mem::replace(&mut fork, transcript.parent.clone());
                &mut *transcript
            }
        };
    }
}

#[test]
fn a_briefing_always_fits_with_one_pair_of_markers() {
    for seed in 0..30 {
        let (sandbox, random) = (Sandbox::without_git(), &mut Rng::with_seed(seed));
        sandbox.handoff(&["save"]).within("a").stdin(format!("T{}", text(random, 8000))).ok();
        let steps = random.usize(..300);
        session(sandbox.transcript("a").user("Begin"), random, steps, "");
        sandbox
            .handoff(&["save", "--checkpoint"])
            .within("a")
            .stdin(format!("C{}", text(random, 4000)))
            .ok();
        sandbox.transcript("a").user("Cut off");
        sandbox.end("a", "other").ok();
        let (claude, codex) = (
            sandbox.briefing(),
            sandbox.command("load-handoff").args(&["--client", "codex"]).context(),
        );
        assert!(claude.encode_utf16().count() <= 10_000 && codex.len() <= 10_000, "seed {seed}");
        for briefing in [claude, codex] {
            assert_eq!(
                [OPENING, CLOSING].map(|marker| briefing.matches(marker).count()),
                [1, 1],
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_planted_secret_is_in_no_file_and_no_output() {
    for (seed, examples) in handoff_secrets::examples(3).chunks(6).enumerate() {
        let (sandbox, random) = (Sandbox::without_git(), &mut Rng::with_seed(seed as u64));
        for (_, secret) in examples {
            session(sandbox.transcript("a").user("Begin"), random, 15, secret);
            sandbox.write("HANDOFF.md", format!("# {secret}\n{} {secret}", text(random, 100)));
        }
        let verbs = [
            &["list"][..],
            &["show", "--full"],
            &["resume"],
            &["search", "e"],
            &["draft"],
            &["scan", "HANDOFF.md"],
            &["doctor"],
        ];
        let printed = sandbox.compact("a")
            + &sandbox.end("a", "other").ok()
            + &sandbox.command("load-handoff").ok();
        let printed = verbs
            .into_iter()
            .map(|verb| sandbox.handoff(verb).output())
            .fold(printed, |all, output| all + &output.stdout + &output.stderr);
        let everything = printed + &sandbox.stored();
        for (_, secret) in examples {
            let span = handoff_secrets::scan(secret).remove(0).span;
            let middle = span.start.midpoint(span.end);
            lacks!(everything, secret[middle..span.end.min(middle + 12)]);
        }
    }
}

#[test]
fn skimming_changes_no_result_even_in_a_damaged_transcript() {
    let sandbox = Sandbox::without_git();
    for seed in 0..60 {
        let (mut transcript, random) =
            (sandbox.transcript(&seed.to_string()), &mut Rng::with_seed(seed));
        // The long ones span several blocks.
        session(&mut transcript, random, if seed < 3 { 2000 } else { 80 }, "");
        let bytes = std::fs::read(&transcript.path).unwrap();
        let damage = |line: &[u8]| match random.u8(..30) {
            0 => line[..random.usize(..line.len())].to_vec(),
            1 => line[..line.len() - 1].to_vec(),
            2 => [&line[..random.usize(..line.len())], b"\0\0\0\n"].concat(),
            _ => line.to_vec(),
        };
        let damaged: Vec<u8> =
            bytes.split_inclusive(|&byte| byte == b'\n').flat_map(damage).collect();
        for source in [bytes, damaged] {
            let [skimmed, parsed] = [Pace::Skim, Pace::Thorough]
                .map(|pace| Format::CLAUDE.digest(&source[..], pace).unwrap());
            assert!(skimmed == parsed, "seed {seed}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Between readings the transcript grows to any byte, shrinks, or is replaced.
    #[test]
    fn a_resumed_reading_equals_a_cold_one(
        seed: u64,
        stops in prop::collection::vec((0.0..1.0_f64, prop::bool::weighted(0.1)), 1..8),
    ) {
        let dir = tempfile::tempdir().unwrap();
        let random = &mut Rng::with_seed(seed);
        let recordings = ["a", "b"].map(|name| {
            let mut transcript = Transcript::new(dir.path().join(name), dir.path());
            session(&mut transcript, random, 60, &crate::support::made_up_key());
            std::fs::read(&transcript.path).unwrap()
        });
        let (path, mut mark) = (dir.path().join("live.jsonl"), Vec::new());
 let mut stored = String::new();
        for (share, is_replaced) in stops.into_iter().chain([(1.0, false)]) {
            let whole = &recordings[usize::from(is_replaced)];
            let mut part = &whole[..(whole.len() as f64 * share) as usize];
            if random.u8(..4) > 0 {
                part = &part[..part.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)];
            }
            std::fs::write(&path, part).unwrap();
            let resumed = Format::CLAUDE.read(&path, None, &mark).unwrap();
            let cold = Format::CLAUDE.read(&path, None, &[]).unwrap();
            prop_assert_eq!(json!(resumed.digest), json!(cold.digest));
            stored.replace_range(resumed.seam.offset as usize.., &resumed.timeline);
            prop_assert_eq!(&stored, &cold.timeline);
            mark = resumed.bookmark.unwrap_or_default();
        }
    }
}

#[test]
fn a_resumed_reading_does_not_look_again_at_what_it_has_read() {
    let sandbox = Sandbox::without_git();
    let mut transcript = sandbox.transcript("a");
    let padding = "Some reply. ".repeat(1000);
    transcript.user("Begin").reply(&padding).user("As it was").reply(&padding);
    let mark = Format::CLAUDE.read(&transcript.path, None, &[]).unwrap().bookmark.unwrap();
    let text = sandbox.read(&transcript.turn("And later").path);
    sandbox.write(&transcript.path, text.replace("As it was", "Rewritten"));
    let digest = Format::CLAUDE.read(&transcript.path, None, &mark).unwrap().digest;
    assert_eq!(Vec::from_iter(digest.words().map(|words| &*words.text)), ["And later"]);
    assert_eq!(digest.prompts, 3);
}

/// JSON with arbitrary spacing.
fn spaced(value: &Value, random: &mut Rng) -> String {
    let gap = |random: &mut Rng| ["", " ", "\n", "\n  ", "\r\n\t", "\n\n    "][random.usize(..6)];
    let (brackets, items): (_, Vec<(String, &Value)>) = match value {
        Value::Array(items) => {
            (['[', ']'], items.iter().map(|item| (String::new(), item)).collect())
        }
        Value::Object(fields) => (
            ['{', '}'],
            fields
                .iter()
                .map(|(key, item)| (format!("{}{}:", json!(key), gap(random)), item))
                .collect(),
        ),
        _ => return value.to_string(),
    };
    let items: Vec<String> = items
        .into_iter()
        .map(|(key, item)| format!("{}{key}{}{}", gap(random), spaced(item, random), gap(random)))
        .collect();
    format!("{}{}{}{}", brackets[0], items.join(","), gap(random), brackets[1])
}

#[test]
fn install_then_uninstall_is_the_identity() {
    for seed in 0..40 {
        let (sandbox, random) = (Sandbox::without_git(), &mut Rng::with_seed(seed));
        let group = json!({ "hooks": [{ "type": "command", "command": text(random, 20) }] });
        let mut some = |mut fields: Vec<(&str, Value)>| {
            random.shuffle(&mut fields);
            Value::from_iter(fields.into_iter().filter(|_| random.u8(..3) > 0))
        };
        let hooks = some(vec![
            ("Stop", json!([])),
            ("SessionStart", json!([group, group])),
            ("Notification", json!([group])),
        ]);
        let allow = if seed % 2 == 0 { json!([]) } else { json!(["Skill(handoff)", "Read"]) };
        let permissions = some(vec![("allow", allow), ("deny", json!([]))]);
        let settings = some(vec![
            ("hooks", hooks),
            ("permissions", permissions),
            ("other", json!({ "hooks": {} })),
        ]);
        sandbox.write("~/.claude/settings.json", spaced(&settings, random));
        let installed: Value =
            serde_json::from_str(&round_trip(&sandbox, "claude", "~/.claude/settings.json"))
                .unwrap();
        assert!(
            installed["other"] == settings["other"]
                && installed["hooks"]["Stop"].as_array().unwrap().len() == 1,
            "seed {seed}"
        );
    }
}
