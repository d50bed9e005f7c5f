//! Each way of installing, and the scripts that run inside a client.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::claude::hand_off;
use crate::mock::{bash, text};
use crate::rig::{ARCH, Rig, modules};
use crate::support::{OPENING, Sandbox};
use crate::{has, lacks};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// Installing a plugin copies its whole directory, and a checkout has its build in it.
fn copy_of_plugin(sandbox: &Sandbox) -> String {
    let plugin = sandbox.root.join("plugin").display().to_string();
    let copy = sandbox.shell("mkdir \"$TO\" && cp -R .claude-plugin hooks skills scripts \"$TO\"");
    copy.env("TO", &plugin).dir(CHECKOUT).ok();
    plugin
}

#[test]
fn the_repository_is_a_valid_plugin_that_loads_a_handoff() {
    let rig = Rig::bare(json!({}));
    let (sandbox, plugin) = (&rig.sandbox, copy_of_plugin(&rig.sandbox));
    let claude = |arguments: &[&str]| sandbox.command("claude").args(arguments).ok();
    for manifest in [plugin.clone(), format!("{plugin}/.claude-plugin/plugin.json")] {
        claude(&["plugin", "validate", "--strict", &manifest]);
    }
    claude(&["plugin", "marketplace", "add", &plugin]);
    claude(&["plugin", "install", "handoff@handoff"]);
    has!(sandbox.handoff(&["install"]).ok(), "only permission rules are added");
    has!(sandbox.handoff(&["doctor"]).ok(), "wired by the plugin");

    sandbox.save("# Handoff: Totals in cents");
    claude(&["-p", "Where were we?"]);
    has!(rig.mock.last(), "# Handoff: Totals in cents");
    assert_eq!(rig.mock.last().matches(OPENING).count(), 1);
}

#[test]
fn the_scripts_agree_with_their_clients_types() {
    let rig = Rig::bare(json!({}));
    let plugin = copy_of_plugin(&rig.sandbox);
    // Claude Code writes its types when it loads a mod from a directory.
    let types = Path::new(&plugin).join(".claude-plugin/types/claude-code/index.d.ts");
    rig.claude_with(&format!("--plugin-dir {plugin}")).wait("the types", || types.exists());
    std::os::unix::fs::symlink(modules(), format!("{plugin}/node_modules")).unwrap();
    let options = json!({
        "strict": true, "checkJs": true, "allowJs": true, "noEmit": true, "skipLibCheck": true,
        "target": "esnext", "module": "preserve", "types": ["node"],
    });
    let files = json!([types, "hooks/*.js", "scripts/npm/*.mjs"]);
    let project = json!({ "compilerOptions": options, "include": files });
    rig.sandbox.write(format!("{plugin}/tsconfig.json"), project.to_string());
    rig.sandbox.command("tsc").dir(&plugin).ok();
}

/// Packs the npm packages, serves them on loopback, and takes the built binaries off the PATH.
fn with_registry() -> Rig {
    let mut rig = Rig::bare(json!({}));
    let sandbox = &rig.sandbox;
    let platform = sandbox.root.join("dist").join(format!("linux-{ARCH}"));
    std::fs::create_dir(platform.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(Sandbox::binaries(), platform).unwrap();
    let script = format!("{CHECKOUT}/scripts/npm/pack.mjs");
    let tarballs = sandbox.command("node").args(&[&script, "../dist", "../packed"]).ok();

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let packages: Vec<_> = tarballs.lines().map(|path| describe(sandbox, &url, path)).collect();
    std::thread::spawn(move || serve(&listener, &packages));
    sandbox.write(
        "~/.npmrc",
        // npm 12 takes a tarball on loopback for a remote one.
        format!(
            "registry={url}/\nallow-remote=all\naudit=false\nfund=false\nupdate-notifier=false\n"
        ),
    );
    rig.hide_binaries();
    rig
}

fn describe(sandbox: &Sandbox, url: &str, tarball: &str) -> (Value, PathBuf) {
    let manifest = sandbox.command("tar").args(&["-xzOf", tarball, "package/package.json"]).ok();
    let mut manifest: Value = serde_json::from_str(&manifest).unwrap();
    let (name, version) = (manifest["name"].as_str().unwrap(), env!("CARGO_PKG_VERSION"));
    let hash = sandbox.command("sha1sum").args(&[tarball]).ok();
    manifest["dist"] =
        json!({ "tarball": format!("{url}/{name}/-/{name}-{version}.tgz"), "shasum": hash[..40] });
    manifest["_hasShrinkwrap"] = manifest["optionalDependencies"].is_object().into();
    (manifest, tarball.into())
}

fn serve(listener: &TcpListener, packages: &[(Value, PathBuf)]) {
    for mut stream in listener.incoming().flatten() {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let request = head.first().map_or("", String::as_str);
        let name = request.split([' ', '/']).nth(2).unwrap_or_default();
        let (status, body) = match packages.iter().find(|(manifest, _)| manifest["name"] == name) {
            None => (404, b"{}".to_vec()),
            Some((_, tarball)) if request.contains(".tgz") => {
                (200, std::fs::read(tarball).unwrap())
            }
            Some((manifest, _)) => {
                let version = manifest["version"].as_str().unwrap();
                let tags = json!({ "latest": version });
                let all =
                    json!({ "name": name, "dist-tags": tags, "versions": { version: manifest } });
                (200, all.to_string().into_bytes())
            }
        };
        let head = format!(
            "HTTP/1.1 {status} -\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
            body.len()
        );
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
    }
}

fn assert_whole_loop(rig: &Rig, skill: &str) {
    let terminal = rig.claude();
    terminal.say("Keep totals in cents", []);
    terminal.say(skill, hand_off("# Handoff: Totals\n## Next steps\n1. Convert the report"));
    terminal.clear();
    let steps = [bash("handoff note 'Converted'"), bash("handoff done"), text("Finished.")];
    has!(terminal.say("continue", steps), "Convert the report", "Keep totals in cents");
    has!(rig.mock.last(), "Closed \"Totals\"");
    terminal.clear();
    lacks!(terminal.say("Something new", []), OPENING);
}

#[test]
fn the_npm_package_runs_the_whole_loop() {
    let mut rig = with_registry();
    rig.sandbox.sh("npm install --global --prefix ~/npm handoff-hooks");
    let path = format!("{}/npm/bin:{}", rig.sandbox.home.display(), rig.sandbox.env["PATH"]);
    rig.sandbox.set("PATH", path);
    rig.sandbox.sh("handoff install && handoff doctor && echo '{}' | load-handoff");
    let wired = std::fs::read(rig.sandbox.path("~/.local/share/handoff/bin/load-handoff")).unwrap();
    assert!(wired.starts_with(b"\x7fELF"));
    assert_whole_loop(&rig, "/handoff");
}

#[test]
fn the_npm_package_is_a_plugin_that_brings_its_binaries() {
    let rig = with_registry();
    let plugins =
        json!([{ "name": "handoff", "source": { "source": "npm", "package": "handoff-hooks" } }]);
    let market = json!({ "name": "local", "owner": { "name": "tests" }, "plugins": plugins });
    rig.sandbox.write("~/market/.claude-plugin/marketplace.json", market.to_string());
    rig.sandbox.sh("claude plugin marketplace add ~/market && claude plugin install handoff@local");
    let added = rig.sandbox.sh("~/.claude/plugins/cache/local/handoff/*/bin/handoff install");
    has!(added, "only permission rules are added");
    assert_whole_loop(&rig, "/handoff:handoff");
}
