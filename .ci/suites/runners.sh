#!/usr/bin/env bash
# Set-ups of Node, Python, Go and Rust projects with their real runners, and actionlint on each pipeline.
set -euo pipefail
export TEA_CI_TOOLS="${TEA_CI_TOOLS:-${TMPDIR:-/tmp}/tea-ci-tools}"

if [ ! -e "$TEA_CI_TOOLS/runners/bin/actionlint" ]; then
  micromamba create -y -q -p "$TEA_CI_TOOLS/runners" -c conda-forge python=3.12 pytest go-nocgo rust actionlint
fi
if [ ! -e "$TEA_CI_TOOLS/node-runners/node_modules/.bin/vitest" ]; then
  mkdir -p "$TEA_CI_TOOLS/node-runners"
  npm install --prefix "$TEA_CI_TOOLS/node-runners" --ignore-scripts --no-audit --no-fund \
    vitest@3.2.4 jest@29.7.0 @playwright/test@1.56.1
fi
npm run test:runners
