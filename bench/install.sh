#!/usr/bin/env bash
# Installs the last commit outside the checkout, from `npm pack` and from a git URL, follows the README's three paths
# with each copy, and prints how long the demo takes to show its result.
# `bench/install.sh pack` or `git` does only one.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
demo=
trap '[ -z "$demo" ] || kill "$demo"; wait; rm -rf "$work"' EXIT
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error

fail() {
  echo "$1" >&2
  exit 1
}

now_ms() { node -p 'Date.now()'; }

pack() {
  git clone --quiet "$checkout" "$work/source"
  (cd "$work/source" && npm ci --ignore-scripts && npm pack --pack-destination "$work") >/dev/null
  rm -rf "$work/source"
}

gate() {
  AGENT_RELEASE=$1 npx --no signals replay datasets --command "node replay.js" >/dev/null || true
  npx --no signals queue build >/dev/null && npx --no signals queue gate >/dev/null
}

try() {
  local route=$1 package=$2 started deadline seconds url
  mkdir "$work/$route" && cd "$work/$route"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install "$package"

  started=$(now_ms)
  deadline=$((SECONDS + 600))
  node_modules/.bin/signals demo --port 0 >demo.txt &
  demo=$!
  until grep -qs 'web interface is at' demo.txt; do
    kill -0 "$demo" 2>/dev/null || { demo= && fail "$route: the demo ended without a result."; }
    ((SECONDS < deadline)) || fail "$route: the demo shows no result."
    sleep 0.1
  done
  seconds=$(node -p "(($(now_ms) - $started) / 1000).toFixed(1)")
  for line in 'Nobody was paged' 'Regressed: ' 'Escalating: ' 'promoted to regression cases'; do
    grep -q "$line" demo.txt || fail "$route: the demo did not print \"$line\"."
  done

  url=$(sed -n 's/.*web interface is at //p' demo.txt)
  SIGNALS_URL=$url node --input-type=module <<'JS'
import assert from "node:assert";
import { createClient } from "llm-signals";

const url = process.env.SIGNALS_URL;
const [, script] = /src="([^"]+\.js)"/.exec(await (await fetch(url)).text());
assert.match((await fetch(new URL(script, url))).headers.get("content-type"), /javascript/);
assert.equal((await createClient({ url }).getSignal({ id: "false-refund" })).state, "escalating");
JS
  export SIGNALS_URL=$url
  cp -r node_modules/llm-signals/examples .
  npx --no signals scan examples/chats.jsonl | grep 'A tool call fails' >/dev/null || fail "$route: scan found nothing."

  npx --no signals init >/dev/null
  npx --no signals apply >/dev/null
  npx --no signals show tool-error --by release >/dev/null

  npm install @opentelemetry/{api,sdk-node,resources,exporter-trace-otlp-proto}
  cd examples/support-agent
  npx --no signals promote false-refund >/dev/null
  gate 1.3.0 && fail "$route: the gate passed the bug."
  gate 1.3.1 || fail "$route: the gate blocked the fix."
  npx --no signals mcp --url "$url" </dev/null

  kill "$demo" && wait "$demo"
  demo=
  echo "$route: works; the demo showed its result after $seconds s on $(getconf _NPROCESSORS_ONLN) cores (target: 30 s)"
  cd "$work" && rm -rf "${work:?}/$route"
}

for route in ${1:-pack git}; do
  case $route in
    pack)
      pack
      try pack "$work"/llm-signals-*.tgz
      ;;
    git) try git "git+file://$checkout#$(git -C "$checkout" rev-parse HEAD)" ;;
    *) fail "Give pack or git, or nothing for both." ;;
  esac
done
