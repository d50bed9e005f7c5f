#!/bin/sh
# Installs from git and from the packaged crates, and checks that each is a whole product with no checkout.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$checkout/target}"

check() {
  mkdir "$work/$1/home"
  env -i HOME="$work/$1/home" PATH="$work/$1/bin:$(dirname "$(command -v git)"):/usr/bin:/bin" \
    sh -c 'cd && handoff install && handoff doctor'
}

cd "$checkout"
version=$(cargo pkgid | sed 's/.*[#@]//')
cargo package --workspace --locked --no-verify --allow-dirty
mkdir "$work/crates"
for crate in "$CARGO_TARGET_DIR"/package/handoff-*-"$version".crate; do
  tar -xzf "$crate" -C "$work/crates"
done

cd "$work"
# Version 0.1 was a package called `handoff`, whose binaries are taken over.
cargo new --quiet --vcs none --name handoff earlier
cargo install --quiet --debug --path earlier --root "$work/from-git" --target-dir earlier/target
cargo install --debug --locked --force --git "file://$checkout" --root "$work/from-git" handoff-hooks
[ "$(cargo install --list --root "$work/from-git" | grep -c '^handoff')" = 1 ]
check from-git

set --
for library in core recall secrets transcript; do
  set -- "$@" --config "patch.crates-io.handoff-$library.path='$(echo "$work/crates/handoff-$library"-*)'"
done
cargo install --debug --path "$work"/crates/handoff-hooks-[0-9]* --root "$work/from-crates" "$@"
rm -r "$work/crates"
check from-crates
