#!/usr/bin/env node
// Runs the native `handoff` of this platform. Hooks are wired to the binaries, and never come here.
import { spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'

const { platform, arch } = process
const binary = `handoff-hooks-${platform}-${arch}/bin/handoff${platform === 'win32' ? '.exe' : ''}`
try {
  const program = createRequire(import.meta.url).resolve(binary)
  const run = spawnSync(program, process.argv.slice(2), { stdio: 'inherit' })
  if (run.error) throw run.error
  process.exit(run.status ?? 1)
} catch {
  console.error(`handoff: could not run ${binary}; install handoff-hooks with its optional dependencies`)
  process.exit(1)
}
