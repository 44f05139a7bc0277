# Save as .github/workflows/gate.yml, with tea-store among the project's devDependencies.
name: Gate
on: [push, pull_request]
permissions:
  contents: read
env:
  REMOTE: s3://team-evidence/my-project
  AWS_REGION: eu-west-1
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - run: npx --no-install tea pull "$REMOTE" --scope system
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.EVIDENCE_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.EVIDENCE_SECRET_KEY }}
      - run: npx --no-install tea run --junit junit.xml -- node --test --test-reporter=junit --test-reporter-destination=junit.xml
      - run: npx --no-install tea trace --agent builtin --require-gate --github-summary
        if: ${{ !cancelled() }}
      # Only the default branch shares its runs, since other machines' gates will rest on them.
      - run: npx --no-install tea push "$REMOTE" --replace && npx --no-install tea repack "$REMOTE" --scope system
        if: ${{ !cancelled() && github.ref_name == github.event.repository.default_branch }}
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.EVIDENCE_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.EVIDENCE_SECRET_KEY }}
      - run: npx --no-install tea export latest -o evidence.car
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence
          path: evidence.car
