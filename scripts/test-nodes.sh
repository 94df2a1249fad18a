#!/usr/bin/env bash
# Runs the tests on each Node version that is named, or on 20, 22 and 24.
set -euo pipefail
cd "$(dirname "$0")/.."

[ "$#" -gt 0 ] || set -- 20 22 24
nodes=$(mktemp -d)
trap 'rm -rf "$nodes"' EXIT
failed=()
for version in "$@"; do
  micromamba create --yes --quiet --prefix "$nodes/$version" --override-channels --channel conda-forge "nodejs=$version"
  (export PATH="$nodes/$version/bin:$PATH" && node --version && npm test) || failed+=("$version")
done
if [ "${#failed[@]}" -gt 0 ]; then
  echo "The tests failed on Node ${failed[*]}." >&2
  exit 1
fi
echo "The tests passed on Node $*."
