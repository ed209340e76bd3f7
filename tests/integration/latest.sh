#!/bin/bash
# usage: tests/integration/latest.sh [g++] [clang++]
# Builds edgefm with conda-forge's current Eigen and FlatBuffers, by default with both compilers.
# Then links that runtime beside an application that uses the system's. Needs micromamba.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
[[ ${1:-} != -* ]] || usage
(($#)) || set -- g++ clang++
libraries=$host/latest/libraries
consumer=$root/tests/integration/consumer

[[ -d $libraries ]] || run_quietly micromamba create -y -p "$libraries" -c conda-forge eigen flatbuffers
micromamba list -p "$libraries" | grep -E ' (eigen|flatbuffers) '

for compiler; do
  build=$host/latest/$compiler
  # The kernels are optimized even so.
  configure_build "$build" -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_BUILD_TYPE=Unoptimized \
    -DCMAKE_PREFIX_PATH="$libraries" -DEDGEFM_WARNINGS_AS_ERRORS=ON
  assert_match "$compiler finds Eigen, FlatBuffers and flatc there" \
    "$(grep -cE "^(Eigen3_DIR|EDGEFM_FLAT.*):.*=$libraries/" "$build/CMakeCache.txt")" 3
  run_quietly cmake --build "$build" --target edgefm runtime_scoring_test runtime_rank_test
  run_quietly ctest --test-dir "$build" --output-on-failure -j "$CMAKE_BUILD_PARALLEL_LEVEL" \
    -R 'runtime/(scoring|rank)|is_freestanding'

  cd "$build"
  demo=$root/tests/fixtures/demo
  run_quietly bin/edgefm convert "$demo/model.bin" -o model.efm --rows "$demo/rows.txt" \
    --expect "$demo/expected.txt"
  run_quietly bin/edgefm embed model.efm -o model.c
  read -ra eigen <<< "$(pkg-config --cflags eigen3)"
  "$compiler" -std=c++17 -x c++ "$consumer"/{main.c,host_application.cpp} model.c -I. "${eigen[@]}" \
    -I"$root/runtime/include" -x none runtime/libedgefm.a -o host_application
  assert_match "$compiler, beside the system's Eigen and FlatBuffers" "$(./host_application)" '0.98[78]?'
done
