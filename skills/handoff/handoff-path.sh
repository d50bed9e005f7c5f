#!/usr/bin/env bash
# The flags and exit codes of the shell skill's helper, mapped onto `handoff`.
set -euo pipefail
PATH="$HOME/.local/share/handoff/bin:$PATH:$HOME/.cargo/bin"

usage() {
  echo "usage: handoff-path.sh [--dir PROJECT] [--keep N]" \
    "[--commit DRAFT | --scan FILE | --latest | --new | --link | --link-status | --unlink]"
}

misused() {
  usage >&2
  exit 2
}

mode=
file=
while [ $# -gt 0 ]; do
  case $1 in
    --dir | --keep | --commit | --scan) [ $# -ge 2 ] || misused ;;
  esac
  case $1 in
    --dir) export HANDOFF_PROJECT_DIR=$2 && shift ;;
    --keep) [[ $2 =~ ^[1-9][0-9]*$ ]] || misused; export HANDOFF_KEEP=$2 && shift ;;
    --commit | --scan) mode=$1 file=$2 && shift ;;
    --latest | --new | --link | --link-status | --unlink) mode=$1 ;;
    -h | --help) usage && exit ;;
    *) misused ;;
  esac
  shift
done

case $mode in
  '') exec handoff path ;;
  --latest | --new) exec handoff path "$mode" ;;
  --scan) exec handoff scan -- "$file" ;;
  --link) exec handoff link ;;
  --link-status) exec handoff link --status ;;
  --unlink) exec handoff link --remove ;;
  --commit)
    if [ ! -f "$file" ]; then
      echo "handoff-path.sh: could not read $file" >&2
      exit 2
    fi
    handoff save --private <"$file"
    rm -- "$file"
    ;;
esac
