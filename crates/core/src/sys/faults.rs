//! A small log of what went wrong in hooks, whose errors a client often shows to nobody.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use chrono::SecondsFormat;

use super::{Environment, Error, IoContext, Result, disk};
use crate::{Time, text};

/// Past this many lines, the oldest go.
const MAX_LINES: usize = 100;

pub struct Logged {
    pub time: Time,
    pub text: String,
}

fn path(env: &Environment) -> PathBuf {
    env.root.join("faults.log")
}

pub fn log(env: &Environment, program: &str, faults: &[Error]) -> Result<()> {
    if faults.is_empty() {
        return Ok(());
    }
    let path = path(env);
    let mut file = disk::lock(&path, Duration::from_millis(200))?;
    let mut before = Vec::new();
    file.read_to_end(&mut before).context("read", &path)?;
    let mut lines: Vec<String> =
        String::from_utf8_lossy(&before).lines().map(str::to_owned).collect();
    for fault in faults {
        let entry = format!("{program}: {}", text::safe_line(&fault.to_string(), 400));
        // A fault that keeps coming back must not push out the others.
        lines.retain(|line| !line.ends_with(&entry));
        lines.push(format!("{} {entry}", env.now.to_rfc3339_opts(SecondsFormat::Secs, true)));
    }
    let after = lines[lines.len().saturating_sub(MAX_LINES)..].join("\n") + "\n";
    file.rewind().context("write", &path)?;
    file.write_all(after.as_bytes()).context("write", &path)?;
    file.set_len(after.len() as u64).context("write", &path)
}

/// The faults since `since`, the latest last.
pub fn recent(env: &Environment, since: Time) -> Result<Vec<Logged>> {
    let bytes = disk::if_present(disk::read(&path(env), 1 << 20))?.unwrap_or_default();
    let logged = String::from_utf8_lossy(&bytes);
    Ok(logged.lines().filter_map(parse_line).filter(|fault| fault.time >= since).collect())
}

fn parse_line(line: &str) -> Option<Logged> {
    let (time, text) = line.split_once(' ')?;
    Some(Logged { time: time.parse().ok()?, text: text.to_owned() })
}
