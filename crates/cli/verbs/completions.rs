use handoff_core::sys::Result;

use crate::ui;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 'source <(handoff completions bash)' >> ~/.bashrc
  echo 'handoff completions fish | source' >> ~/.config/fish/config.fish")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "handoff", &mut script);
        ui::say(String::from_utf8_lossy(&script).trim_end());
        Ok(())
    }
}
