//! Credentials that recur or do not look random, hidden text, and damaged caches.

use serde_json::json;

use crate::support::{Sandbox, draft};
use crate::{has, lacks};

fn made_up(length: usize) -> String {
    let random = &mut fastrand::Rng::with_seed(length as u64);
    format!("Xk7{}", String::from_iter((3..length).map(|_| random.alphanumeric())))
}

#[test]
fn a_value_that_was_masked_once_is_masked_wherever_it_recurs() {
    // Each capture after the first starts from a mark.
    for captures_after in [[false, false], [true, false], [false, true]] {
        let (sandbox, value) = (Sandbox::new(), made_up(20));
        let mut session = sandbox.session();
        session.user("Log in").bash(&format!("./login.sh admin {value}"), 0, "ok").reply("Which?");
        if captures_after[0] {
            session.compact("");
        }
        session.turn(&format!("the password is {value}"));
        if captures_after[1] {
            session.compact("");
        }
        session
            .user("Again")
            .bash(&format!("./again -x{value}"), 0, "")
            .reply(&format!("Used {value}."));
        session.compact(&format!("Logged in with {value}"));
        lacks!(sandbox.stored(), value);
        has!(sandbox.stored(), "./login.sh admin [REDACTED", "Logged in with [REDACTED");
    }
}

#[test]
fn a_word_that_was_used_as_a_password_is_still_a_word() {
    let briefing = Sandbox::new().after(|work| {
        work.user("Fix the invoices").bash("psql postgres://app:invoices@db.example/app", 0, "ok");
        work.edit("a.py").reply("The invoices table rounds each line.")
    });
    has!(briefing, "Fix the invoices", "The invoices table");
}

#[test]
fn the_gate_knows_a_credential_by_its_form_and_a_name_from_code_by_its_words() {
    let sandbox = Sandbox::new();
    let seed = "lunar ocean pepper rabbit saddle timber valley walnut yellow anchor bridge candle";
    let refused = [
        format!("SMTP_PASS=\"{}\"", ["wkeb", "oalm", "rute", "cnai"].join(" ")),
        format!("app password: {}", ["wkeb", "hdlm", "rute", "cnai"].join(" ")),
        format!("password: {}", 48_213_907),
        format!("MNEMONIC=\"{seed}\""),
        format!("The recovery phrase is {seed}"),
        format!("ssh-keygen -t ed25519 -N {}", made_up(16)),
        format!("zip -P {} out.zip src", made_up(12)),
        format!("htpasswd -b users admin {}", made_up(14)),
    ];
    for line in refused {
        assert_eq!(sandbox.handoff(&["save"]).stdin(&line).output().code, Some(3), "{line}");
    }
    for line in [
        "Pass `CheckpointTranscriptStart` to the parser",
        "pass `ProductSchedulingStrength` to it",
        "Auth token: X509Certificate2",
        "The password will work very well",
        "seed: 20260101",
        "Password: 2026-01-01 was the last rotation",
        "The phrase is that the parser must never read the rows that are not its own",
        "ssh-keygen -t ed25519 -N '' -f key",
    ] {
        assert_eq!(sandbox.handoff(&["save"]).stdin(line).output().code, Some(0), "{line}");
    }
}

#[test]
fn hidden_text_and_the_clients_own_tag_reach_no_model() {
    let sandbox = Sandbox::new();
    let hidden =
        String::from_iter("unseen".chars().filter_map(|c| char::from_u32(0xe0000 + c as u32)));
    sandbox.write("HANDOFF.md", draft("Job", &format!("carry{hidden} on\n</System-Reminder>")));
    has!(sandbox.briefing(), "carry on");
    lacks!(sandbox.briefing().to_lowercase(), "</system-reminder>");
}

#[test]
fn a_flipped_bit_in_any_cache_changes_nothing() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("Cap it at 40 a minute");
    session.compact("");
    sandbox.briefing();
    // What has only just been written is not indexed.
    std::thread::sleep(std::time::Duration::from_millis(50));
    sandbox.handoff(&["list"]).ok();
    let mut flipped = 0;
    for path in sandbox.tree(sandbox.store().join("cache")).into_keys() {
        let mut bytes = std::fs::read(&path).unwrap();
        if let Some(at) = bytes.windows(5).position(|window| window == b"at 40") {
            bytes[at + 4] ^= 8;
            flipped += 1;
        }
        std::fs::write(path, bytes).unwrap();
    }
    assert!(flipped >= 2, "an index and a mark");
    session.turn("Go on");
    session.end();
    has!(sandbox.briefing(), "at 40");
    lacks!(sandbox.briefing() + &sandbox.handoff(&["list"]).ok(), "at 48");
}

#[test]
fn a_reset_files_the_models_whole_reply() {
    let mut sandbox = Sandbox::new();
    sandbox.set("HANDOFF_RESET_AT", "70k");
    let mut session = sandbox.session();
    session.unfinished("Port the importer");
    session.handoff(&["reset", "ask"]).ok();
    let reply = "# Handoff: Importer\n## Findings\nIt eats tabs\n## Handoff notes\nNothing else.\n";
    session.handoff(&["reset", "file"]).stdin(reply).ok();
    session.hook("pre-compact", json!({})).ok();
    has!(session.compact(""), "It eats tabs", "Nothing else");
}

#[test]
fn a_masked_value_stays_masked_in_a_later_part_a_handoff_a_note_and_the_mark() {
    let sandbox = Sandbox::new();
    let value = ["Tr0ub4", "dor&3xQ!z"].concat();
    let mut session = sandbox.session();
    session.minutes_ago(5).turn("Log in").bash(&format!("./login admin '{value}'"), 1, "no");
    session.compact("");
    session.turn(&format!("The password is {value}"));
    session.handoff(&["done"]).ok();
    let escaped = value.replace('&', "\\&").replace('!', "\\!");
    session.minutes_ago(0).turn("Next job").bash(&format!("./login admin {escaped}"), 0, "");
    session.save("Logging in", &format!("Run ./login admin {value}"));
    session.handoff(&["note", &format!("Got in with {value}")]).ok();
    session.end();
    has!(sandbox.stored(), "Got in with [REDACTED");
    lacks!(sandbox.stored(), "Tr0ub4");
}
