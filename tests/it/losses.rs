//! Nothing leaks, nothing is lost, and no failure is silent.

use serde_json::json;

use crate::support::{OPENING, Sandbox, draft, made_up_key};
use crate::{has, lacks};

#[test]
fn a_labelled_credential_is_neither_stored_nor_filed_in_any_syntax() {
    let forms = [
        "SMTP_PASSWORD_EU={}",
        "SECRET_KEY = \"{}\"",
        "- name: API_TOKEN\n  value: {}",
        "ALTER ROLE web PASSWORD '{}';",
        "the password of the test account is {}",
        "This is the API key:\n{}",
        "web:{}@tcp(mysql:3306)/shop",
        "contraseña: {}",
        "密码：{}",
        "| User | Password |\n|---|---|\n| ana | {} |",
        "name,token\nci,{}",
        "echo {} | docker login --password-stdin",
        "<key>APIKey</key>\n<string>{}</string>",
        "Datenbankpasswort: {}",
        "db:5432:shop:web:{}",
    ];
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("Set it up");
    let values: Vec<String> =
        (0..forms.len()).map(|n| format!("q7Lm{n}Zt4Rv9Xc2Bn8Kp{n}w")).collect();
    for (form, value) in forms.iter().zip(&values) {
        let text = form.replace("{}", value);
        session.user(&*text).bash(&format!("./setup {text}"), 0, "").reply(&text);
        sandbox.handoff(&["save"]).stdin(draft("Setup", &text)).fails(3);
    }
    session.end();
    let stored = sandbox.stored();
    has!(stored, "Set it up");
    values.iter().for_each(|value| lacks!(stored, value[8..]));
}

#[test]
fn saying_where_a_credential_is_kept_passes() {
    let sandbox = Sandbox::new();
    for line in [
        "Password: 1Password vault",
        "secret: Uint8Array",
        "密码问题已在 3cf1a62 修复",
        "| Hash the password | 3cf1a62 |",
        "password = getDbPasswordV2()",
        "token: arn:aws:ssm:us-east-1:000011112222:parameter/shop-Xy12Ab",
        "secret: k8s-shop-creds",
        "PWD=/srv/shop2/releases/20270128",
    ] {
        has!(sandbox.read(sandbox.save(&draft("Setup", line))), line);
    }
}

#[test]
fn a_private_handoff_stays_out_of_a_repository_that_is_made_later() {
    let sandbox = Sandbox::without_git();
    sandbox.sh("handoff init && echo '# Private' | handoff save && git init -q");
    assert_eq!(sandbox.sh("git add -A && git ls-files"), "");
}

#[test]
fn a_file_that_a_teammate_tracks_shares_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("thoughts/handoffs/theirs.md", "# Theirs");
    sandbox.sh("git add -A && git commit -qm theirs --author 'Teammate <mate@example.com>'");
    sandbox.save("# Private");
    assert_eq!(sandbox.sh("git status --porcelain"), "");
}

#[test]
fn the_skills_heredoc_outlasts_one_in_the_handoff() {
    let skill = include_str!("../../skills/handoff/SKILL.md");
    let marker = skill.split_once("handoff save <<'").unwrap().1.split_once('\'').unwrap().0;
    let text = "# Seeding\ncat > seed.sql <<EOF\nselect 1;\nEOF\ntouch ran\nThe end";
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("handoff save <<'{marker}'\n{text}\n{marker}\n"));
    has!(sandbox.briefing(), text);
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn save_deletes_no_file_of_a_repository_in_a_temp_directory() {
    let sandbox = Sandbox::new();
    let files =
        ["main.py", "notes.md"].map(|name| sandbox.write(format!("../tmp/other/{name}"), "x"));
    sandbox.sh("cd ../tmp/other && git init -q && git add -A && git commit -qm files");
    for file in files {
        sandbox.handoff(&["save", file.to_str().unwrap()]).fails(1);
        assert!(file.exists());
    }
}

#[test]
fn forget_finds_the_copies_of_a_handoff_that_was_renamed_or_edited() {
    for change in ["mv \"$FILE\" thoughts/handoffs/regret.md", "sleep 0.02; echo More >> \"$FILE\""]
    {
        let sandbox = Sandbox::new();
        sandbox.handoff(&["init"]).ok();
        let path = sandbox.save(&draft("Regret", "Words to take back"));
        sandbox.shell(change).env("FILE", path).ok();
        sandbox.session().end();
        sandbox.handoff(&["forget", "regret"]).ok();
        lacks!(sandbox.stored(), "Words to take back");
    }
}

#[test]
fn forget_finds_a_snapshot_that_moved_into_a_worktree() {
    let sandbox = Sandbox::new();
    sandbox.start("a", "startup").ok();
    sandbox.transcript("a").unfinished("Words to take back");
    sandbox.compact("a");
    sandbox.sh("git worktree add -q ../tree");
    sandbox.hook("save-handoff", "a", json!({ "cwd": sandbox.root.join("tree") })).ok();
    sandbox.handoff(&["forget", sandbox.list()[0]["id"].as_str().unwrap()]).ok();
    lacks!(sandbox.stored(), "Words to take back");
}

#[test]
fn forget_deletes_a_shared_handoff_from_every_worktree() {
    let sandbox = Sandbox::new();
    sandbox.sh("handoff init --shared && echo '# Regret' | handoff save && git add -A && git commit -qm it");
    sandbox.sh("git worktree add -q ../tree");
    sandbox.session_at("../tree").end();
    sandbox.handoff(&["forget", "regret"]).ok();
    let in_tree: String = sandbox.tree("../tree/thoughts").into_values().collect();
    lacks!(sandbox.stored() + &in_tree, "# Regret");
}

