# Copy this to .github/workflows/, and put in the command that starts your agent.
name: Regression queue

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  queue:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci

      # A pull request can read the caches of its base branch. The prefix finds the newest.
      - name: Fetch main's last queue
        uses: actions/cache/restore@v5
        with:
          path: .artifacts/main/queue.json
          key: signals-queue-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: signals-queue-

      # Neither a failed case nor a failed build stops the job: the gate blocks on both.
      # To add your other tests, name their reports too.
      - name: Replay the datasets and build the queue
        run: |
          code=0
          npx --no-install signals replay datasets --command "node replay.js" --runs 3 || code=$?
          npx --no-install signals queue build --report .artifacts/replay.json --exit-code "$code" \
            --previous .artifacts/main/queue.json || true
          cat queue.md >> "$GITHUB_STEP_SUMMARY"
          if [ -f .artifacts/replay.json ]; then
            mkdir -p .artifacts/main
            cp queue.json .artifacts/main/queue.json
          fi

      - name: Keep main's queue for the next run
        if: github.ref == 'refs/heads/main'
        uses: actions/cache/save@v5
        with:
          path: .artifacts/main/queue.json
          key: signals-queue-${{ github.run_id }}-${{ github.run_attempt }}

      # To dispose of a group, unpack this in your checkout and run `npx signals queue review`.
      - name: Upload the page
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: regression-queue-${{ github.run_attempt }}
          path: |
            queue.html
            queue.json

      - run: npx --no-install signals queue gate
