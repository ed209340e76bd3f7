#!/bin/bash
# Counts the instructions that a row takes on ARM Linux, under qemu 7 or 8, beside the Eigen loop's.
# Counts run from ids to the prediction, for int8 models, as a mean over 32 rows. They are not cycles.
#
# usage: tests/instructions/run.sh aarch64|armv7 [WORKLOAD]
#   WORKLOAD  only those whose name starts with this
#
# EDGEFM_HOST_BUILD names the host's build directory (default: build).
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"

case ${1:-} in
  aarch64) qemu=(qemu-aarch64 -cpu max -L /usr/aarch64-linux-gnu) paths=(neon neon-dot neon-i8mm) ;;
  armv7) qemu=(qemu-arm -cpu cortex-a7 -L /usr/arm-linux-gnueabihf) paths=(neon) ;;
  *) usage ;;
esac

build=$host/$1-linux
configure_build "$build" --toolchain "$root/toolchains/$1-linux.cmake" -DEDGEFM_WARNINGS_AS_ERRORS=ON \
  -DEDGEFM_UNITY_RUNTIME=OFF
run_quietly cmake --build "$build" --target count_instructions
cc -O2 -shared -fPIC "$root/tests/instructions/plugin.c" -o "$build/plugin.so"
"${qemu[@]}" -plugin "$build/plugin.so" "$build/tests/instructions/count_instructions" "${2:-}" \
  "${paths[@]}"
