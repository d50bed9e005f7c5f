// The mod behind HANDOFF_RESET_AT. `handoff reset` makes every decision. If any step fails, the
// client compacts as usual.

const FOR_SUMMARISER = 'One line: the work is described in the handoff that follows.'

/**
 * What `handoff reset STEP` prints, or nothing if it fails. It logs its own failures.
 * @param {import('claude-code').EngineInterface} $
 * @param {string} step
 * @param {string} stdin
 * @returns {Promise<string>}
 */
async function reset($, step, stdin) {
  const env = { CLAUDE_CODE_SESSION_ID: await $.session.id() }
  const installed = `${await $.env.get('HOME')}/.local/share/handoff/bin/handoff`
  for (const program of [`${$.plugin.root}/node_modules/.bin/handoff`, installed, 'handoff']) {
    const run = await $.process.run([program, 'reset', step], { stdin, env }).catch(() => undefined)
    if (run) return run.exitCode === 0 ? run.stdout.trim() : ''
  }
  return ''
}

/** @type {import('claude-code').Register} */
export const register = (on) => {
  on('session.start', async ($, e, next) => {
    const setting = (await $.env.get('HANDOFF_RESET_AT')) && (await reset($, 'window', ''))
    if (setting) {
      const { window, notice } = JSON.parse(setting)
      await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', window)
      if (notice) $.ui.log(notice)
    }
    return next(e)
  })

  on('session.compact', async ($, e, next) => {
    // The instructions are ours if a second copy of this mod has done the work.
    if (e.agentId !== undefined || e.instructions === FOR_SUMMARISER) return next(e)
    if (!(await $.env.get('HANDOFF_RESET_AT')) || !(await reset($, 'window', ''))) return next(e)
    if (e.trigger === 'precompute') return { skip: 'handoff resets the context at the limit' }

    const prompt = await reset($, 'ask', e.instructions ?? '')
    if (!prompt) return next(e)
    const reply = await $.model.fork({ prompt })
    const line = await (reply.isAnswered ? reset($, 'file', reply.text) : reset($, 'failed', reply.reason))
    if (!line) return next(e)
    $.ui.log(line)

    // The fork has not seen the last reply, its results or a newer prompt, so those stay. The client
    // compacts a stub in place of the rest, which restores its skills and its plan mode.
    let kept = e.messages.findLastIndex((message) => message.role === 'assistant')
    while (e.messages[kept - 1]?.role === 'assistant') kept -= 1
    /** @type {(role: 'user' | 'assistant', text: string) => (typeof e.messages)[number]} */
    const said = (role, text) => ({ role, text, toolUses: [] })
    const stub = [said('user', 'The work so far is in the handoff.'), said('assistant', 'Noted.'), said('user', 'Go on.')]
    const unseen = e.messages.slice(kept)
    const result = await next({ ...e, messages: [...stub, ...unseen], instructions: FOR_SUMMARISER })
    if (!result.messages) return result
    // Soon after another compaction, the client summarises those too, so they are put back.
    const present = new Set(result.messages.map((message) => message.handle))
    const dropped = unseen.filter((message) => !present.has(message.handle))
    return dropped.length ? { ...result, messages: [...result.messages, ...dropped] } : result
  })
}
