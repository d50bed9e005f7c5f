//! Times every hook and verb as a whole process, beside a baseline run in turn with it: `cargo
//! bench [-- WORD]`.
#![allow(clippy::unwrap_used, reason = "a failed step spoils the measurement")]

#[macro_use]
#[path = "../../tests/support/mod.rs"]
mod support;

mod inputs;

use std::time::{Duration, Instant};

use handoff_core::client::Client;
use handoff_core::sys::Environment;
use serde_json::json;
use support::{Run, Sandbox};

/// What people use today: print the current handoff if it is under a day old.
const BASH_LOADER: &str = r#"set -eu
file="$PWD/thoughts/CURRENT.md"
[ -e "$file" ] || exit 0
if [ "$(uname)" = Linux ]; then flags=-Lc%Y; else flags=-Lf%m; fi
age=$(($(date +%s) - $(stat "$flags" "$file")))
[ "$age" -lt $((24 * 3600)) ] || exit 0
echo '=== RESUMING FROM HANDOFF ==='
cat "$file"
echo '=== END HANDOFF ==='
"#;

type Job<'a> = (&'a str, &'a dyn Fn() -> Run);

fn time(job: Job) -> f64 {
    let run = job.1();
    let began = Instant::now();
    run.ok();
    began.elapsed().as_secs_f64()
}

