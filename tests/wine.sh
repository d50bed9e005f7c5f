#!/bin/sh
# Builds for Windows, and runs the core loop under Wine in a throwaway home.
#
# Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64, pwsh, and either Rust's x86_64-pc-windows-gnu
# target or its rust-src component. Wine has no git.exe, so `git status` is never asked.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
target=x86_64-pc-windows-gnu
cd "$checkout"
if [ -d "$(rustc --print target-libdir --target $target)" ]; then
  cargo build --locked --target $target
else
  RUSTC_BOOTSTRAP=1 cargo build --locked --target $target -Zbuild-std=std,panic_unwind
fi

work=$(mktemp -d)
inside() {
  env -i HOME="$work" WINEPREFIX="$work/wine" WINEDEBUG=-all PATH="$PATH" LANG=C.UTF-8 "$@"
}
trap 'inside wineserver -k || true; rm -rf "$work"' EXIT
inside wineboot --init >/dev/null 2>&1
bin="$work/wine/drive_c/O'Neil tools"
app=$work/wine/drive_c/app
mkdir "$bin" "$app"
cp "${CARGO_TARGET_DIR:-target}/$target/debug/"*.exe "$bin"

# Wine 8 lacks the library from which Rust takes random numbers.
x86_64-w64-mingw32-gcc -shared -x c -o "$bin/bcryptprimitives.dll" - -ladvapi32 <<'END_OF_C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) { return SystemFunction036(to, size); }
END_OF_C

# Stands in for a client's process, and for a virus scanner: hold MILLISECONDS FILE
x86_64-w64-mingw32-gcc -x c -o "$bin/hold.exe" - <<'END_OF_C'
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
int main(int count, char **arguments) {
  HANDLE file = CreateFileA(arguments[2], GENERIC_READ, FILE_SHARE_READ, 0, OPEN_EXISTING, 0, 0);
  printf("%lu", file == INVALID_HANDLE_VALUE ? 0 : GetCurrentProcessId());
  fflush(stdout);
  Sleep(atoi(arguments[1]));
}
END_OF_C

cd "$app"
echo 'fn main() {}' >main.rs
inside git init -q -b main
inside git add .
inside git -c user.name=dev -c user.email=dev@example.com commit -qm init

# run PROGRAM ARGUMENT...: as the session in $session, whose client is the process in $pid.
session=
pid=
run() {
  program=$1
  shift
  inside env CLAUDE_CODE_SESSION_ID="$session" CLAUDE_PID="$pid" WINEPATH="C:\\O'Neil tools" \
    wine "$bin/$program.exe" "$@"
}

# hook PROGRAM FIELDS
hook() {
  printf '{"session_id":"%s","cwd":"C:\\\\app","transcript_path":"C:\\\\%s.jsonl",%s}' "$session" "$session" "$2" |
    run "$1"
}

# expect STEP PHRASE: fails unless stdin has the phrase.
expect() {
  said=$(cat)
  case $said in
    *"$2"*) printf 'ok    %s\n' "$1" ;;
    *) printf 'FAIL  %s: no "%s" in:\n%s\n' "$1" "$2" "$said" && exit 1 ;;
  esac
}

# hold MILLISECONDS FILE: starts hold.exe, and sets $holder to its process id once it has the file.
hold() {
  : >"$work/holder"
  run hold "$@" >"$work/holder" &
  until [ -s "$work/holder" ]; do sleep 0.01; done
  holder=$(cat "$work/holder")
  [ "$holder" != 0 ]
}

# work PROMPT: a turn that edits a file and is cut off.
work() {
  now=$(date -u +%Y-%m-%dT%H:%M:%S.%3NZ)
  echo "// $1" >>main.rs
  while read -r kind content; do
    printf '{"type":"%s","timestamp":"%s","cwd":"C:\\\\app","message":{"content":%s}}\n' "$kind" "$now" "$content"
  done >>"$app/../$session.jsonl" <<END_OF_TURN
user "$1"
assistant [{"type":"tool_use","id":"$now","name":"Edit","input":{"file_path":"C:\\\\app\\\\main.rs"}}]
user [{"type":"tool_result","tool_use_id":"$now","content":"ok"}]
END_OF_TURN
}

