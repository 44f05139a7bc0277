#!/usr/bin/env bash
# Pushes and pulls against a real S3 server on loopback, and checks a signature with OpenSSL.
set -euo pipefail
tools="$TEA_CI_TOOLS/s3"
[ -x "$tools/bin/weed" ] || micromamba create -y -q -p "$tools" -c conda-forge seaweedfs openssl
PATH="$PATH:$tools/bin" npm run test:s3
