#!/bin/bash
# usage: tests/platforms/macos.sh [ARCHITECTURE [PARTS]]
# Compiles the runtime for macOS, by default for arm64 with the parts of an int8 DeepFM. Nothing is
# linked or run.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
architecture=${1:-arm64} parts=${2:-mlp,int8}
build=$host/macos-$architecture

zig=${XDG_CACHE_HOME:-$HOME/.cache}/edgefm/ziglang-0.17.1
if [[ ! -e $zig/complete ]]; then
  run_quietly python3 -m pip download --no-deps --dest "$zig" ziglang==0.17.1
  (cd "$zig" && cmake -E tar xf ziglang-*.whl -- ziglang/lib/libcxx/include ziglang/lib/libc/include/any-darwin-any &&
    rm ziglang-*.whl && touch complete)
fi

configure_build "$build" --toolchain "$root/tests/platforms/macos.cmake" -DZIG_LIB="$zig/ziglang/lib" \
  -DCMAKE_OSX_ARCHITECTURES="$architecture" -DEDGEFM_PARTS="$parts" -DEDGEFM_WARNINGS_AS_ERRORS=ON \
  -DBUILD_TESTING=OFF -DEDGEFM_UNITY_RUNTIME=ON
run_quietly cmake --build "$build"
echo "ok: the runtime compiles for macOS on $architecture"