/// Prints our median time, and the median of its ratios to the baseline.
fn race(input: &str, ours: Job, baseline: Job) {
    let began = Instant::now();
    let mut pairs = Vec::new();
    while pairs.len() < 4 || (pairs.len() < 60 && began.elapsed() < Duration::from_secs(2)) {
        pairs.push((time(ours), time(baseline)));
    }
    let median = |of: fn(&(f64, f64)) -> f64| {
        // The first round warms the caches.
        let mut values: Vec<f64> = pairs[1..].iter().map(of).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    println!(
        "| {input} | `{}` | {:.1} | {:.2} × {} |",
        ours.0,
        median(|pair| pair.0) * 1e3,
        median(|pair| pair.0 / pair.1),
        baseline.0
    );
}

fn bash(sandbox: &Sandbox) -> Run {
    sandbox.command("bash").args(&["-c", BASH_LOADER])
}

fn fresh_id() -> String {
    format!("{:x}", fastrand::u64(..))
}

fn load(input: &str, sandbox: &Sandbox) {
    has!(sandbox.start(&fresh_id(), "startup").context(), inputs::GOAL);
    race(
        input,
        ("load-handoff", &|| sandbox.start(&fresh_id(), "startup")),
        ("bash loader", &|| bash(sandbox)),
    );
}

fn capture(input: &str, sandbox: &Sandbox, hook: &str, transcript: &str, baseline: Job) {
    let run = || sandbox.hook(hook, &fresh_id(), json!({ "transcript_path": transcript }));
    race(input, (hook, &run), baseline);
    has!(
        sandbox.handoff(&["show", "--full", "--transcript", transcript]).ok(),
        inputs::GOAL,
        inputs::LAST_WORDS
    );
}

fn verbs(input: &str, sandbox: &Sandbox, verbs: &[&[&str]], baseline: Job) {
    let draft = inputs::handoff(5_000);
    for verb in verbs {
        race(
            input,
            (&format!("handoff {}", verb.join(" ")), &|| sandbox.handoff(verb).stdin(&draft)),
            baseline,
        );
    }
}

fn small() {
    let sandbox = inputs::project();
    let (input, loader): (_, Job) = ("5 KB handoff", ("bash loader", &|| bash(&sandbox)));
    load(input, &sandbox);
    sandbox.handoff(&["install"]).ok();
    let reading: &[&[&str]] = &[
        &["scan", "thoughts/CURRENT.md"],
        &["status"],
        &["list"],
        &["search", "importer"],
        &["show"],
        &["resume"],
        &["draft"],
        &["path"],
    ];
    let writing: &[&[&str]] = &[
        &["note", "progress"],
        &["save"],
        &["init"],
        &["link"],
        &["install"],
        &["doctor"],
        &["completions", "bash"],
    ];
    verbs(input, &sandbox, &[reading, writing].concat(), loader);
    let forget = || {
        let path = sandbox.save("# To forget");
        // The baseline needs a current handoff to print.
        sandbox.save("# To keep");
        sandbox.handoff(&["forget", path.to_str().unwrap()])
    };
    let uninstall = || {
        sandbox.handoff(&["install"]).ok();
        sandbox.handoff(&["uninstall"])
    };
    let done = || {
        sandbox.save("# To close");
        sandbox.handoff(&["done"])
    };
    race(input, ("handoff done", &done), loader);
    race(input, ("handoff forget", &forget), loader);
    race(input, ("handoff uninstall", &uninstall), loader);
}

fn transcripts() {
    let sandbox = inputs::project();
    let peer = Environment::search_path()
        .into_iter()
        .map(|dir| dir.join("claude-handoff"))
        .find(|path| path.is_file());
    for megabytes in [1, 100, 1000] {
        let (input, path) = (
            format!("{megabytes} MB transcript"),
            inputs::transcript(&sandbox, "long", megabytes * 1_000_000),
        );
        let count: Job = ("`wc -l`", &|| sandbox.command("wc").args(&["-l", &path]));
        if megabytes == 1 {
            ["save-handoff", "pre-compact"].into_iter().for_each(|hook| {
                capture(&input, &sandbox, hook, &path, ("bash loader", &|| bash(&sandbox)))
            });
        } else {
            capture(&input, &sandbox, "save-handoff", &path, count);
            let session = std::cell::RefCell::new(sandbox.transcript("long"));
            let again = || {
                // A prompt with no row before it would replace the whole conversation.
                session.borrow_mut().reply(&"Done. ".repeat(300)).user(inputs::LAST_WORDS);
                sandbox.hook("pre-compact", "long", json!({}))
            };
            race(&format!("{input}, captured before"), ("pre-compact", &again), count);
        }
        if let Some(peer) = peer.as_ref().filter(|_| megabytes <= 100) {
            capture(
                &input,
                &sandbox,
                "save-handoff",
                &path,
                ("claude-handoff", &|| {
                    sandbox.command(peer).args(&[&path, "-o", "../tmp/peer.md"])
                }),
            );
        }
        let payload =
            json!({ "hook_event_name": "Stop", "last_assistant_message": "x".repeat(5000) });
        let cat: Job = ("`cat`", &|| sandbox.command("cat").args(&["thoughts/CURRENT.md"]));
        race(
            &input,
            ("watch-context", &|| sandbox.hook("watch-context", "long", payload.clone())),
            cat,
        );
    }
}

/// Each client's recorded session, repeated, beside Claude Code's at the same size.
fn readers() {
    let sandbox = inputs::project();
    let end = |client: Client, path: &str| {
        let fields = json!({ "transcript_path": path });
        sandbox.hook("save-handoff", &fresh_id(), fields).args(&["--client", client.key])
    };
    let claude = inputs::recording(&sandbox, Client::default(), 20_000_000);
    for client in Client::all().skip(1) {
        let path = inputs::recording(&sandbox, client, 20_000_000);
        has!(sandbox.handoff(&["show", "--transcript", &path]).ok(), "test_rounding");
        race(
            &format!("20 MB from {}", client.name),
            ("save-handoff", &|| end(client, &path)),
            ("Claude Code's", &|| end(Client::default(), &claude)),
        );
    }
}

/// A month of heavy use.
fn busy() {
    let (sandbox, input) = (inputs::project(), "6 worktrees, 400 sessions");
    sandbox.sh("for n in 1 2 3 4 5; do git worktree add -q ../tree$n; done");
    let path = inputs::transcript(&sandbox, "a", 200_000);
    for number in 0..400 {
        let tree = sandbox.root.join(format!("tree{}", number % 5 + 1));
        let fields = json!({ "transcript_path": path, "cwd": tree });
        sandbox.hook("save-handoff", &fresh_id(), fields).ok();
    }
    load(input, &sandbox);
    let reading: &[&[&str]] =
        &[&["status"], &["resume"], &["search", "refunds"], &["note", "more"]];
    verbs(input, &sandbox, reading, ("bash loader", &|| bash(&sandbox)));
}

fn year() {
    let (sandbox, input) = (inputs::project(), "240 sessions, 240 MB");
    // An import skips the sessions that are older than the project.
    sandbox.sh("git checkout -q --orphan old && git commit -qm old --date=2020-01-01T12:00");
    sandbox.sh("git branch -M main");
    (0..240)
        .for_each(|number| drop(inputs::transcript(&sandbox, &format!("s{number}"), 1_000_000)));
    let count: Job = ("`wc -l`", &|| sandbox.shell("wc -l ~/.claude/projects/app/*"));
    let import = || {
        sandbox.handoff(&["forget", "--imported"]).ok();
        sandbox.handoff(&["import"])
    };
    has!(import().ok(), "Imported 240");
    race(input, ("handoff import", &import), count);
    let every_verb: &[&[&str]] = &[
        &["search", "why", "did", "the", "importer", "drop", "refunds"],
        &["status"],
        &["list"],
        &["show"],
        &["share"],
        &["resume"],
        &["draft"],
        &["note", "more"],
        &["install"],
        &["doctor"],
    ];
    verbs(input, &sandbox, every_verb, count);
    load(input, &sandbox);
    let path = inputs::transcript(&sandbox, "last", 1_000_000);
    capture(input, &sandbox, "save-handoff", &path, count);
}

fn subagents() {
    let sandbox = inputs::project();
    let path = inputs::transcript(&sandbox, "main", 1_000_000);
    (0..200).for_each(|number| {
        drop(inputs::transcript(&sandbox, &format!("main/subagents/agent-{number}"), 300_000))
    });
    let count = || sandbox.shell("wc -l ~/.claude/projects/app/main/subagents/*");
    capture("200 subagent files, 60 MB", &sandbox, "save-handoff", &path, ("`wc -l`", &count));
}

fn dirty() {
    let (sandbox, input) = (inputs::project(), "50,000 files, 5,000 changed");
    let write = |step: usize, text: &str| {
        (0..50_000)
            .step_by(step)
            .for_each(|file| drop(sandbox.write(format!("vendor/{}/{file}", file % 500), text)))
    };
    write(1, "old");
    sandbox.sh("git add -A && git commit -qm vendor");
    write(10, "changed");
    let status: Job = ("`git status`", &|| {
        sandbox.command("git").args(&["--no-optional-locks", "status", "--porcelain"])
    });
    capture(input, &sandbox, "save-handoff", &inputs::transcript(&sandbox, "a", 1_000_000), status);
    load(input, &sandbox);
    verbs(input, &sandbox, &[&["draft"]], status);
    verbs(input, &sandbox, &[&["save"]], ("bash loader", &|| bash(&sandbox)));

    sandbox.start("beside", "startup").pid(std::process::id()).ok();
    inputs::transcript(&sandbox, "beside", 10_000_000);
    let beside = std::cell::RefCell::new(sandbox.transcript("beside"));
    let start = || {
        beside.borrow_mut().reply("Done.").user("More");
        sandbox.start(&fresh_id(), "startup")
    };
    race(
        "The same, beside a running 10 MB session",
        ("load-handoff", &start),
        ("bash loader", &|| bash(&sandbox)),
    );
}

fn history() {
    let sandbox = inputs::project();
    inputs::commits(&sandbox, 50_000);
    load("50,000 commits since the handoff", &sandbox);
    sandbox.sh("handoff init --shared && git add -f thoughts && git commit -qm handoff");
    inputs::commits(&sandbox, 1000);
    load("1,000 commits since a committed handoff", &sandbox);
}

fn large_handoff() {
    let (sandbox, draft) = (inputs::project(), inputs::handoff(1_000_000));
    let loader: Job = ("bash loader", &|| bash(&sandbox));
    race("1 MB handoff", ("handoff save", &|| sandbox.handoff(&["save"]).stdin(&draft)), loader);
    load("1 MB handoff", &sandbox);
    verbs("1 MB handoff", &sandbox, &[&["scan", "thoughts/CURRENT.md"]], loader);
}

fn crowded() {
    let (sandbox, input) = (inputs::project(), "1,000 handoffs, 50 snapshots");
    for number in 0..1000 {
        sandbox.age(
            sandbox.write(
                format!("thoughts/handoffs/2026-01-01_00-00_{number}.md"),
                format!("{}\nTicket n{number}x", inputs::handoff(5000)),
            ),
            500,
        );
    }
    let path = inputs::transcript(&sandbox, "a", 300_000);
    (0..50).for_each(|_| {
        drop(sandbox.hook("save-handoff", &fresh_id(), json!({ "transcript_path": path })).ok())
    });
    sandbox.save(&inputs::handoff(5_000));
    load(input, &sandbox);
    let store = sandbox.store().join("sessions");
    for (verb, word) in [
        (&["list"][..], "n500x"),
        (&["search", "n500x"], "n500x"),
        (&["search", "importer"], "importer"),
    ] {
        verbs(
            input,
            &sandbox,
            &[verb],
            ("`grep -r`", &|| {
                sandbox.command("grep").args(&["-r", word, "thoughts", store.to_str().unwrap()])
            }),
        );
    }
}

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let groups: [(&str, fn()); 10] = [
        ("small", small),
        ("transcripts", transcripts),
        ("readers", readers),
        ("busy", busy),
        ("year", year),
        ("subagents", subagents),
        ("dirty", dirty),
        ("history", history),
        ("large", large_handoff),
        ("crowded", crowded),
    ];
    println!("| Input | Command | ms | Ratio |\n|---|---|---:|---|");
    groups
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        .for_each(|(_, group)| group());
}
