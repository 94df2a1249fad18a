#!/usr/bin/env bash
# Lints and type-checks the Python files, and checks that the statistics' reference values are SciPy's.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=node_modules/.cache/python
[ -x "$tools/bin/python" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check --requirement test/python-requirements.txt

"$tools/bin/ruff" check --no-cache hosts examples test
"$tools/bin/ruff" format --no-cache --check hosts examples test
"$tools/bin/mypy" --strict --cache-dir "$tools/mypy" hosts examples
"$tools/bin/python" test/statistics/scipy_reference.py | diff - test/statistics/scipy-reference.jsonl
echo "The reference values are SciPy's."
