#!/usr/bin/env bash
# Lints and type-checks the Python files, and checks that the statistics' reference values are SciPy's.
set -euo pipefail
cd "$(dirname "$0")/.."

python() { node scripts/python.mjs "$@"; }

python -m ruff check --no-cache benchmarks examples hosts python test
python -m ruff format --no-cache --check benchmarks examples hosts python test
python -m mypy --strict --config-file python/pyproject.toml --cache-dir node_modules/.cache/mypy \
  benchmarks/agentdojo examples hosts python/src python/tests/typed_usage.py
python test/statistics/scipy_reference.py | diff - test/statistics/scipy-reference.jsonl
echo "The reference values are SciPy's."
