#!/bin/bash
# Runs the test of shared models, then verifies that ThreadSanitizer detects a deliberate race.
#
# usage: run.sh PROGRAM
set -euo pipefail
program=("$1")
# Older sanitizers fail under the address randomization of newer kernels.
if setarch -R true 2> /dev/null; then program=(setarch -R "$1"); fi

"${program[@]}" --minimal
if output=$("${program[@]}" --no-skip --test-case='*same scratch*' 2>&1) ||
  [[ $output != *"data race"* ]]; then
  echo "ThreadSanitizer missed a deliberate race" >&2
  exit 1
fi
