#!/bin/sh
# demo.sh BIN_DIR: plays a session that ends with no handoff, then starts the next, in a throwaway home.
set -eu
bin=$1
home=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$home"' EXIT
app=$home/ledger
transcript=$home/session.jsonl

run() {
  env -i HOME="$home" PATH="$bin:$PATH" "$@"
}

record() {
  printf '{"type":"%s","timestamp":"%s","cwd":"%s","message":{"content":%s}}\n' \
    "$1" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$app" "$2" >>"$transcript"
}

# call TOOL INPUT FAILED RESULT
call() {
  record assistant "[{\"type\":\"tool_use\",\"id\":\"$1\",\"name\":\"$1\",\"input\":$2}]"
  record user "[{\"type\":\"tool_result\",\"tool_use_id\":\"$1\",\"is_error\":$3,\"content\":\"$4\"}]"
}

mkdir -p "$app/src"
cd "$app"
echo 'pub fn import() {}' >src/import.rs
run git init -q -b main
run git add .
run git -c user.name=demo -c user.email=demo@example.com commit -qm 'Add the importer'

record user '"Make the importer idempotent. Never change the schema."'
call TodoWrite '{"todos":[{"content":"Skip rows already imported","status":"completed"},{"content":"Handle refunds that share a reference","status":"in_progress"}]}' false ok
call Edit "{\"file_path\":\"$app/src/import.rs\"}" false ok
echo '// Rows are keyed by date, amount and reference.' >>src/import.rs
record assistant '"Should I key rows by the bank reference, or by a hash of the whole row?"'
record user '"the reference"'
call Bash '{"command":"cargo test 2>&1 | tail"}' false 'test import::refund_is_not_a_duplicate ... FAILED\n  left: 1\n right: 2\ntest result: FAILED. 11 passed; 1 failed'
record assistant '"Imports no longer repeat, but a refund is dropped as a duplicate of its payment."'

echo '1. A session edits a file, fails a test, and ends without /handoff. save-handoff runs:'
echo
printf '{"session_id":"first","transcript_path":"%s"}' "$transcript" | run save-handoff
echo
echo '2. The next session starts. load-handoff gives you one line, and the model the rest:'
echo
echo '{"session_id":"second"}' | run load-handoff --text
