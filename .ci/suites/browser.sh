#!/usr/bin/env bash
# The audit page in Debian's Chromium, from a file and from `tea ui`.
set -euo pipefail

if ! command -v chromium >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi
npm run test:browser
