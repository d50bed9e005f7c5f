//! Filing: the gate, the two stores, the archive and git.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Output, Sandbox, made_up_key};
use crate::{has, lacks};

const SENSITIVE: &str = "<!-- HIGHLY SENSITIVE. Do not share this file. -->\n";

fn staged(sandbox: &Sandbox) -> String {
    sandbox.sh("git add -A && git diff --cached --name-only")
}

#[test]
fn a_handoff_is_the_draft_unaltered_under_two_comments() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["init"]).ok();
    let draft = "# Handoff: Signal migration\r\n\r\n  See README.md  \r\n";
    for draft_as_given in [draft.to_owned(), format!("\u{feff}{SENSITIVE}{draft}")] {
        let path = sandbox.save(&draft_as_given);
        let text = sandbox.read(&path);
        let (comment, body) = text.strip_prefix(SENSITIVE).unwrap().split_once('\n').unwrap();
        assert_eq!(body, draft);
        has!(comment, "<!-- handoff:v1 {\"time\":", "\"branch\":\"main\"", "[\"README.md\",");
        let target = std::fs::read_link(sandbox.path("thoughts/CURRENT.md")).unwrap();
        assert_eq!(sandbox.path("thoughts").join(&target), path);
        assert!(
            target.starts_with("handoffs")
                && target.to_str().unwrap().contains("_signal-migration")
        );
    }
    assert_eq!(staged(&sandbox), "");
}

#[test]
fn the_private_store_keeps_five_and_archives_all() {
    let sandbox = Sandbox::new();
    let paths: Vec<_> = (1..=7).map(|number| sandbox.save(&format!("# Number {number}"))).collect();
    assert_eq!(
        paths.iter().map(|path| path.exists()).collect::<Vec<_>>(),
        [false, false, true, true, true, true, true]
    );
    assert!(paths.iter().all(|path| path.starts_with(sandbox.store())
        && path.file_name().unwrap().to_str().unwrap().starts_with("claude-handoff-20")));
    assert_eq!((sandbox.tree(sandbox.store().join("archive")).len(), sandbox.list().len()), (7, 7));
    sandbox.handoff(&["save", "--keep", "1"]).stdin("# Number 8").ok();
    assert!(!paths[6].exists());
    has!(sandbox.handoff(&["resume", "number-1"]).ok(), "# Number 1");
    has!(sandbox.briefing(), "# Number 1");

    sandbox.transcript("a").turn("Words");
    sandbox.end("a", "other").ok();
    for path in sandbox.tree("~/.claude/handoff").into_keys() {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o777,
            if path.is_dir() { 0o700 } else { 0o600 },
            "{path:?}"
        );
    }
}

#[test]
fn a_store_that_the_shell_skill_keyed_on_a_subdirectory_just_works() {
    let sandbox = Sandbox::new();
    let web = sandbox.write("web/index.html", "").parent().unwrap().to_owned();
    let hash = handoff_core::text::fingerprint(web.to_str().unwrap(), 8);
    sandbox.write(
        format!("~/.claude/handoff/web-{hash}/claude-handoff-2027-01-01-0900.md"),
        format!("{SENSITIVE}# Handoff — From the shell skill"),
    );
    has!(
        sandbox.command("load-handoff").env("CLAUDE_PROJECT_DIR", &web).context(),
        "From the shell skill"
    );
    has!(sandbox.handoff(&["list", "--all"]).ok(), "From the shell skill");
}

