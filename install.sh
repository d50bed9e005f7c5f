#!/bin/sh
# Builds and installs the five binaries, wires them into the agent, and checks the result.
#
#   ./install.sh                   for you, in every project
#   ./install.sh --project DIR     in one project's settings
#   ./install.sh --demo            install nothing; play a session through the hooks in a temp directory
#
# Other arguments go to `handoff install`. The binaries go to ${CARGO_INSTALL_ROOT:-~/.local}/bin.
set -eu
checkout=$(cd "$(dirname "$0")" && pwd)
root=${CARGO_INSTALL_ROOT:-$HOME/.local}

project=.
previous=
try_only=
for argument in "$@"; do
  case $argument in
    -h | --help) sed -n '2,8s/^# \{0,1\}//p' "$0" && exit ;;
    --demo | --dry-run) try_only=$argument ;;
    --project=*) project=${argument#*=} ;;
    -*) ;;
    *) [ "$previous" != --project ] || project=$argument ;;
  esac
  previous=$argument
done

if ! command -v cargo >/dev/null; then
  echo "install.sh: could not find cargo; install Rust from https://rustup.rs" >&2
  exit 1
fi

if [ -n "$try_only" ]; then
  cargo build --release --locked --manifest-path "$checkout/Cargo.toml"
  built=$(cd "${CARGO_TARGET_DIR:-$checkout/target}/release" && pwd)
  [ "$try_only" != --demo ] || exec sh "$checkout/scripts/demo.sh" "$built"
  exec "$built/handoff" install "$@"
fi

cargo install --locked --force --path "$checkout" --root "$root"
echo
PATH=$root/bin:$PATH handoff install "$@"
echo
PATH=$root/bin:$PATH handoff doctor --dir "$project"
if [ "$(command -v handoff || true)" != "$root/bin/handoff" ]; then
  printf '\nTo run handoff yourself, add this to your shell profile:\n  export PATH="%s/bin:%s"\n' "$root" "\$PATH"
fi
