// Packs the npm packages: node scripts/npm/pack.mjs BINARIES OUT
//
// BINARIES has a folder of built binaries for each platform, such as linux-x64 or win32-x64. Each
// becomes a package. The main package depends on all of them, and is also the Claude Code plugin.
import { execSync } from 'node:child_process'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const NAME = 'handoff-hooks'
const HOOKS = ['load-handoff', 'save-handoff', 'pre-compact', 'watch-context']
const checkout = fileURLToPath(new URL('../..', import.meta.url))

const [binaries, out] = process.argv.slice(2).map((path) => resolve(path))
if (!binaries || !out) {
  console.error('usage: node scripts/npm/pack.mjs BINARIES OUT')
  process.exit(2)
}
const plugin = readJson('.claude-plugin/plugin.json')
const { version, license } = plugin
const description = 'Lets a fresh agent session start where the last one stopped'
const staging = fs.mkdtempSync(join(tmpdir(), 'handoff-npm-'))

/** @type {(path: string) => any} */
function readJson(path) {
  return JSON.parse(fs.readFileSync(join(checkout, path), 'utf8'))
}

/** @type {(path: string, value: object) => void} */
function writeJson(path, value) {
  fs.mkdirSync(dirname(path), { recursive: true })
  fs.writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`)
}

/** @type {(from: string, to: string) => void} */
function copyProgram(from, to) {
  fs.cpSync(from, to, { dereference: true })
  fs.chmodSync(to, 0o755)
}

/**
 * Packs `dir` with this manifest, and returns the tarball's hash.
 * @type {(dir: string, manifest: object) => string}
 */
function pack(dir, manifest) {
  fs.cpSync(join(checkout, 'LICENSE'), join(dir, 'LICENSE'))
  writeJson(join(dir, 'package.json'), { ...manifest, version, license, description })
  const [tarball] = JSON.parse(execSync('npm pack --json', { cwd: dir, encoding: 'utf8' }))
  fs.cpSync(join(dir, tarball.filename), join(out, tarball.filename))
  console.log(join(out, tarball.filename))
  return tarball.integrity
}

/**
 * Returns the package's entry for the lock file.
 * @type {(platform: string) => object}
 */
function packPlatform(platform) {
  const [os, cpu] = platform.split('-')
  const dir = join(staging, platform)
  /** @type {Record<string, string>} */
  const bin = {}
  for (const name of ['handoff', ...HOOKS]) {
    const file = os === 'win32' ? `${name}.exe` : name
    bin[name] = `bin/${file}`
    copyProgram(join(binaries, platform, file), join(dir, 'bin', file))
  }
  const manifest = { os: [os], cpu: [cpu], bin }
  const integrity = pack(dir, { name: `${NAME}-${platform}`, ...manifest })
  return { version, integrity, optional: true, ...manifest }
}

/** The plugin's hooks, each started by its path and with no shell. */
function pluginHooks() {
  const wiring = readJson('hooks/hooks.json')
  for (const [group] of Object.values(wiring.hooks)) {
    const [hook] = group.hooks
    hook.command = `\${CLAUDE_PLUGIN_ROOT}/node_modules/.bin/${hook.command.split(' ').at(-1)}`
    hook.args = []
  }
  return wiring
}

/** @type {(platforms: string[]) => void} */
function packMain(platforms) {
  const dir = join(staging, 'main')
  for (const path of ['README.md', 'skills', 'hooks/register.js']) {
    fs.cpSync(join(checkout, path), join(dir, path), { recursive: true })
  }
  writeJson(join(dir, '.claude-plugin/plugin.json'), { ...plugin, description })
  writeJson(join(dir, 'hooks/hooks.json'), pluginHooks())

  // The plugin's bin/ is on the agent's PATH. Of npm's commands, only `handoff` goes through Node,
  // which Windows needs.
  for (const name of ['handoff', ...HOOKS]) {
    copyProgram(join(checkout, 'scripts/npm/launch.sh'), join(dir, 'bin', name))
  }
  copyProgram(join(checkout, 'scripts/npm/launch.mjs'), join(dir, 'launch.mjs'))
  const bin = Object.fromEntries(HOOKS.map((name) => [name, `bin/${name}`]))

  // Claude Code installs a plugin's dependencies only from a lock file.
  const optionalDependencies = Object.fromEntries(platforms.map((platform) => [`${NAME}-${platform}`, version]))
  const locked = platforms.map((platform) => [`node_modules/${NAME}-${platform}`, packPlatform(platform)])
  const packages = { '': { name: NAME, version, optionalDependencies }, ...Object.fromEntries(locked) }
  writeJson(join(dir, 'npm-shrinkwrap.json'), { name: NAME, version, lockfileVersion: 3, packages })
  pack(dir, { name: NAME, bin: { handoff: 'launch.mjs', ...bin }, optionalDependencies })
}

try {
  packMain(fs.readdirSync(binaries))
} finally {
  fs.rmSync(staging, { recursive: true })
}
