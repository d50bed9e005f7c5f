//! The session file of format versions 1 and 2, which had all of its fields side by side.

use std::path::PathBuf;

use serde::Deserialize;

use super::cycle::Cycle;
use super::link::ThreadLink;
use super::state::{Beginning, Capture, Ending, Home, Membership, Part, Run, SessionState};
use crate::Time;
use crate::client::Client;
use crate::id::{SessionId, ThreadId};
use crate::sys::paths;
use crate::sys::process::Process;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FlatSession {
    id: SessionId,
    #[serde(with = "paths")]
    project: PathBuf,
    #[serde(with = "paths")]
    launch: PathBuf,
    client: Client,
    #[serde(with = "paths::optional")]
    transcript: Option<PathBuf>,
    process: Option<Process>,
    attended: Option<bool>,
    declines_snapshots: bool,
    started: Time,
    began_by_clear: bool,
    began_by_fork: bool,
    ended: Option<Time>,
    ended_by_clear: bool,
    spoken_to: bool,
    captured: Option<u64>,
    active: Option<Time>,
    glanced: bool,
    offered: Option<FlatLink>,
    joined: Option<FlatLink>,
    cleared_from: Option<ThreadId>,
    has_own_work: bool,
    part: usize,
    part_since: Option<Time>,
    filed_at: Option<Time>,
    cycle: Cycle,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FlatLink {
    thread: ThreadId,
    title: String,
    branch: Option<String>,
    files: Vec<String>,
}

impl From<FlatLink> for ThreadLink {
    fn from(flat: FlatLink) -> Self {
        let link = Self { titles: vec![flat.title], ..Self::new(flat.thread, flat.branch) };
        link.with_files(flat.files.iter().map(String::as_str))
    }
}

impl From<FlatSession> for SessionState {
    fn from(flat: FlatSession) -> Self {
        let home = Home { root: flat.project, launch: flat.launch, ..Home::default() };
        Self {
            id: flat.id,
            client: flat.client,
            home: Some(home).filter(|home| home.root.is_absolute()),
            transcript: flat.transcript,
            attended: flat.attended,
            declines_snapshots: flat.declines_snapshots,
            run: Run {
                process: flat.process,
                started: flat.started,
                began: if flat.began_by_clear { Beginning::Clear } else { Beginning::Startup },
                ended: flat.ended.map(|at| Ending { at, by_clear: flat.ended_by_clear }),
            },
            part: Part {
                number: flat.part,
                since: flat.part_since,
                forked_at: flat.began_by_fork.then_some(flat.started),
                offered: flat.offered.map(ThreadLink::from),
                cleared_from: flat.cleared_from,
                membership: match flat.joined {
                    Some(link) => Membership::Joined(link.into()),
                    None if flat.has_own_work => Membership::Own,
                    None => Membership::Idle,
                },
                filed_at: flat.filed_at,
            },
            last_capture: Some(Capture {
                transcript_size: flat.captured,
                active: flat.active,
                asked_git: !flat.glanced,
                has_prompts: flat.spoken_to,
                hit_usage_limit: false,
            }),
            cycle: flat.cycle,
            ..Self::default()
        }
    }
}
