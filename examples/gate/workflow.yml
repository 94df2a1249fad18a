# Copy this to .github/workflows/, in a project that has Mantlet as a dev dependency, and .mantlet in .gitignore.
name: Release gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 22

      - name: Check out the baseline
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: git worktree add --detach "$RUNNER_TEMP/baseline" "$BASE"

      - name: Install both
        run: npm ci && npm ci --prefix "$RUNNER_TEMP/baseline"

      # A broken assertion or an error is for the gate to weigh. Only bad input stops the job here.
      - name: Run the cases against both
        run: |
          npx --no mantlet run cases.yaml --target agent.ts --baseline-target "$RUNNER_TEMP/baseline/agent.ts" ||
            [ $? -ne 2 ]

      # A pull request from a fork gets no secret, so its bundle is not signed.
      - name: Export the evidence
        env:
          SIGNING_KEY: ${{ secrets.MANTLET_SIGNING_KEY }}
        run: |
          printenv SIGNING_KEY | npx --no mantlet evidence export latest ${SIGNING_KEY:+--key -} \
            --thresholds thresholds.yaml --require-clean-source --out "$RUNNER_TEMP/release/evidence"

      - name: Gate
        run: |
          trap 'cat "$RUNNER_TEMP/release/gate.md" >> "$GITHUB_STEP_SUMMARY"' EXIT
          npx --no mantlet gate latest --thresholds thresholds.yaml --out "$RUNNER_TEMP/release"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: release-gate
          path: ${{ runner.temp }}/release
