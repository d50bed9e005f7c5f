//! A Claude Code session, played through the hooks as the client would call them.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::Child;

use serde_json::{Value, json};

use super::{Run, Sandbox, Transcript};

/// Stands in for a client's process.
pub struct Terminal(pub Child);

impl Terminal {
    pub fn open(sandbox: &Sandbox) -> Self {
        Self(sandbox.command("sleep").args(&["600"]).spawn())
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Session<'s> {
    sandbox: &'s Sandbox,
    pub id: String,
    dir: PathBuf,
    pid: Option<u32>,
    transcript: Transcript,
    /// What its model and its user were told at its start.
    pub briefing: String,
    pub told: String,
}

impl Sandbox {
    pub fn session(&self) -> Session<'_> {
        Session::start(self, &self.project, None, "startup")
    }

    pub fn session_in(&self, terminal: &Terminal) -> Session<'_> {
        Session::start(self, &self.project, Some(terminal.pid()), "startup")
    }

    pub fn session_at(&self, dir: impl AsRef<Path>) -> Session<'_> {
        Session::start(self, &self.path(dir).canonicalize().unwrap(), None, "startup")
    }

    /// Plays a session, and returns all that the next one could be told of it.
    pub fn after(&self, play: impl FnOnce(&mut Transcript) -> &mut Transcript) -> String {
        let mut session = self.session();
        play(&mut session);
        session.end();
        self.handoff(&["resume"]).ok()
    }
}

impl<'s> Session<'s> {
    fn start(sandbox: &'s Sandbox, dir: &Path, pid: Option<u32>, source: &str) -> Self {
        let id = format!("{:032x}", fastrand::u128(..));
        let mut transcript = Transcript::new(sandbox.transcript_path(&id), dir);
        let branch = sandbox.shell("git branch --show-current").dir(dir).output().stdout;
        transcript.branch = branch.trim().to_owned();
        let (briefing, told) = Default::default();
        let mut session = Self { sandbox, id, dir: dir.into(), pid, transcript, briefing, told };
        let start = json!({ "hook_event_name": "SessionStart", "source": source });
        (session.briefing, session.told) = session.hook("load-handoff", start).told();
        session
    }

    pub fn hook(&self, binary: &str, mut fields: Value) -> Run {
        fields["cwd"] = json!(self.dir);
        let run = self.sandbox.hook(binary, &self.id, fields);
        self.as_client(run.env("CLAUDE_PROJECT_DIR", &self.dir))
    }

    fn as_client(&self, run: Run) -> Run {
        let run = run.dir(&self.dir).within(&self.id).env("CLAUDE_CODE_SESSION_ATTENDED", "1");
        match self.pid {
            Some(pid) => run.pid(pid),
            None => run,
        }
    }

    /// `handoff`, as its model would run it.
    pub fn handoff(&self, arguments: &[&str]) -> Run {
        self.as_client(self.sandbox.handoff(arguments))
    }

    /// Files a handoff, and returns its path.
    pub fn save(&self, title: &str, step: &str) -> PathBuf {
        self.handoff(&["save"]).stdin(draft(title, step)).ok().trim_end().into()
    }

    /// Starts it again, as `claude --resume` does, in `dir`.
    pub fn resume_in(&mut self, dir: &Path) {
        self.dir = dir.to_owned();
        self.hook("load-handoff", json!({ "hook_event_name": "SessionStart", "source": "resume" }))
            .ok();
    }

    /// The id of its snapshot.
    pub fn snapshot(&self) -> String {
        handoff_core::id::RecordId::from_seed(&self.id).to_string()
    }

    pub fn end(&self) {
        self.end_because("prompt_input_exit");
    }

    fn end_because(&self, reason: &str) {
        self.hook("save-handoff", json!({ "hook_event_name": "SessionEnd", "reason": reason }))
            .ok();
    }

    /// The session that follows `/clear` in its terminal.
    pub fn clear(&self) -> Self {
        self.end_because("clear");
        let mut next = Self::start(self.sandbox, &self.dir, self.pid, "clear");
        next.first_session.clone_from(&self.first_session);
        next.command("clear");
        next
    }

    /// Compacts with the client's own summary, and returns what the model is then given.
    pub fn compact(&mut self, summary: &str) -> String {
        self.hook("pre-compact", json!({ "hook_event_name": "PreCompact" })).ok();
        let start = json!({ "hook_event_name": "SessionStart", "source": "compact" });
        let briefing = self.hook("load-handoff", start).context();
        let after = json!({ "hook_event_name": "PostCompact", "compact_summary": summary });
        assert_eq!(self.hook("save-handoff", after).ok(), "");
        self.compaction();
        briefing
    }
}

impl Deref for Session<'_> {
    type Target = Transcript;

    fn deref(&self) -> &Transcript {
        &self.transcript
    }
}

impl DerefMut for Session<'_> {
    fn deref_mut(&mut self) -> &mut Transcript {
        &mut self.transcript
    }
}

pub fn draft(title: &str, step: &str) -> String {
    format!("# Handoff: {title}\n\n## Next Steps\n1. {step}\n")
}
