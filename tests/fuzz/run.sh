#!/bin/bash
# Builds the fuzzer with Clang, ASan and UBSan, and runs each target in turn.
#
# usage: tests/fuzz/run.sh [--seconds N] [--32] [TARGET...]
#   --seconds N  for each target; 600 by default
#   --32         a 32-bit x86 build, which has only the runtime's targets
# Corpora grow in build/fuzz/corpus. A finding stops its target, and is saved in build/fuzz/found.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"

seconds=600 build=$host/fuzz targets=() options=()
all=(model migration fold_in patch external libfm libffm xlearn efm sparse_rows table_rows rating_files)
packages=("${host_packages[@]}" doctest-dev libbenchmark-dev clang-22 libclang-rt-22-dev)
flags="-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
flags+=" -fno-sanitize-address-use-after-scope -fno-sanitize=vptr,function -D_GLIBCXX_ASSERTIONS"
flags+=" -fsanitize-coverage-ignorelist=$root/tests/fuzz/unguided.txt"
while (($#)); do
  case $1 in
    --seconds) seconds=${2:?} && shift ;;
    --32)
      build=$host/fuzz-32 all=(model migration fold_in patch external) options=(-DEDGEFM_BUILD_CONVERTER=OFF)
      # g++-multilib would remove the cross compilers, so these replace it.
      packages+=(libc6-dev-i386 "lib32stdc++-$(g++ -dumpversion)-dev")
      flags+=" -m32 -msse2 -idirafter /usr/include/x86_64-linux-gnu"
      ;;
    -*) usage ;;
    *) targets+=("$1") ;;
  esac
  shift
done
((${#targets[@]})) || targets=("${all[@]}")

require_toolchain
require_packages "${packages[@]}"
CC=clang-22 CXX=clang++-22 configure_build "$build" -DCMAKE_BUILD_TYPE=Sanitized -DEDGEFM_FUZZ=ON \
  -DCMAKE_CXX_FLAGS="$flags" "${options[@]}"
run_quietly cmake --build "$build" --target fuzzer

status=0
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target" "$build/found"
  echo "==== $target"
  "$build/tests/fuzz/fuzzer" --target="$target" "$build/corpus/$target" -verbosity=0 \
    -max_total_time="$seconds" -timeout=30 -malloc_limit_mb=512 -print_final_stats=1 \
    -artifact_prefix="$build/found/$target-" || status=1
done
exit $status
