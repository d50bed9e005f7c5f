// Written by `handoff install --client opencode`. OpenCode has no hooks, so this plugin calls the
// binaries as a client with hooks would, with the session's messages in a temp file.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'

/** @type {import('@opencode-ai/plugin').Plugin} */
export const Handoff = async ({ client, directory }) => {
  const PATH = [join(homedir(), '.local/share/handoff/bin'), process.env.PATH, join(homedir(), '.cargo/bin')].join(delimiter)
  /** @type {(id: string) => Record<string, string>} */
  const variables = (id) => ({ HANDOFF_OPENCODE_SESSION: id, HANDOFF_OPENCODE_PID: String(process.pid) })
  /** @type {Map<string, Promise<string>>} */
  const briefings = new Map()
  let saving = Promise.resolve('')

  /** @type {(binary: string, id: string, fields: object) => Promise<string>} */
  const hook = async (binary, id, fields) => {
    const info = (await client.session.get({ path: { id } })).data
    const messages = (await client.session.messages({ path: { id } })).data ?? []
    if (info?.parentID) return ''
    const dir = mkdtempSync(join(tmpdir(), 'handoff-'))
    const transcript_path = join(dir, 'messages.jsonl')
    writeFileSync(transcript_path, [{ info }, ...messages].map((row) => `${JSON.stringify(row)}\n`).join(''))
    const source = messages.some((message) => message.info.role === 'assistant') ? 'resume' : 'startup'
    const input = JSON.stringify({ session_id: id, cwd: directory, transcript_path, source, ...fields })
    const env = { ...process.env, ...variables(id), PATH }
    const run = spawnSync(`BINARIES_ON_WINDOWS${binary}`, ['--client', 'opencode'], { input, env, encoding: 'utf8', timeout: 30_000 })
    rmSync(dir, { recursive: true })
    const answer = JSON.parse(run.stdout || '{}')
    const message = answer.systemMessage ?? run.stderr
    if (message) client.tui.showToast({ body: { message, variant: 'info' } }).catch(() => {})
    return answer.hookSpecificOutput?.additionalContext ?? ''
  }
  /** @type {(id: string, event: string) => Promise<string>} */
  const save = (id, event) => (saving = saving.then(() => hook('save-handoff', id, { hook_event_name: event })).catch(() => ''))
  let lastSaved = 0

  return {
    'chat.message': async ({ sessionID: id }) => {
      if (!briefings.has(id)) briefings.set(id, saving.then(() => hook('load-handoff', id, {})))
      await briefings.get(id)
    },
    'experimental.chat.system.transform': async ({ sessionID: id }, { system }) => {
      const briefing = id && (await briefings.get(id))
      if (briefing) system.push(briefing)
    },
    'shell.env': async ({ sessionID: id }, { env }) => void Object.assign(env, id && variables(id)),
    // A kill loses only what happened since the last of these.
    'tool.execute.before': async ({ sessionID: id }, { args }) => {
      if (Date.now() - lastSaved < 10_000 && !/^handoff /.test(args?.command)) return
      lastSaved = Date.now()
      await save(id, 'Stop')
    },
    event: async ({ event }) => {
      if (event.type === 'session.idle') await save(event.properties.sessionID, 'Stop')
      if (event.type !== 'session.compacted') return
      const id = event.properties.sessionID
      briefings.set(id, hook('load-handoff', id, { source: 'compact' }))
    },
    dispose: async () => {
      for (const id of briefings.keys()) await save(id, 'SessionEnd')
    },
  }
}