run handoff install --client all </dev/null 2>&1 | expect 'no agent is found' 'found no agent'
run handoff install </dev/null | expect install 'settings.json'
settings=$(echo "$work"/wine/drive_c/users/*/.claude/settings.json)
expect 'hooks need no shell' "O'Neil tools\\\\load-handoff.exe" <"$settings"
expect 'rules cover PowerShell' 'PowerShell(handoff save:*)' <"$settings"
run handoff doctor </dev/null | expect doctor 'reached the next one'
run handoff init </dev/null | expect init 'thoughts'

session=first
hook load-handoff '"source":"startup"' >/dev/null
work 'Round the totals. Never push.'
printf '# Totals\r\n## Next steps\r\n1. Fix the halves\r\n' | run handoff save | expect save 'C:\app\thoughts\handoffs'
hook pre-compact '"hook_event_name":"PreCompact"' | expect 'before a compaction' 'In the summary'
hook load-handoff '"source":"compact"' | expect 'after a compaction' '- main.rs'
hook save-handoff '"hook_event_name":"SessionEnd"' | expect 'the end of a session' 'Saved snapshot'

# Each command line for PowerShell runs in a real one, whose drive C: has a stand-in for each binary.
mkdir -p "$work/c/${bin##*/}"
for program in "$bin"/*-*.exe; do
  printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$program" >"$work/c/${bin##*/}/${program##*/}"
done
chmod +x "$work/c/${bin##*/}"/*
for wiring in codex:.codex/hooks.json gemini:.gemini/settings.json copilot:.copilot/hooks/handoff.json; do
  run handoff install --client "${wiring%:*}" --no-import </dev/null >/dev/null
  sed -n 's/^ *"[a-z]*": \("& .*"\),\{0,1\}$/\1/p' "${settings%/.claude/*}/${wiring#*:}" | sort -u >"$work/lines"
  while read -r line; do
    # shellcheck disable=SC2016 # for PowerShell
    printf '{"cwd":"C:\\\\app"}' | inside env LINE="$line" DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 pwsh -NoProfile -Command \
      '$ErrorActionPreference = "Stop"; $null = New-PSDrive C FileSystem "$HOME/c"
       Invoke-Expression (ConvertFrom-Json $env:LINE); exit $LASTEXITCODE'
  done <"$work/lines" >"$work/said"
  expect "$(wc -l <"$work/lines") lines of ${wiring%:*} in PowerShell" 'Fix the halves' <"$work/said"
  run handoff uninstall --client "${wiring%:*}" </dev/null >/dev/null
done

hold 8000 .git/HEAD
session=second pid=$holder
hook load-handoff '"source":"startup"' | expect 'the next start' 'Fix the halves'
hold 700 "$(echo thoughts/handoffs/*.md)"
run handoff note 'Halves go to even' </dev/null | expect 'a note while its file is held open' 'Noted in'
work 'Now the tax line'
session=third pid=
hook load-handoff '"source":"startup"' | expect 'a live process is running' 'in a running session'
wait
session=fourth
hook load-handoff '"source":"startup"' | expect 'recovery once it has gone' 'Now the tax line'
session=
run handoff status </dev/null | expect status 'Totals'
run handoff search even </dev/null | expect search 'Halves go to even'
run handoff 'done' </dev/null | expect 'done' 'Closed "Totals"'
inside git status --porcelain | expect 'handoffs stay out of git' ' M main.rs'
[ "$(inside git status --porcelain | wc -l)" = 1 ]
run handoff uninstall </dev/null | expect uninstall 'Removed'
[ ! -e "$settings" ]
