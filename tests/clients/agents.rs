//! Sets up the other four agents, and starts them.

use serde_json::json;

use crate::mock::{Step, call};
use crate::rig::{ARCH, Rig, Terminal, modules};

/// Configures each agent to use the mock, and wires them all.
pub fn add_all(rig: &mut Rig) {
    add_codex(rig);
    add_gemini(rig);
    add_copilot(rig);
    add_opencode(rig);
    rig.sandbox.handoff(&["install", "--client", "all"]).ok();
}

fn add_codex(rig: &Rig) {
    let config = format!(
        "model_provider = 'mock'\ncheck_for_update_on_startup = false\nsandbox_mode = \
         'workspace-write'\n\
         model_auto_compact_token_limit = 200_000\n\
         [model_providers.mock]\nname = 'mock'\nbase_url = '{}/v1'\nenv_key = \
         'MOCK_KEY'\nwire_api = 'responses'\n\
         [analytics]\nenabled = false\n[features]\ndaemon_updates = false\napps = \
         false\nremote_plugin = false\n\
         [projects.'{}']\ntrust_level = 'trusted'\n",
        rig.mock.url,
        rig.sandbox.project.display()
    );
    rig.sandbox.write("~/.codex/config.toml", config);
    // Its commands run in a login shell, which sets PATH anew.
    rig.sandbox.write("~/.profile", format!("PATH={}", rig.sandbox.env["PATH"]));
}

fn add_gemini(rig: &Rig) {
    let settings = json!({
        "general": { "enableAutoUpdate": false },
        "privacy": { "usageStatisticsEnabled": false },
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "model": { "name": "gemini-2.5-pro" },
    });
    let trusted = json!({ rig.sandbox.project.to_str().unwrap(): "TRUST_FOLDER" });
    rig.sandbox.write("~/.gemini/settings.json", format!("// It allows comments.\n{settings:#}"));
    rig.sandbox.write("~/.gemini/trustedFolders.json", trusted.to_string());
}

fn add_copilot(rig: &mut Rig) {
    for (name, value) in [
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_AUTO_UPDATE", "false"),
        ("COPILOT_PROVIDER_TYPE", "anthropic"),
        ("COPILOT_PROVIDER_BASE_URL", &rig.mock.url),
        ("COPILOT_PROVIDER_API_KEY", "dummy"),
        ("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "100000"),
        ("COPILOT_MODEL", "claude-sonnet-4.5"),
    ] {
        rig.sandbox.set(name, value);
    }
    let trusted = json!({ "trustedFolders": [rig.sandbox.project] });
    rig.sandbox.write("~/.copilot/config.json", trusted.to_string());
}

fn add_opencode(rig: &mut Rig) {
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
        rig.sandbox.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
    }
    let provider = json!({
        "npm": "@ai-sdk/anthropic",
        "options": { "baseURL": format!("{}/v1", rig.mock.url), "apiKey": "dummy" },
        "models": { "m": { "limit": { "context": 100_000, "output": 8000 } } },
    });
    let config = json!({ "model": "mock/m", "enabled_providers": ["mock"], "provider": { "mock": provider } });
    rig.sandbox.write("~/.config/opencode/opencode.json", config.to_string());
    // It tries to install a package at its start, which the mock refuses at once.
    rig.sandbox.write("~/.npmrc", format!("registry={}/\nfetch-retries=0\n", rig.mock.url));
}

/// An agent other than Claude Code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Codex,
    Gemini,
    Copilot,
    OpenCode,
}

impl Agent {
    /// Interactive, and ready for a prompt.
    pub fn start(self, rig: &Rig) -> Terminal<'_> {
        let terminal = rig.terminal(&self.program());
        terminal.wait_for(match self {
            Self::Codex => "Trust all",
            Self::Gemini => "Type your message",
            Self::Copilot => "commands",
            Self::OpenCode => "Ask anything",
        });
        terminal.settle();
        if self == Self::Codex {
            terminal.press("Down");
            terminal.press("Enter");
            terminal.settle();
        }
        terminal
    }

    /// Opens the last conversation again, and waits until it shows `last_reply`.
    pub fn resume<'r>(self, rig: &'r Rig, last_reply: &str) -> Terminal<'r> {
        let arguments = match self {
            Self::Codex => "resume --last",
            Self::Gemini => "--resume",
            Self::Copilot | Self::OpenCode => "--continue",
        };
        let terminal = rig.terminal(&format!("{} {arguments}", self.program()));
        terminal.wait_for(last_reply);
        terminal.settle();
        terminal
    }

    fn program(self) -> String {
        let modules = modules().display().to_string();
        match self {
            Self::Codex => "codex".to_owned(),
            Self::Gemini => "gemini --yolo".to_owned(),
            Self::Copilot => {
                format!("{modules}/@github/copilot-linux-{ARCH}/copilot --allow-all-tools")
            }
            Self::OpenCode => format!("{modules}/opencode-linux-{ARCH}/bin/opencode"),
        }
    }

    pub fn shell(self, command: &str) -> Step {
        match self {
            Self::Codex => call("exec_command", json!({ "cmd": command })),
            Self::Gemini => call("run_shell_command", json!({ "command": command })),
            _ => call("bash", json!({ "command": command, "description": "Run it" })),
        }
    }

    pub fn exit_command(self) -> &'static str {
        if matches!(self, Self::Codex | Self::Gemini) { "/quit" } else { "/exit" }
    }

    pub fn clear_command(self) -> &'static str {
        if self == Self::OpenCode { "/new" } else { "/clear" }
    }
}
