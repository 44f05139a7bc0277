# Add to .gitlab-ci.yml, with tea-store among the project's devDependencies.
# Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY as masked CI/CD variables.
gate:
  image: node:22
  variables:
    REMOTE: s3://team-evidence/my-project
    AWS_REGION: eu-west-1
  script:
    - npm ci
    - npx --no-install tea pull "$REMOTE" --scope system
    # Each step runs whatever came before, and any failure fails the job at the end.
    - npx --no-install tea run --junit junit.xml -- node --test --test-reporter=junit --test-reporter-destination=junit.xml || failed=1
    - npx --no-install tea trace --agent builtin --require-gate || failed=1
    # Only the default branch shares its runs, since other machines' gates will rest on them.
    - if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then npx --no-install tea push "$REMOTE" --replace || failed=1; fi
    - if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then npx --no-install tea repack "$REMOTE" --scope system || failed=1; fi
    - npx --no-install tea export latest -o evidence.car
    - test -z "$failed"
  artifacts:
    when: always
    paths: [evidence.car]
    reports:
      junit: junit.xml
