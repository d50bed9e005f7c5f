#!/bin/sh
# Runs the real clients against mock model APIs: tests/clients/run.sh [TEST_FILTER]
#
# Needs Linux, npm, tmux, unshare, ip, bwrap and socat.
# The clients get a scratch home, a dummy key and a network with only loopback,
# and every process that they start ends with the tests.
set -eu
cd "$(dirname "$0")/../.."

clients=${HANDOFF_TEST_CLIENTS:-$PWD/target/clients}
packages='@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
  @github/copilot@1.0.102 opencode-ai@1.19.5 typescript@7.1.2 @types/node@26.6.12 @opencode-ai/plugin@1.19.6'
if [ "$(cat "$clients/installed" 2>/dev/null)" != "$packages" ]; then
  # shellcheck disable=SC2086 # one word for each package
  npm install --prefix "$clients" --no-audit --no-fund --ignore-scripts $packages
  echo "$packages" >"$clients/installed"
fi

tests=$(cargo test --locked --test clients --no-run --message-format json |
  sed -n 's/.*"executable":"\([^"]*\/clients-[^"]*\)".*/\1/p')
[ -n "$tests" ]

as_root=
[ "$(id -u)" = 0 ] || as_root=--map-root-user
# Codex's sandbox treats /tmp as writable, which would hide a missing writable root.
# shellcheck disable=SC2016 # for the inner shell
exec unshare $as_root --net --pid --fork --kill-child --mount-proc \
  env -i PATH="$PATH:/usr/sbin:/sbin" TMPDIR=/var/tmp HANDOFF_TEST_CLIENTS="$clients" \
  HANDOFF_TEST_BINARIES="${HANDOFF_TEST_BINARIES:-}" \
  sh -c 'ip link set lo up && "$@"; exit $?' sh "$tests" --test-threads 2 "$@"