#[test]
fn a_bad_draft_is_refused_and_nothing_changes() {
    let (sandbox, key) = (Sandbox::new(), made_up_key());
    sandbox.handoff(&["init"]).ok();
    sandbox.save("# The good one");
    let with_key = format!("# T\nUse {key}\nDB_PASSWORD={}", &key[15..35]);
    let drafts: [(&[u8], i32, &str); 5] = [
        (b" \n", 1, "is empty"),
        (b"\x89PNG\0", 1, "is not text"),
        (&[b'x'; (1 << 20) + 1], 1, "over the limit of 1 MB"),
        (with_key.as_bytes(), 3, "line 2: secret: Use [REDACTED"),
        (with_key.as_bytes(), 3, "line 3: likely: DB_PASSWORD=[REDACTED"),
    ];
    for (draft, code, message) in drafts {
        let file = sandbox.write("../tmp/draft.md", draft);
        let before = sandbox.tree(&sandbox.root);
        let error = sandbox.handoff(&["save", file.to_str().unwrap()]).fails(code);
        has!(error, message);
        lacks!(error, key[15..35]);
        assert!(sandbox.tree(&sandbox.root) == before);
    }
    has!(sandbox.handoff(&["note", &format!("Use {key}")]).fails(3), "secret");
    lacks!(sandbox.read("thoughts/CURRENT.md"), "Use");
}

#[test]
fn save_cannot_read_or_delete_just_any_file() {
    let sandbox = Sandbox::new();
    for (file, stays) in
        [("../tmp/draft.txt", false), ("thoughts/scratch/draft.md", false), ("docs/plan.md", true)]
    {
        let path = sandbox.write(file, "# A draft");
        sandbox.handoff(&["save", file]).ok();
        assert_eq!(path.exists(), stays, "{file}");
    }
    sandbox.write("~/notes.md", "# My diary");
    sandbox.write(".env", "NAME=value");
    sandbox.sh("ln -s ~/notes.md ../tmp/link.md");
    sandbox.start("a", "startup").ok();
    for arguments in [
        &["save", "~/notes.md"][..],
        &["save", ".env"],
        &["save", "../tmp/link.md"],
        &["--outside", "save", "--dir", "~", "~/notes.md"],
    ] {
        has!(sandbox.handoff(arguments).within("a").fails(1), "handoff save < FILE");
    }
}

#[test]
fn twenty_saves_at_once_lose_none() {
    for setup in ["true", "handoff init"] {
        let sandbox = Sandbox::new();
        sandbox.sh(setup);
        let saves: Vec<_> = (0..20)
            .map(|number| {
                sandbox.handoff(&["save"]).stdin(format!("# Same title\nDraft {number}.")).spawn()
            })
            .collect();
        saves.into_iter().for_each(|save| drop(Output::of(save).ok()));
        let archive: String = sandbox.tree(sandbox.store().join("archive")).into_values().collect();
        (0..20).for_each(|number| has!(archive, format!("Draft {number}.")));
        let records = sandbox.list();
        assert!(records.len() == 20 && records[0]["current"] == true);
    }
}

#[test]
fn a_handoff_and_its_later_changes_survive_git_clean_and_a_removed_worktree() {
    for (dir, destroy) in
        [(".", "git clean -qxdf"), ("../tree", "git worktree remove --force ../tree")]
    {
        let sandbox = Sandbox::new();
        sandbox.sh("git worktree add -q ../tree");
        sandbox.sh(&format!(
            "cd {dir} && handoff init && echo '# Signals' | handoff save && handoff \
                          note A later note"
        ));
        sandbox.sh(&format!(
            "cd {dir} && sleep 0.02 && echo 'Edited by hand' >> \
                            thoughts/CURRENT.md && echo '{{\"session_id\":\"a\"}}' | save-handoff"
        ));
        sandbox.sh(destroy);
        has!(sandbox.handoff(&["list"]).ok(), "Signals");
        has!(sandbox.handoff(&["resume"]).ok(), "# Signals", "A later note", "Edited by hand");
        has!(sandbox.handoff(&["resume", "signals"]).ok(), "A later note");
    }
}

#[test]
fn handoffs_reach_git_only_where_the_project_shares_them() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p thoughts/handoffs");
    sandbox.save("# Private");
    assert_eq!(staged(&sandbox), "");
    sandbox.handoff(&["init", "--shared"]).ok();
    lacks!(sandbox.read(sandbox.save("# Shared")), "SENSITIVE");
    has!(staged(&sandbox), "_shared-");
    lacks!(staged(&sandbox), "_private.md", "CURRENT.md");

    sandbox.sh("git rm -qf thoughts/.shared && git commit -qm shared");
    sandbox.save("# Tracked already");
    has!(staged(&sandbox), "_tracked-already-");
}

