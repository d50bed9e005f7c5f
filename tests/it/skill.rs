//! What the skill relies on: `draft`, the project map, and the shell skill's helper script.

use crate::support::{Run, Sandbox, made_up_key};
use crate::{has, lacks};

#[test]
fn draft_fills_in_the_facts_and_can_be_filed_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.start("a", "startup").ok();
    sandbox
        .transcript("a")
        .user("Go")
        .edit("src/a.rs")
        .todos(&[("Handle {{files}}", "pending")])
        .unfinished("Test it");
    let draft = sandbox.handoff(&["draft"]).within("a").ok();
    has!(
        draft,
        "branch `main`",
        "1 file uncommitted",
        "| `src/a.rs` |",
        "- [ ] Handle {{files}}",
        "`cargo test` last failed: test totals::rounds_down",
        "## The user's rules"
    );
    has!(
        draft,
        "Suggested skills",
        "## Context",
        "## Key decisions",
        "## Next steps",
        "## Gotchas",
        "## Quick commands",
        "## References"
    );
    let filed = sandbox.handoff(&["save"]).stdin(&draft).output();
    has!(filed.stderr, "still has the template's <");
    filed.ok();

    let quick = sandbox.handoff(&["draft", "--quick"]).ok();
    assert_eq!(quick.lines().filter(|line| line.starts_with('#')).count(), 3);
    lacks!(quick + &Sandbox::without_git().handoff(&["draft"]).ok(), "{{");
}

#[test]
fn the_project_map_is_checked_and_never_built() {
    let mut sandbox = Sandbox::new();
    sandbox.save("# Work");
    let both =
        |sandbox: &Sandbox| (sandbox.handoff(&["draft"]).ok(), sandbox.handoff(&["resume"]).ok());
    lacks!(both(&sandbox).0 + &both(&sandbox).1, "map");
    sandbox.write(".projectmap/ARCHITECTURE.md", "");
    has!(both(&sandbox).0, ".projectmap/ARCHITECTURE.md");
    has!(both(&sandbox).1, "see .projectmap/ARCHITECTURE.md");

    // The script is run by whatever is called python3.
    sandbox.sh("mkdir ~/bin && ln -s /bin/sh ~/bin/python3");
    sandbox.set("PATH", format!("{}/bin:{}", sandbox.home.display(), sandbox.env["PATH"]));
    for (says, step, advice) in [
        ("no source files found", None, ""),
        ("no manifest yet", Some("[P2] Run /project-map build"), "Offer /project-map build"),
        (
            "Run `/project-map update` to refresh",
            Some("[P1] Run /project-map update"),
            "Offer /project-map update",
        ),
        ("Map is up to date", None, ""),
    ] {
        sandbox.write(
            "~/.claude/skills/project-map/build-map.py",
            format!("[ \"$*\" = 'status .' ] && echo '{says}' >&2"),
        );
        let (draft, resume) = both(&sandbox);
        assert_eq!(draft.contains("/project-map"), step.is_some());
        has!(draft, step.unwrap_or_default());
        has!(resume, advice);
        assert_eq!(resume.contains("/project-map"), step.is_some());
    }
}

#[test]
fn the_helper_script_keeps_the_shell_skills_flags_and_exit_codes() {
    let sandbox = Sandbox::new();
    sandbox.handoff(&["install", "--project"]).ok();
    let helper = |arguments: &[&str]| -> Run {
        sandbox.command("bash").args(&[".claude/skills/handoff/handoff-path.sh"]).args(arguments)
    };
    let store = sandbox.store().display().to_string();
    assert_eq!(helper(&[]).ok().trim_end(), store);
    has!(helper(&["--dir", "../home"]).ok(), "/home-");
    has!(helper(&["--new", "--keep", "2"]).ok(), format!("{store}/claude-handoff-20"));
    helper(&["--latest"]).fails(1);
    for misuse in [&["--nope"][..], &["--commit"], &["--commit", "missing.md"], &["--keep", "many"]]
    {
        helper(misuse).fails(2);
    }

    let draft = sandbox.write("~/draft.md", made_up_key());
    let name = draft.to_str().unwrap();
    helper(&["--scan", name]).fails(1);
    helper(&["--commit", name]).fails(3);
    assert!(draft.exists());
    let filed = ["# One", "# Two"].map(|text| {
        sandbox.write(&draft, text);
        helper(&["--scan", name]).ok();
        let output = helper(&["--keep", "1", "--commit", name]).output();
        output.ok()
    });
    assert!(
        !draft.exists()
            && filed[1].starts_with(&store)
            && !sandbox.path(filed[0].trim_end()).exists()
    );
    assert_eq!(helper(&["--latest"]).ok(), filed[1]);

    helper(&["--link"]).ok();
    has!(helper(&["--link-status"]).ok(), "linked: ");
    has!(helper(&["--unlink"]).ok(), "not linked");
}
