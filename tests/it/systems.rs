//! What macOS, Windows and git do that a plain Linux does not.

use serde_json::json;

use crate::support::{Sandbox, draft};
use crate::{has, lacks};

/// Stands in for a sandbox that hides other processes, and for a volume that cannot flush.
#[cfg(target_os = "linux")]
mod refusals {
    use std::path::PathBuf;

    use super::*;
    use crate::support::Terminal;

    const SOURCE: &str = r#"
        #include <errno.h>
        #include <string.h>
        int openat(int, const char *, int, ...);
        int fsync(int file) { (void)file; errno = EOPNOTSUPP; return -1; }
        int open64(const char *path, int flags, int mode) {
          if (strncmp(path, "/proc/", 6) == 0 && strstr(path, "/stat")) { errno = EPERM; return -1; }
          return openat(-100, path, flags, mode);
        }"#;

    fn library(sandbox: &Sandbox) -> PathBuf {
        sandbox.shell("cc -Wall -Werror -shared -fPIC -x c -o ~/refuse.so -").stdin(SOURCE).ok();
        sandbox.path("~/refuse.so")
    }

    #[test]
    fn a_process_that_cannot_be_asked_about_is_not_dead() {
        let sandbox = Sandbox::new();
        let terminal = Terminal::open(&sandbox);
        let mut session = sandbox.session_in(&terminal);
        session.unfinished("Round the totals");
        has!(sandbox.handoff(&["status"]).env("LD_PRELOAD", library(&sandbox)).ok(), "running");
        session.unfinished("Now log each refusal");
        drop(terminal);
        has!(sandbox.briefing(), "Now log each refusal");
    }

    #[test]
    fn a_disk_that_cannot_flush_still_takes_a_handoff() {
        let sandbox = Sandbox::new();
        let run = |verb| sandbox.handoff(&[verb]).env("LD_PRELOAD", library(&sandbox));
        run("install").ok();
        run("save").stdin(draft("Totals", "Fix the halves")).ok();
        has!(sandbox.briefing(), "Fix the halves");
        has!(run("doctor").ok(), "cannot flush");
    }
}

#[test]
fn a_scratch_file_of_macos_is_no_edit() {
    let write = json!({ "file_path": "/private/tmp/claude-501/app/scratchpad/probe.py" });
    let briefing = Sandbox::new()
        .after(|work| work.unfinished("Probe").call("Write", write, false, "ok", json!({})));
    lacks!(briefing, "probe.py");
}

#[test]
fn every_spelling_of_a_directory_on_windows_is_the_same() {
    let sandbox = Sandbox::without_git();
    for (dir, is_same) in [
        ("/d/src/app", true),
        ("/mnt/d/src/app/", true),
        ("d:/Src/App", true),
        (r"D:\src\app", true),
        (r#""D:\src\app""#, true),
        ("/c/src/app", false),
    ] {
        let path = sandbox.transcript_path(&fastrand::u64(..).to_string());
        let mut work = crate::support::Transcript::new(path, r"D:\src\app".as_ref());
        work.user("Go").bash("pytest", 1, "1 failed").bash(
            &format!("cd {dir} && pytest.exe"),
            0,
            "",
        );
        assert_eq!(work.digest().checks.iter().all(|check| !check.is_failure()), is_same, "{dir}");
    }
}

#[test]
fn a_backslash_in_a_path_separates_folders() {
    let sandbox = Sandbox::without_git();
    for (failing, passing) in [
        ("cd web/api && pytest", r"cd web\api; pytest"),
        (r"pytest tests\test_q.py", "pytest tests/test_q.py"),
        ("pytest", r".venv\Scripts\pytest.exe -q"),
        ("pytest", r"Set-Location -Path D:\src\app; pytest -q"),
    ] {
        let path = sandbox.transcript_path(&fastrand::u64(..).to_string());
        let mut work = crate::support::Transcript::new(path, r"D:\src\app".as_ref());
        work.user("Go").bash(failing, 1, "1 failed").bash(passing, 0, "");
        assert!(work.digest().checks.iter().all(|check| !check.is_failure()), "{passing}");
    }
}

#[test]
fn geminis_sandbox_may_write_to_the_store() {
    let sandbox = Sandbox::new();
    let settings = "{ \"tools\": { \"sandbox\": true } }\n";
    sandbox.write("~/.gemini/settings.json", settings);
    sandbox.handoff(&["install", "--client", "gemini"]).ok();
    sandbox.handoff(&["doctor"]).ok();
    let wired = sandbox.read("~/.gemini/settings.json");
    sandbox.write("~/.gemini/settings.json", wired.replace(".claude/handoff", "other"));
    has!(
        sandbox.handoff(&["doctor"]).output().stdout,
        "sandbox cannot write",
        "sandboxAllowedPaths"
    );
    sandbox.write("~/.gemini/settings.json", wired.replace("true", "\"docker\""));
    has!(sandbox.handoff(&["doctor"]).output().stdout, "runs in a container");
    sandbox.write("~/.gemini/settings.json", wired);
    sandbox.handoff(&["uninstall", "--client", "gemini"]).ok();
    assert_eq!(sandbox.read("~/.gemini/settings.json"), settings);
}

fn after_a_later_commit(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save(&draft("Totals", "Fix the halves"));
    sandbox.sh("git commit -q --allow-empty -m 'Later work'");
    sandbox.sh(&format!("git config core.repositoryformatversion 1 && git config {config}"));
    sandbox
}

#[test]
fn a_partial_clone_has_its_drift() {
    has!(after_a_later_commit("extensions.partialClone origin").briefing(), "Later work");
}

#[test]
fn a_repository_that_cannot_be_opened_is_reported_once() {
    let sandbox = after_a_later_commit("extensions.noop-v1 true");
    let first = sandbox.session();
    has!(first.briefing, "Fix the halves", "could not open");
    has!(first.told, "could not open the git repository", "noop-v1");
    lacks!(sandbox.session().told, "noop-v1");
    has!(sandbox.handoff(&["doctor"]).output().stdout, "noop-v1");
}
