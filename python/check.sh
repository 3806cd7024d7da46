#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, and checks and tests it there.
# It needs `npm ci` and `npm run build` first, for the server that the tests use.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
export VIRTUAL_ENV="$work/venv" PATH="$work/venv/bin:$PATH"
pip install --quiet uv
uv build --quiet --wheel --out-dir "$work/wheel" python
uv pip install --quiet "$work"/wheel/*.whl -r examples/python-service/requirements.txt \
  hatchling mypy openai-agents pytest-asyncio pytest-rerunfailures pytest-xdist ruff

ruff check .
ruff format --check .
mypy --strict --exclude /node/ python/src python/hatch_build.py
mypy --strict --allow-untyped-calls --exclude test_ examples/python-service
mypy --strict examples/python-agent
pytest -q -n 2 -p no:cacheprovider python/tests
