#!/bin/sh
# Runs the native binary that has this script's name. npm puts its package within ours, or beside it.
self=$(readlink -f "$0")
name=${self##*/}
package=${self%/bin/*}
for program in "$package"/node_modules/handoff-hooks-*/bin/"$name" "$package"-*/bin/"$name"; do
  if [ -x "$program" ]; then
    exec "$program" "$@"
  fi
done
echo "$name: no binary for this platform was installed; install handoff-hooks with its optional dependencies" >&2
exit 1