#[test]
fn where_git_would_not_ignore_a_handoff_it_is_filed_privately() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p thoughts/handoffs && echo '*.tmp' > thoughts/handoffs/.gitignore && git \
                add -A && git commit -qm rules");
    let output = sandbox.handoff(&["save"]).stdin("# Exposed otherwise").output();
    has!(output.stderr, "filed in the private store, because thoughts/handoffs/.gitignore");
    assert_eq!(staged(&sandbox), "");
    has!(sandbox.briefing(), "Exposed otherwise");
}

#[test]
fn the_link_is_ignored_repaired_and_used_in_paths() {
    let sandbox = Sandbox::new();
    has!(sandbox.handoff(&["link"]).ok(), "linked: .claude/handoff");
    let path = sandbox.save("# Linked");
    assert!(
        path.starts_with(sandbox.path(".claude/handoff")) && sandbox.store().join(".link").exists()
    );
    assert_eq!(sandbox.handoff(&["path", "--latest"]).ok().trim_end(), path.to_str().unwrap());
    assert_eq!(staged(&sandbox), "");

    sandbox.sh("git clean -qxdf");
    has!(sandbox.handoff(&["link", "--status"]).ok(), "broken");
    has!(sandbox.briefing(), "Handoff .claude/handoff/claude-handoff-");
    assert!(path.exists());
    assert_eq!(sandbox.handoff(&["link", "--remove"]).ok(), "not linked\n");
    has!(sandbox.briefing(), "# Linked");
    assert!(!path.exists());
}

#[test]
fn the_link_is_refused_where_it_would_be_exposed_or_replace_something() {
    for (setup, message) in [
        ("echo '!.claude/**' > .gitignore", "git would not ignore"),
        ("mkdir -p .claude/handoff", "a real file or directory"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(setup);
        let before = sandbox.tree("");
        has!(sandbox.handoff(&["link"]).fails(1), message);
        assert_eq!(sandbox.tree(""), before);
    }
}

#[test]
fn forget_deletes_every_copy_and_the_name_is_not_used_again() {
    for setup in ["true", "handoff init"] {
        let sandbox = Sandbox::new();
        sandbox.sh(setup);
        let path = sandbox.save("# Regrettable\nThe details");
        has!(
            sandbox.handoff(&["forget", "regret"]).fails(1),
            "only part of a name",
            "Regrettable (just now)"
        );
        sandbox.handoff(&["forget", "regrettable"]).ok();
        assert_eq!(sandbox.command("load-handoff").ok(), "");
        lacks!(
            sandbox.tree(&sandbox.root).into_values().collect::<String>().to_lowercase(),
            "the details",
            "regrettable"
        );
        assert_ne!(sandbox.save("# Regrettable"), path);
    }
}

#[test]
fn sharing_in_one_worktree_exposes_nothing_in_another() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("handoff init && echo '# Private' | handoff save && git worktree add -q ../tree && \
                cd ../tree && handoff init --shared");
    lacks!(staged(&sandbox), "_private.md");
}

#[test]
fn handoffs_that_share_a_file_name_each_keep_their_copy() {
    let sandbox = Sandbox::new();
    sandbox.write("thoughts/handoffs/ENG-1/handoff.md", "# Mine");
    sandbox.write("thoughts/shared/handoffs/ENG-1/handoff.md", "# The team's");
    for (text, age) in [
        ("# The first job", 3),
        ("# The second job", 2),
        ("# The second job\nwith a line added", 1),
    ] {
        sandbox.age(sandbox.write("HANDOFF.md", text), age);
        sandbox.end("a", "other").ok();
    }
    sandbox.sh("git clean -qxdf");
    let mut titles: Vec<_> =
        sandbox.list().iter().map(|record| record["title"].as_str().unwrap().to_owned()).collect();
    titles.sort();
    assert_eq!(titles, ["Mine", "The first job", "The second job", "The team's"]);
}
