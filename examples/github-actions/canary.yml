# Copy this to .github/workflows/, and put in the commands that deploy your agent.
# The agent must send the same release as service.version.
name: Deploy by canary

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: deploy

jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    env:
      RELEASE: ${{ github.sha }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci

      - name: Give the release a tenth of the traffic
        id: canary
        run: ./deploy.sh canary "$RELEASE"

      # The step fails on worse (1), on an error (2) and on undecided (3). Naming the shell turns on pipefail.
      - name: Wait for the verdict
        shell: bash
        env:
          SIGNALS_URL: ${{ vars.SIGNALS_URL }}
          SIGNALS_TOKEN: ${{ secrets.SIGNALS_READ_TOKEN }}
        run: npx --no-install signals canary "$RELEASE" --wait 2h | tee canary.txt

      - name: Show the verdict
        if: always() && hashFiles('canary.txt') != ''
        run: sed 's/^/    /' canary.txt >> "$GITHUB_STEP_SUMMARY"

      - name: Roll out
        run: ./deploy.sh promote "$RELEASE"

      - name: Roll back
        if: (failure() || cancelled()) && steps.canary.outcome != 'skipped'
        run: ./deploy.sh rollback "$RELEASE"
