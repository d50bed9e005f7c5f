#!/bin/sh
# build.sh TARGET DIR: builds the five binaries for a release, and puts them in DIR.
set -eu
target=$1
dir=$2

# They then run on any Linux, and on a Windows that has no Visual C++ runtime.
case $target in
  *-linux-* | *-windows-msvc) export RUSTFLAGS='-C target-feature=+crt-static' ;;
esac
case $target in
  *-windows-*) suffix=.exe ;;
  *) suffix= ;;
esac

checkout=$(cd "$(dirname "$0")/.." && pwd)
cargo build --release --locked --target "$target" --manifest-path "$checkout/Cargo.toml"
mkdir -p "$dir"
for name in handoff load-handoff save-handoff pre-compact watch-context; do
  cp "${CARGO_TARGET_DIR:-$checkout/target}/$target/release/$name$suffix" "$dir"
done
