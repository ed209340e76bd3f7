#!/bin/bash
# Removes each feature in turn from an emulated Haswell, and checks which kernel paths remain.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"

build_host_targets check_paths firmware_sweep_file
list_paths() {
  qemu-x86_64 -cpu "Haswell,check=off$1" "$host/tests/platforms/check_paths" \
    "$host/firmware-cases/sweep/model.efm" 2> /dev/null | xargs
}

assert_match "Haswell" "$(list_paths '')" "portable sse4 avx2"
for feature in popcnt sse4.2 avx avx2 fma f16c bmi2 xsave; do
  assert_match "Haswell without $feature" "$(list_paths ",-$feature")" "portable sse4"
done
# The C library assumes that BMI2 implies BMI, and that SSE4.2 implies the earlier extensions.
assert_match "Haswell without bmi1" "$(list_paths ,-bmi1,-bmi2)" "portable sse4"
for feature in pni ssse3 sse4.1; do
  assert_match "a processor without $feature" "$(list_paths ",-$feature,-sse4.2,-avx,-avx2")" portable
done
