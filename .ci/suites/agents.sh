#!/usr/bin/env bash
# The real codex and claude programs, against a scripted model on loopback. No login or paid call is involved.
set -euo pipefail
export TEA_CI_TOOLS="${TEA_CI_TOOLS:-${TMPDIR:-/tmp}/tea-ci-tools}"

if ! command -v ip >/dev/null || ! command -v ps >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq iproute2 procps
fi
if [ ! -e "$TEA_CI_TOOLS/agents/node_modules/.bin/codex" ]; then
  mkdir -p "$TEA_CI_TOOLS/agents"
  npm install --prefix "$TEA_CI_TOOLS/agents" --ignore-scripts --no-audit --no-fund \
    @openai/codex@0.177.4 @anthropic-ai/claude-code@2.1.358
fi
npm run test:agents
