use std::path::{Path, PathBuf};

use handoff_core::actions::{self, Audience, Depth, Survey};
use handoff_core::briefing::{Contents, Detail, FullDocument};
use handoff_core::capture::{Capturer, Moment};
use handoff_core::client::Client;
use handoff_core::id::SessionId;
use handoff_core::project::Project;
use handoff_core::records::{Kind, Snapshot};
use handoff_core::session::{Caller, Session};
use handoff_core::sys::{Environment, Error, IoContext, Result, paths};
use handoff_core::thread::name::{self, Named};
use serde_json::{Value, json};

use crate::ui;
use handoff_recall::{around, passage};

/// Print a thread, one record, or the turns around what a search found
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handoff show
  handoff show 3f9c2ab.17
  handoff show 3f9c2ab --full
  handoff show --transcript ~/.claude/projects/-home-me-app/0b6e….jsonl")]
pub struct Show {
    /// A ref from `search`, an id, or words from a title [default: the thread that
    /// `resume` would take]
    name: Vec<String>,
    /// All of each snapshot, not only what fits a briefing
    #[arg(long)]
    full: bool,
    /// Digest this transcript instead, from any of the five agents
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    pub transcript: Option<PathBuf>,
    /// Look for NAME in every project
    #[arg(long)]
    pub all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(self, env: &Environment, caller: &Caller) -> Result<()> {
        if let [name] = &self.name[..]
            && let Some((id, number)) = passage::parse_ref(name)
        {
            return self.show_ref(env, caller, id, number);
        }
        let contents = match &self.transcript {
            Some(file) => digest(env, &caller.project, &env.resolve(file))?,
            None => self.find(env, caller)?,
        };
        if contents.is_empty() {
            return Err(Error::refused(
                "none of its records could be read",
                "`handoff doctor` says what is damaged",
            ));
        }
        let snapshots =
            contents.snapshot_text(if self.full { Detail::Full } else { Detail::Usual }, env.now);
        let is_wanted = |document: &&FullDocument| {
            self.full || document.record.kind() != Kind::Summary || snapshots.is_empty()
        };
        let documents = Vec::from_iter(contents.documents.iter().filter(is_wanted));
        if self.json {
            let snapshot =
                contents.snapshots.last().map(|snapshot| snapshot_json(snapshot, &snapshots));
            let handoff = documents.first().copied().map(document_json);
            ui::json(&json!({ "handoff": handoff, "snapshot": snapshot }));
        } else {
            let texts =
                documents.iter().map(|document| document.text.trim_end()).chain([&*snapshots]);
            ui::say(Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n---\n\n"));
        }
        Ok(())
    }

    fn show_ref(&self, env: &Environment, caller: &Caller, id: &str, number: usize) -> Result<()> {
        let survey = Survey::as_stored(env, &caller.project);
        let mut threads = survey.stored_threads(Depth::All, Audience::Everyone);
        // A person's ref may come from `search --all`. An agent has to say so, and be approved.
        let is_here = threads.iter().flat_map(|thread| &thread.records).any(|own| *own.id == *id);
        if !is_here && (self.all || !caller.is_agent) {
            threads.extend(survey.other_projects_threads());
        }
        let text = around::turns(env, &threads, id, number)?;
        if self.json {
            ui::json(&json!({ "text": text }))
        } else {
            ui::say(text)
        }
        Ok(())
    }

    fn find(&self, env: &Environment, caller: &Caller) -> Result<Contents> {
        let project = &caller.project;
        let session = caller.session.as_ref();
        let survey = Survey::catch_up(env, project, session);
        let name = self.name.join(" ");
        if self.name.is_empty() {
            return Ok(Contents::of_thread(
                env,
                project,
                &actions::to_read(env, &survey, session)?,
                None,
            ));
        };
        let mut threads = survey.all_threads(Audience::Everyone);
        if self.all {
            threads.extend(survey.other_projects_threads());
        }
        match name::find(env, &threads, &name)? {
            Named { record: Some(record), thread } => {
                Contents::of_record(env, project, thread, record)
            }
            Named { thread, .. } => Ok(Contents::of_thread(env, project, thread, None)),
        }
    }
}

fn document_json(FullDocument { record, text, .. }: &FullDocument) -> Value {
    json!({
        "id": record.id,
        "title": record.title,
        "time": record.time,
        "branch": record.branch(),
        "path": record.path.to_string_lossy(),
        "text": text.trim_end(),
    })
}

fn snapshot_json(Snapshot { header, digest, .. }: &Snapshot, text: &str) -> Value {
    let mut facts = json!(digest);
    let words = digest.words().map(
        |own| json!({ "text": own.text, "voice": own.voice(), "about": own.about, "at": own.at }),
    );
    let replies =
        digest.replies().map(|own| json!({ "text": own.text, "stage": own.stage(), "at": own.at }));
    facts["words"] = words.collect();
    facts["replies"] = replies.collect();
    facts["reply"] = json!(digest.last_reply().map(|reply| &reply.text));
    json!({
        "id": header.id(),
        "title": header.title,
        "time": header.active,
        "branch": header.position.branch,
        "loose_ends": header.activity.loose_ends,
        "text": text,
        "digest": facts,
    })
}

fn digest(env: &Environment, project: &Project, file: &Path) -> Result<Contents> {
    let client = Client::of_transcript(file).context("read", file)?;
    let session = Session::new(SessionId::new(&paths::stem(file)), client, env.now);
    let snapshot = Capturer::new(env, project).view(&session, file, Moment::WithoutGit)?;
    let digest = &snapshot.digest;
    if digest.entries.is_empty() && digest.calls == 0 {
        let cause = if digest.unrecognised {
            "nothing in it was understood"
        } else {
            "nothing is said in it"
        };
        let problem = format!("could not digest {}: {cause}", file.display());
        return Err(Error::refused(problem, "give a session's transcript, as its agent wrote it"));
    }
    Ok(Contents {
        loose_ends: snapshot.header.activity.loose_ends.clone(),
        snapshots: vec![snapshot],
        ..Contents::default()
    })
}