#[test]
fn pruning_puts_no_credential_into_the_archive() {
    let (sandbox, key) = (Sandbox::new(), made_up_key());
    let path = sandbox.save("# The first");
    sandbox.write(&path, format!("{}\nAdded by hand: {key}\n", sandbox.read(&path)));
    for number in 0..6 {
        sandbox.save(&format!("# Number {number}"));
    }
    has!(sandbox.stored(), "Added by hand");
    lacks!(sandbox.stored(), key);
}

#[test]
fn two_files_of_one_name_have_an_id_each_and_one_copy_each() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", draft("At the root", "one thing"));
    sandbox.write("thoughts/handoffs/HANDOFF.md", draft("In the folder", "quite another"));
    (0..4).for_each(|_| sandbox.session().end());
    let records = sandbox.list();
    assert!(records.len() == 2 && records[0]["id"] != records[1]["id"]);
    assert_eq!(sandbox.tree(sandbox.store().join("archive")).len(), 2);
}

#[test]
fn a_note_that_was_written_succeeds_and_its_failed_copy_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init"]).ok();
    let path = sandbox.save("# Work");
    sandbox.sh("cd \"$(handoff path)\" && rm -r archive && touch archive");
    let output = sandbox.handoff(&["note", "Progress"]).output();
    has!(output.stderr, "warning", "archive");
    output.ok();
    has!(sandbox.read(path), "Progress");
    has!(sandbox.handoff(&["doctor"]).output().stdout, "The archive");
}

#[test]
fn a_damaged_state_is_reported_and_undoes_neither_forget_nor_done() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    session.unfinished("Words to take back");
    session.end();
    sandbox.handoff(&["forget", sandbox.list()[0]["id"].as_str().unwrap()]).ok();
    sandbox.sh("echo '# Finished work' | handoff save && handoff done");
    let state = sandbox.store().join("state.json");
    let text = sandbox.read(&state);
    sandbox.write(&state, &text[..text.len() - 2]);

    let next = sandbox.session();
    has!(next.told, "state.json");
    lacks!(next.briefing, OPENING);
    session.end();
    lacks!(sandbox.stored(), "Words to take back");
    has!(sandbox.handoff(&["doctor"]).output().stdout, "state.json");
}

#[test]
fn a_damaged_snapshot_is_an_error_and_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.after(|work| work.unfinished("Fix the totals"));
    let record = sandbox.list().remove(0);
    let (id, path) = (record["id"].as_str().unwrap(), record["path"].as_str().unwrap());
    let text = sandbox.read(path);
    sandbox.write(path, &text[..text.len() - 9]);
    has!(sandbox.handoff(&["show", id]).fails(1), "damaged");
    has!(sandbox.session().told, "damaged");
    assert_eq!(sandbox.read(path), text[..text.len() - 9]);
}

#[test]
fn a_handoff_that_git_cannot_vouch_for_is_named_and_not_loaded() {
    let sandbox = Sandbox::new();
    sandbox.write("HANDOFF.md", draft("Whose", "A stranger's step"));
    sandbox.sh("git add -A && git commit -qm old");
    sandbox.sh("git config core.repositoryformatversion 1 && git config extensions.unheardof true");
    let session = sandbox.session();
    has!(session.told, "git cannot say who wrote HANDOFF.md");
    lacks!(session.briefing, "A stranger's step");
}

#[test]
fn a_copy_of_a_project_makes_its_old_handoff_no_younger() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init"]).ok();
    let path = sandbox.save(&draft("Old", "An old step"));
    let year = regex::Regex::new(r#""time":"\d{4}"#).unwrap();
    sandbox.write(&path, &*year.replace(&sandbox.read(&path), "\"time\":\"2020"));
    sandbox.sh("cp -R . ../copy");
    lacks!(sandbox.session_at("../copy").briefing, "An old step");
}

#[test]
fn a_utf16_handoff_is_read_and_a_note_leaves_it_whole() {
    let sandbox = Sandbox::new();
    let text = format!("\u{feff}{}", draft("Größen", "Ask Søren"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let path = sandbox.write("HANDOFF.md", &bytes);
    sandbox.handoff(&["note", "He agrees"]).ok();
    has!(sandbox.briefing(), "Ask Søren", "He agrees");
    assert_eq!(std::fs::read(path).unwrap(), bytes);
}

#[test]
fn a_home_that_is_no_absolute_path_puts_no_store_in_the_work_tree() {
    let sandbox = Sandbox::new();
    has!(sandbox.handoff(&["save"]).env("HOME", ".").stdin("# Work").fails(1), "home");
    assert_eq!(sandbox.sh("git status --porcelain --ignored"), "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_project_whose_path_is_not_unicode_gets_snapshots() {
    let sandbox = Sandbox::new();
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9");
    let project = sandbox.root.join(name);
    std::fs::create_dir(&project).unwrap();
    sandbox.transcript("a").unfinished("Fix the totals");
    let payload = json!({
        "session_id": "a",
        "transcript_path": sandbox.transcript_path("a"),
        "cwd": project.to_string_lossy(),
    });
    sandbox.command("save-handoff").dir(&project).stdin(payload.to_string()).ok();
    has!(sandbox.command("load-handoff").dir(&project).context(), "Fix the totals");
}

#[test]
fn a_thousand_committed_handoffs_are_all_listed_after_a_save() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init", "--shared"]).ok();
    for number in 0..1000 {
        sandbox.write(format!("thoughts/handoffs/{number}.md"), format!("# Job {number}"));
    }
    sandbox.sh("git add -A && git commit -qm all");
    sandbox.save("# One more");
    sandbox.session().end();
    assert_eq!(sandbox.list().len(), 1001);
}
