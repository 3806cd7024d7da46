#!/usr/bin/env bash
# Installs the last commit outside the checkout, from `npm pack` and from a git URL, uses each copy as a new user would,
# and prints how long the demo takes to show its result. `bench/install.sh pack` or `git` does only one.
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
  npx --no signals init >/dev/null
  npx --no signals apply --dry-run --url "$url" >/dev/null
  npx --no signals promote false-refund --url "$url" >/dev/null
  [ -s datasets/false-refund.jsonl ] || fail "$route: promote wrote no case."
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
