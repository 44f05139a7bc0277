#!/usr/bin/env bash
# Checks the protocol against its published schemas, in a sandbox, under signals, and in a real Tavo.js app.
# TAVO_APP may name a starter app that has its packages installed. Without it, one is made from the npm packages.
set -euo pipefail

export TAVO_SCHEMAS="${TAVO_SCHEMAS:-$PWD/../shared/corpus/tavo-schemas}"
tools="${TEA_CI_TOOLS:?}/tavo"

if [ -z "${TAVO_APP:-}" ] && [ ! -d "$tools/starter/node_modules/vite" ]; then
  mkdir -p "$tools"
  if npm install --prefix "$tools" --no-audit --no-fund @tavojs/cli@1.0.2 >"$tools/install.log" 2>&1; then
    rm -rf "$tools/starter"
    (cd "$tools" && node node_modules/@tavojs/cli/dist/tavo.mjs create app starter)
    npm install --prefix "$tools/starter" --no-audit --no-fund @tavojs/core@1.0.3 @tavojs/cli@1.0.2
  elif grep -q E404 "$tools/install.log"; then
    echo 'This registry does not serve @tavojs/cli, so the tests in a real Tavo.js app are SKIPPED. Set TAVO_APP to run them.'
  else
    cat "$tools/install.log"
    exit 1
  fi
fi
if [ -d "$tools/starter/node_modules/vite" ]; then export TAVO_APP="${TAVO_APP:-$tools/starter}"; fi

npm run test:tavo
