#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and runs a trace with each.
set -euo pipefail
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

npm pack --silent --pack-destination "$scratch" >/dev/null
for source in "$scratch"/tea-store-*.tgz "git+file://$root"; do
  project=$(mktemp -d -p "$scratch")
  cp -r examples/library-loans/. "$project"
  cp examples/loan-limit.test.js.txt "$project/tests/loan-limit.test.js"
  (
    cd "$project"
    git init -q
    echo node_modules >.gitignore
    # A second language shows that the parsers' WebAssembly is found once installed.
    printf 'def test_due():\n    """Story 1.1 AC3"""\n    assert due(1) == 22\n' >tests/test_due.py
    npm install --save-dev --no-audit --no-fund --allow-git=all "$source"
    npx --no-install tea-trace --agent builtin --target docs/stories/1.1.story.md --trust-declared >"$scratch/result.json"
    grep -q '"gate_status": "PASS"' "$scratch/result.json"
    grep -q 'test_due.py' _bmad-output/test-artifacts/trace/traceability-matrix-*.md
    npx --no-install tea replay latest
    node --input-type=module -e "
      import { openProject, resolveRev } from 'tea-store'
      const run = await resolveRev(await openProject(), 'latest')
      if (run.outcome !== 'PASS') process.exit(1)"
    test -f node_modules/tea-store/dist/types/index.d.ts
  )
  echo "Installed and traced from $source"
done
