// Packs the npm packages: node scripts/npm/pack.mjs BINARIES OUT
//
// BINARIES has a folder of built binaries for each platform, such as linux-x64 or win32-x64. Each
// becomes a package. The main package depends on all of them, and is also the Claude Code plugin.
// On Windows a hook needs a real .exe and npm gives only shims, so there the platform's package is
// the plugin.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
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
 * Packs `dir/package` with this manifest, and returns the tarball's hash. `npm pack` is not used,
 * since from version 12 it leaves the lock files out.
 * @type {(dir: string, manifest: { name: string } & Record<string, unknown>) => string}
 */
function pack(dir, manifest) {
  fs.cpSync(join(checkout, 'LICENSE'), join(dir, 'package/LICENSE'))
  writeJson(join(dir, 'package/package.json'), { ...manifest, version, license, description })
  const paths = fs.readdirSync(dir, { recursive: true, encoding: 'utf8' })
  const files = paths.filter((path) => fs.statSync(join(dir, path)).isFile()).sort()
  const env = { ...process.env, COPYFILE_DISABLE: '1' }
  const bytes = execFileSync('tar', ['-czf', '-', ...files], { cwd: dir, env, maxBuffer: 2 ** 30 })
  const tarball = join(out, `${manifest.name}-${version}.tgz`)
  fs.mkdirSync(out, { recursive: true })
  fs.writeFileSync(tarball, bytes)
  console.log(tarball)
  return `sha512-${createHash('sha512').update(bytes).digest('base64')}`
}

/**
 * Makes `root` a plugin whose hooks are each started by their path, with no shell.
 * @type {(root: string, pathOf: (name: string) => string) => void}
 */
function addPlugin(root, pathOf) {
  for (const path of ['README.md', 'skills', 'hooks/register.js']) {
    fs.cpSync(join(checkout, path), join(root, path), { recursive: true })
  }
  const wiring = readJson('hooks/hooks.json')
  for (const [group] of Object.values(wiring.hooks)) {
    const [hook] = group.hooks
    hook.command = `\${CLAUDE_PLUGIN_ROOT}/${pathOf(hook.command.split(' ').at(-1))}`
    hook.args = []
  }
  writeJson(join(root, 'hooks/hooks.json'), wiring)
  writeJson(join(root, '.claude-plugin/plugin.json'), { ...plugin, description })
}

/**
 * Returns the package's entry for the lock file.
 * @type {(platform: string) => object}
 */
function packPlatform(platform) {
  const [os, cpu] = platform.split('-')
  const root = join(staging, platform, 'package')
  /** @type {Record<string, string>} */
  const bin = {}
  for (const name of ['handoff', ...HOOKS]) {
    const file = os === 'win32' ? `${name}.exe` : name
    bin[name] = `bin/${file}`
    copyProgram(join(binaries, platform, file), join(root, 'bin', file))
  }
  if (os === 'win32') addPlugin(root, (name) => bin[name])
  const manifest = { os: [os], cpu: [cpu], bin }
  const integrity = pack(dirname(root), { name: `${NAME}-${platform}`, ...manifest })
  return { version, integrity, optional: true, ...manifest }
}

/** @type {(platforms: string[]) => void} */
function packMain(platforms) {
  const root = join(staging, 'main/package')
  addPlugin(root, (name) => `node_modules/.bin/${name}`)

  // The plugin's bin/ is on the agent's PATH. Of npm's commands, only `handoff` goes through Node,
  // which Windows needs.
  for (const name of ['handoff', ...HOOKS]) {
    copyProgram(join(checkout, 'scripts/npm/launch.sh'), join(root, 'bin', name))
  }
  copyProgram(join(checkout, 'scripts/npm/launch.mjs'), join(root, 'launch.mjs'))
  const bin = Object.fromEntries(HOOKS.map((name) => [name, `bin/${name}`]))

  // Claude Code installs a plugin's dependencies only from a lock file. npm 12 reads only the second.
  const optionalDependencies = Object.fromEntries(platforms.map((platform) => [`${NAME}-${platform}`, version]))
  const locked = platforms.map((platform) => [`node_modules/${NAME}-${platform}`, packPlatform(platform)])
  const packages = { '': { name: NAME, version, optionalDependencies }, ...Object.fromEntries(locked) }
  for (const file of ['npm-shrinkwrap.json', 'package-lock.json']) {
    writeJson(join(root, file), { name: NAME, version, lockfileVersion: 3, packages })
  }
  pack(dirname(root), { name: NAME, bin: { handoff: 'launch.mjs', ...bin }, optionalDependencies })
}

try {
  packMain(fs.readdirSync(binaries))
} finally {
  fs.rmSync(staging, { recursive: true })
}
