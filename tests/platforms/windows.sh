#!/bin/bash
# usage: tests/platforms/windows.sh [PARTS]
# Builds the runtime for Windows, by default with the parts of an int8 DeepFM, and runs the sweep
# under Wine.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
build=$host/windows-x86_64

write_firmware_cases
build_host_targets check_paths
configure_build "$build" --toolchain "$root/toolchains/windows-x86_64.cmake" -DEDGEFM_PARTS="${1:-mlp,int8}" \
  -DEDGEFM_WARNINGS_AS_ERRORS=ON -DEDGEFM_UNITY_RUNTIME=ON
run_quietly cmake --build "$build"

sweep=$host/firmware-cases/sweep/model.efm
export WINEPREFIX=$build/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
paths=$(wine "$build/tests/platforms/check_paths.exe" "$sweep") || { echo "$paths" && exit 1; }
assert_match "Windows has the paths that Linux has on this processor: $paths" "$paths" \
  "$("$host/tests/platforms/check_paths" "$sweep")"
cd "$build"
wine tests/platforms/platform_layer.exe
echo "ok: the converter's platform layer"
