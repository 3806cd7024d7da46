name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - run: npm run test:slow

  python:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      matrix:
        python: ["3.10", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: npm ci
      - run: python/check.sh

  cluster:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    services:
      clickhouse:
        image: clickhouse/clickhouse-server:26.7.3.19
        env:
          CLICKHOUSE_USER: signals
          CLICKHOUSE_PASSWORD: only-for-this-job
        ports: ["8123:8123"]
        options: >-
          --health-cmd "wget --quiet --output-document=- http://$(hostname):8123/ping"
          --health-interval 3s --health-retries 40
    env:
      SIGNALS_TEST_CLICKHOUSE_URL: http://signals:only-for-this-job@127.0.0.1:8123
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      # The runner already has Maven and PostgreSQL.
      - run: sudo apt-get update && sudo apt-get install --yes kcat prometheus
      - run: npm ci
      - run: npm run test:cluster
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: cluster-logs
          path: .artifacts/cluster/logs
          include-hidden-files: true

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: deploy/make-secrets.sh
      - run: docker compose up --build --wait
      - name: Use every engine through the API
        run: |
          docker compose exec -T api signals apply /app/examples/starter/signals
          docker compose exec -T api signals flush
          docker compose exec -T api signals list
      - if: failure()
        run: docker compose logs
