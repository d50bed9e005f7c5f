//! Where each client keeps its hooks and skills, and which file of `hooks/` is put there.

use std::path::{Path, PathBuf};

use handoff_core::client::Client;
use handoff_core::sys::Environment;

pub struct Installer {
    key: &'static str,
    /// The file with the wiring, within the client's directory; and that directory in a project.
    pub file: &'static str,
    pub project_dir: &'static str,
    pub wiring: Wiring,
    pub allows_comments: bool,
    pub on_windows: Launcher,
    /// It reads skills from its own directory, and not from `.agents`.
    pub has_own_skills: bool,
    /// It runs a command once for each settings file that has it.
    pub repeats_hooks: bool,
    /// Other files that it reads hooks from, from the least to the most binding.
    pub all_settings: Option<fn(&Environment, &Path) -> Vec<PathBuf>>,
    pub next_step: &'static str,
}

#[derive(Clone, Copy)]
pub enum Wiring {
    /// These hooks are spliced into a file that is the user's.
    InSettings(&'static str),
    /// This is the whole of a file that is ours.
    OwnFile(&'static str),
}

/// What runs a hook's command on Windows.
#[derive(Clone, Copy, PartialEq)]
pub enum Launcher {
    Direct,
    PowerShell,
}

pub struct Obstacle {
    pub text: String,
    /// `None` where installing again removes it.
    pub fix: Option<&'static str>,
}

const PLAIN: Installer = Installer {
    key: "",
    file: "settings.json",
    project_dir: "",
    wiring: Wiring::OwnFile(""),
    allows_comments: false,
    on_windows: Launcher::Direct,
    has_own_skills: false,
    repeats_hooks: false,
    all_settings: None,
    next_step: "",
};

static INSTALLERS: [Installer; 5] = [
    Installer {
        key: "claude",
        project_dir: ".claude",
        wiring: Wiring::InSettings(include_str!("../../../hooks/hooks.json")),
        has_own_skills: true,
        all_settings: Some(handoff_core::client::claude::settings_files),
        next_step: "Start a new Claude Code session to use it. /handoff writes a handoff; \
                    snapshots need nothing from you.",
        ..PLAIN
    },
    Installer {
        key: "codex",
        file: "hooks.json",
        project_dir: ".codex",
        wiring: Wiring::InSettings(include_str!("../../../hooks/codex.json")),
        on_windows: Launcher::PowerShell,
        repeats_hooks: true,
        next_step: "Codex will ask you to review the new hooks when it next starts. Trust them: \
                    `codex exec` skips unreviewed hooks without a word. $handoff writes a handoff.",
        ..PLAIN
    },
    Installer {
        key: "gemini",
        project_dir: ".gemini",
        wiring: Wiring::InSettings(include_str!("../../../hooks/gemini.json")),
        allows_comments: true,
        on_windows: Launcher::PowerShell,
        next_step: "Start a new Gemini CLI session to use it. It runs hooks only in trusted \
                    folders.",
        ..PLAIN
    },
    Installer {
        key: "copilot",
        file: "hooks/handoff.json",
        project_dir: ".github",
        wiring: Wiring::OwnFile(include_str!("../../../hooks/copilot.json")),
        on_windows: Launcher::PowerShell,
        next_step: "Start a new Copilot CLI session to use it.",
        ..PLAIN
    },
    Installer {
        key: "opencode",
        file: "plugins/handoff.js",
        project_dir: ".opencode",
        wiring: Wiring::OwnFile(include_str!("../../../hooks/opencode.js")),
        next_step: "Start OpenCode again to use it.",
        ..PLAIN
    },
];

impl Installer {
    /// A test holds that every client has one.
    pub fn of(client: Client) -> &'static Self {
        INSTALLERS.iter().find(|installer| installer.key == client.key).unwrap_or(&INSTALLERS[0])
    }
}
